package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Result is what a rule found. The zero value says that it found nothing.
type Result struct {
	// Causes end the chain. Fallbacks count only if nothing better is found.
	Causes, Fallbacks []finding.Finding
	// Waits continue the chain at other objects.
	Waits []Wait
	// WaitsFor, such as "its kubelet", words the object's link in a chain that ends here.
	WaitsFor string
	// Notes are evidence for whatever the causes turn out to be.
	Notes []string

	// Since is when a live object's problem began. Without it, the object's age counts.
	Since time.Time
	// Warnings are those that no connected cluster holds. Involved are further objects whose warnings matter.
	Warnings []answer.Event
	Involved []*object.Object
	// User is one object that still uses this one.
	User *object.Object
	// HasDeadline is set for a known wait whose deadline is still ahead.
	HasDeadline bool
	// MayStillWait names a known wait whose deadline an undated dump cannot place, and which is taken to be over.
	MayStillWait string
	// Outcome is set in a preflight, unless the deletion would hang or go through.
	Outcome answer.State
}

// Wait is an object to wait for. For completes "waits for …".
type Wait struct {
	On  *object.Object
	For string
	// AtMost, if set, limits the confidence of the causes that are reached this way.
	AtMost answer.Confidence
}

// Trace is the way of the requests that an object takes or makes, as far as the objects show it.
type Trace struct {
	Hops  []answer.Hop
	Leads []answer.Lead
	// Passes are the objects on the way, and NotChecked what the objects cannot show.
	Passes     []*object.Object
	NotChecked []string
}

// MaxNotes keeps thousands of like objects out of the evidence.
const MaxNotes = 5

// Decided reports whether something concrete has been found.
func (r *Result) Decided() bool { return len(r.Causes)+len(r.Waits) > 0 }

// AddCause ends the chain at these findings. The engine drops those that repeat an identity.
func (r *Result) AddCause(causes ...finding.Finding) { r.Causes = append(r.Causes, causes...) }

// AddFallback offers findings that count only if nothing better is found.
func (r *Result) AddFallback(causes ...finding.Finding) { r.Fallbacks = append(r.Fallbacks, causes...) }

// WaitFor continues the chain at another object.
func (r *Result) WaitFor(on *object.Object, what string) {
	r.Waits = append(r.Waits, Wait{On: on, For: what})
}

// Note adds evidence.
func (r *Result) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Refuse says that the simulated delete would not be accepted.
func (r *Result) Refuse(cause finding.Finding) {
	r.Outcome = answer.WouldBeRefused
	r.AddCause(cause)
}

// Orphan says that the simulated deletion would finish, and leave things behind.
func (r *Result) Orphan(cause finding.Finding) {
	r.Outcome = answer.WouldOrphan
	r.AddCause(cause)
}

// Merge adds what another check found.
func (r *Result) Merge(other Result) {
	r.Causes, r.Fallbacks, r.Waits = extend(r.Causes, other.Causes), extend(r.Fallbacks, other.Fallbacks), extend(r.Waits, other.Waits)
	r.Notes, r.Warnings, r.Involved = extend(r.Notes, other.Notes), extend(r.Warnings, other.Warnings), extend(r.Involved, other.Involved)
	r.WaitsFor, r.Outcome = cmp.Or(other.WaitsFor, r.WaitsFor), cmp.Or(other.Outcome, r.Outcome)

	r.MayStillWait = cmp.Or(r.MayStillWait, other.MayStillWait)
	r.Since, r.HasDeadline, r.User = fields.Latest(r.Since, other.Since), r.HasDeadline || other.HasDeadline, cmp.Or(r.User, other.User)
}

// extend spares a copy in the usual case, in which only one check finds anything.
func extend[T any](known, more []T) []T {
	if len(known) == 0 {
		return slices.Clip(more)
	}
	return append(known, more...)
}

// AtMost limits the confidence of all that was found.
func (r *Result) AtMost(limit answer.Confidence) {
	r.Causes, r.Waits = slices.Clone(r.Causes), slices.Clone(r.Waits)
	for i := range r.Causes {
		r.Causes[i] = r.Causes[i].AtMost(limit)
	}
	for i := range r.Waits {
		r.Waits[i].AtMost = limit.AtMost(cmp.Or(r.Waits[i].AtMost, limit))
	}
}
