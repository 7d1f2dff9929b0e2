package engine

import (
	"slices"
	"strings"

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
	events := e.reader.Fork()
	for _, event := range events.Events(n.object) {
		if event.Type == "Normal" && !event.LastSeen.Before(n.object.Deletion.Requested) {
			last = fields.Latest(last, event.LastSeen)
		}
	}
	switch {
	case n.summary.hasDeadline:
		progress = "its controller is in a known wait whose deadline has not passed"
	case !last.IsZero() && !e.reader.Passed(last.Add(recentProgress)):
		progress = "its controller is running, and last made progress at " + fields.Stamp(last)
	case events.HasGaps():
		progress = "holdup cannot read events, so it cannot tell whether the controller is making progress"
	}
	cautions := map[string][]string{}
	for _, f := range n.finalizers {
		cautions[f.Name] = slices.Concat(general, e.inUse(n.object, object.Finalizer{Name: f.Name, AddedBy: f.AddedBy}))
		if state := f.controller.State; progress != "" && f.controller.Fault == nil && state != answer.Missing {
			cautions[f.Name] = append(cautions[f.Name], progress)
		}
	}
	return cautions
}

// inUse runs only a finalizer's search for users, since a controller that is down ends the usual evaluation before it.
func (e *Engine) inUse(o *object.Object, f object.Finalizer) (cautions []string) {
	cautions = []string{"a fault in holdup kept it from checking whether it is in use"}
	e.guard(func() {
		c := e.contextFor(&node{object: o}, f)
		c.Reader = c.Fork() // what the search for the controller could not read is another matter
		switch user := finalizer.User(c, e.finalizerInfo(f.Name, o.Type).rule); {
		case user != nil:
			cautions = []string{"it is still in use by " + user.String()}
		case c.HasGaps() && o.Type.Kind != object.Namespace: // a Namespace has a caution of its own
			cautions = []string{"holdup cannot read " + strings.Join(c.Unread(), ", ") + ", so it cannot tell whether it is in use"}
		default:
			cautions = nil
		}
	})
	return cautions
}
