package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

// recentProgress is how long a step forward shows that a controller is still at work.
const recentProgress = 5 * time.Minute

func (e *Engine) focusOn(key object.Key, q answer.Question) answer.Focus {
	r := e.reader.Fresh()
	o, presence := r.Get(key)
	focus := answer.Focus{Key: key, Presence: presence, Hidden: r.Why()}
	if o == nil {
		e.recall(&focus)
	} else {
		r.Fill(o)
		e.describeFinalizers(e.nodeOf(o))
		focus.Item = e.itemOf(o)
		focus.Log, focus.NoLog = e.logFor(o)
		if q.Release {
			focus.Cautions = e.cautions(focus.Item)
		}
		if q.Events {
			focus.Timeline.Events = r.Events(o)
			slices.Reverse(focus.Timeline.Events)
		}
	}
	if focus.Timeline.Object = focus.Item.Object; len(focus.Item.Histories) > 0 {
		focus.Timeline.Transitions = focus.Item.Histories[0].Transitions()
	}
	if key.Kind == object.Node && key.Cluster == "" {
		for _, remediation := range e.remediations() {
			if remediation.Object.Name == key.Name && focus.Item.Remediation == nil {
				focus.Item.Remediation = &remediation
			}
		}
	}
	return focus
}

// recall fills in what is remembered of an object that is not there.
func (e *Engine) recall(focus *answer.Focus) {
	focus.Item = answer.Item{Object: e.reader.Ref(focus.Key)}
	if focus.Presence != answer.Absent {
		return
	}
	focus.Item.State = answer.Gone
	for _, departure := range e.reader.Store().Departures(focus.Key.Cluster, focus.Key.Kind) {
		if last := departure.Last; last.Key() == focus.Key {
			focus.Item.Object, focus.Item.Since = answer.RefTo(last), departure.At
			focus.Item.Histories, focus.Item.Warnings = []answer.History{departure.History}, e.reader.Store().Warnings(last)
		}
	}
}

// describeFinalizers finds the controllers of an object that is not being deleted, which no list needs.
func (e *Engine) describeFinalizers(n *node) {
	if len(n.finalizers) == 0 {
		e.guard(func() {
			for _, f := range e.finalizersOf(e.newCase(n)) {
				e.caseFor(n, f)
			}
		})
	}
}

// logFor picks a Pod's or a workload's own log, and else that of the controller nearest to the end of the chain.
func (e *Engine) logFor(o *object.Object) (source answer.LogSource, why string) {
	r := e.reader.Fresh()
	switch {
	case o.Type.Kind == object.Pod:
		return workload.LogOf(o, ""), ""
	case workload.HasPods(o.Type.Kind):
		pods, _ := workload.Pods(r, o)
		if leader := workload.Leader(pods, workload.Leases(r, o.Type.Cluster)); leader != nil {
			return workload.LogOf(leader, ""), ""
		}
		return source, o.String() + " has no Pod in view"
	}
	why = o.String() + " has no finalizer, so no controller holds it"
	for i, p := range e.reach(e.nodeOf(o)) {
		for _, f := range p.node.finalizers {
			found := f.controller
			switch {
			case found.Leader != nil && (len(p.node.ends) > 0 || len(p.node.waits) == 0):
				return workload.LogOf(found.Leader, f.container), ""
			case found.Leader != nil:
				source = workload.LogOf(found.Leader, f.container)
			case i > 0 && len(p.node.ends) == 0:
			case found.Workload != nil:
				why = fmt.Sprintf("the controller of %s, %s, has no Pod in view", f.Name, found.Workload)
			default:
				why = fmt.Sprintf("the controller of %s is %s: there is no Pod to read", f.Name, found.State)
			}
		}
	}
	if source.Pod.Name != "" {
		why = ""
	}
	return source, why
}

// cautions gives, by finalizer, the reasons why removing it needs force.
func (e *Engine) cautions(item answer.Item) map[string][]string {
	n := e.nodeOf(item.Subject)
	if n.object.Deletion == nil {
		return nil
	}
	var general []string
	if rule := e.kindRule(n.object.Type); rule.Cautions != nil {
		general = []string{"a fault in holdup kept it from checking what the removal would strand"}
		e.guard(func() { general = rule.Cautions(e.newCase(n)) })
	}
	paths := e.reach(n)
	last, progress := e.lastProgress(paths), ""
	for _, event := range e.reader.Fresh().Events(n.object) {
		if event.Type == "Normal" && !event.LastSeen.Before(n.object.Deletion.Requested) {
			last = fields.Latest(last, event.LastSeen)
		}
	}
	switch {
	case slices.ContainsFunc(paths, func(p path) bool { return p.node.awaitsDeadline }):
		progress = "its controller is in a known wait whose deadline has not passed"
	case !last.IsZero() && !e.reader.Passed(last.Add(recentProgress)):
		progress = "its controller is running, and last made progress at " + fields.Stamp(last)
	}
	cautions := map[string][]string{}
	for _, f := range n.finalizers {
		cautions[f.Name] = slices.Clone(general)
		if state := f.controller.State; progress != "" && f.controller.Fault == nil && state != answer.Missing {
			cautions[f.Name] = append(cautions[f.Name], progress)
		}
	}
	return cautions
}
