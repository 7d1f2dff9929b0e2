package argocd

import (
	"fmt"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
)

// pendingResources waits for what the Application deployed, while that is terminating.
func pendingResources(c *rule.Context) (r rule.Result) {
	if r = unconfirmed(c); r.Decided() || c.Object.Deletion == nil {
		return r
	}
	for _, key := range deployed(c).Deletes {
		// One that waits for the Application, as its own Namespace does, closes a real cycle.
		if member, _ := c.Get(key); member != nil && member != c.Object && member.Deletion != nil {
			r.WaitFor(member, "the "+member.Type.Name+" that it deployed")
		}
	}
	return r
}

// unconfirmed finds an object that is deleted only once a person has approved. Until then Argo CD deletes none.
func unconfirmed(c *rule.Context) (r rule.Result) {
	app := c.Object
	if app.Deletion != nil && !fields.ParseTime(app.Annotations.Get(approval)).Before(app.Deletion.Requested) {
		return r
	}
	for _, key := range deployed(c).Deletes {
		if member, _ := c.Get(key); member != nil && member.Deletion == nil && deleteOption(c, member) == "confirm" {
			r.AddCause(common.AsksUser(c.Self(), member.String()+" has the sync option Delete=confirm").Amend(func(text *finding.Text) {
				text.Summary = fmt.Sprintf("Argo CD deletes nothing of %s until a person approves: %s has Delete=confirm.", app, member)
				text.Next = []action.Step{{
					Text: "After the delete, confirm it in Argo CD, or set the annotation " + approval + " of the Application to the present time", OnlyIf: "all that it deployed is meant to go",
					Affects: "every object of the Application is deleted, " + member.String() + " with its data too",
				}}
			}))
			r.Causes[0].Detail = "waits for a confirmation"
			break
		}
	}
	return r
}
