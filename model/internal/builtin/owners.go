package builtin

import (
	"slices"

	"github.com/holdup/holdup/model/internal/admission"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/object"
)

func blockingDependents(c *engine.Case) {
	c.WaitingFor("its dependents")
	for _, dependent := range c.Dependents(c.Object) {
		switch {
		case !slices.ContainsFunc(dependent.Owners, func(owner object.Owner) bool { return owner.UID == c.Object.UID && owner.Blocks }):
		case !c.Deleting(dependent) && hasLiveOwner(c, dependent):
			// It survives, and only has to lose the reference.
			c.Heed(c.Gate().Check(dependent, admission.Update, ""))
		default:
			c.AwaitRemoval(dependent, "its dependents")
		}
	}
}

func hasLiveOwner(c *engine.Case, o *object.Object) bool {
	return slices.ContainsFunc(o.Owners, func(owner object.Owner) bool {
		found, _ := c.Get(o.Peer(owner.Kind, o.Namespace, owner.Name))
		return found != nil && found.UID == owner.UID && !c.Deleting(found)
	})
}

// ownedDependents is the orphan finalizer, which waits until the reference has been patched out of every dependent.
func ownedDependents(c *engine.Case) {
	c.WaitingFor("its dependents to be let go")
	dependents := c.Dependents(c.Object)
	for _, dependent := range dependents {
		c.Heed(c.Gate().Check(dependent, admission.Update, ""))
	}
	if len(dependents) > 0 {
		c.Note("%s still names it as an owner, and has to be updated", dependents[0])
	}
}
