package common

import (
	"fmt"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

func cleanUpByHand(namespace string) action.Step {
	return action.Step{Text: "Do the cleanup by hand, or from another namespace: " + namespace + " is terminating, so nothing can be created in it, and that cannot be reversed"}
}

// DeleteFirst is the step, in a preflight, that deletes the context's object ahead of the rest. The preflight adds what
// that destroys, and replaces the step where that deletion could not finish.
func DeleteFirst(c *rule.Context) action.Step {
	return action.Step{
		Text: "Delete this object first, and wait until it is gone", Role: answer.DeleteFirst, OnlyIf: "it is meant to go, with all that it manages",
		Affects: "its cleanup runs, and deletes whatever it stands for", Action: action.Delete(c.Self()), Undo: "none; applying it again does not bring data back",
	}
}

// CannotCreate is the finding for a cleanup that has to create something in a terminating namespace.
func CannotCreate(c *rule.Context, namespace, evidence string) finding.Finding {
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
