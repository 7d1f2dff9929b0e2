// Package rollout holds the rules of the kinds that make Pods: why their Pods cannot be created, what their Pods' faults
// come to, and what a rollout changed.
package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

// Replicated are the kinds that keep a number of Pods running.
var Replicated = []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.ReplicaSet, fields.ReplicationController}

// Reads are the fields that the rules of this package read.
var Reads = reads.All(calls.Reads, revision.Reads, gates.Reads, workload.ProgressReads, jobReads, refusalReads, overdueReads, strategyReads)

// Find lists the workloads and Pods that may have a problem: those whose status is off, and the top owners of troubled Pods.
func Find(r *query.Reader, namespace string) (suspects []*object.Object) {
	for _, pod := range workload.TroubledIn(r, object.Key{Namespace: namespace}) {
		// A finished Pod that something else owns is that one's record of a run, and a terminating one is a deletion.
		if top := workload.Top(r, pod); top != pod || len(pod.Owners) == 0 || !workload.Finished(pod) {
			suspects = append(suspects, top)
		}
	}
	for _, kind := range slices.Concat(Replicated, []object.Kind{fields.Job, fields.CronJob}) {
		if !r.Serves("", kind) && r.Origin() != object.Live {
			continue
		}
		all, _ := r.List(object.Key{Kind: kind, Namespace: namespace})
		for _, w := range all {
			if mayBeOwned(r, w) || r.EnsureBody(w) != answer.Found {
				continue
			}
			if kind == fields.Job || kind == fields.CronJob || !workload.ProgressOf(w).Settled() || kind == fields.DaemonSet && fields.Get(w, misplacedCount).Int() > 0 {
				suspects = append(suspects, w)
			}
		}
	}
	return suspects
}

// mayBeOwned reports whether another workload stands for this one, or that is still loading. It spares the bodies of most ReplicaSets.
func mayBeOwned(r *query.Reader, w *object.Object) bool {
	return slices.ContainsFunc(w.Owners, func(owner object.Owner) bool {
		if !workload.MakesPods(owner.Kind) {
			return false
		}
		_, presence := relation.Owner(r, w, owner)
		return presence == answer.Found || presence == answer.Pending
	})
}

// Check is the rule of the Replicated kinds.
func Check(c *rule.Context) (r rule.Result) {
	w := c.Object
	c.EnsureBody(w)
	c.Warnings(w) // asked for at once, so that they load beside the Pods
	progress, troubled := workload.ProgressOf(w), workload.TroubledOf(c.Reader, w)
	if w.Body == nil {
		return r
	}
	owner := pods.Owner{Workload: workload.Top(c.Reader, w), Patience: progress.Patience}
	var sum tally
	for _, pod := range troubled {
		// A Pod that is leaving has been replaced, unless its successor needs its name or its place.
		if pod.Deletion != nil && (w.Type.Kind != fields.Deployment && w.Type.Kind != fields.ReplicaSet || progress.Short()) && !progress.Settled() {
			sum.add(pod, rule.Result{Since: pod.Deletion.Deadline, Waits: []rule.Wait{{On: pod, For: "its old Pod to go"}}})
		} else if pod.Deletion == nil && !workload.Finished(pod) {
			sum.add(pod, pods.Check(c.About(pod), owner))
		}
	}
	if progress.Short() || fields.Condition(w, "ReplicaFailure").Status == "True" {
		sum.add(nil, refusal(c, len(sum.faults) > 0))
	}
	sum.add(evictions(c, owner, troubled))
	if r = calls.Follow(c, sum.result()); len(sum.faults) > 0 {
		addRevision(c, &r, sum.faulty)
	}
	if !progress.Observed {
		mayPass(&r)
	}
	if !r.Decided() {
		r = misplaced(c)
	}
	if r.Decided() || progress.Settled() {
		return r
	}
	return unexplained(c, progress, sum.starting)
}

// tally adds up what a workload's Pods wait for. Pods with one fault make one cause.
type tally struct {
	faults []finding.Finding
	counts map[answer.CauseID]int
	waits  []rule.Wait
	faulty []*object.Object
	since  time.Time
	// starting is the finding of the first Pod that is still within its time.
	starting *finding.Finding
}

func (t *tally) add(pod *object.Object, found rule.Result) {
	if len(found.Causes) == 1 && found.Causes[0].Code == answer.InProgress {
		t.starting = cmp.Or(t.starting, &found.Causes[0])
		return
	}
	if !found.Decided() {
		return
	}
	if t.counts == nil {
		t.counts = map[answer.CauseID]int{}
	}
	for _, cause := range found.Causes {
		if t.counts[cause.ID()]++; t.counts[cause.ID()] == 1 {
			t.faults = append(t.faults, cause)
		}
	}
	if t.waits, t.since = append(t.waits, found.Waits...), fields.Earliest(t.since, found.Since); pod != nil {
		t.faulty = append(t.faulty, pod)
	}
}

func (t *tally) result() rule.Result {
	r := rule.Result{Waits: t.waits, Since: t.since, Involved: t.faulty[:min(len(t.faulty), rule.MaxNotes)]}
	for _, cause := range t.faults {
		if count := t.counts[cause.ID()]; count > 1 {
			cause = cause.WithEvidence(fmt.Sprintf("%d of its Pods wait for this", count))
		}
		r.AddCause(cause)
	}
	if len(t.faulty) > 0 && slices.ContainsFunc(t.faults, func(f finding.Finding) bool { return !workload.MakesPods(f.Object.Key().Kind) }) {
		r.WaitsFor = "its Pod " + t.faulty[0].Name
	}
	return r
}

