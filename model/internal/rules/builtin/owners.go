package builtin

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

func blockingDependents(c *rule.Context) (r rule.Result) {
	r.WaitsFor = "its dependents"
	for _, dependent := range relation.Dependents(c.Reader, c.Object) {
		switch {
		case !blocks(dependent, c.Object):
		case !c.Deleting(dependent) && hasUnservedOwner(c, &r, dependent):
		case !c.Deleting(dependent) && hasLiveOwner(c, dependent):
			// It survives, and only has to lose the reference.
			gates.Check(c.Reader, dependent, gates.Update, "").AddTo(&r)
		default:
			gates.AwaitRemoval(c, &r, dependent, "its dependents")
		}
	}
	if !r.Decided() && c.Object.Namespace != "" && c.Object.Deletion != nil {
		clusterScopedDependents(c, &r)
	}
	if !r.Decided() {
		r.Merge(stalledCollector(c))
	}
	return r
}

func blocks(dependent, o *object.Object) bool {
	return slices.ContainsFunc(dependent.Owners, func(owner object.Owner) bool { return owner.UID == o.UID && owner.Blocks })
}

// hasUnservedOwner adds a cause for a dependent that the collector retries for ever, since it cannot look one owner up.
func hasUnservedOwner(c *rule.Context, r *rule.Result, dependent *object.Object) bool {
	for _, owner := range dependent.Owners {
		// A dump lists only the kinds of which it holds an object.
		if owner.BuiltIn() || c.Serves(dependent.Type.Cluster, owner.Kind) {
			continue
		}
		key := dependent.Peer(owner.Kind, dependent.Namespace, owner.Name)
		_, presence := c.Get(key)
		if crd, _ := c.Get(dependent.Peer(object.CRD, "", c.Resource(key)+"."+owner.Group)); crd == nil && presence == answer.Absent {
			r.AddCause(uncollectable(c, dependent, "also names an owner of the kind "+owner.Kind.Name+"."+owner.Group+", which the cluster does not serve"))
			return true
		}
	}
	return false
}

// clusterScopedDependents finds what blocks a namespaced owner although it may not have one.
func clusterScopedDependents(c *rule.Context, r *rule.Result) {
	// Not seeing other namespaces is no gap for a search that only adds a rare cause.
	everywhere := c.Fork()
	everywhere.EnsureAllKinds(c.Object.Type.Cluster, "")
	c.Pending = c.Pending || everywhere.Pending
	for _, dependent := range c.Store().Dependents(c.Object.UID) {
		switch {
		case dependent.Namespace != "" || dependent.Type.Cluster != c.Object.Type.Cluster || !blocks(dependent, c.Object):
		case dependent.Deletion != nil:
			r.WaitFor(dependent, "its dependents")
		default:
			r.AddCause(uncollectable(c, dependent, "is cluster-scoped and names a namespaced owner"))
		}
	}
}

func uncollectable(c *rule.Context, dependent *object.Object, why string) finding.Finding {
	return finding.Finding{
		Code: answer.InUse, Object: answer.RefTo(dependent), Confidence: answer.Certain, Title: "The garbage collector cannot delete " + dependent.String(), Detail: "is never collected",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s blocks the deletion of %s, and the garbage collector never deletes it: it %s.", dependent, c.Object, why),
				Evidence: []string{"Its owner reference has blockOwnerDeletion"},
				Next: []action.Step{
					action.Edit(dependent.Key(), "To keep it, remove the owner reference"),
					{
						Text: "Delete it", OnlyIf: "it is meant to go with its owner", Affects: dependent.String() + " is deleted with all that it owns or stands for",
						Action: action.Delete(answer.RefTo(dependent)), Undo: "none, except to create it again",
					},
				},
			}
		},
	}
}

func hasLiveOwner(c *rule.Context, o *object.Object) bool {
	return slices.ContainsFunc(relation.Owners(c.Reader, o), func(owner *object.Object) bool { return !c.Deleting(owner) })
}

func deleteInBackground(o *object.Object) action.Step {
	return action.Step{
		Text: "Delete one member again, in the background, so that it stops waiting", OnlyIf: "the members may go in any order",
		Affects: o.String() + " goes at once, and the others follow", Action: &answer.Action{Verb: answer.Delete, Object: answer.RefTo(o), Background: true},
	}
}

// ownedDependents is the orphan finalizer, which waits until the reference has been patched out of every dependent.
func ownedDependents(c *rule.Context) (r rule.Result) {
	r.WaitsFor = "its dependents to lose their owner reference"
	dependents := relation.Dependents(c.Reader, c.Object)
	for _, dependent := range dependents {
		gates.Check(c.Reader, dependent, gates.Update, "").AddTo(&r)
	}
	if len(dependents) > 0 {
		r.Note("%s still names it as an owner, and has to be updated", dependents[0])
	}
	if !r.Decided() {
		r.Merge(stalledCollector(c))
	}
	return r
}
