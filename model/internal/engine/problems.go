package engine

import (
	"cmp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

// candidates are the objects that may be problems.
func (e *Engine) candidates(namespace string, absent bool) (objects []*object.Object) {
	for _, system := range e.config.Systems {
		for _, live := range system.Live {
			e.guard(func() {
				for _, o := range e.find(live, namespace) {
					clusterWide := o.Namespace == "" && !absent && live.Affects != nil
					if inNamespace(o.Key(), namespace) || live.StopsCluster || clusterWide && e.isProblem(o) && live.Affects(e.newContext(o), namespace) {
						objects = append(objects, o)
					}
				}
			})
		}
	}
	return objects
}

// relatives keeps the candidates whose rows a change to the keys can merge, split or reword: they, their owners, and what those own.
func (e *Engine) relatives(candidates []*object.Object, keys []object.Key) (kept []*object.Object, examined map[object.Key]bool) {
	examined = map[object.Key]bool{}
	r := e.reader.Fork()
	for _, key := range keys {
		key = r.Scoped(key)
		examined[key] = true
		if o := r.Store().Get(key); o != nil {
			for _, owner := range e.loadedOwners(o) {
				examined[owner.Key()] = true
			}
		}
	}
	isExamined := func(o *object.Object) bool { return examined[o.Key()] }
	kept = slices.DeleteFunc(candidates, func(o *object.Object) bool {
		return !isExamined(o) && !slices.ContainsFunc(e.loadedOwners(o), isExamined)
	})
	for _, o := range kept {
		examined[o.Key()] = true
	}
	return kept, examined
}

// Problems implements rule.Engine.
func (e *Engine) Problems(namespace string) []*object.Object {
	return slices.DeleteFunc(slices.Compact(store.Ordered(slices.Values(e.candidates(namespace, false)))), func(o *object.Object) bool {
		return o.Namespace != namespace || o.Deletion != nil || !e.nodeOf(o).hasReason()
	})
}

func (e *Engine) problems(candidates []*object.Object) (listed []answer.Item, tooYoung int) {
	var items []answer.Item
	var young []*object.Object
	failing := map[*object.Object]int{}
	// In the order of the rules, so that workloads which fail come first to the few logs that a list reads.
	for _, o := range candidates {
		if o.Deletion == nil {
			e.nodeOf(o)
		}
	}
	for _, o := range slices.Compact(store.Ordered(slices.Values(candidates))) {
		if o.Deletion != nil && !e.gone(o) || !e.nodeOf(o).hasReason() {
			continue
		}
		n := e.nodes[o]
		if e.explore(n); len(n.summary.routes) == 0 || n.summary.routes[0].end.Code == answer.InProgress {
			continue
		}
		if failing[o] = 0; e.isProblem(o) {
			items = append(items, e.itemOf(o))
		} else {
			young = append(young, o)
		}
	}
	for _, o := range young {
		if _, folded := e.listedOwner(o, failing); !folded {
			tooYoung++
		}
	}
	return e.inOrder(e.fold(items)), tooYoung
}

// inOrder puts what stops the cluster first, a Service that selects nothing and that nothing needs last, and the rest oldest first.
// It sorts pointers, since an item is too large to be moved many times.
func (e *Engine) inOrder(items []*answer.Item) []answer.Item {
	needed := map[answer.Ref]bool{}
	for _, item := range items {
		for i := range item.Causes {
			if cause := &item.Causes[i]; cause.Code == answer.NoEndpoints && cause.Object != item.Object {
				needed[cause.Object] = true
			}
		}
	}
	rank := func(item *answer.Item) int {
		if item.StopsCluster {
			return -1
		} else if cause := &item.Causes[0]; cause.Code == answer.NoEndpoints && len(item.Causes) == 1 && !needed[cause.Object] {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(items, func(a, b *answer.Item) int { return cmp.Or(rank(a)-rank(b), a.Since.Compare(b.Since)) })
	sorted := slices.Grow([]answer.Item(nil), len(items))
	for _, item := range items {
		sorted = append(sorted, *item)
	}
	return sorted
}

func (e *Engine) find(live rule.Live, namespace string) (objects []*object.Object) {
	if live.FindAlike == nil {
		return live.Find(e.reader.Fork(), namespace)
	}
	for _, group := range live.FindAlike(e.reader.Fork(), namespace) {
		if len(group) == 1 || e.nodeOf(group[0]).hasReason() {
			objects = append(objects, group...)
		}
	}
	return objects
}

// isProblem reports whether a live object has waited for the threshold. One that has gone counts at once.
func (e *Engine) isProblem(o *object.Object) bool {
	gone := e.gone(o)
	if o.Deletion != nil && !gone {
		return false
	}
	n := e.nodeOf(o)
	return n.hasReason() && (gone || n.stopsCluster || e.reader.Fork().Lasted(o, e.sinceOf(n), e.threshold))
}

func (e *Engine) evaluateLive(n *node) {
	for _, system := range e.config.Systems {
		for _, live := range system.Live {
			if !live.Applies(n.object) || live.General && (n.hasReason() || e.gone(n.object)) {
				continue
			}
			if c := e.newContext(n.object); c.Keeps(live.Reads, n.object) {
				result := live.Check(c)
				if !result.Decided() {
					result.AddCause(result.Fallbacks...)
				}
				e.record(n, c, result)
				n.neverFolded = n.neverFolded || live.NeverFolded && result.Decided()
				n.stopsCluster = n.stopsCluster || live.StopsCluster && result.Decided()
			}
		}
	}
	if assumed := e.assumed[n.object]; len(assumed) > 0 {
		e.record(n, e.newContext(n.object), rule.Result{Causes: assumed})
	}
	if check := e.kindRule(n.object.Type).Asked; check != nil && e.asked[n.object.Key()] {
		c := e.newContext(n.object)
		e.record(n, c, check(c))
	}
}
