package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

// reachOf answers whether one call gets through. It is nil unless both ends are found.
func (e *Engine) reachOf(q answer.Reach) *answer.Item {
	r := e.reader.Fork()
	from, _ := r.GetFull(q.From)
	var to *object.Object
	if q.Host == "" {
		to, _ = r.GetFull(q.To)
	}
	at := slices.IndexFunc(e.config.Systems, func(system rule.System) bool { return system.Reach != nil })
	if from == nil || to == nil && q.Host == "" {
		return nil
	}
	c := e.newContext(from)
	result, trace, verdict := e.config.Systems[at].Reach(c, to, q)
	// A copy stands for the caller, whose own troubles are no part of this answer.
	n := &node{object: new(*from), evaluated: true, since: from.Created}
	e.nodes[n.object] = n
	e.record(n, c, result)
	item := e.itemOf(n.object)
	item.State, item.Verdict, item.Path, item.NotChecked = answer.Live, verdict, append(answer.List[answer.Hop]{}, trace.Hops...), trace.NotChecked
	item.Health, item.Conditions, item.Warnings = health.Of(from).State, nil, nil
	e.addSuspects(&item)
	return &item
}
