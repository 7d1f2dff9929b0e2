package answer

import (
	"slices"

	"github.com/holdup/holdup/model/object"
)

// Impact is what a preflight says besides its items.
type Impact struct {
	// Target is what would be deleted or drained.
	Target Ref
	Drain  bool
	// Nodes are those of a drain, in their order, of which Target is the first. StopsAt is the first whose drain would not finish.
	Nodes    []Ref
	Together bool
	StopsAt  Ref
	// Refused is set where the delete itself would be refused. The rest then holds once it is allowed.
	Refused bool
	// WouldDelete has data loss first.
	WouldDelete []Deleted
	// SafeOrder is empty unless something should be done before the request.
	SafeOrder []Step
	// Notes are worth knowing, and no findings: what stays, what comes back, and what only names something that goes.
	Notes []Note
	// Checked and NotChecked complete "Checked: …" and "Not checked: …".
	Checked, NotChecked []string
}

// Deleted is an object that would go.
type Deleted struct {
	Object Ref `json:"object"`
	// DataLoss is set where applying the object again would not bring back what goes with it.
	DataLoss bool   `json:"dataLoss"`
	Reason   string `json:"reason"`

	// Loss is the part of Reason that says what is lost. Type is the object's kind.
	Loss string       `json:"-"`
	Type *object.Type `json:"-"`
}

// Note is a remark about an object. Objects in the same situation share its text.
type Note struct {
	Object Ref          `json:"object"`
	Type   *object.Type `json:"-"`
	Text   string       `json:"text"`
}

// Verdict sums up a preflight.
type Verdict string

// The verdicts of a preflight.
const (
	Clear   Verdict = "clear"
	Caution Verdict = "caution"
	NotSafe Verdict = "notSafe"
)

// Unchecked reports whether a preflight may have missed something that the request destroys or breaks.
func (d *Diagnosis) Unchecked() bool { return len(d.Impact.NotChecked)+len(d.BlindSpots) > 0 }

// Verdict is that of the preflight. The diagnosis must have its Impact.
func (d *Diagnosis) Verdict() Verdict {
	impact := d.Impact
	switch {
	case len(d.Preflight) > 0, slices.ContainsFunc(impact.WouldDelete, func(deleted Deleted) bool { return deleted.DataLoss }):
		return NotSafe
	case d.Unchecked(), len(impact.Notes) > 0:
		return Caution
	case !impact.Drain && slices.ContainsFunc(impact.WouldDelete, func(deleted Deleted) bool { return deleted.Object != impact.Target }):
		return Caution
	}
	return Clear
}
