package rule

import (
	"fmt"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Lacks reports whether a prerequisite is shown to be absent, or would go in the same deletion.
func Lacks(c *Context, key object.Key) bool {
	_, presence := c.Get(key)
	return presence == answer.Absent || c.WouldDelete(c.Scoped(key))
}

// Missing is the finding for a prerequisite of a cleanup that Lacks reported. Purpose reads "to reach the other cluster".
func Missing(c *Context, key object.Key, purpose string) finding.Finding {
	key = c.Scoped(key)
	cause := finding.Finding{Code: answer.PrerequisiteMissing, Object: c.Ref(key), Confidence: answer.Certain}
	if c.WouldDelete(key) {
		first := DeleteFirst(c)
		cause.Confidence, cause.Title, cause.Detail = answer.Likely, key.String()+" may go first", "goes in the same deletion"
		cause.Text = func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("Cleanup of %s needs %s %s, which goes in the same deletion and may go first.", c.Object, key, purpose),
				Evidence: []string{key.String() + " goes in the same deletion"}, Next: []action.Step{first},
			}
		}
		return cause
	}
	closed := c.NamespaceTerminating(key)
	cause.Title, cause.Detail = key.String()+" is missing", "does not exist"
	cause.Text = func() finding.Text {
		step := action.Step{
			Text: "Restore " + key.String() + " from its source or a backup", OnlyIf: "the cleanup is still wanted",
			Affects: "the cleanup then runs, and deletes what the object manages", Undo: "delete it again",
		}
		if closed {
			step = cleanUpByHand(key.Namespace)
		}
		return finding.Text{
			Summary:  fmt.Sprintf("Cleanup of %s needs %s %s, and it does not exist.", c.Object, key, purpose),
			Evidence: []string{key.String() + " does not exist"}, Next: []action.Step{step},
		}
	}
	return cause
}

func cleanUpByHand(namespace string) action.Step {
	return action.Step{Text: "Do the cleanup by hand, or from another namespace: " + namespace + " is terminating, so nothing can be created in it, and that cannot be reversed"}
}

// DeleteFirstText marks the step that DeleteFirst returns.
const DeleteFirstText = "Delete this object first, and wait until it is gone"

// DeleteFirst is the step, in a preflight, that deletes the context's object ahead of the rest. The preflight adds what
// that destroys, and replaces the step where that deletion could not finish.
func DeleteFirst(c *Context) action.Step {
	return action.Step{
		Text: DeleteFirstText, OnlyIf: "it is meant to go, with all that it manages",
		Affects: "its cleanup runs, and deletes whatever it stands for", Action: action.Delete(c.Self()), Undo: "none; applying it again does not bring data back",
	}
}

// CannotCreate is the finding for a cleanup that has to create something in a terminating namespace.
func CannotCreate(c *Context, namespace, evidence string) finding.Finding {
	key, step := c.Object.Peer(object.Namespace, "", namespace), cleanUpByHand(namespace)
	if c.WouldDelete(key) && c.Object.Deletion == nil {
		step = DeleteFirst(c)
	}
	return finding.Finding{
		Code: answer.CleanupNeedsCreate, Object: c.Ref(key), Confidence: answer.Certain, Title: "Cleanup cannot create in " + namespace, Detail: "takes no new objects",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("Cleanup of %s has to create something in %s, which is terminating and refuses that.", c.Object, key),
				Evidence: []string{evidence}, Next: []action.Step{step},
			}
		},
	}
}
