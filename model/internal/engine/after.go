package engine

import (
	"maps"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/engine/impact"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// This file answers what a request would break, by the ordinary diagnosis of the cluster as it would be afterwards.

// newlyWrong returns an item for each object that has a cause after the change, and had not before. It also returns all that it examined.
func (e *Engine) newlyWrong(change impact.Change) (items []answer.Item, examined []*object.Object) {
	if len(change.Removed)+len(change.Assumed) == 0 {
		return nil, nil
	}
	s := e.reader.Store()
	before, namespaces := newEngine(e.config, e.reader.Over(s.Overlay(nil)), 0), change.Namespaces()
	// A Service that fails has no endpoints, which is felt in every namespace. Only the diagnosis tells which do.
	for again := true; again; {
		after := newEngine(e.config, e.reader.Over(s.Overlay(change.Removed)), 0)
		after.assumed, examined, items, again = change.Assumed, slices.Collect(maps.Keys(change.Assumed)), nil, false
		for _, namespace := range namespaces {
			for _, system := range e.config.Systems {
				for _, live := range system.Live {
					if !live.StopsCluster {
						examined = append(examined, after.find(live, namespace)...)
					}
				}
			}
		}
		for _, o := range slices.Compact(store.Ordered(slices.Values(examined))) {
			item := after.worse(before, o)
			if len(item.Causes) == 0 {
				continue
			}
			items = append(items, item)
			if endpoints := o.Peer(fields.Endpoints, o.Namespace, o.Name); o.Type.Kind == object.Service && !change.Removed[endpoints] {
				change.Removed[endpoints], namespaces, again = true, []string{""}, true
			}
		}
	}
	return items, examined
}

// foreseenElsewhere are the codes that a preflight reports in its own way, or that name no fault.
var foreseenElsewhere = []answer.Code{answer.InProgress, answer.Unknown, answer.Orphaned, answer.ControllerMissing, answer.ControllerForbidden}

// worse is the item of an object with only those causes that it does not have in the other engine.
func (e *Engine) worse(before *Engine, o *object.Object) (item answer.Item) {
	if o.Deletion != nil || e.gone(o) || !e.nodeOf(o).hasReason() {
		return item
	}
	item, earlier := e.itemOf(o), before.nodeOf(o)
	before.explore(earlier)
	item.State, item.Causes = answer.WouldBreak, slices.DeleteFunc(item.Causes, func(cause answer.Cause) bool {
		// A workload that already has a Pod with no place is worse off with one more.
		if slices.ContainsFunc(e.assumed[o], func(f finding.Finding) bool { return f.ID() == cause.ID() }) {
			return false
		}
		return slices.Contains(foreseenElsewhere, cause.Code) || slices.ContainsFunc(earlier.summary.routes, func(r *route) bool { return r.end.ID() == cause.ID() })
	})
	return item
}
