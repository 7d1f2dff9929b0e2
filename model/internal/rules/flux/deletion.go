package flux

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// The controllers' own limits on waiting for objects to go.
const (
	helmTimeout     = 5 * time.Minute
	shortestTimeout = 30 * time.Second
)

// maxQuoted bounds the errors in the evidence: each retry adds a Warning of its own, with Helm's log.
const maxQuoted = 3

func preflight(c *rule.Context) (r rule.Result) {
	if !c.Object.Holds(finalizer) {
		return r
	}
	o := open(c)
	if result := o.outcome(); result.ending == skips {
		r.Orphan(o.withLeftovers(result.cause, o.inventory()))
	}
	return r
}

func (o owner) withLeftovers(cause finding.Finding, left []answer.Ref) finding.Finding {
	what := "all that it installed"
	if len(left) > 0 {
		what = fields.Some(left, maxNamed)
	}
	if o.Spec.KubeConfig != nil {
		what += ", in the cluster of spec.kubeConfig"
	}
	cause = cause.WithFirstEvidence("Left behind: " + what)
	if len(left) > 0 && !slices.ContainsFunc(left, func(ref answer.Ref) bool { return !o.WouldDelete(ref.Key()) }) {
		cause = cause.WithEvidence("These objects go in the same deletion anyway, but without Flux's cleanup and hooks")
	}
	if o.controller == nil {
		cause = cause.AtMost(answer.Likely).WithEvidence("Its controller is not visible, so a current version with default flags is assumed")
	}
	return cause
}

// blocked explains a finalizer that is still there.
func blocked(c *rule.Context) (r rule.Result) {
	o := open(c)
	switch result := o.outcome(); {
	case result.ending == hangs:
		if c.Object.Deletion != nil && result.cause.Code == answer.ControllerFailing {
			errs := common.StatementsOf(c).Errors
			for _, e := range errs[:min(len(errs), maxQuoted)] {
				result.cause = result.cause.WithEvidence(e.Quote)
			}
		}
		r.AddCause(result.cause)
	case result.ending == skips:
		r.Note("A controller that runs drops the finalizer at once, and leaves everything behind: %s", result.cause.Text().Summary)
	case result.ending == cleansUp && c.Object.Deletion != nil:
		return o.awaitObjects()
	}
	return r
}

// awaitObjects is the wait for deleted objects to go. It ends at a timeout, after which both controllers finalize anyway.
func (o owner) awaitObjects() (r rule.Result) {
	timeout, waits := o.timeout()
	said := common.StatementsOf(o.Context)
	errs := slices.Concat(said.Errors, said.Progress)
	for _, e := range errs {
		if _, helmLog, found := strings.Cut(e.Text, "Last Helm logs:"); found {
			lines := strings.Split(strings.TrimSpace(helmLog), "\n")
			r.Note("Helm's last log line: %s", lines[len(lines)-1])
			break
		}
	}
	if !waits || slices.ContainsFunc(errs, lasting) {
		return r
	}
	held := slices.DeleteFunc(o.applied(), func(member *object.Object) bool { return member.Deletion == nil })
	if len(held) > 0 && common.InProgressUntil(o.Context, &r, o.Object.Deletion.Requested.Add(timeout), "its objects to go") {
		r.Note("Still terminating: %s. At the timeout it is finalized whether or not they have gone", fields.Some(held, maxNamed))
		return r
	}
	for _, member := range held {
		r.WaitFor(member, "its objects to go")
	}
	if inventory := o.inventory(); !o.visible && len(inventory) > 0 && len(errs) == 0 {
		r.AddFallback(common.OtherCluster(o.Context, inventory[0], o.name()).AtMost(answer.Possible).WithEvidence("It waits for its objects, which are in the cluster of spec.kubeConfig"))
	}
	return r
}

// lasting tells an error that blocks the cleanup from a wait that has merely expired.
func lasting(c health.Statement) bool {
	return c.AboutDeletion && !words.Of(c.Text).Have(words.Expired)
}

func (o owner) timeout() (timeout time.Duration, waits bool) {
	if o.Object.Type.Kind == helmRelease {
		return cmp.Or(o.Spec.Uninstall.Timeout.Duration, o.Spec.Timeout.Duration, helmTimeout), !o.Spec.Uninstall.DisableWait
	}
	return max(cmp.Or(o.Spec.Timeout.Duration, o.Spec.Interval.Duration-shortestTimeout), shortestTimeout), o.Spec.DeletionPolicy == "WaitForTermination"
}

func isTombstone(o *object.Object) bool {
	return o.Deletion != nil && slices.Contains(owners, o.Type.Kind)
}
