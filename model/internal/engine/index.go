package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// index answers Question.Index and the questions about health.
func (e *Engine) index(q answer.Question) (objects []*object.Object, healths map[object.Key]answer.Health) {
	r := e.reader.Fork()
	for _, kind := range q.Index {
		within := object.Key{Kind: kind}
		if q.IndexHealth {
			within.Namespace = q.Namespace
		}
		listed, _ := r.List(within)
		objects = append(objects, listed...)
	}
	if q.Index != nil && len(q.Index) == 0 {
		objects = slices.Collect(r.Store().All(""))
	}
	objects = store.Distinct(objects)
	var asked []*object.Object
	healths = map[object.Key]answer.Health{}
	if q.IndexHealth {
		asked = withoutPlainPods(r.Fork(), q.Namespace, objects, healths)
	}
	for _, key := range q.HealthOf {
		if o, _ := r.Get(key); o != nil {
			asked = append(asked, o)
		}
	}
	for _, o := range r.WithBodies(asked) {
		healths[o.Key()] = health.Of(o)
	}
	return objects, healths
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
