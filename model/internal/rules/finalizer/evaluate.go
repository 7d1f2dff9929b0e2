// Package finalizer says what holds one finalizer. It applies the conventions that hold for any controller, what the
// catalog states as data, and the finalizer's own rule if it has one.
package finalizer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Reads is what the conventions read.
var Reads = reads.All(health.ErrorReads, controller.Reads, gates.Reads, drain.Reads)

// Evaluate finds the obstacles to the removal of the context's finalizer: in its controller, in the cleanup, and in the
// update that drops it.
func Evaluate(c *rule.Context, own rule.Finalizer) (r rule.Result) {
	complete := c.Keeps(own.Reads, c.Object)
	complete = readable(c) && complete
	isPaused := paused(c, &r)
	if c.Controller.Fault != nil {
		r.AddCause(common.ControllerFault(c.Reader, c.Controller))
		r.Involved = c.Controller.Pods
	}
	var stated common.Statements
	// The conventions are for a deletion that has begun, under a controller whose rule does not read everything itself.
	conventional := !r.Decided() && !own.ReadsErrors && c.Object.Deletion != nil
	if conventional {
		stated = common.StatementsOf(c)
	}
	if !r.Decided() {
		concrete(c, &r, own, stated)
	}
	explained, searched := r.Decided(), c
	last, asked := lastStep(c, own)
	switch {
	case explained || !conventional:
	case c.Entry.Runs == catalog.ControllerManager:
		explained = !last.Decided() && failing(c, &r, stated.Errors)
	case last.Decided():
		// An error that does not speak of the deletion is most likely this refusal in other words.
		stated.Errors = slices.DeleteFunc(stated.Errors, func(e health.Statement) bool {
			return !e.AboutDeletion || slices.Contains(report.Names(strings.ToLower(e.Text)), "finalizer")
		})
		explained = failing(c, &r, stated.Errors)
	default:
		searched = conventions(c, &r, own, stated)
		explained = len(r.Causes) > 0
	}
	// Beside another cause, a controller counts as missing only on more evidence than that none was found.
	if sure := c.Controller.Confidence != answer.Possible; hasLeftovers(c) || !explained && !isPaused && (sure || !last.Decided()) {
		missing(c, &r)
	}
	r.Causes, r.Fallbacks = append(r.Causes, last.Causes...), append(r.Fallbacks, last.Fallbacks...)
	if !r.Decided() && c.Object.Deletion != nil && c.Entry.Runs != catalog.ControllerManager {
		named, errs := said.InLog(c, c.Controller, own.Container)
		if !named.Decided() && len(errs) > 0 {
			named.AddCause(common.Failing(c, errs...))
			named.Causes[0].Confidence = answer.Likely
		}
		r.Merge(named)
	}
	if !r.Decided() {
		// A rule that reads the errors itself notes those that it cannot explain.
		unexplained(c, &r, stated, complete && !searched.HasGaps() && (conventional || len(r.Notes) == 0))
		if len(asked) > 0 && r.Causes[0].Code == answer.Unknown {
			r.Note("Not ruled out: a denial of the update that removes the finalizer, by the webhook %s", fields.Some(asked, maxQuoted))
		}
	}
	for _, e := range stated.Progress[:min(len(stated.Progress), maxQuoted)] {
		r.Note("Its controller says: %s", e.Quote)
	}
	for _, e := range stated.Unrelated[:min(len(stated.Unrelated), maxQuoted)] {
		r.Note("Perhaps not about this deletion: %s", e.Quote)
	}
	return r
}

const maxQuoted = 3

// unexplained ends the chain where only guesses are left.
func unexplained(c *rule.Context, r *rule.Result, stated common.Statements, checked bool) {
	if len(stated.Earlier) > 0 {
		r.AddCause(common.Failing(c, stated.Earlier...))
		r.Fallbacks = slices.DeleteFunc(r.Fallbacks, func(f finding.Finding) bool { return f.Code == answer.PrerequisiteMissing })
	}
	if r.AddCause(r.Fallbacks...); !r.Decided() {
		r.AddCause(Unknown(c, checked && len(stated.Unrelated) == 0))
	}
}

