package rule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// errorLead lets an error count that was written just before the deletion: events are batched and clocks differ.
const errorLead = time.Minute

// Statements is what a controller says of an object that is being deleted. In each list, what speaks of the deletion
// comes first, and then the newest.
type Statements struct {
	Errors, Blocks, Progress []health.ReportedError
	// Earlier are errors from before the deletion that the status still shows. Unrelated are over, or are another controller's.
	Earlier, Unrelated []health.ReportedError
}

// StatementsOf sorts what the controller of the context's object reports.
func StatementsOf(c *Context) (said Statements) {
	o := c.Object
	all := health.Statements(o, c.Warnings(o))
	for i, e := range all {
		if e.Tone == health.Error && isConsequence(o, e.Text) {
			all[i].Tone = health.Progress
		}
	}
	slices.SortStableFunc(all, func(a, b health.ReportedError) int {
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
		ours := !o.Type.BuiltIn() || e.AboutDeletion || c.Entry.Balancer || fields.Mentions(e.Text, "webhook", "admissionpolicy", "being terminated")
		switch {
		case e.Tone != health.Error && (!ours || !recent && (!e.InStatus || !e.AboutDeletion)):
		case e.Tone == health.Block:
			said.Blocks = append(said.Blocks, e)
		case e.Tone == health.Progress:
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

var isGoing = regexp.MustCompile(`([\w.-]+)["']? (?:is|was|has been) (?:terminating|being deleted|marked for deletion)`)

// isConsequence recognises "cannot take new jobs: the queue is terminating", which follows from the deletion and does not hold it.
func isConsequence(o *object.Object, text string) bool {
	if !fields.Mentions(text, "terminating", "being deleted", "for deletion") || fields.Mentions(text, "error", "fail") {
		return false
	}
	m := isGoing.FindStringSubmatch(text)
	return m != nil && (m[1] == o.Name || strings.HasSuffix(strings.ToLower(o.Type.Name), strings.ToLower(m[1])) && len(m[1]) > 2) &&
		!health.SpeaksOfDeletion(strings.Replace(text, m[0], "", 1))
}

// variablePart matches what differs between two reports of one error: request IDs, addresses, times and long numbers.
var variablePart = regexp.MustCompile(`\b[0-9a-f]*[0-9][0-9a-f]*(?:[-:.T][0-9a-f]+){2,}Z?\b|\b[0-9a-f]{8,}\b|\b[0-9]{5,}\b`)

// Signature is an error without the object's name and its other variable parts, so that objects with one fault share it.
func Signature(o *object.Object, text string) string {
	text = fields.Summary(text)
	var out strings.Builder
	for len(text) > 0 {
		end := strings.IndexAny(text, " \"'/:,()[]")
		if end < 0 {
			end = len(text)
		}
		// A short name may also be a word of the sentence.
		if word := text[:end]; word == o.Name && (len(word) > 3 || strings.ContainsAny(text[end:min(end+1, len(text))], `"'`)) {
			out.WriteString("...")
		} else {
			out.WriteString(word)
		}
		out.WriteString(text[end:min(end+1, len(text))])
		text = text[min(end+1, len(text)):]
	}
	if text = out.String(); !strings.ContainsAny(text, "0123456789") {
		return text
	}
	return variablePart.ReplaceAllString(text, "...")
}

// Failing is the finding for a controller's own errors. The first one leads.
func Failing(c *Context, errs ...health.ReportedError) finding.Finding {
	errs = errs[:min(len(errs), 3)]
	aboutDeletion := slices.ContainsFunc(errs, func(e health.ReportedError) bool { return e.AboutDeletion })
	signature := Signature(c.Object, errs[0].Text)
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