// recoveryTime is how long a workload has to go without an eviction to count as recovered.
const recoveryTime = 15 * time.Minute

// evictions finds a workload whose replacements are evicted in their turn. Between two evictions it looks healthy, and
// evicted Pods stay for days, so neither says anything by itself.
func evictions(c *rule.Context, owner pods.Owner, troubled []*object.Object) (*object.Object, rule.Result) {
	var newest *object.Object
	var first, last time.Time
	count := 0
	for _, pod := range troubled {
		if pods.Thrown(pod) {
			ended := fields.Latest(pod.Created, fields.Condition(pod, "Ready").Since)
			if count++; newest == nil || pod.Created.After(newest.Created) {
				newest = pod
			}
			first, last = fields.Earliest(first, ended), fields.Latest(last, ended)
		}
	}
	if count == 0 {
		return nil, rule.Result{}
	}
	again := count > 1 && !newest.Created.Before(first.Add(-time.Minute)) && last.Sub(newest.Created) < 4*recoveryTime
	replaced := !workload.ProgressOf(c.Object).Short() && c.Object.Type.Kind != fields.StatefulSet
	// A kubelet rejects a Pod at once or not at all, so ready replacements show that it has stopped.
	admitted := pods.Rejected(newest) && workload.ProgressOf(c.Object).Settled()
	if !again && replaced || admitted || c.PassedFor(newest, last.Add(recoveryTime)) {
		return nil, rule.Result{}
	}
	r := pods.Check(c.About(newest), owner)
	r.Since, r.Causes[0] = first, r.Causes[0].WithEvidence(fmt.Sprintf("Pods of it that ended this way: %d", count))
	return newest, r
}

// unexplained is for a workload that has not settled, although no Pod has a fault.
func unexplained(c *rule.Context, progress workload.Progress, starting *finding.Finding) (r rule.Result) {
	w := c.Object
	progressing, available := fields.Condition(w, "Progressing"), fields.Condition(w, "Available")
	if starting == nil && (!progress.Observed || progress.Short()) {
		if manager := controller.Manager(c.Reader, w.Type.Cluster); manager.Fault != nil {
			r.AddCause(common.ControllerFault(c.Reader, manager))
			return r
		}
	}
	switch {
	case !progress.HasStatus:
		c.RecordSilent(w)
	case progress.Paused && starting == nil:
		r.Since = progressing.Since
		r.AddCause(paused(w))
	case starting != nil:
		r.WaitsFor = "its Pod " + starting.Object.Name
		r.AddCause(*starting)
	case progressing.Status == "False":
		r.Since = progressing.Since
		r.AddCause(unknown(c, progress, fields.Describe(progressing)))
	case c.HasGaps() && progress.Ready < progress.Wanted && (available.Status == "False" || available.Type == ""):
		r.Since = available.Since
		r.AddCause(unknown(c, progress, "Its Pods are not visible"))
	case progress.Ready < progress.Wanted && c.Lasted(w, lastMove(c), max(progress.Patience, standstill)):
		r.Since = lastMove(c)
		r.AddCause(unknown(c, progress, "Nothing has changed since "+fields.Stamp(r.Since)))
	default:
		common.Progress(c, &r, fmt.Sprintf("is rolling out, with %d of %d Pods ready", progress.Ready, progress.Wanted))
	}
	return r
}

// standstill is how long a workload may lack Pods, with none starting, before it no longer counts as rolling out.
const standstill = 15 * time.Minute

// lastMove is the last sign that a workload's controller is at work on it.
func lastMove(c *rule.Context) time.Time {
	w := c.Object
	last := fields.Latest(w.Created, c.Store().LastSeenChange(w))
	for _, condition := range fields.Conditions(w) {
		last = fields.Latest(last, condition.Since)
	}
	for _, write := range w.Writes {
		last = fields.Latest(last, write.At())
	}
	for _, dependent := range c.Store().Dependents(w.UID) {
		last = fields.Latest(last, dependent.Created)
	}
	return last
}

func paused(w *object.Object) finding.Finding {
	return finding.Finding{
		Code: answer.Paused, Object: answer.RefTo(w), Actor: answer.User, Confidence: answer.Certain, Title: "Rollout of " + w.String() + " is paused", Detail: "is paused",
		Text: func() finding.Text {
			return finding.Text{
				Summary: w.String() + " is paused before all its Pods have the new template.", Evidence: []string{"spec.paused is true"},
				Next: []action.Step{{Text: "Resume the rollout", OnlyIf: "whoever paused it is done", Affects: "its old Pods are replaced", Action: action.SetField(w, "spec.paused", false)}},
			}
		},
	}
}

func unknown(c *rule.Context, progress workload.Progress, evidence string) finding.Finding {
	w := c.Object
	return finding.Finding{
		Code: answer.Unknown, Object: c.Self(), Actor: answer.User, Confidence: answer.Possible, Title: w.String() + " is not ready", Detail: "is not ready",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s has %d of %d Pods ready and %d updated, and no visible Pod says why.", w, progress.Ready, progress.Wanted, progress.Updated),
				Evidence: []string{evidence}, Next: []action.Step{{Text: "Check its Pods and events", Command: action.Kubectl(w.Key(), "describe")}},
			}
		},
	}
}