// concrete looks for what a rule, the catalog or a known error shows that the cleanup waits for.
func concrete(c *rule.Context, r *rule.Result, own rule.Finalizer, stated common.Statements) {
	if !lacksPrerequisite(c, r) && (own.OwnState || !asksForUser(c, r)) {
		r.Merge(waits(c, own))
	}
	if !r.Decided() && !needsCreate(c, r) {
		for _, e := range stated.Errors {
			r.Merge(said.Follow(c, e, said.ByController(c)))
		}
	}
}

// lastStep finds what refuses the update that drops the finalizer, whatever comes before it, and the webhooks that still may.
func lastStep(c *rule.Context, own rule.Finalizer) (r rule.Result, asked []string) {
	if namespaceGone(c, &r) {
		return r, nil
	}
	verdict := gates.Check(c.Reader, c.Object, gates.Update, own.Subresource)
	verdict.AddTo(&r)
	return r, verdict.Asked
}

// hasLeftovers reports whether the controller is missing, and an account or a Lease shows that it ran in this cluster.
func hasLeftovers(c *rule.Context) bool {
	return c.Controller.State == answer.Missing && c.Controller.Uninstalled
}

// waits is what the finalizer's rule and its catalog entry say that it waits for.
func waits(c *rule.Context, own rule.Finalizer) (r rule.Result) {
	if own.Check != nil {
		r = own.Check(c)
	}
	catalogWaits(c, &r)
	return r
}

// User returns an object that the finalizer protects its own for, or nil.
func User(c *rule.Context, own rule.Finalizer) *object.Object {
	r := waits(c, own)
	if r.User == nil && own.Check == nil && protects(c.Finalizer) {
		inUse(c, &r)
	}
	return r.User
}

func asksForUser(c *rule.Context, r *rule.Result) bool {
	if c.Object.Deletion == nil || c.Object.Type.BuiltIn() || fields.Text(c.Object, "status.state") != "Warning" {
		return false
	}
	evidence := []string{"status.state is Warning, by which a controller asks for its user"}
	for _, condition := range fields.Conditions(c.Object) {
		if condition.Message != "" {
			evidence = append(evidence, fields.Describe(condition))
		}
	}
	r.AddCause(common.AsksUser(c.Self(), evidence...))
	return true
}

func namespaceGone(c *rule.Context, r *rule.Result) bool {
	if c.Object.Namespace == "" {
		return false
	}
	key := c.Object.Peer(object.Namespace, "", c.Object.Namespace)
	// With no Namespace at all, the source holds a few objects and not a cluster.
	if _, presence := c.Get(key); presence != answer.Absent || c.Origin() == object.Dump && !c.Serves(key.Cluster, key.Kind) {
		return false
	}
	r.AddCause(finding.Finding{
		Code: answer.NamespaceGone, Object: c.Ref(key), Confidence: answer.Certain, Title: "Namespace " + key.Name + " was force-deleted", Detail: "does not exist",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  key.String() + " was force-deleted. Updates to its content are refused, so no finalizer can be removed.",
				Evidence: []string{c.Object.String() + " exists, and its Namespace does not"},
				Next: []action.Step{{
					Text: "Create the namespace again, so that controllers can finish", OnlyIf: "the name is not meant for anyone else",
					Affects: "everything that was left in it becomes writable again; the undo deletes all of it", Action: action.CreateEmpty(key),
				}},
			}
		},
	})
	return true
}

// staleError is how long an error shows that a controller outside the cluster is still at work.
const staleError = 10 * time.Minute

func failing(c *rule.Context, r *rule.Result, errs []health.Statement) bool {
	if len(errs) == 0 {
		return false
	}
	if c.Controller.State == answer.Missing && (c.Controller.Uninstalled || c.Passed(errs[0].At.Add(staleError))) {
		r.Note("Its last error was: %s", errs[0].Text)
		return false
	}
	r.AddCause(common.Failing(c, errs...))
	return true
}

