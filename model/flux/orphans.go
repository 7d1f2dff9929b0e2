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

// ownersOf returns the owners that an object's labels name.
func ownersOf(o *object.Object) (keys []object.Key) {
	for _, kind := range owners {
		if key := labelledOwner(o, kind); key.Name != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func isLabelled(o *object.Object) bool { return o.Deletion == nil && len(ownersOf(o)) > 0 }

// labelled returns the objects whose owners are not in the store. A dump lists only the kinds that it has objects of.
func labelled(r *look.Reader) (objects []*object.Object) {
	for _, kind := range owners {
		if r.Serves("", kind) {
			r.Survey("", "")
		} else if r.Origin() != object.Dump {
			continue
		}
		objects = append(objects, r.Store().Labelled(kind.Group+"/name")...)
	}
	return slices.DeleteFunc(objects, func(o *object.Object) bool {
		return o.Type.Cluster != "" || slices.ContainsFunc(ownersOf(o), func(key object.Key) bool { return r.Store().Get(key) != nil })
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
	if result.ending != skips || o.intent() != "" {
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
	return o.Spec.Suspend || slices.ContainsFunc(o.Warnings(o.Object), reportsSkippedPrune)
}

func reportsSkippedPrune(e answer.Event) bool {
	return strings.HasPrefix(e.Message, "unable to prune objects")
}

// lastEvents returns what the controller reported of an owner that is gone.
func lastEvents(r *look.Reader, key object.Key) []answer.Event {
	return r.Store().Events(&object.Object{Type: &object.Type{Cluster: key.Cluster, Kind: key.Kind}, Namespace: key.Namespace, Name: key.Name})
}

// lostOwner returns the owner that an object's labels name, if that belongs in this cluster and no owner is left.
// In a cluster that Flux manages from outside, every owner is absent.
func lostOwner(c *engine.Case) (key object.Key, lost bool) {
	keys := ownersOf(c.Object)
	for _, key := range keys {
		if !c.Serves(key.Cluster, key.Kind) && len(lastEvents(c.Reader, key)) == 0 {
			return key, false
		}
		if _, presence := c.Get(key); presence != answer.Absent {
			return key, false
		}
	}
	return keys[0], true
}

// whyLeft says why an owner went without its cleanup, as far as its last copy or its events tell.
func whyLeft(c *engine.Case, key object.Key) string {
	if departure, seen := departureOf(c.Reader, key); seen {
		switch result := open(c.About(departure.Last)).outcome(); result.ending {
		case skips:
			return "Flux skipped the cleanup. " + result.cause.Summary
		case hangs:
			return "The cleanup could not have run, so the finalizer was probably removed by hand. " + result.cause.Summary
		case cleansUp, idle:
		}
	}
	if slices.ContainsFunc(lastEvents(c.Reader, key), reportsSkippedPrune) {
		return `kustomize-controller reported "unable to prune objects": it could not find the account to act as.`
	}
	return ""
}

func orphan(c *engine.Case) {
	o := c.Object
	key, lost := lostOwner(c)
	if !lost || derived(o) || keptOnPurpose(o, key.Kind) {
		return
	}
	evidence, why := []string{"Its labels name " + key.String() + ", which does not exist in this cluster"}, whyLeft(c, key)
	if departure, seen := departureOf(c.Reader, key); seen {
		if open(c.About(departure.Last)).intent() != "" {
			return
		}
		c.Since(departure.At)
		evidence = append(evidence, "holdup saw its owner go at "+fields.Stamp(departure.At))
	} else if why == "" {
		evidence = append(evidence, "The labels cannot tell a skipped cleanup from a policy of Orphan, or from an owner in another cluster")
	}
	c.WaitingFor("nothing: it was left behind")
	c.Blame(answer.Cause{
		Code: answer.Orphaned, Object: c.Ref(key), Actor: answer.User, Confidence: answer.Likely, Evidence: evidence,
		Title: "Left behind by " + key.String(), Detail: "does not exist",
		Summary: strings.TrimSpace(fmt.Sprintf("%s was left behind by %s, and nothing manages it any more. %s", o, key, why)),
		Next: []answer.Step{
			{Text: "Apply the " + key.Kind.Name + " again, which adopts it", OnlyIf: "it is still wanted"},
			{Text: "Delete it", OnlyIf: "it is not wanted, and no Flux in another cluster manages it", Affects: "this object and its dependents", Command: c.Commands.On(o.Key(), "delete"), Undo: "none"},
		},
	})
}
