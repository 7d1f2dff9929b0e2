package finalizer

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/words"
)

// conventions explains a deletion by what holds for most controllers. What it could not read is returned apart: a kind
// that is not visible takes nothing from a cause that was found.
func conventions(outer *rule.Context, r *rule.Result, finalizer rule.Finalizer, stated common.Statements) (c *rule.Context) {
	c = new(*outer)
	c.Reader = outer.Fork()
	defer func() { outer.Pending = outer.Pending || c.Pending }()
	var waits []followed
	// What a listed finalizer of a built-in kind waits for is known, and not worth listing every kind for.
	if !finalizer.KnowsWaits && (!c.Object.Type.BuiltIn() || c.Entry.Controller == "") {
		c.EnsureAllKinds(c.Object.Type.Cluster, c.Object.Namespace)
		waits = follow(c, stated)
	}
	explained := slices.ContainsFunc(waits, func(f followed) bool { return f.explained })
	for _, f := range waits {
		r.WaitFor(f.Object, f.what)
	}
	own := func(statements []health.Statement) []health.Statement {
		return slices.DeleteFunc(slices.Clone(statements), func(s health.Statement) bool {
			return explained && (!s.AboutDeletion && s.Fails() || isAbout(s, waits))
		})
	}
	blocks, errs := own(stated.Blocks), own(stated.Errors)
	var agreed, possible []finding.Finding
	if !finalizer.KnowsWaits {
		agreed, possible = missingReferences(c, slices.Concat(stated.Errors, stated.Earlier, stated.Progress))
	}
	switch {
	case len(blocks) > 0 && !hasLeftovers(c):
		r.AddCause(blocked(c, blocks))
	case len(agreed) > 0 && !explained && !slices.ContainsFunc(errs, func(e health.Statement) bool {
		return e.AboutDeletion && !e.Words.Have(words.Lookup)
	}):
		r.AddCause(agreed...)
	case drain.Reported(c, r, slices.Concat(errs, own(stated.Progress))), balancerPending(c, r, errs), failing(c, r, errs):
	case !explained && c.Controller.State != answer.Missing:
		if !r.Decided() && protects(c.Finalizer) {
			inUse(c, r)
		}
		// An object below that says nothing either leaves room for a guess.
		guesses := slices.Concat(pauseSigns(c), lostNode(c), possible)
		if len(guesses) == 0 && !r.Decided() && c.Entry.Controller == "" {
			guesses = guardedFor(c)
		}
		if r.AddFallback(guesses...); len(waits) > 0 {
			r.AddCause(guesses...)
		}
	}
	return c
}

// blocked is the finding for a controller that refuses the deletion on purpose.
func blocked(c *rule.Context, blocks []health.Statement) finding.Finding {
	cause := common.AsksUser(c.Self()).Amend(func(text *finding.Text) {
		text.Summary = "The controller of " + c.Object.String() + " holds it on purpose: " + blocks[0].Summary()
		for _, block := range blocks[:min(len(blocks), 3)] {
			text.Evidence = append(text.Evidence, block.Quote)
		}
	})
	if cause.Detail = "is blocked on purpose"; !blocks[0].AboutDeletion {
		cause.Confidence = answer.Likely
	}
	return cause
}

// pauseSigns looks for the usual signs of a pause. Some controllers still delete what is paused, so none is certain.
func pauseSigns(c *rule.Context) []finding.Finding {
	if c.Object.Type.BuiltIn() {
		return nil
	}
	confidence, evidence := answer.Possible, "Not every controller skips the deletion of what is paused"
	conditions := fields.Conditions(c.Object)
	at := slices.IndexFunc(conditions, func(k answer.Condition) bool {
		return (k.Type == "Paused" || k.Type == "ReconciliationPaused") && k.Status == "True" || strings.HasPrefix(k.Reason, "Reconcil") && words.OfLabel(k.Reason).Have(words.Pause)
	})
	if at >= 0 {
		confidence, evidence = answer.Likely, fields.Describe(conditions[at])
	}
	for _, field := range []string{"spec.paused", "spec.suspend"} {
		var r rule.Result
		// A catalog row that names no pause has been written by someone who knows the controller.
		if fields.Get(c.Object, field).Type == gjson.True && (at >= 0 || c.Entry.Controller == "") && common.PausedBy(c, &r, c.Object, catalog.Mark{Field: field}) {
			return []finding.Finding{r.Causes[0].AtMost(confidence).WithEvidence(evidence)}
		}
	}
	if at < 0 {
		return nil
	}
	return []finding.Finding{common.Paused(c, "condition "+conditions[at].Type, c.Object, func() action.Step {
		return action.Step{Text: "Find the annotation or field that pauses it, and remove that", Command: action.Kubectl(c.Object.Key(), "get", "-o", "yaml")}
	}).AtMost(confidence).WithEvidence(evidence)}
}
