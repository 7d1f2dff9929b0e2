package flux

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// The controllers' own limits on waiting for objects to go.
const (
	helmTimeout     = 5 * time.Minute
	shortestTimeout = 30 * time.Second
)

// maxQuoted bounds the errors in the evidence: each retry adds a Warning of its own, with Helm's log.
const maxQuoted = 3

func preflight(c *engine.Case) {
	if !c.Object.Holds(finalizer) {
		return
	}
	o := open(c)
	if result := o.outcome(); result.ending == skips {
		c.Abandon(o.withLeftovers(result.cause, o.inventory()))
	}
}

func (o owner) withLeftovers(cause answer.Cause, left []answer.Ref) answer.Cause {
	what := "all that it installed"
	if len(left) > 0 {
		what = fields.Some(left, maxNamed)
	}
	if o.Spec.KubeConfig != nil {
		what += ", in the cluster of spec.kubeConfig"
	}
	cause.Evidence = slices.Concat(answer.List[string]{"Left behind: " + what}, cause.Evidence)
	if len(left) > 0 && !slices.ContainsFunc(left, func(ref answer.Ref) bool { return !o.Doomed(ref.Key()) }) {
		cause.Evidence = append(cause.Evidence, "These objects go in the same deletion anyway, but without Flux's cleanup and hooks")
	}
	if o.controller == nil {
		cause.Confidence = cause.Confidence.AtMost(answer.Likely)
		cause.Evidence = append(cause.Evidence, "Its controller is not in view, so a current version with default flags is assumed")
	}
	return cause
}

// pruned is what the deletion takes along. A child's account may be among it, which is the race that loses releases.
func pruned(c *engine.Case) (keys []object.Key) {
	if c.Fill(c.Object) != answer.Found || !c.Object.Holds(finalizer) {
		return nil
	}
	if o := open(c); o.outcome().ending == cleansUp {
		for _, member := range o.applied() {
			keys = append(keys, member.Key())
		}
	}
	return keys
}

// blocked explains a finalizer that is still there.
func blocked(c *engine.Case) {
	o := open(c)
	switch result := o.outcome(); {
	case result.ending == hangs:
		if c.Object.Deletion != nil && result.cause.Code == answer.ControllerFailing {
			complaints := c.Complaints()
			for _, complaint := range complaints[:min(len(complaints), maxQuoted)] {
				result.cause.Evidence = append(result.cause.Evidence, complaint.Quote)
			}
		}
		c.Blame(result.cause)
	case result.ending == skips:
		c.Note("A controller that runs drops the finalizer at once, and leaves everything behind: %s", result.cause.Summary)
	case result.ending == cleansUp && c.Object.Deletion != nil:
		o.awaitObjects()
	}
}

// awaitObjects is the wait for deleted objects to go. It ends at a timeout, after which both controllers finalize anyway.
func (o owner) awaitObjects() {
	timeout, waits := o.timeout()
	complaints := o.Complaints()
	for _, complaint := range complaints {
		if _, helmLog, found := strings.Cut(complaint.Text, "Last Helm logs:"); found {
			lines := strings.Split(strings.TrimSpace(helmLog), "\n")
			o.Note("Helm's last words: %s", lines[len(lines)-1])
			break
		}
	}
	if !waits || slices.ContainsFunc(complaints, lasting) {
		return
	}
	held := slices.DeleteFunc(o.applied(), func(member *object.Object) bool { return member.Deletion == nil })
	if len(held) > 0 && o.InProgressUntil(o.Object.Deletion.Requested.Add(timeout), "its objects to go") {
		o.Note("Still terminating: %s. At the timeout it is finalized whether or not they have gone", fields.Some(held, maxNamed))
		return
	}
	for _, member := range held {
		o.Follow(member, "its objects to go")
	}
	if inventory := o.inventory(); !o.inView && len(inventory) > 0 && len(complaints) == 0 {
		cause := o.Elsewhere(inventory[0], o.name())
		cause.Confidence, cause.Evidence = answer.Possible, []string{"It waits for its objects, which are in the cluster of spec.kubeConfig"}
		o.Suspect(cause)
	}
}

// lasting tells an error that blocks the cleanup from a wait that has merely run out.
func lasting(c engine.Complaint) bool {
	return c.AboutDeletion && !fields.Mentions(c.Text, "deadline", "timeout", "timed out")
}

func (o owner) timeout() (timeout time.Duration, waits bool) {
	if o.Object.Type.Kind == helmRelease {
		return cmp.Or(o.Spec.Uninstall.Timeout.Duration, o.Spec.Timeout.Duration, helmTimeout), !o.Spec.Uninstall.DisableWait
	}
	return max(cmp.Or(o.Spec.Timeout.Duration, o.Spec.Interval.Duration-shortestTimeout), shortestTimeout), o.Spec.DeletionPolicy == "WaitForTermination"
}

func hasDeparted(o *object.Object) bool {
	return o.Deletion != nil && slices.Contains(owners, o.Type.Kind)
}
