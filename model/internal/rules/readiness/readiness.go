// Package readiness says why a custom resource is not ready, by conventions alone. It goes down through what the object
// owns and refers to, to the deepest object that has a reason.
package readiness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// Reads is what the conventions read.
var Reads = health.Reads

// System applies the conventions to every custom resource that no operator's own rule has explained.
var System = rule.System{
	Reads: reads.Fields(object.CRD, "spec.versions.subresources"),
	Live: []rule.Live{{
		General: true, Reads: Reads, FindAlike: customResources, Applies: func(o *object.Object) bool { return !o.Type.BuiltIn() }, Check: Check,
	}},
}

// group is what objects that report no trouble have in common, as far as their controller is concerned. Only it can make them a problem.
type group struct {
	namespace, finalizer, addedBy string
	hasStatus                     bool
}

func customResources(r *query.Reader, namespace string) (groups [][]*object.Object) {
	for _, t := range r.Types("") {
		if t.BuiltIn() || !t.Namespaced && namespace != "" {
			continue
		}
		alike, reports := map[group][]*object.Object{}, false
		singles := r.Select(object.Key{Kind: t.Kind, Namespace: namespace}, func(o *object.Object) bool {
			if o.Deletion != nil {
				return false
			}
			h := health.ByKind(r, o)
			if reports = reports || h.State != answer.HealthUnknown; Unready(h) {
				return !superseded(r, o)
			}
			g := group{namespace: o.Namespace, hasStatus: !neverObserved(o, h)}
			if len(o.Finalizers) == 1 {
				g.finalizer, g.addedBy = o.Finalizers[0].Name, o.Finalizers[0].AddedBy
			}
			if len(o.Finalizers) == 1 || len(o.Finalizers) == 0 && !g.hasStatus {
				alike[g] = append(alike[g], o)
			}
			return len(o.Finalizers) > 1
		})
		for g, objects := range alike {
			if !g.hasStatus && (reports || health.DeclaresStatus(r, t)) {
				r.RecordSilent(slices.MinFunc(objects, func(a, b *object.Object) int { return a.Created.Compare(b.Created) }))
			}
		}
		groups = slices.AppendSeq(slices.AppendSeq(groups, slices.Chunk(singles, 1)), maps.Values(alike))
	}
	return groups
}

// patience is how long an object may be at work, with no error, before that counts as a problem.
const patience = 30 * time.Minute

// Check is the rule for any custom resource.
func Check(c *rule.Context) (r rule.Result) {
	if c.EnsureBody(c.Object) != answer.Found {
		return r
	}
	h := health.ByKind(c.Reader, c.Object)
	if r = controllerFault(c, h); !r.Decided() && neverObserved(c.Object, h) && c.Engine.Thorough() {
		return fromLog(c, true)
	} else if r.Decided() && h.State != answer.Failing || !Unready(h) {
		return r
	}
	h = health.Assess(c.Reader, c.Object)
	r.Since = h.Since
	if below := Below(c, h); below.Decided() {
		r.Merge(below)
		return r
	}
	if h.State == answer.Failing {
		s := health.OfError(h.Message, "Its status says: "+ownWords(h))
		s.At = h.Since
		r.Merge(said.Follow(c, s, said.ByController(c)))
		// Many controllers keep the status vague, since more people may read it, and put the error in an Event.
		if warning, current := currentWarning(c, c.Object, h); current && !r.Decided() {
			r.Merge(said.Follow(c, health.OfWarning(warning), said.ByController(c)))
		}
		if !r.Decided() {
			r.Merge(fromLog(c, false))
		}
		if len(r.Waits) == 0 && !slices.ContainsFunc(r.Causes, func(f finding.Finding) bool {
			return f.Code != answer.ControllerDown && f.Code != answer.ControllerMissing
		}) {
			r.AddCause(Failing(c, c.Object, h).AtMost(s.Carries()).WithEvidence(said.OwnPodLogs(c)...))
		}
		return r
	}
	// A Secret that is not there yet is often the controller's own to make. Another custom resource is not.
	if s := health.OfError(h.Message, "Its status says: "+ownWords(h)); s.Missing != nil && s.Missing.Group != "" {
		if r.Merge(said.Follow(c, s, said.ByController(c))); r.Decided() {
			return r
		}
	}
	if warning, stands := standingWarning(c, h); stands {
		if r.Merge(said.Follow(c, health.OfWarning(warning), said.ByController(c))); !r.Decided() {
			r.AddCause(Failing(c, c.Object, answer.Health{Reason: warning.Reason, Message: warning.Message}).AtMost(answer.Likely).WithEvidence("Its status says: " + ownWords(h)))
		}
		return r
	}
	// Errors in a log are common while all goes well, so before the object is overdue only one that names something counts.
	if r.Merge(fromLog(c, overdue(c.Reader, c.Object, h))); r.Decided() || !overdue(c.Reader, c.Object, h) {
		return r
	}
	// No part has a reason, but the deepest that is overdue too says best what all of them wait for.
	for _, part := range relation.Dependents(c.Reader, c.Object) {
		if !part.Type.BuiltIn() && part.Deletion == nil && c.EnsureBody(part) == answer.Found && overdue(c.Reader, part, health.Of(part)) && !relation.IsAbove(c.Reader, part, c.Object) {
			r.WaitFor(part, "its "+part.Type.Name)
		}
	}
	if len(r.Waits) == 0 {
		r.AddCause(silent(c, h).WithEvidence(said.OwnPodLogs(c)...))
	}
	return r
}

