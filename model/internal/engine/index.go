package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/columns"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// index answers Question.Index and the questions about health.
func (e *Engine) index(q answer.Question, d *answer.Diagnosis) {
	r := e.reader.Fork()
	var objects, asked []*object.Object
	switch {
	case q.PodsOf.Name != "":
		e.guard(func() { objects = e.podsOf(q.PodsOf) })
	case q.Index != nil && len(q.Index) == 0:
		objects = slices.Collect(r.Store().All(""))
	default:
		for _, kind := range q.Index {
			within := object.Key{Kind: kind}
			if q.IndexHealth {
				within.Namespace = q.Namespace
			}
			listed, _ := r.List(within)
			objects = append(objects, listed...)
		}
	}
	d.Index, d.Health = store.Distinct(objects), map[object.Key]answer.Health{}
	if q.IndexHealth {
		asked = withoutPlainPods(r.Fork(), q.Namespace, d.Index, d.Health)
	}
	for _, key := range q.HealthOf {
		if o, _ := r.Get(key); o != nil {
			asked = append(asked, o)
		}
	}
	for _, o := range r.WithBodies(asked) {
		d.Health[o.Key()] = health.Of(o)
	}
	if q.IndexHealth && len(d.Index) > 0 {
		if d.CauseOf = e.causesOf(d.Index, d.Health); r.Origin() != object.Live {
			r.Aside(func(r *query.Reader) { d.Columns = columns.Of(r, d.Index[0].Type) })
		}
	}
}

// causesOf looks at the objects that are not healthy, and at those that the lists have looked at anyway.
func (e *Engine) causesOf(objects []*object.Object, healths map[object.Key]answer.Health) map[object.Key]string {
	titles := map[object.Key]string{}
	for _, o := range objects {
		if state := healths[o.Key()].State; e.nodes[o] == nil && state != answer.Failing && state != answer.Progressing {
			continue
		}
		n := e.nodeOf(o)
		if e.explore(n); len(n.summary.routes) > 0 && n.summary.routes[0].end.Code != answer.InProgress {
			titles[o.Key()] = n.summary.routes[0].end.Title
		}
	}
	return titles
}

// podsOf takes the object's own Pods, and if it has none, those of the nearest object on its chains or its path that has.
func (e *Engine) podsOf(key object.Key) []*object.Object {
	r := e.reader.Fork()
	start, _ := r.GetFull(key)
	if start == nil {
		return nil
	}
	near := []*object.Object{start}
	for _, n := range e.reach(e.nodeOf(start)) {
		near = append(near, n.object)
	}
	if trace := e.kindRule(start.Type).Trace; trace != nil && start.Deletion == nil {
		near = append(near, trace(e.newContext(start)).Passes...)
	}
	for _, o := range near {
		if pods := ownPods(r, o); len(pods) > 0 {
			return pods
		}
	}
	return nil
}

func ownPods(r *query.Reader, o *object.Object) (pods []*object.Object) {
	within := o.Peer(object.Pod, o.Namespace, "")
	switch o.Type.Kind {
	case object.Pod:
		return append(workload.Owned(r, workload.Top(r, o)), o)
	case object.Node:
		return relation.PodsOn(r, o.Type.Cluster, o.Name)
	case object.Namespace:
		pods, _ = r.List(o.Peer(object.Pod, o.Name, ""))
	case object.Service, fields.Budget:
		pods, _ = relation.Matching(r, within, relation.SelectorOf(o))
	case fields.Claim, fields.ConfigMap, object.Secret:
		return relation.Referrers(r, o.Key(), within)
	default:
		all, _ := r.List(within)
		pods = slices.DeleteFunc(slices.Clone(all), func(pod *object.Object) bool { return !relation.IsAbove(r, o, pod) })
	}
	return pods
}

// withoutPlainPods gives the Pods that are not troubled their health without their bodies, and returns the other objects.
func withoutPlainPods(r *query.Reader, namespace string, objects []*object.Object, healths map[object.Key]answer.Health) []*object.Object {
	if slices.ContainsFunc(objects, func(o *object.Object) bool { return o.Type.Kind == object.Pod }) {
		r.EnsureTroubledPods(object.Key{Namespace: namespace})
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool {
		plain := o.Type.Kind == object.Pod && o.Body == nil && !r.HasGaps()
		if plain && !r.Pending {
			healths[o.Key()] = answer.Health{State: answer.Healthy, Reason: "Ready or completed"}
		}
		return plain
	})
}
