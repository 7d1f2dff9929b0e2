package common

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
)

// errorLead lets an error count that was written just before the deletion: events are batched and clocks differ.
const errorLead = time.Minute

// Statements is what a controller says of an object that is being deleted. In each list, what speaks of the deletion
// comes first, and then the newest.
type Statements struct {
	Errors, Blocks, Progress []health.Statement
	// Earlier are errors from before the deletion that the status still shows. Unrelated are over, or are another controller's.
	Earlier, Unrelated []health.Statement
}

// StatementsOf sorts what the controller of the context's object reports.
func StatementsOf(c *rule.Context) (said Statements) {
	o := c.Object
	all := health.Statements(o, c.Warnings(o))
	slices.SortStableFunc(all, func(a, b health.Statement) int {
		if a.AboutDeletion != b.AboutDeletion {
			if a.AboutDeletion {
				return -1
			}
			return 1
		}
		return b.At.Compare(a.At)
	})
	for _, e := range all {
		// A condition's time moves only with its status, so one that speaks of the deletion may look older than it is.
		recent := e.Current || !e.At.Before(o.Deletion.Requested.Add(-errorLead))
		// Many controllers report on built-in kinds, so there only the words tie an error to this finalizer.
		ours := !o.Type.BuiltIn() || e.AboutDeletion || c.Entry.Balancer || len(e.Gates) > 0
		switch {
		case !e.Fails() && (!ours || !recent && (!e.InStatus || !e.AboutDeletion)):
		case e.Kind == report.Block:
			said.Blocks = append(said.Blocks, e)
		case e.Kind == report.Progress:
			said.Progress = append(said.Progress, e)
		case ours && (recent || e.AboutDeletion):
			e.AboutDeletion = e.AboutDeletion && (recent || e.InStatus && !o.Type.BuiltIn())
			said.Errors = append(said.Errors, e)
		case e.InStatus && !o.Type.BuiltIn():
			said.Earlier = append(said.Earlier, e)
		default:
			said.Unrelated = append(said.Unrelated, e)
		}
	}
	return said
}

// Failing is the finding for a controller's own errors. The first one leads.
func Failing(c *rule.Context, errs ...health.Statement) finding.Finding {
	errs = errs[:min(len(errs), 3)]
	aboutDeletion := slices.ContainsFunc(errs, func(e health.Statement) bool { return e.AboutDeletion })
	signature := report.Signature(c.Object.Name, errs[0].Text)
	cause := finding.Finding{
		Code: answer.ControllerFailing, Object: c.Self(), Discriminator: signature, Confidence: answer.Possible,
		Title: "Cleanup of " + c.Object.Type.Name + " fails: " + signature,
		Text: func() finding.Text {
			text := finding.Text{
				Summary: fmt.Sprintf("The controller of %s reports an error: %s", c.Object, errs[0].Summary()),
				Next:    []action.Step{{Text: "Fix what the error names; the controller retries by itself"}, LogStep(c.Object)},
			}
			if !aboutDeletion {
				text.Evidence = []string{"The error does not speak of the deletion, but a controller that cannot get past it may never clean up"}
			}
			for _, e := range errs {
				text.Evidence = append(text.Evidence, e.Quote)
			}
			return text
		},
	}
	if aboutDeletion {
		cause.Confidence = answer.Certain
	}
	return cause
}
