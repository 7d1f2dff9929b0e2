package common

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Require is for an object that the context's cannot work, or be cleaned up, without. If it is absent, the wait leads to whoever is meant to
// make it, or else ends there. Purpose reads "as a volume". It reports whether the object is absent.
//
// Report is a controller's own words that the object is not found, if there are any. They count where the kind is not visible.
func Require(c *rule.Context, r *rule.Result, key object.Key, purpose, quote string) bool {
	key = c.Scoped(key)
	_, presence := c.Get(key)
	// A dump that is said to be complete often has no Secrets all the same.
	if presence == answer.Found || quote == "" && (presence != answer.Absent || !c.Serves(key.Cluster, key.Kind)) {
		return false
	}
	makers, led := c.Engine.Relations().MakersOf(c.Reader, key), false
	for _, maker := range makers {
		if c.Engine.IsWaiting(c, maker) {
			led = true
			r.WaitFor(maker, key.String()+", which this is meant to create")
		}
	}
	if led {
		return true
	}
	if at := slices.IndexFunc(makers, func(maker *object.Object) bool { return isAtWork(c, maker) }); at >= 0 {
		Progress(c, r, "waits for "+makers[at].String()+" to create "+key.String())
		return true
	}
	r.AddCause(Missing(c, key, purpose).Amend(func(text *finding.Text) {
		if quote != "" {
			text.Evidence = []string{quote}
		}
		for _, maker := range makers {
			text.Evidence = append(text.Evidence, maker.String()+" is meant to create it, and reports no error")
		}
		if len(makers) > 0 {
			text.Next = slices.Insert(text.Next, 0, action.Step{Text: "Find out why " + makers[0].String() + " has not created it", Command: action.Kubectl(makers[0].Key(), "describe")})
		}
	}))
	return true
}

// Lacks reports whether a prerequisite is shown to be absent, or would go in the same deletion.
func Lacks(c *rule.Context, key object.Key) bool {
	_, presence := c.Get(key)
	return presence == answer.Absent || c.WouldDelete(c.Scoped(key))
}

// Missing is the finding for a prerequisite that is absent. Purpose reads "to reach the other cluster".
func Missing(c *rule.Context, key object.Key, purpose string) finding.Finding {
	key = c.Scoped(key)
	cause := finding.Finding{Code: answer.PrerequisiteMissing, Object: c.Ref(key), Confidence: answer.Certain, Title: key.String() + " is missing", Detail: "does not exist"}
	who, state, evidence, closed := "Cleanup of "+c.Object.String(), "and it does not exist", key.String()+" does not exist", c.NamespaceTerminating(key)
	var next []action.Step
	switch {
	case c.Removed(key):
		who, cause.Actor, cause.Title, cause.Detail, purpose = c.Object.String(), answer.User, "Loses "+key.String(), "would be deleted", ""
		state, evidence = "which would be deleted", "The request deletes it"
		next = []action.Step{{Text: "Change what names " + key.String() + ", so that it no longer needs it", Command: action.Kubectl(c.Object.Key(), "describe")}}
	case !c.Deleting(c.Object):
		who, cause.Actor, next = c.Object.String(), answer.User, []action.Step{{Text: "Create " + key.String() + ", or correct the name that refers to it"}}
		if closed {
			next[0].Text = "Refer to one in another namespace: " + key.Namespace + " is terminating, so nothing can be created in it"
		} else if other := namesake(c, key); other != nil {
			state += ". " + other.String() + " does"
			next = slices.Insert(next, 0, action.Edit(c.Object.Key(), "If "+other.String()+" is meant, give its kind in the reference"))
		} else if key.Kind == fields.ServiceAccount {
			next = append(next, action.Step{
				Text: "Create an empty account of that name", OnlyIf: "the name is right; its rights and annotations are not restored",
				Affects: "Pods that name it can be created", Action: action.CreateEmpty(key),
			})
		}
	case c.WouldDelete(key):
		cause.Confidence, cause.Title, cause.Detail = answer.Likely, key.String()+" may go first", "goes in the same deletion"
		state, evidence, next = "which goes in the same deletion and may go first", key.String()+" goes in the same deletion", []action.Step{DeleteFirst(c)}
	case closed:
		next = []action.Step{cleanUpByHand(key.Namespace)}
	default:
		next = []action.Step{{
			Text: "Restore " + key.String() + " from its source or a backup", OnlyIf: "the cleanup is still wanted",
			Affects: "the cleanup then runs, and deletes what the object manages", Undo: "delete it again",
		}}
	}
	cause.Text = func() finding.Text {
		return finding.Text{Summary: fmt.Sprintf("%s needs %s, %s.", who, strings.TrimSpace(key.String()+" "+purpose), state), Evidence: []string{evidence}, Next: next}
	}
	return cause
}

// namesake returns an object of that name whose kind is easily confused with the key's, or nil.
func namesake(c *rule.Context, key object.Key) (found *object.Object) {
	others := []object.Kind{{Group: key.Group, Name: "Cluster" + key.Kind.Name}, {Group: key.Group, Name: strings.TrimPrefix(key.Kind.Name, "Cluster")}}
	if other, confused := map[object.Kind]object.Kind{object.Secret: fields.ConfigMap, fields.ConfigMap: object.Secret}[key.Kind]; confused {
		others = []object.Kind{other}
	}
	c.Aside(func(c *rule.Context) {
		for _, kind := range others {
			if kind != key.Kind && found == nil && c.Serves(key.Cluster, kind) && (!kind.BuiltIn() || c.Engine.Thorough()) {
				found, _ = c.Get(c.Object.Peer(kind, cmp.Or(key.Namespace, c.Object.Namespace), key.Name))
			}
		}
	})
	return found
}

// makingTime is how long the maker of an object may take before that object counts as missing.
const makingTime = 5 * time.Minute

func isAtWork(c *rule.Context, maker *object.Object) bool {
	if c.EnsureBody(maker) != answer.Found {
		return false
	}
	h := health.Of(maker)
	return h.State == answer.Progressing && !c.PassedFor(maker, cmp.Or(h.Since, maker.Created).Add(makingTime))
}

// Progress ends the chain of a live object at a step that is still within its time. What reads "is starting".
func Progress(c *rule.Context, r *rule.Result, what string) {
	r.AddCause(finding.Finding{
		Code: answer.InProgress, Object: c.Self(), Confidence: answer.Certain, Title: "Not overdue", Detail: what, HealsAlone: true,
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s %s, and is not overdue.", c.Object, what), Evidence: []string{"Nothing reports an error"},
				Next: []action.Step{{Text: "Wait", Command: action.Holdup(c.Object.Key(), "why", "--wait=ready")}},
			}
		},
	})
}

// MissingKey is the finding for a key that the kubelet did not find. Only its report can tell, since no data is ever read.
func MissingKey(c *rule.Context, in object.Key, name, quote string) finding.Finding {
	return finding.Finding{
		Code: answer.PrerequisiteMissing, Object: c.Ref(in), Discriminator: name, Actor: answer.User, Confidence: answer.Certain,
		Title: in.String() + " lacks the key " + name, Detail: "has no key " + name,
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s needs the key %s of %s, which does not have it.", c.Object, name, in), Evidence: []string{quote},
				Next: []action.Step{{Text: "Add the key, or correct its name in the workload; letter case matters", Command: action.Kubectl(in, "describe")}},
			}
		},
	}
}
