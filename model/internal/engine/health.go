package engine

import (
	"cmp"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

// HealthOf implements rule.Engine.
func (e *Engine) HealthOf(c *rule.Context, o *object.Object) (h answer.Health, lacks string) {
	n, own := e.nodeOf(o), e.newContext(o)
	defer func() { c.Pending = c.Pending || own.Pending }()
	e.explore(n)
	as := func(state answer.HealthState) answer.Health {
		h := health.Of(o)
		h.State = state
		return h
	}
	switch routes := n.summary.routes; {
	case o.Deletion != nil:
		return health.Of(o), "it is being deleted"
	case len(routes) > 0 && routes[0].end.Code == answer.InProgress:
		return as(answer.Progressing), routes[0].end.Object.String() + " " + routes[0].end.Detail
	case len(routes) > 0:
		return as(answer.Failing), routes[0].end.Title
	case own.EnsureBody(o) != answer.Found:
		return answer.Health{State: answer.HealthUnknown}, "its status cannot be read"
	}
	h = answer.Health{State: answer.HealthUnknown, Message: "a fault in holdup cost this answer"}
	e.guard(func() {
		if judge := e.kindRule(o.Type).Health; judge != nil {
			h = judge(own)
		} else {
			h = health.Assess(own.Reader, o)
		}
	})
	own.AddGaps(n.gaps)
	switch {
	case h.State == answer.Healthy, h.Reason == health.NeverHasStatus && !own.HasGaps():
		return h, ""
	case h.Reason == health.NeverHasStatus:
		return h, "it has no status, and whether it should have one cannot be told without " + strings.Join(own.Unread(), ", ")
	}
	return h, cmp.Or(h.Message, h.Reason, "its status does not say that it is ready")
}

// healthByCauses is the health of an item that has causes, or is being deleted.
func healthByCauses(item *answer.Item) answer.HealthState {
	switch {
	case item.State == answer.Gone, len(item.Causes) == 0:
		return answer.HealthUnknown
	case item.State == answer.Terminating, inProgress(item.Causes[0]):
		return answer.Progressing
	case item.State == answer.Live && item.Causes[0].Code == answer.Paused && item.Causes[0].Object == item.Object:
		return answer.Suspended
	}
	return answer.Failing
}
