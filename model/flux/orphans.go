package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/store"
	"github.com/holdup/holdup/model/object"
)

// ownerOf reads the labels by which Flux marks what it applies.
func ownerOf(o *object.Object) object.Key {
	for _, kind := range owners {
		if name := o.Labels.Get(kind.Group + "/name"); name != "" {
			return o.Peer(kind, o.Labels.Get(kind.Group+"/namespace"), name)
		}
	}
	return object.Key{}
}

// derived objects copy the labels of an applied one, and go with it.
func derived(o *object.Object) bool { return len(o.Owners) > 0 || o.Type.Kind == fields.Endpoints }

// keptOnPurpose reports whether even a successful cleanup leaves the object.
func keptOnPurpose(o *object.Object, owner object.Kind) bool {
	if owner == helmRelease {
		return o.Annotations.Has("helm.sh/resource-policy") || o.Annotations.Has("helm.sh/hook") || o.Type.Kind == object.CRD
	}
	marked := func(name, value string) bool {
		name = kustomization.Group + "/" + name
		return strings.EqualFold(o.Labels.Get(name), value) || strings.EqualFold(o.Annotations.Get(name), value)
	}
	return marked("prune", "disabled") || marked("reconcile", "disabled") || marked("ssa", "ignore")
}

func labelled(r *look.Reader) (objects []*object.Object) {
	for _, kind := range owners {
		if r.Serves("", kind) {
			r.Survey("", "")
			objects = append(objects, r.Store().Labelled(kind.Group+"/name")...)
		}
	}
	return slices.DeleteFunc(objects, func(o *object.Object) bool {
		return o.Type.Cluster != "" || r.Store().Get(ownerOf(o)) != nil
	})
}

func departureOf(r *look.Reader, key object.Key) (store.Departure, bool) {
	for _, departure := range slices.Backward(r.Store().Departures(key.Cluster, key.Kind)) {
		if departure.Last.Key() == key {
			return departure, true
		}
	}
	return store.Departure{}, false
}

// departures are the owners that went while holdup watched. A skip takes one pass, so only their last copies tell.
func departures(r *look.Reader) (objects []*object.Object) {
	for _, kind := range owners {
		for _, departure := range r.Store().Departures("", kind) {
			if latest, _ := departureOf(r, departure.Last.Key()); latest.Last == departure.Last && r.Store().Get(latest.Last.Key()) == nil {
				objects = append(objects, departure.Last)
			}
		}
	}
	return objects
}

func skipped(c *engine.Case) {
	o := open(c)
	result := o.outcome()
	if result.ending != skips || result.cause.Code == answer.Orphaned {
		return
	}
	// The prerequisite may have gone only after a cleanup that worked, so the leftovers have to bear it out.
	var left []answer.Ref
	for _, member := range o.applied() {
		if member.Deletion == nil {
			left = append(left, answer.RefTo(member))
		}
	}
	if !o.inView && o.reportsSkip() {
		left = o.inventory()
	} else if len(left) == 0 {
		return
	}
	departure, _ := departureOf(c.Reader, c.Object.Key())
	cause := o.withLeftovers(result.cause, left)
	cause.Title = "Flux skipped a cleanup: " + cause.Title
	cause.Summary = fmt.Sprintf("%s went at %s without its cleanup. %s", c.Object, fields.Stamp(departure.At), cause.Summary)
	cause.Next = []answer.Step{{
		Text: "Mend the cause, apply the " + c.Object.Type.Name + " again and delete it once more, or delete the leftovers by hand", OnlyIf: "they are meant to go",
	}}
	c.Since(departure.At)
	c.Blame(cause)
}

func (o owner) reportsSkip() bool {
	if o.Object.Type.Kind == helmRelease {
		return fields.Condition(o.Object, "Released").Reason != "UninstallSucceeded"
	}
	return o.Spec.Suspend || slices.ContainsFunc(o.Warnings(o.Object), func(e answer.Event) bool { return strings.HasPrefix(e.Message, "unable to prune objects") })
}

func orphan(c *engine.Case) {
	o, key := c.Object, ownerOf(c.Object)
	if _, presence := c.Get(key); presence != answer.Absent || !c.Serves(key.Cluster, key.Kind) || derived(o) || keptOnPurpose(o, key.Kind) {
		return
	}
	evidence := []string{"Its labels name " + key.String() + ", which does not exist in this cluster"}
	if departure, seen := departureOf(c.Reader, key); seen {
		if open(c.About(departure.Last)).intent() != "" {
			return
		}
		c.Since(departure.At)
		evidence = append(evidence, "holdup saw its owner go at "+fields.Stamp(departure.At))
	} else {
		evidence = append(evidence, "The labels cannot tell a skipped cleanup from a policy of Orphan, or from an owner in another cluster")
	}
	c.WaitingFor("nothing: it was left behind")
	c.Blame(answer.Cause{
		Code: answer.Orphaned, Object: c.Ref(key), Actor: answer.User, Confidence: answer.Likely, Evidence: evidence,
		Title: "Left behind by " + key.String(), Detail: "does not exist",
		Summary: fmt.Sprintf("%s was left behind by %s, and nothing manages it any more.", o, key),
		Next: []answer.Step{
			{Text: "Apply the " + key.Kind.Name + " again, which adopts it", OnlyIf: "it is still wanted"},
			{Text: "Delete it", OnlyIf: "it is not wanted, and no Flux in another cluster manages it", Affects: "this object and its dependents", Command: c.Commands.On(o.Key(), "delete"), Undo: "none"},
		},
	})
}
