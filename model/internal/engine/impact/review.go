package impact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

// review makes the steps of a preflight's items safe to follow. A delete names what it destroys, and an object is
// never deleted first where that could not finish.
func (a *Analysis) review(items []answer.Item) {
	type stepKey struct {
		text          string
		object, cause object.Key
	}
	reviewed := map[stepKey]answer.Step{}
	for _, item := range items {
		for i := range item.Causes {
			cause := &item.Causes[i]
			cause.Next = slices.Clone(cause.Next)
			for at, step := range cause.Next {
				if step.Action == nil || step.Action.Verb != answer.Delete {
					continue
				}
				key := stepKey{step.Text, step.Action.Object.Key(), cause.Object.Key()}
				if _, known := reviewed[key]; !known {
					reviewed[key] = a.reviewDelete(step, cause.Object.Key())
				}
				cause.Next[at] = reviewed[key]
			}
		}
	}
}

func (a *Analysis) reviewDelete(step answer.Step, cause object.Key) answer.Step {
	o := a.reader.Store().Get(step.Action.Object.Key())
	if o == nil {
		return step
	}
	own := follow(a.now, []*object.Object{o}, "")
	if step.Role == answer.DeleteFirst {
		if instead, blocked := a.obstacle(o, own, cause); blocked {
			return a.now.Render(instead)
		}
	}
	step.Affects = joinParts(step.Affects, own.destruction(), a.reapplied(o))
	return step
}

// reapplied warns that a deployment tool would undo the delete of one of the objects.
func (a *Analysis) reapplied(objects ...*object.Object) string {
	relations := a.now.Context(nil).Engine.Relations()
	for _, o := range objects {
		for _, manager := range relations.Managers(o) {
			if manager.Key != a.target.Key() || !standsIn(a.reader, a.target) {
				return manager.Tool + " may create " + o.String() + " again, unless it is removed from the source too"
			}
		}
	}
	return ""
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// obstacle returns the step to take where deleting an object ahead of the rest would not help. Own is its own cascade.
func (a *Analysis) obstacle(o *object.Object, own *cascade, cause object.Key) (step action.Step, blocked bool) {
	spare := func(needed object.Key) (action.Step, bool) {
		return action.Step{
			Text:    fmt.Sprintf("Exclude %s from what %s deletes: its own cleanup needs it", needed, o),
			Command: action.Kubectl(o.Key(), "describe"),
		}, true
	}
	if cause != o.Key() && own.goes(cause) {
		return spare(cause)
	}
	c := a.now.Context(o)
	for _, f := range o.Finalizers {
		found := c.Engine.ControllerOf(c, f)
		switch w := found.Workload; {
		case found.State == answer.Missing, found.Fault != nil, w != nil && w.Deletion != nil:
			return action.Step{
				Text:    "Bring back the controller of " + f.Name + " before any delete: without it, this object cannot finish deleting",
				Command: action.Holdup(o.Key(), "why"),
			}, true
		case w != nil && own.goes(w.Key()):
			return spare(w.Key())
		}
	}
	if o.Deletion != nil {
		return action.Step{Text: "Wait until this object is gone: it is already being deleted", Command: action.Holdup(o.Key(), "why", "--wait")}, true
	}
	return step, false
}
