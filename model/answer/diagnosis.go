package answer

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/object"
)

// Question says what a diagnosis should answer. Only what it touches is fetched.
type Question struct {
	// Namespace limits what is listed, not where a cause may be found.
	Namespace string
	// OlderThan is how long a wait must last to count.
	OlderThan time.Duration

	Deletions    bool
	Problems     bool
	Remediations bool
	Warnings     bool
	// NormalEvents adds the Normal events to the warnings.
	NormalEvents bool
	// ChangesSince asks for what changed in so long a time, and MaxChanged for no more than so many owners.
	ChangesSince time.Duration
	MaxChanged   int
	// Only limits Deletions to these objects, and Problems to them and to all that share an owner with them, unless it is empty.
	Only []object.Key
	// InTime adds the deletions that are not overdue.
	InTime bool
	// Derived asks for the deletions of kinds that have derived conditions, overdue or not.
	Derived bool
	// AllKinds follows every kind in every namespace, whatever is listed.
	AllKinds bool
	// Brief leaves the text of listed causes unmade, for Item.Explained to make when they are shown.
	Brief bool

	// Focus are objects to explain in full, whatever their state.
	Focus []object.Key
	// Selector adds to Focus the objects of Kinds that match, or with no kinds the top owners among the workloads, Services, routes and claims.
	Selector labels.Selector
	Kinds    []object.Kind
	// Members adds to Focus the objects of a Helm release.
	Members object.Key
	// Alerts adds to Focus the objects that they are about.
	Alerts []Alert
	// Volumes lets the answer about the focused objects ask kubelets how full their volumes are.
	Volumes bool
	// Release explains the focused objects as if they were overdue, however young, and asks for their cautions.
	Release bool
	// Events asks for the focused objects' events of every type.
	Events bool
	// Logs lets the answer about the focused objects read every log along its way, those of controllers too.
	Logs bool
	// Reach asks about one call.
	Reach *Reach
	// Preflight is an object whose deletion is to be tried out.
	Preflight object.Key
	// Drain tries out a drain of the Node that Preflight names, in place of its deletion.
	Drain bool
	// Pool selects the Nodes to drain, in place of Preflight: one at a time, or with Together all at once.
	Pool     labels.Selector
	Together bool
	// Index asks for the objects of these kinds, or of every kind if it is empty and not nil.
	Index []object.Kind
	// IndexHealth limits Index to Namespace, and asks for the health of its objects. HealthOf asks for that of a few.
	IndexHealth bool
	// PodsOf limits an Index of Pods to those of an object: its own, those that it selects or holds, or those of its chains.
	PodsOf   object.Key
	HealthOf []object.Key
}

// Diagnosis is the answer to a Question at one moment.
type Diagnosis struct {
	ObservedAt time.Time
	Status     Status
	BlindSpots []BlindSpot

	// Deletions and Problems are oldest first, Warnings newest first.
	Deletions    []Item
	Problems     []Item
	Derived      []Item
	Remediations []Remediation
	Warnings     []Event
	Focus        []Focus
	Preflight    []Item
	Index        []*object.Object
	// Reach is nil unless both of its objects are found.
	Reach *Item
	// Impact is the rest of a preflight's answer. It is nil until the target is found.
	Impact *Impact
	// Health has an entry for each object that it was asked of, once its body is known.
	Health map[object.Key]Health
	// CauseOf has the title of the first cause of each object in Index that has one. Columns are those of its kind, where there is no server to ask.
	CauseOf map[object.Key]string
	Columns []Column
	// EventSubjects has an entry for each of Warnings.
	EventSubjects []EventSubject
	// Changes are by top owner. They and their transitions are newest first. MoreChanges is set where MaxChanged cut them.
	Changes     []Timeline
	MoreChanges bool
	// Examined are the objects to which Question.Only limited Problems.
	Examined map[object.Key]bool
	// NamespaceAbsent is set where the question's namespace is shown not to exist.
	NamespaceAbsent bool
	// NamespaceUnknown is set where nothing is known of its content either, as after a typing error.
	NamespaceUnknown bool
	// TooYoung counts the problems, and YoungDeletions the deletions, that are left out for being younger than OlderThan.
	TooYoung, YoungDeletions int
	// InTime counts the deletions that are not overdue, listed or not.
	InTime int
	// Types are the kinds of the home cluster.
	Types []*object.Type

	// Needs is what the source should fetch or keep fresh, and Pending is set while some of it is outstanding.
	Needs   []object.Need
	Pending bool
	// ValidUntil is when the clock alone changes the answer. It is zero if it never does.
	ValidUntil time.Time
}

// Column is one of a kind's table. Wide is set for one that kubectl shows only with -o wide.
type Column struct {
	Name string
	Wide bool
	// Of needs an object with its body, and is not safe for concurrent use. It is nil where a server gives the cells.
	Of func(*object.Object) string
}

// EventSubject is the object of an event and its top owner, which may be itself. Both are nil if it is not known.
type EventSubject struct{ Object, Owner *object.Object }

// Status says how fresh the data is.
type Status struct {
	Origin        object.Origin
	Loaded, Kinds int
	// StaleSince is zero unless the cluster is out of reach.
	StaleSince time.Time
	// FailingChecks are those of /readyz, where they are why the data is stale.
	FailingChecks []string
	// Confined is the namespace where the user's rights end, if they do.
	Confined string
}

// BlindSpot is something that holdup could not see.
type BlindSpot struct {
	Cluster   string        `json:"cluster,omitempty"`
	Group     string        `json:"group"`
	Resource  string        `json:"resource"`
	Namespace string        `json:"namespace"`
	Reason    object.Reason `json:"reason"`
	Message   string        `json:"message"`
}

// Presence is the outcome of a lookup.
type Presence int

// The four outcomes. For a list, Found means that it is complete.
const (
	Pending Presence = iota
	Found
	Absent
	Unreadable
)

// Focus is the full answer about one object. Unless it is Found, Item has only a reference and what was last seen.
type Focus struct {
	Key      object.Key
	Presence Presence
	// Hidden says why the object is Unreadable.
	Hidden string
	Item   Item
	Health Health
	// Ready is set where the evidence shows it. Else Lacks says what is missing for that.
	Ready    bool
	Lacks    string
	Timeline Timeline
	// Log is where to read on. NoLog says why there is no such place.
	Log   LogSource
	NoLog string
	// Containers are all those of the log's Pod.
	Containers []string
	// Cautions are, by finalizer, the reasons why removing it needs force. Only Question.Release fills them.
	Cautions map[string][]string
}

// LogSource is a container's log.
type LogSource = object.LogSource
