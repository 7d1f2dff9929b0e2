package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine/changes"
	"github.com/holdup/holdup/model/object"
)

// events answers Question.Warnings.
func (e *Engine) events(q answer.Question) (events []answer.Event, subjects []answer.EventSubject) {
	r := e.reader.Fork()
	s := r.Store()
	r.List(object.Key{Kind: object.Event, Namespace: q.Namespace})
	if events = s.AllWarnings(); q.NormalEvents {
		r.EnsureNormalEvents(q.Namespace)
		events = s.AllEvents()
	}
	if q.Namespace != "" {
		events = slices.DeleteFunc(slices.Clone(events), func(w answer.Event) bool { return !inNamespace(w.Object.Key(), q.Namespace) })
	}
	subjects = make([]answer.EventSubject, len(events))
	for i := range events {
		if o := changes.Recall(s, r.Scoped(events[i].Object.Key())); o != nil {
			subjects[i] = answer.EventSubject{Object: o, Owner: changes.TopOwner(s, o)}
		}
	}
	return events, subjects
}
