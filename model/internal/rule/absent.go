package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// Require is for an object that a live one cannot work without. If it is absent, the wait leads to whoever is meant to
// make it, or else ends there. Purpose reads "as a volume". It reports whether the object is absent.
//
// Report is a controller's own words that the object is not found, if there are any. They count where the kind is not visible.
func (r *Result) Require(c *Context, key object.Key, purpose, report string) bool {
	key = c.Scoped(key)
	_, presence := c.Get(key)
	// A dump that is said to be complete often has no Secrets all the same.
	if presence == answer.Found || report == "" && (presence != answer.Absent || !c.Serves(key.Cluster, key.Kind)) {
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
	if at := slices.IndexFunc(makers, c.isAtWork); at >= 0 {
		r.Progress(c, "waits for "+makers[at].String()+" to create "+key.String())
		return true
	}
	closed := c.NamespaceTerminating(key)
	r.AddCause(finding.Finding{
		Code: answer.PrerequisiteMissing, Object: c.Ref(key), Actor: answer.User, Confidence: answer.Certain, Title: key.String() + " is missing", Detail: "does not exist",
		Text: func() finding.Text {
			text := finding.Text{
				Summary: fmt.Sprintf("%s needs %s %s, and it does not exist.", c.Object, key, purpose), Evidence: []string{cmp.Or(report, key.String()+" does not exist")},
				Next: []action.Step{{Text: "Create " + key.String() + ", or correct the name that refers to it"}},
			}
			if !closed && key.Kind == fields.ServiceAccount {
				text.Next = append(text.Next, action.Step{
					Text: "Create an empty account of that name", OnlyIf: "the name is right; its rights and annotations are not restored",
					Affects: "Pods that name it can be created", Action: action.CreateEmpty(key),
				})
			}
			for _, maker := range makers {
				text.Evidence = append(text.Evidence, maker.String()+" is meant to create it, and reports no error")
			}
			if len(makers) > 0 {
				text.Next = slices.Insert(text.Next, 0, action.Step{Text: "Find out why " + makers[0].String() + " has not created it", Command: action.Kubectl(makers[0].Key(), "describe")})
			}
			return text
		},
	})
	return true
}

// makingTime is how long the maker of an object may take before that object counts as missing.
const makingTime = 5 * time.Minute

func (c *Context) isAtWork(maker *object.Object) bool {
	if c.EnsureBody(maker) != answer.Found {
		return false
	}
	h := health.Of(maker)
	return h.State == answer.Progressing && !c.PassedFor(maker, cmp.Or(h.Since, maker.Created).Add(makingTime))
}

// Progress ends the chain of a live object at a step that is still within its time. What reads "is starting".
func (r *Result) Progress(c *Context, what string) {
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
func MissingKey(c *Context, in object.Key, name, report string) finding.Finding {
	return finding.Finding{
		Code: answer.PrerequisiteMissing, Object: c.Ref(in), Discriminator: name, Actor: answer.User, Confidence: answer.Certain,
		Title: in.String() + " lacks the key " + name, Detail: "has no key " + name,
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s needs the key %s of %s, which does not have it.", c.Object, name, in), Evidence: []string{report},
				Next: []action.Step{{Text: "Add the key, or correct its name in the workload; letter case matters", Command: action.Kubectl(in, "describe")}},
			}
		},
	}
}