func missing(c *rule.Context, r *rule.Result) {
	found := c.Controller
	if found.State != answer.Missing {
		return
	}
	var first *action.Step
	if c.Object.Deletion == nil && found.Leaving {
		first = new(common.DeleteFirst(c))
	}
	r.AddCause(finding.Finding{
		Code: answer.ControllerMissing, Object: c.Self(), Confidence: found.Confidence.AtMost(answer.Likely), Title: "No controller for " + c.Finalizer,
		Text: func() finding.Text {
			who := cmp.Or(c.Entry.Controller, "its controller")
			summary := "Nothing in the cluster can remove the finalizer " + c.Finalizer + ": " + who + " is gone, unless it runs outside."
			step := action.Step{
				Text: "Install " + who + " again, and let it finish the cleanup", OnlyIf: "it does not run outside the cluster",
				Affects: "it resumes work on every object of its kinds", Undo: "uninstall it once the objects are gone",
			}
			if first != nil {
				summary, step = "The controller that has to remove the finalizer "+c.Finalizer+" would be deleted before it can do so.", *first
			} else if found.LostWith != "" {
				summary = "The operator that has to remove the finalizer " + c.Finalizer + " was deleted along with its own namespace, " + found.LostWith + "."
				step.Text = "Install it in another namespace, and let it finish the cleanup"
			}
			return finding.Text{Summary: summary, Evidence: found.Evidence, Next: []action.Step{step}}
		},
	})
}

// Unknown is the finding where nothing explains a deletion. It claims to have ruled things out only if checked is set,
// and if nothing was unreadable.
func Unknown(c *rule.Context, checked bool) finding.Finding {
	checked = checked && c.Finalizer != "" && !c.HasGaps()
	return finding.Finding{
		Code: answer.Unknown, Object: c.Self(), Confidence: answer.Possible, Title: strings.TrimSuffix("No visible cause for "+c.Finalizer, " for "),
		Text: func() finding.Text {
			text := finding.Text{Summary: "The API does not tell why " + c.Object.String() + " is still there.", Next: []action.Step{common.LogStep(c.Object)}}
			if c.Finalizer != "" {
				text.Summary = "The API does not tell why the finalizer " + c.Finalizer + " is still there; its controller's logs may."
				text.Evidence = slices.Clone(c.Controller.Evidence)
			}
			if checked {
				ruledOut := "a dead webhook, a missing namespace, and an error in its conditions or warnings"
				if len(c.Entry.PausedBy) > 0 {
					ruledOut = "a pause mark, " + ruledOut
				}
				text.Evidence = append(text.Evidence, "Ruled out: "+ruledOut)
			}
			return text
		},
	}
}

// LastResort is the step that removes the finalizer by hand. It follows every real fix.
func LastResort(o *object.Object, f answer.Finalizer) action.Step {
	return action.Step{
		Text: "Last resort: remove the finalizer", OnlyIf: "nothing above can work, and you will clean up by hand",
		Affects: "it leaves " + f.IfRemoved, Action: action.Release(o, f.Name), Undo: "none, since a finalizer cannot be put back",
	}
}

// Describe explains the context's finalizer.
func Describe(c *rule.Context, f object.Finalizer) answer.Finalizer {
	waitsFor := cmp.Or(c.Entry.WaitsFor, "its controller's cleanup, which the catalog does not know")
	if c.Entry.Requires != "" {
		waitsFor += "; to finish it needs " + c.Entry.Requires
	}
	return answer.Finalizer{
		Name: f.Name, AddedBy: f.AddedBy, WaitsFor: waitsFor, Controller: c.Controller.Controller,
		IfRemoved: cmp.Or(c.Entry.IfRemoved, "whatever its controller would have cleaned up, which the catalog does not know"),
	}
}
