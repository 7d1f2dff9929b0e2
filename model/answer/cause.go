package answer

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/object"
)

// Cause is the end of a chain of waits.
type Cause struct {
	Code           Code         `json:"code"`
	Object         Ref          `json:"object"`
	Actor          Actor        `json:"actor"`
	Team           string       `json:"team,omitempty"`
	Confidence     Confidence   `json:"confidence"`
	Summary        string       `json:"summary"`
	Evidence       List[string] `json:"evidence"`
	HealsAlone     bool         `json:"healsAlone"`
	LastProgressAt time.Time    `json:"lastProgressAt,omitzero"`
	Since          time.Time    `json:"since,omitzero"`
	Suspect        *Suspect     `json:"suspect,omitempty"`
	Next           List[Step]   `json:"next"`
	Chain          List[Link]   `json:"chain"`
	// ChainOmits counts the links that were cut from the middle of a very long chain.
	ChainOmits int `json:"chainOmits,omitempty"`
	// Provisional is set until everything that the cause rests on has loaded.
	Provisional bool `json:"provisional,omitempty"`

	// Discriminator tells apart causes with the same code and object: it is a finalizer, a webhook or an error.
	Discriminator string `json:"-"`
	// Title is a few words that causes with the same fix share. Lists group by it.
	Title string `json:"-"`
	// Detail is the state of the cause's object in a few words, for the last link of the chain.
	Detail string `json:"-"`
	// MayPass is set where a retry, or a rollout that is under way, may yet end it.
	MayPass bool `json:"-"`
	// Log is the container log that says more, if there is one.
	Log LogSource `json:"-"`
	// Explainer is set, in place of Summary, Evidence and Next, in the lists of a Question that is Brief.
	Explainer Explainer `json:"-"`
}

// Explainer makes the text of a cause. It is safe for concurrent use.
type Explainer interface {
	Explain() (summary string, evidence []string, next []Step)
}

// CauseID is the same for one cause from one diagnosis to the next, and differs for any two that need a fix each.
type CauseID struct {
	Code          Code
	Object        object.Key
	Discriminator string
}

// ID returns the cause's identity.
func (c *Cause) ID() CauseID { return CauseID{c.Code, c.Object.Key(), c.Discriminator} }

// finalCodes are those that only a change to the workload or to what it names can end.
var finalCodes = []Code{
	ImagePullFailing, ContainerCrashing, OutOfMemory, ContainerMisconfigured, JobFailed, PrerequisiteMissing, AdmissionDenied, QuotaExceeded,
	TrafficBlocked, PortMismatch, NameNotResolved, AccountForbidden, AlteredAtAdmission, ReleaseFailing, ScaledToZero,
}

// Final reports whether it is certain, and no waiting can heal it.
func (c *Cause) Final() bool {
	return c.Confidence == Certain && !c.Provisional && !c.HealsAlone && !c.MayPass && slices.Contains(finalCodes, c.Code)
}

// Explained returns the cause with its text.
func (c Cause) Explained() Cause {
	if c.Explainer != nil {
		c.Summary, c.Evidence, c.Next = c.Explainer.Explain()
		c.Explainer = nil
	}
	return c
}

// Explained returns the item with the text of every cause.
func (i Item) Explained() Item {
	i.Causes = slices.Clone(i.Causes)
	for at, cause := range i.Causes {
		i.Causes[at] = cause.Explained()
	}
	return i
}

// Link is one object in a chain.
type Link struct {
	Object   Ref    `json:"object"`
	WaitsFor string `json:"waitsFor"`
}

// Step is something that a person can do about a cause.
type Step struct {
	Text    string `json:"text"`
	OnlyIf  string `json:"onlyIf,omitempty"`
	Affects string `json:"affects,omitempty"`
	Command string `json:"command,omitempty"`
	Undo    string `json:"undo,omitempty"`
	// LastResort marks the removal of a finalizer, which fixes nothing.
	LastResort bool `json:"lastResort,omitempty"`
	// Action is nil where a person must act.
	Action *Action `json:"action,omitempty"`
	Role   Role    `json:"-"`
}

// Role tells the steps that a program treats specially from the rest, which are alternatives.
type Role int

// The roles.
const (
	// DeleteFirst deletes an object ahead of the rest of a preflight's deletion.
	DeleteFirst Role = iota + 1
	// Afterwards follows the step before it.
	Afterwards
)

// HasCause reports whether something is found that explains the item's trouble.
func (i Item) HasCause() bool {
	return slices.ContainsFunc(i.Causes, func(cause Cause) bool { return cause.Code != InProgress && cause.Code != Unknown })
}
