package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/helm"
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
func labelled(r *query.Reader, namespace string) (objects []*object.Object) {
	for _, kind := range owners {
		if r.Serves("", kind) {
			r.EnsureAllKinds("", namespace)
		} else if r.Origin() != object.Dump {
			continue
		}
		objects = append(objects, r.Store().Labelled(kind.Group+"/name")...)
	}
	return slices.DeleteFunc(objects, func(o *object.Object) bool {
		return o.Type.Cluster != "" || slices.ContainsFunc(ownersOf(o), func(key object.Key) bool { return r.Store().Get(key) != nil })
	})
}

func tombstoneOf(r *query.Reader, key object.Key) (store.Tombstone, bool) {
	for _, tombstone := range slices.Backward(r.Store().Tombstones(key.Cluster, key.Kind)) {
		if tombstone.Last.Key() == key {
			return tombstone, true
		}
	}
	return store.Tombstone{}, false
}

// tombstones are the owners that went while holdup watched. A skip takes one pass, so only their last copies tell.
func tombstones(r *query.Reader, _ string) (objects []*object.Object) {
	for _, kind := range owners {
		for _, tombstone := range r.Store().Tombstones("", kind) {
			if latest, _ := tombstoneOf(r, tombstone.Last.Key()); latest.Last == tombstone.Last && r.Store().Get(latest.Last.Key()) == nil {
				objects = append(objects, tombstone.Last)
			}
		}
	}
	return objects
}

func skipped(c *rule.Context) (r rule.Result) {
	o := open(c)
	result := o.outcome()
	if result.ending != skips || o.intent() != "" {
		return r
	}
	// The prerequisite may have gone only after a cleanup that worked, so the leftovers have to bear it out.
	var left []answer.Ref
	for _, member := range o.applied() {
		if member.Deletion == nil {
			left = append(left, answer.RefTo(member))
		}
	}
	if !o.visible && o.reportsSkip() {
		left = o.inventory()
	} else if len(left) == 0 {
		return r
	}
	tombstone, _ := tombstoneOf(c.Reader, c.Object.Key())
	cause := o.withLeftovers(result.cause, left)
	cause.Title = "Flux skipped a cleanup: " + cause.Title
	cause = cause.Amend(func(text *finding.Text) {
		text.Summary = fmt.Sprintf("%s went at %s without its cleanup. %s", c.Object, fields.Stamp(tombstone.At), text.Summary)
		text.Next = []action.Step{{
			Text: "Fix the cause, apply the " + c.Object.Type.Name + " again and delete it once more, or delete the leftovers by hand", OnlyIf: "they are meant to go",
		}}
	})
	r.Since = tombstone.At
	r.AddCause(cause)
	return r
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
func lastEvents(r *query.Reader, key object.Key) []answer.Event {
	return r.Store().Events(&object.Object{Type: &object.Type{Cluster: key.Cluster, Kind: key.Kind}, Namespace: key.Namespace, Name: key.Name})
}

// lostOwner returns the owner that an object's labels name, if that belongs in this cluster and no owner is left.
// In a cluster that Flux manages from outside, every owner is absent.
func lostOwner(c *rule.Context) (key object.Key, lost bool) {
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
func whyLeft(c *rule.Context, key object.Key) string {
	if tombstone, seen := tombstoneOf(c.Reader, key); seen {
		switch result := open(c.About(tombstone.Last)).outcome(); result.ending {
		case skips:
			return "Flux skipped the cleanup. " + result.cause.Text().Summary
		case hangs:
			return "The cleanup could not have run, so the finalizer was probably removed by hand. " + result.cause.Text().Summary
		case cleansUp, idle:
		}
	}
	if slices.ContainsFunc(lastEvents(c.Reader, key), reportsSkippedPrune) {
		return `kustomize-controller reported "unable to prune objects": it could not find the account to act as.`
	}
	return ""
}

func orphan(c *rule.Context) (r rule.Result) {
	o := c.Object
	key, lost := lostOwner(c)
	if !lost || derived(o) || keptOnPurpose(o, key.Kind) || key.Kind == helmRelease && helm.MeantToStay(o) {
		return r
	}
	evidence, why := []string{"Its labels name " + key.String() + ", which does not exist in this cluster"}, whyLeft(c, key)
	if tombstone, seen := tombstoneOf(c.Reader, key); seen {
		if open(c.About(tombstone.Last)).intent() != "" {
			return r
		}
		r.Since = tombstone.At
		evidence = append(evidence, "holdup saw its owner go at "+fields.Stamp(tombstone.At))
	} else if why == "" {
		evidence = append(evidence, "The labels cannot tell a skipped cleanup from a policy of Orphan, or from an owner in another cluster")
	}
	r.WaitsFor = "nothing: it was left behind"
	r.AddCause(finding.Finding{
		Code: answer.Orphaned, Object: c.Ref(key), Confidence: answer.Likely,
		Title: "Left behind by " + key.String(), Detail: "does not exist",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  strings.TrimSpace(fmt.Sprintf("%s was left behind by %s, and nothing manages it any more. %s", o, key, why)),
				Evidence: evidence,
				Next: []action.Step{
					{Text: "Apply the " + key.Kind.Name + " again, which adopts it", OnlyIf: "it is still wanted"},
					{Text: "Delete it", OnlyIf: "it is not wanted, and no Flux in another cluster manages it", Affects: o.String() + " is deleted, with all that it owns or contains", Action: action.Delete(answer.RefTo(o))},
				},
			}
		},
	})
	return r
}
