package gardener

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

func pendingObjects(c *rule.Context) (r rule.Result) {
	m := open(c, &r)
	if m.Spec.KeepObjects && c.Deleting(c.Object) {
		r.Note("spec.keepObjects is set, so none of its objects is waited for")
		return r
	}
	applied := m.condition("ResourcesApplied")
	items, parsed := parsePending(applied.Message, applied.LastUpdateTime.Time)
	if !parsed && applied.Status != "True" && applied.Message != "" {
		r.Note("ResourcesApplied says: %s", applied.Message)
	}
	if c.WouldDelete(c.Object.Key()) && c.Object.Deletion == nil || !parsed && c.Deleting(c.Object) {
		m.awaitListed()
		return r
	}
	// The first pass names every object that it has just deleted, gone or not.
	firstPass := len(items) > 1 && applied.LastUpdateTime.Sub(applied.LastTransitionTime.Time) < retryInterval
	slices.SortFunc(items, func(a, b reported) int { return a.ref.Key().Compare(b.ref.Key()) })
	for _, item := range items {
		m.place(&item)
		m.awaitReported(item, firstPass)
	}
	return r
}

const retryInterval = 5 * time.Second

// awaitListed goes by status.resources where no message tells what is pending. That list is never pruned, so an entry
// not visible may be long gone, and must not hide a resource manager that is missing.
func (m managed) awaitListed() {
	var unseen []answer.Ref
	for _, listed := range m.Status.Resources {
		ref := listed.In(m.cluster)
		if o, presence := m.find(ref); o != nil {
			m.await(o)
		} else if presence == answer.Unreadable && !m.local() {
			unseen = append(unseen, ref)
		}
	}
	if len(unseen) > 0 && m.Object.Deletion != nil {
		m.AddFallback(common.OtherCluster(m.Context, unseen[0], m.Object.Namespace).AtMost(answer.Possible).WithEvidence("Any of its objects may remain: " + fields.Some(unseen, maxNamed)))
	}
}

const maxNamed = 12

func (m managed) awaitReported(item reported, firstPass bool) {
	m.WaitsFor = "its " + item.ref.Kind + " to go"
	o, presence := m.find(item.ref)
	if o == nil && presence != answer.Absent || o != nil && len(m.Context.Warnings(o)) == 0 {
		m.Warnings = append(m.Warnings, item.warnings...)
	}
	switch {
	case presence == answer.Absent:
	case item.err != "" && (o == nil || o.Deletion == nil):
		// An error from another cluster names its webhooks, not this one's.
		if !m.local() || !said.Recognise(m.Context, m.Result, item.err) {
			m.AddCause(common.Failing(m.Context, health.Statement{Report: report.OfError(item.err), Quote: fmt.Sprintf("Deleting %s fails: %s", item.ref, item.err), AboutDeletion: true}))
		}
	case o != nil:
		m.await(o)
	case presence == answer.Unreadable && !m.local():
		cause, evidence := common.OtherCluster(m.Context, item.ref, m.Object.Namespace), "The ManagedResource lists it as still pending"
		if firstPass {
			cause.Confidence, evidence = answer.Possible, "Only the first pass lists it, which also names objects that went at once"
		}
		m.AddCause(cause.WithEvidence(append(quoteWarnings(item), evidence)...))
	}
}

func (m managed) await(o *object.Object) {
	if !spared(o) && !m.finalizesItself(o) {
		gates.AwaitRemoval(m.Context, m.Result, o, "its "+o.Type.Name+" to go")
	}
}

// spared objects are neither deleted nor waited for.
func spared(o *object.Object) bool {
	collected, _ := strconv.ParseBool(o.Labels.Get(prefix + "garbage-collectable-reference"))
	return truthy(o, prefix+"keep-object") || o.Annotations.Get(prefix+"mode") == "Ignore" || collected && o.Deletion == nil
}

func quoteWarnings(item reported) (evidence []string) {
	for _, warning := range slices.Backward(item.warnings) {
		evidence = append(evidence, warning.Source+" reported: "+warning.Message)
	}
	return evidence
}

// finalizesItself applies where the resource manager will strip the object's finalizers after a set time.
func (m managed) finalizesItself(o *object.Object) bool {
	after, err := time.ParseDuration(o.Annotations.Get(prefix + "finalize-deletion-after"))
	return err == nil && after > 0 && o.Deletion != nil && common.InProgressUntil(m.Context, m.Result, o.Deletion.Deadline.Add(after), "the resource manager to finalize "+o.String())
}

func keptObjects(c *rule.Context) (r rule.Result) {
	body := object.As[resourceBody](c.Object)
	if !body.Spec.KeepObjects || len(body.Status.Resources) == 0 {
		return r
	}
	var left []answer.Ref
	for _, ref := range body.Status.Resources {
		left = append(left, ref.In(""))
	}
	r.Orphan(common.KeptOnPurpose(c, "spec.keepObjects is set", left))
	return r
}
