package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// recentProgress is how long a step forward shows that a controller is still at work.
const recentProgress = 5 * time.Minute

// fewFocused is how many objects are explained with every log along their way. More share the few logs of a list.
const fewFocused = 12

// focusAll answers about the objects that a question names, in whichever way.
func (e *Engine) focusAll(q answer.Question) (all []answer.Focus) {
	keys, alerted := slices.Clone(q.Focus), map[object.Key][]answer.Alert{}
	e.guard(func() {
		for _, o := range e.selected(q) {
			keys = append(keys, o.Key())
		}
		for _, alert := range q.Alerts {
			key := e.config.Alerts.Subject(e.reader.Fork(), alert)
			if alerted[key] = append(alerted[key], alert); len(alerted[key]) == 1 && !slices.Contains(q.Focus, key) {
				keys = append(keys, key)
			}
		}
	})
	e.asked, e.thorough = map[object.Key]bool{}, q.Logs && len(keys) <= fewFocused
	for _, key := range keys {
		e.asked[e.reader.Scoped(key)] = true
	}
	answers := e.answerAlerts(keys, alerted)
	told := 0
	for _, key := range keys {
		focus := e.focusOn(key, q)
		// Among many, only what is left without a cause needs its leads.
		if q.Logs && focus.Item.Subject != nil && (e.thorough || len(focus.Item.Causes) == 0 && len(alerted) > 0 && told < fewFocused) {
			told++
			e.guard(func() { e.addLeads(&focus.Item) })
		}
		if len(alerted) > 0 {
			answers[key].addTo(&focus)
		}
		all = append(all, focus)
	}
	return all
}

// selected returns the objects that a selector or a release stands for.
func (e *Engine) selected(q answer.Question) (objects []*object.Object) {
	r, kinds := e.reader.Fork(), q.Kinds
	for _, system := range e.config.Systems {
		if system.Members != nil && q.Members.Name != "" {
			objects = append(objects, system.Members(r, q.Members)...)
		}
	}
	if q.Selector == nil {
		return objects
	}
	if len(kinds) == 0 {
		kinds = slices.DeleteFunc(slices.Concat(network.Callers, []object.Kind{fields.ReplicaSet, object.Service, fields.Ingress, fields.HTTPRoute, fields.GRPCRoute, fields.Claim}), func(kind object.Kind) bool {
			return !r.Serves("", kind)
		})
	}
	for _, kind := range kinds {
		all, _ := r.List(object.Key{Kind: kind, Namespace: q.Namespace})
		for _, o := range all {
			if !q.Selector.Matches(o.Labels) {
				continue
			} else if len(q.Kinds) == 0 {
				o = workload.Top(r, o)
			}
			objects = append(objects, o)
		}
	}
	return slices.Compact(store.Ordered(slices.Values(objects)))
}

func (e *Engine) focusOn(key object.Key, q answer.Question) answer.Focus {
	r := e.reader.Fork()
	o, presence := r.Get(key)
	if key == fields.APIServer && len(q.Alerts) > 0 {
		o, presence = e.cluster(), answer.Found
	}
	focus := answer.Focus{Key: key, Presence: presence, Hidden: r.Why()}
	if o == nil {
		e.recall(&focus)
	} else {
		r.EnsureBody(o)
		e.describeFinalizers(e.nodeOf(o))
		focus.Item = e.itemOf(o)
		if focus.Health, focus.Lacks = e.HealthOf(e.newContext(o), o); len(focus.Item.Causes) == 0 {
			focus.Item.Health = focus.Health.State
		}
		focus.Ready = focus.Lacks == ""
		focus.Log, focus.NoLog = e.logFor(o)
		if pod := r.Store().Get(focus.Log.Pod); pod != nil {
			spec := &object.As[corev1.Pod](pod).Spec
			for _, container := range slices.Concat(spec.Containers, spec.InitContainers) {
				focus.Containers = append(focus.Containers, container.Name)
			}
		}
		e.addSuspects(&focus.Item)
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
	e.addChanges(&focus)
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
	focus.Item = answer.Item{Object: e.reader.Ref(focus.Key), Health: answer.HealthUnknown}
	focus.Lacks = cmp.Or(focus.Hidden, "it does not exist")
	if focus.Presence != answer.Absent {
		return
	}
	focus.Item.State = answer.Gone
	for _, tombstone := range e.reader.Store().Tombstones(focus.Key.Cluster, focus.Key.Kind) {
		if last := tombstone.Last; last.Key() == focus.Key {
			focus.Item.Object, focus.Item.Since = answer.RefTo(last), tombstone.At
			focus.Item.Histories, focus.Item.Warnings = []answer.History{tombstone.History}, e.reader.Store().Warnings(last)
		}
	}
}

// describeFinalizers finds the controllers of an object that is not being deleted, which no list needs.
func (e *Engine) describeFinalizers(n *node) {
	if len(n.finalizers) == 0 {
		e.guard(func() {
			for _, f := range e.finalizersOf(e.newContext(n.object)) {
				e.contextFor(n, f)
			}
		})
	}
}

// reach lists the nodes that a node waits for, itself first and then the nearest.
func (e *Engine) reach(start *node) []*node {
	e.explore(start)
	nodes, seen := []*node{start}, map[*node]bool{start: true}
	for i := 0; i < len(nodes); i++ {
		for _, w := range nodes[i].waits {
			if next := e.nodes[w.On]; !seen[next] {
				seen[next], nodes = true, append(nodes, next)
			}
		}
	}
	return nodes
}

// logFor picks a Pod's or a workload's own log, and else that of the controller nearest to the end of the chain.
func (e *Engine) logFor(o *object.Object) (source answer.LogSource, why string) {
	r, n := e.reader.Fork(), e.nodeOf(o)
	if at := slices.IndexFunc(n.summary.routes, func(r *route) bool { return r.end.Log.Container != "" }); at >= 0 && o.Deletion == nil {
		return n.summary.routes[at].end.Log, ""
	}
	switch {
	case o.Type.Kind == object.Pod:
		return workload.LogOf(o, ""), ""
	case workload.HasPods(o.Type.Kind):
		pods, _ := workload.Pods(r, o)
		if leader := workload.Leader(pods, workload.Leases(r, o.Type.Cluster)); leader != nil {
			return workload.LogOf(leader, ""), ""
		}
		return source, o.String() + " has no visible Pod"
	}
	why = "the controller of " + o.String() + " is not found in the cluster"
	for i, n := range e.reach(e.nodeOf(o)) {
		for _, f := range n.finalizers {
			found := f.controller
			switch {
			case found.Leader != nil && (len(n.ends) > 0 || len(n.waits) == 0):
				return workload.LogOf(found.Leader, f.container), ""
			case found.Leader != nil:
				source = workload.LogOf(found.Leader, f.container)
			case i > 0 && len(n.ends) == 0:
			case found.Workload != nil:
				why = fmt.Sprintf("the controller of %s, %s, has no visible Pod", f.Name, found.Workload)
			default:
				why = fmt.Sprintf("the controller of %s is %s: there is no Pod to read", f.Name, found.State)
			}
		}
	}
	if pod := e.controllerPod(e.newContext(o)); source.Pod.Name == "" && pod != nil {
		source = workload.LogOf(pod, "")
	}
	if source.Pod.Name != "" {
		why = ""
	}
	return source, why
}