// fromLog follows what the controller's log names about the object. With anyError, an error that names nothing is the cause.
func fromLog(c *rule.Context, anyError bool) (r rule.Result) {
	if !c.Engine.Thorough() {
		return r
	}
	c.Aside(func(c *rule.Context) {
		var errs []health.Statement
		if r, errs = said.InLog(c, c.Engine.ReconcilerOf(c), ""); !r.Decided() && len(errs) > 0 && anyError {
			r.AddCause(Failing(c, c.Object, answer.Health{Message: errs[0].Text}).AtMost(answer.Likely).Amend(func(text *finding.Text) {
				text.Summary, text.Evidence[0] = fmt.Sprintf("The controller of %s logs an error about it: %s", c.Object, errs[0].Summary()), errs[0].Quote
			}))
		}
	})
	return r
}

// currentWarning returns the newest warning about a failing object, if it is about this failure.
func currentWarning(c *rule.Context, o *object.Object, h answer.Health) (warning answer.Event, current bool) {
	if warnings := c.Warnings(o); len(warnings) > 0 {
		warning = warnings[0]
	}
	return warning, warning.Message != "" && !warning.LastSeen.Before(h.Since) && !said.IsConflict(warning.Message)
}

// standingWarning finds a warning after which an object that is at work has not moved.
func standingWarning(c *rule.Context, h answer.Health) (warning answer.Event, stands bool) {
	const settles, lag = 2 * time.Minute, 5 * time.Second
	o, warnings := c.Object, c.Warnings(c.Object)
	if len(warnings) == 0 || warnings[0].LastSeen.Before(h.Since) {
		return warning, false
	} else if warning = warnings[0]; overdue(c.Reader, o, h) {
		return warning, true
	}
	moved := slices.ContainsFunc(o.Writes, func(w object.Write) bool { return w.At().After(warning.LastSeen.Add(lag)) }) ||
		slices.ContainsFunc(fields.Conditions(o), func(c answer.Condition) bool { return c.Since.After(warning.LastSeen.Add(lag)) })
	return warning, !moved && h.Reason != health.NotObserved && words.Of(warning.Message).Have(words.Failure) && !said.IsConflict(warning.Message) && c.PassedFor(o, warning.FirstSeen.Add(settles))
}

// overdue reports whether an object has been at work for too long. With no time on record, only one that was never
// changed is known to have been like this since its creation.
func overdue(r *query.Reader, o *object.Object, h answer.Health) bool {
	return h.State == answer.Progressing && h.Reason != health.NotObserved && (!h.Since.IsZero() || o.Generation <= 1) &&
		r.PassedFor(o, cmp.Or(h.Since, o.Created).Add(patience))
}

// Unready reports whether a health is worth explaining.
func Unready(h answer.Health) bool { return h.State == answer.Failing || h.State == answer.Progressing }

// Below looks for the reason in what an unready object refers to and owns.
func Below(c *rule.Context, h answer.Health) (r rule.Result) {
	if r = prerequisites(c, h); r.Decided() {
		return r
	}
	dependents := slices.DeleteFunc(relation.Dependents(c.Reader, c.Object), func(o *object.Object) bool { return superseded(c.Reader, o) })
	if r = Follow(c, dependents...); !r.Decided() {
		return Follow(c, namedIn(c, h.Message)...)
	}
	return r
}

