// Package answer is what a diagnosis says. Its JSON form is the schema holdup/v1.
package answer

import (
	"encoding/json"
	"time"

	"github.com/holdup/holdup/model/object"
)

// List is a slice that is written as [] when it is empty, so that scripts can always range over it.
type List[T any] []T

// MarshalJSON implements json.Marshaler.
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}

// Ref refers to an object, which need not exist or be visible.
type Ref struct {
	Cluster    string `json:"cluster,omitempty"`
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
}

// RefTo refers to an object that is in the store.
func RefTo(o *object.Object) Ref {
	return Ref{o.Type.Cluster, o.Type.APIVersion(), o.Type.Name, o.Namespace, o.Name, o.UID}
}

// Key is the key under which the store would hold the object.
func (r Ref) Key() object.Key {
	return object.Key{Cluster: r.Cluster, Kind: object.KindOf(r.APIVersion, r.Kind), Namespace: r.Namespace, Name: r.Name}
}

// String names the object for people.
func (r Ref) String() string { return r.Key().String() }

// State is where an item stands.
type State string

// The states of an item. Those that begin with Would are those of a preflight.
const (
	Stuck          State = "stuck"
	Terminating    State = "terminating"
	Live           State = "live"
	Gone           State = "gone"
	WouldHang      State = "wouldHang"
	WouldBeRefused State = "wouldBeRefused"
	WouldOrphan    State = "wouldOrphan"
	WouldBreak     State = "wouldBreak"
)

// Item is the answer about one object.
type Item struct {
	Object              Ref             `json:"object"`
	State               State           `json:"state"`
	Health              HealthState     `json:"health"`
	DeletionRequestedAt time.Time       `json:"deletionRequestedAt,omitzero"`
	Causes              List[Cause]     `json:"causes"`
	Finalizers          List[Finalizer] `json:"finalizers"`
	Conditions          List[Condition] `json:"conditions"`
	// Warnings are those of the whole chain, newest first.
	Warnings    List[Event]  `json:"warnings"`
	Remediation *Remediation `json:"remediation,omitempty"`
	// Changes are the latest writes to the chain, its owners and its configuration, oldest first. Only a Focus has them.
	Changes []Transition `json:"changes,omitempty"`
	// Path, Leads and NotChecked are likewise those of a Focus. Verdict answers a Reach.
	Path       List[Hop]    `json:"path,omitzero"`
	Leads      List[Lead]   `json:"leads,omitzero"`
	NotChecked []string     `json:"notChecked,omitempty"`
	Verdict    Reachability `json:"verdict,omitempty"`
	// Alerts are the names of those that are about the object. Unexplained is set where nothing accounts for one of them.
	Alerts      []string `json:"alerts,omitempty"`
	Unexplained bool     `json:"-"`
	// StopsCluster is set for trouble that every workload may feel.
	StopsCluster bool `json:"-"`
	// Resolved is set on the last answer about a problem that has cleared.
	Resolved bool `json:"-"`
	// AgeIsLowerBound is set where a dump may have read the object later than the time of the answer.
	AgeIsLowerBound bool `json:"ageIsLowerBound,omitempty"`
	// CausesOmitted is how many causes, at least, were cut from a very long list.
	CausesOmitted int `json:"causesOmitted,omitempty"`

	// Since is when the wait began.
	Since time.Time `json:"-"`
	// Subject is the version of the object that the answer rests on. It is nil if the object is not visible.
	Subject *object.Object `json:"-"`
	// Histories are those of the object and its chains, the object's first.
	Histories []History `json:"-"`
}

// Finalizer returns the item's finalizer of that name, and whether it has one.
func (i *Item) Finalizer(name string) (Finalizer, bool) {
	for _, f := range i.Finalizers {
		if f.Name == name {
			return f, true
		}
	}
	return Finalizer{}, false
}

// Finalizer explains one finalizer of an item.
type Finalizer struct {
	Name       string     `json:"name"`
	AddedBy    string     `json:"addedBy,omitempty"`
	WaitsFor   string     `json:"waitsFor"`
	IfRemoved  string     `json:"ifRemoved"`
	Controller Controller `json:"controller"`
}

// Controller is whoever is meant to remove a finalizer.
type Controller struct {
	Object     Ref             `json:"object,omitzero"`
	Name       string          `json:"name,omitempty"`
	State      ControllerState `json:"state"`
	Confidence Confidence      `json:"confidence"`
	Evidence   List[string]    `json:"evidence"`
}

// ControllerState is the health of a controller.
type ControllerState string

// The states of a controller. One that runs without the rights it needs is Running, with the cause ControllerForbidden.
const (
	Running      ControllerState = "running"
	Down         ControllerState = "down"
	Missing      ControllerState = "missing"
	External     ControllerState = "external"
	Undetermined ControllerState = "unknown"
)

// Condition is a status condition. A derived one is holdup's reading, and is not written on the object.
type Condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason,omitempty"`
	Message            string    `json:"message,omitempty"`
	Since              time.Time `json:"since,omitzero"`
	ObservedGeneration int64     `json:"observedGeneration,omitempty"`
	Derived            bool      `json:"derived"`
}

// Event is a Kubernetes event with its repeats merged. Type is empty in lists that hold only warnings.
type Event struct {
	Object    Ref       `json:"object"`
	Type      string    `json:"type,omitempty"`
	Source    string    `json:"source"`
	Reason    string    `json:"reason"`
	Message   string    `json:"message"`
	Count     int       `json:"count"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
	LastSeen  time.Time `json:"lastSeen,omitzero"`
}
