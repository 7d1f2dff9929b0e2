package engine

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// maxHistories is how many objects a timeline shows. A chain may touch thousands.
const maxHistories = 12

// itemOf answers about one object. Its causes have no text yet.
func (e *Engine) itemOf(o *object.Object) answer.Item {
	n := e.nodeOf(o)
	e.explore(n)
	routes := n.summary.routes
	item := answer.Item{
		Object: answer.RefTo(o), State: answer.Live, Subject: o,
		Conditions: fields.Conditions(o), Warnings: n.summary.warnings, CausesOmitted: n.summary.omitted,
	}
	item.AgeIsLowerBound, item.StopsCluster = e.reader.AgeIsLowerBound(o), n.stopsCluster
	if o.Deletion != nil {
		item.DeletionRequestedAt, item.State = o.Deletion.Requested, answer.Stuck
		switch c := e.newContext(o); {
		case e.gone(o):
			item.State = answer.Gone
		case len(routes) > 0 && routes[0].end.Code == answer.InProgress && (n.hasDeadline || !e.young(c)):
			item.State = answer.Terminating
		case e.young(c):
			item.State, item.CausesOmitted, routes = answer.Terminating, 0, e.notOverdueRoute(n, c)
		}
	}
	item.Since, item.Causes = e.sinceOf(n), n.causes(routes)
	item.Health = healthByCauses(&item)
	item.Finalizers = make([]answer.Finalizer, len(n.finalizers))
	for i, f := range n.finalizers {
		item.Finalizers[i] = f.Finalizer
	}
	if derive := e.kindRule(o.Type).Derive; derive != nil {
		e.guard(func() {
			derived := derive(e.newContext(o))
			item.Conditions = append(slices.DeleteFunc(slices.Clone(item.Conditions), func(own answer.Condition) bool {
				return slices.ContainsFunc(derived, func(d answer.Condition) bool { return d.Type == own.Type })
			}), derived...)
		})
	}
	item.Histories = e.histories(&item)
	return item
}

// notOverdueRoute stands in for all routes of a deletion that is younger than the threshold.
func (e *Engine) notOverdueRoute(n *node, c *rule.Context) []*route {
	var ahead []*finding.Finding
	for _, r := range n.summary.routes[:min(len(n.summary.routes), rule.MaxNotes)] {
		ahead = append(ahead, &r.end.Finding)
	}
	cause := e.notOverdue(c, ahead)
	cause.Detail = "was deleted a moment ago"
	return []*route{{end: e.newEnd(n, c, cause, &rule.Result{}), confidence: cause.Confidence}}
}

func (n *node) causes(routes []*route) []answer.Cause {
	causes, progress := make([]answer.Cause, len(routes)), n.lastProgress()
	for i, r := range routes {
		d := r.end
		causes[i] = answer.Cause{
			Code: d.Code, Object: d.Object, Discriminator: d.Discriminator, Actor: d.Actor, Team: d.team, Confidence: r.confidence, Since: d.since, MayPass: d.MayPass,
			HealsAlone: d.HealsAlone, LastProgressAt: progress, Provisional: d.provisional || n.gaps.Pending, Title: d.Title, Detail: d.Detail, Log: d.Log, Explainer: d,
		}
		causes[i].Chain, causes[i].ChainOmits = r.chain()
	}
	return causes
}

// sinceOf is when a wait began. A live object that only passes a wait on has waited since its end has.
func (e *Engine) sinceOf(n *node) time.Time {
	if n.object.Deletion != nil || !n.since.Equal(n.object.Created) || len(n.ends) > 0 {
		return n.since
	}
	e.explore(n)
	var since time.Time
	for _, r := range n.summary.routes {
		if r.end.Code != answer.InProgress {
			since = fields.Earliest(since, e.nodes[r.end.holder].since)
		}
	}
	return fields.Latest(since, n.since) // it cannot have waited before it existed
}

// involvedIn returns what the first chain of a live item rests on without passing through it: a workload's Pods.
func (e *Engine) involvedIn(item *answer.Item) []*object.Object {
	if routes := e.nodes[item.Subject].summary.routes; len(routes) > 0 && item.State == answer.Live {
		return e.nodes[routes[0].end.holder].involved
	}
	return nil
}

// histories are those of the item's object and of its first chains.
func (e *Engine) histories(item *answer.Item) []answer.History {
	s := e.reader.Store()
	objects := append(make([]*object.Object, 0, maxHistories), item.Subject)
	for i := 0; i < len(item.Causes) && len(objects) < maxHistories; i++ {
		for _, link := range item.Causes[i].Chain[1:] {
			if o := s.Get(link.Object.Key()); o != nil && len(objects) < maxHistories && !slices.Contains(objects, o) {
				objects = append(objects, o)
			}
		}
	}
	for _, o := range e.involvedIn(item) {
		if len(objects) < maxHistories && !slices.Contains(objects, o) {
			objects = append(objects, o)
		}
	}
	histories := make([]answer.History, len(objects))
	for i, o := range objects {
		histories[i] = s.History(o)
	}
	return histories
}