// Follow waits for those of an object's parts that have a reason for not being ready.
func Follow(c *rule.Context, parts ...*object.Object) (r rule.Result) {
	for _, part := range parts {
		if part != c.Object && c.Engine.HasReason(c, part) {
			r.WaitFor(part, "its "+part.Type.Name)
		}
	}
	return r
}

type newestKey struct {
	owner string
	kind  *object.Type
}

// superseded reports whether an object ended in failure, and its owner has since made another of its kind that succeeded.
// Runs, requests and backups are kept as history, and their old failures are no problem.
func superseded(r *query.Reader, o *object.Object) bool {
	if len(o.Owners) == 0 || o.Type.BuiltIn() || r.EnsureBody(o) != answer.Found {
		return false
	}
	h := health.Of(o)
	if h.State != answer.Failing || h.Reason != "Failed" && h.Reason != "Error" && fields.Condition(o, "Succeeded").Status != "False" {
		return false
	}
	return query.Memo(r, newestKey{o.Owners[0].UID, o.Type}, func(r *query.Reader) (newest time.Time) {
		for _, sibling := range r.Store().Dependents(o.Owners[0].UID) {
			if sibling.Type == o.Type && r.EnsureBody(sibling) == answer.Found && health.Of(sibling).State == answer.Healthy {
				newest = fields.Latest(newest, sibling.Created)
			}
		}
		return newest
	}).After(fields.Latest(o.Created.Add(time.Minute), h.Since))
}

func ownWords(h answer.Health) string {
	if h.Message == "" || h.Reason == "" {
		return h.Reason + h.Message
	}
	return h.Reason + ": " + h.Message
}

// Failing is the finding for an object that reports an error, and has nothing beneath it.
func Failing(c *rule.Context, o *object.Object, h answer.Health) finding.Finding {
	signature, warnings := report.Signature(o.Name, cmp.Or(h.Message, h.Reason)), c.Warnings(o)
	confidence := answer.Certain
	latest, current := currentWarning(c, o, h)
	if h.Message == "" && len(warnings) == 0 { // a state alone does not say what is wrong
		confidence = answer.Likely
	}
	adds := current && !strings.Contains(h.Message, ": ") && strings.Contains(latest.Message, ": ") && !strings.Contains(h.Message, latest.Message)
	return finding.Finding{
		Code: answer.ControllerFailing, Object: answer.RefTo(o), Actor: answer.User, Confidence: confidence,
		Title: o.Type.Name + " fails: " + signature, Detail: report.Summary(cmp.Or(h.Reason, "fails")),
		Text: func() finding.Text {
			text := finding.Text{
				Summary: fmt.Sprintf("%s reports: %s", o, report.Summary(ownWords(h))), Evidence: []string{"Its status says: " + ownWords(h)},
				Next: []action.Step{{Text: "Fix what the error names; its controller then tries again", Command: action.Kubectl(o.Key(), "describe")}, common.LogStep(o)},
			}
			for _, warning := range warnings[:min(len(warnings), 2)] {
				// A state such as Failed says little, and its event has the rest.
				if text.Evidence = append(text.Evidence, fields.DescribeEvent(warning)); (h.Message == "" || adds) && warning == warnings[0] {
					text.Summary += ": " + report.Summary(warning.Message)
				}
			}
			return text
		},
	}
}

// silent is the finding for an object that has been at work for too long, and reports no error in its status.
func silent(c *rule.Context, h answer.Health) finding.Finding {
	return finding.Finding{
		Code: answer.Unknown, Object: c.Self(), Actor: answer.User, Confidence: answer.Possible,
		Title: c.Object.Type.Name + " is not ready: " + h.Reason, Detail: "is not ready",
		Text: func() finding.Text {
			says := "no error."
			if h.Message != "" {
				says = "only: " + report.Summary(h.Message)
			}
			return finding.Text{
				Summary:  fmt.Sprintf("%s has not been ready for more than %d minutes, and reports %s", c.Object, int(patience.Minutes()), says),
				Evidence: []string{"Its status says: " + ownWords(h)}, Next: []action.Step{common.LogStep(c.Object)},
			}
		},
	}
}
