package engine

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// HasReason implements rule.Engine.
func (e *Engine) HasReason(c *rule.Context, other *object.Object) bool {
	n := e.nodeOf(other)
	found := e.reachesReason(n)
	if found {
		c.AddGaps(n.gaps)
	}
	// What has not loaded may yet turn out to be the reason.
	c.Pending = c.Pending || n.gaps.Pending
	return found
}

// reachesReason is false of an object that is still being evaluated, so that two which name each other form no loop.
func (e *Engine) reachesReason(n *node) bool {
	if !n.evaluated {
		return false
	}
	if found, known := e.reasons[n]; known {
		return found
	}
	e.reasons[n] = true // waits that lead back here are a Cycle
	found := slices.ContainsFunc(n.ends, func(d *end) bool { return d.Code != answer.Unknown && d.Code != answer.InProgress }) ||
		slices.ContainsFunc(n.waits, func(w rule.Wait) bool { return e.reachesReason(e.nodeOf(w.On)) })
	e.reasons[n] = found
	return found
}

// Beneath implements rule.Engine. It does not explore, since a rule may ask while the object's own waits are still open.
func (e *Engine) Beneath(c *rule.Context, other *object.Object) (causes []finding.Finding, since time.Time) {
	const mostVisited = 64
	if !e.HasReason(c, other) {
		return nil, since
	}
	queue := []*node{e.nodes[other]}
	for i := 0; i < min(len(queue), mostVisited) && len(causes) < rule.MaxNotes; i++ {
		n := queue[i]
		if len(n.ends) > 0 || !n.since.Equal(n.object.Created) {
			since = fields.Earliest(since, n.since)
		}
		for _, d := range n.ends {
			if d.Code != answer.Unknown && d.Code != answer.InProgress {
				causes = append(causes, d.Finding)
			}
		}
		for _, w := range n.waits[:min(len(n.waits), mostVisited)] {
			if next := e.nodeOf(w.On); next.evaluated && !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}
	return causes, since
}

// FollowCall implements rule.Engine.
func (e *Engine) FollowCall(c *rule.Context, from *object.Object, call report.Call, since time.Time) (r rule.Result) {
	for _, system := range e.config.Systems {
		if system.FollowCall != nil {
			c.Aside(func(c *rule.Context) { r = system.FollowCall(c, from, call, since) })
		}
	}
	return r
}
