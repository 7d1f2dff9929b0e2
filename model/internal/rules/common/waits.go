package common

import (
	"cmp"
	"fmt"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// RetryTime is above the longest back-off of a controller, so an older warning has not been repeated.
const RetryTime = 20 * time.Minute

// UsedBy is for an object that keeps this one for as long as it exists. How reads "mounts it".
func UsedBy(c *rule.Context, r *rule.Result, user *object.Object, how string) {
	what := "the " + user.Type.Name + " that " + how
	r.User = cmp.Or(r.User, user)
	if c.Deleting(user) {
		r.WaitFor(user, what)
		return
	}
	// A namespace deletes its other content only once its Pods are gone, so this user will go although it has no mark.
	if user.Namespace != "" && user.Namespace != c.Object.Namespace {
		if namespace, _ := c.Get(user.Peer(object.Namespace, "", user.Namespace)); namespace != nil && namespace.Deletion != nil {
			r.WaitFor(namespace, "the namespace of "+what)
			return
		}
	}
	r.WaitsFor = what
	r.AddCause(finding.Finding{
		Code: answer.InUse, Object: answer.RefTo(user), Confidence: answer.Certain, Title: "In use by " + user.String(), Detail: "is not being deleted",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s is still in use by %s, which is not being deleted.", c.Object, user),
				Evidence: []string{user.String() + " " + how},
				Next: []action.Step{{
					Text: "Delete the " + user.Type.Name + ", or change it so that it no longer uses this", OnlyIf: "its owner no longer needs it",
					Affects: fmt.Sprintf("%s is deleted with all that it owns or stands for, and then %s with whatever it stores", user, c.Object),
					Action:  action.Delete(answer.RefTo(user)), Undo: "none, except to create it again",
				}},
			}
		},
	})
}

// InProgressUntil ends the chain at a known wait, and reports whether its deadline is still ahead.
func InProgressUntil(c *rule.Context, r *rule.Result, deadline time.Time, what string) bool {
	if c.Object.Deletion == nil && c.Simulated() || c.PassedFor(c.Object, deadline) {
		return false
	}
	if c.Undated() && c.Object.Deletion != nil {
		r.MayStillWait = what + ", until " + fields.Stamp(deadline)
		return false
	}
	r.WaitsFor, r.HasDeadline = what, true
	r.AddCause(InProgress(c, func() (summary, evidence string) {
		return fmt.Sprintf("%s is not stuck: it waits for %s, until %s.", c.Object, what, fields.Stamp(deadline)), "The wait ends at " + fields.Stamp(deadline)
	}))
	return true
}

// InProgress is the finding for a wait that is not overdue.
func InProgress(c *rule.Context, words func() (summary, evidence string)) finding.Finding {
	return finding.Finding{
		Code: answer.InProgress, Object: c.Self(), Confidence: answer.Certain, Title: "Not overdue", HealsAlone: true,
		Text: func() finding.Text {
			summary, evidence := words()
			return finding.Text{Summary: summary, Evidence: []string{evidence}, Next: []action.Step{{Text: "Wait", Command: action.Holdup(c.Object.Key(), "why", "--wait")}}}
		},
	}
}
