package argocd

import "github.com/holdup/holdup/model/internal/rule"

// pendingResources waits for what the Application deployed, while that is terminating.
func pendingResources(c *rule.Context) (r rule.Result) {
	if c.Object.Deletion == nil {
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
