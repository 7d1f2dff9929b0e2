package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/object"
)

// cautions gives, by finalizer, the reasons why removing it needs force.
func (e *Engine) cautions(item answer.Item) map[string][]string {
	n := e.nodeOf(item.Subject)
	if n.object.Deletion == nil {
		return nil
	}
	var general []string
	if kind := e.kindRule(n.object.Type); kind.Cautions != nil {
		general = []string{"a fault in holdup kept it from checking what the removal would leave behind"}
		e.guard(func() { general = kind.Cautions(e.newContext(n.object)) })
	}
	r := e.reader.Fork()
	for _, below := range e.reach(n) {
		r.AddGaps(below.gaps)
	}
	// Stale data can make a controller that works look dead or silent, and so must not lift a guard.
	if stale := r.StaleResource(); stale != "" {
		general = append(general, "holdup's copy of "+stale+" is stale, so it cannot tell whether the controller is making progress")
	}
	last, progress := n.lastProgress(), ""
	for _, event := range e.reader.Fork().Events(n.object) {
		if event.Type == "Normal" && !event.LastSeen.Before(n.object.Deletion.Requested) {
			last = fields.Latest(last, event.LastSeen)
		}
	}
	switch {
	case n.summary.hasDeadline:
		progress = "its controller is in a known wait whose deadline has not passed"
	case !last.IsZero() && !e.reader.Passed(last.Add(recentProgress)):
		progress = "its controller is running, and last made progress at " + fields.Stamp(last)
	}
	cautions := map[string][]string{}
	for _, f := range n.finalizers {
		cautions[f.Name] = slices.Clone(general)
		if state := f.controller.State; progress != "" && f.controller.Fault == nil && state != answer.Missing {
			cautions[f.Name] = append(cautions[f.Name], progress)
		}
	}
	return cautions
}

// users runs only each finalizer's search for users, since a controller that is down ends the usual evaluation before it.
func (e *Engine) users(o *object.Object) map[string]answer.Ref {
	users := map[string]answer.Ref{}
	for _, f := range o.Finalizers {
		e.guard(func() {
			if user := finalizer.User(e.contextFor(&node{object: o}, f), e.finalizerInfo(f.Name, o.Type).rule); user != nil {
				users[f.Name] = answer.RefTo(user)
			}
		})
	}
	return users
}
