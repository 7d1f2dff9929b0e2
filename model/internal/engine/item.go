package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/store"
	"github.com/holdup/holdup/model/object"
)

// A chain may touch thousands of objects, and a person reads a few.
const (
	maxHistories = 12
	maxWarnings  = 50
)

// itemOf answers about one object.
func (e *Engine) itemOf(o *object.Object) answer.Item {
	n := e.nodeOf(o)
	paths := e.reach(n)
	item := answer.Item{
		Object: answer.RefTo(o), State: answer.Live, Since: n.since, Subject: o,
		Causes: e.causesOf(paths), Conditions: fields.Conditions(o),
	}
	if o.Deletion != nil {
		item.DeletionRequestedAt, item.State = o.Deletion.Requested, answer.Stuck
		c := e.newCase(n)
		defer c.close()
		switch {
		case e.departed(o):
			item.State = answer.Gone
		case len(item.Causes) > 0 && inProgress(item.Causes[0]) && (n.awaitsDeadline || !c.young()):
			item.State = answer.Terminating
		case c.young():
			cause := c.tooEarly(item.Causes)
			c.complete(&cause)
			cause.Chain = []answer.Link{{Object: item.Object, WaitsFor: "was deleted a moment ago"}}
			item.State, item.Causes = answer.Terminating, []answer.Cause{cause}
		}
	}
	item.Finalizers = make([]answer.Finalizer, len(n.finalizers))
	for i, f := range n.finalizers {
		item.Finalizers[i] = f.Finalizer
	}
	if derive := e.kindRule(o.Type).Derive; derive != nil {
		e.guard(func() {
			derived := derive(e.newCase(n))
			item.Conditions = append(slices.DeleteFunc(slices.Clone(item.Conditions), func(own answer.Condition) bool {
				return slices.ContainsFunc(derived, func(d answer.Condition) bool { return d.Type == own.Type })
			}), derived...)
		})
	}
	e.addContext(&item, paths)
	return item
}

// addContext gathers the warnings and histories of the whole chain.
func (e *Engine) addContext(item *answer.Item, paths []path) {
	r := e.reader.Fresh()
	var warnings []answer.Event
	seen := map[*object.Object]bool{}
	include := func(o *object.Object, withHistory bool) {
		if o == nil || seen[o] {
			return
		}
		seen[o], warnings = true, append(warnings, r.Warnings(o)...)
		if withHistory && len(item.Histories) < maxHistories {
			item.Histories = append(item.Histories, r.Store().History(o))
		}
	}
	include(paths[0].node.object, true)
	for i := range item.Causes {
		for _, link := range item.Causes[i].Chain[1:] {
			include(r.Store().Get(link.Object.Key()), true)
		}
	}
	for _, p := range paths {
		include(p.node.object, false)
		for _, o := range p.node.involved {
			include(o, false)
		}
		warnings = append(warnings, p.node.warnings...)
	}
	warnings = store.Merged(warnings)
	item.Warnings = warnings[:min(len(warnings), maxWarnings)]
}
