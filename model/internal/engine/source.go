package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
)

// withSource adds, to a live cause, that its fix belongs in the source of the tool that applies the object.
// The object is the cause's own, or the one that names it where that is absent.
func (e *Engine) withSource(c *rule.Context, f finding.Finding) finding.Finding {
	if c.Deleting(c.Object) || f.Code == answer.InProgress || f.Code == answer.Orphaned {
		return f
	}
	user := cmp.Or(f.Actor, f.Code.Info().Actor) == answer.User
	changed := c.Store().Get(f.Object.Key())
	if changed == nil && user {
		changed = c.Object
	}
	if changed == nil {
		return f
	}
	managers := e.config.Relations.Managers(changed)
	if len(managers) == 0 {
		return f
	}
	manager := managers[0]
	return f.Amend(func(text *finding.Text) {
		patched := false
		for i, step := range text.Next {
			if a := step.Action; a != nil && a.Object.Key() == changed.Key() && (len(a.Edits) > 0 && !a.Trigger || a.Rollback != nil) {
				patched = true
				text.Next[i].Affects = strings.TrimPrefix(step.Affects+"; "+manager.Tool+" may revert this unless its source changes too", "; ")
			}
		}
		if user || patched {
			text.Next = append(text.Next, action.Step{
				Text: fmt.Sprintf("Make the change in its source: %s manages %s through %s, and reverts what is changed only in the cluster", manager.Tool, changed, manager.Key),
			})
		}
	})
}
