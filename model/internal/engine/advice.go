package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// This file fits a cause's steps to the object that they change, whichever rule wrote them.

// withAdvice leaves no step that cannot be carried out, or that a deployment tool would undo without a word of that.
func (e *Engine) withAdvice(c *rule.Context, f finding.Finding) finding.Finding {
	if c.Deleting(c.Object) || f.Code == answer.InProgress || f.Code == answer.Orphaned {
		return f
	}
	// The fix is to the cause's own object, or to the one that names it where that is absent.
	user := cmp.Or(f.Actor, f.Code.Info().Actor) == answer.User
	changed := c.Store().Get(f.Object.Key())
	if changed == nil && user {
		changed = c.Object
	}
	if changed == nil {
		return f
	}
	if kind := changed.Type.Kind; kind == fields.Job || kind == object.Pod {
		f = f.Amend(func(text *finding.Text) { replaceInstead(text, changed) })
	}
	for _, manager := range e.config.Relations.Managers(changed) {
		for _, system := range e.config.Systems {
			if advise := system.Managers[manager.Key.Kind]; advise != nil {
				var m rule.Management
				c.Aside(func(c *rule.Context) { m = advise(c, manager.Key, changed) })
				return f.Amend(func(text *finding.Text) { throughManager(text, changed, m, user) })
			}
		}
	}
	return f
}

// replaceInstead is for the kinds whose Pod spec the API server does not let anyone change.
func replaceInstead(text *finding.Text, o *object.Object) {
	for i, step := range text.Next {
		if key, changes := step.Changed(); changes && key == o.Key() && step.Action == nil {
			text.Next[i] = action.Step{
				Text:    fmt.Sprintf("%s. A %s cannot be edited: correct its manifest, delete it, and create it again", step.Text, o.Type.Name),
				Command: action.Kubectl(key, "get", "-o", "yaml"),
			}
		}
	}
}

// throughManager puts the tool's own way before any change that is made in the cluster.
func throughManager(text *finding.Text, o *object.Object, m rule.Management, ownersFix bool) {
	var first, rest []action.Step
	direct := false
	for _, step := range text.Next {
		if key, changes := step.Changed(); changes && key == o.Key() {
			if step.Action == nil {
				first = append(first, action.Step{Text: step.Text + ". Do that in " + m.Source})
				continue
			}
			if step.Action.Rollback != nil && m.Rollback != nil {
				first = slices.Insert(first, 0, *m.Rollback)
			}
			direct, step.Affects = true, strings.TrimPrefix(step.Affects+"; "+m.Reaction, "; ")
		}
		rest = append(rest, step)
	}
	switch inSource := (action.Step{Text: "Make the change in " + m.Source}); {
	case len(first) > 0:
	case direct:
		first = append(first, inSource)
	case ownersFix:
		rest = append(rest, inSource)
	}
	text.Next = slices.Concat(first, rest)
}
