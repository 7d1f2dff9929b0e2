package object

import "time"

// Change is one fact from a source. Exactly one of its pointers is set, or else Reset.
type Change struct {
	At time.Time
	// Listed is set where the source found the fact in a list, and so did not see it happen.
	Listed bool

	Put  *Object
	Gone *Object
	// Fetched brings the body of an object whose existence another stream tracks.
	Fetched   *Object
	Coverage  *Coverage
	Discovery *Discovery
	Reading   *Reading
	// Expired is a probe whose reading is old, and that nothing asks for.
	Expired *Probe
	// Reset forgets everything, as when a recording is wound back.
	Reset bool
}

// Discovery replaces what is known of the kinds that a cluster serves.
type Discovery struct {
	Cluster string  `json:"cluster,omitempty"`
	Types   []*Type `json:"types,omitempty"`
	// Failed names the API groups whose kinds are unknown. An entry with no group stands for all of them.
	Failed []Coverage `json:"failed,omitempty"`
	// ServerVersion is the API server's, such as "v1.34.3". It is empty where it is not known.
	ServerVersion string `json:"serverVersion,omitempty"`
	// Kept is what a recording holds of each object. It is nil for a source that keeps all that the rules read.
	Kept *Kept `json:"-"`
	// Origin says whether more can be fetched.
	Origin Origin `json:"-"`
	// HasReadiness is set where a Reading of /readyz is to come unasked.
	HasReadiness bool `json:"-"`
	// Undated is set for a dump that does not say when it was taken. Its clock, and so every age, is only a lower bound.
	Undated bool `json:"-"`
	// Until is where a recording ends. It cannot tell whether a Lease was renewed after that.
	Until time.Time `json:"-"`
}

// Origin is the sort of source that a cluster's data comes from.
type Origin string

// The origins.
const (
	Live      Origin = ""
	Recording Origin = "recording"
	Dump      Origin = "dump"
)

// Scope is a set of objects that a source can fetch. An empty namespace or name stands for all.
type Scope struct {
	Key
	Select Selection `json:"select,omitempty"`
}

// Selection says what the name of a Scope selects.
type Selection string

// The selections.
const (
	// ByName tracks which objects exist. For Events it covers warnings alone.
	ByName Selection = ""
	// BodyOf is the body of one object.
	BodyOf Selection = "body"
	// OnNode is the whole Pods of the named Node.
	OnNode Selection = "node"
	// Troubled is the Pods, with the bodies of those that are not plainly healthy. It has no name.
	Troubled Selection = "troubled"
	// About is the Events of every type about objects of that name.
	About Selection = "about"
	// Held is the Events that are no warnings, and are themselves being deleted.
	Held Selection = "held"
	// Normal is the Events that are no warnings.
	Normal Selection = "normal"
)

// Need is something that a diagnosis rests on, and that the source should fetch or keep fresh.
type Need struct {
	Scope
	// Lacking is the object whose body is missing or behind. It is nil for every other need.
	Lacking *Object
	// Bodies is set where every body in the scope will be asked for, so that one list of whole objects is cheapest.
	Bodies bool
	// Read is set, in place of all else, for something that is no object.
	Read *Request
}

// Coverage says how far the store can be trusted for a scope.
type Coverage struct {
	Scope
	State   CoverageState `json:"state"`
	Reason  Reason        `json:"reason,omitempty"`
	Message string        `json:"message,omitempty"`
	Since   time.Time     `json:"since,omitzero"`
}

// CoverageState is the state of a scope.
type CoverageState string

// The states of a scope. Stale data was complete once, and is no longer followed.
const (
	Loading    CoverageState = "loading"
	Synced     CoverageState = "synced"
	Stale      CoverageState = "stale"
	Unreadable CoverageState = "unreadable"
)

// Reason says why a scope is stale or unreadable.
type Reason string

// The reasons of blind spots.
const (
	Forbidden       Reason = "Forbidden"
	Unauthorized    Reason = "Unauthorized"
	Unreachable     Reason = "Unreachable"
	Timeout         Reason = "Timeout"
	Throttled       Reason = "Throttled"
	ListFailed      Reason = "ListFailed"
	DiscoveryFailed Reason = "DiscoveryFailed"
	NotInDump       Reason = "NotInDump"
	PartialDump     Reason = "PartialDump"
	BrokenDocument  Reason = "BrokenDocument"
	NotRecorded     Reason = "NotRecorded"
	NotKept         Reason = "NotKept"
	CutOff          Reason = "CutOff"
	RuleFailed      Reason = "RuleFailed"
	// NotRead is for a log that could not be read, or is one more than a list reads.
	NotRead Reason = "NotRead"
	// NoStatus is for objects that should have a status, and have none to judge them by.
	NoStatus Reason = "NoStatus"
	// ControlPlaneFailing is for an API server that answers, and cannot reach etcd.
	ControlPlaneFailing Reason = "ControlPlaneFailing"
)

// Outage reports whether the reason concerns the whole connection, and not one kind.
func (r Reason) Outage() bool {
	return r == Unreachable || r == Unauthorized || r == ControlPlaneFailing
}
