package report

import (
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
)

// brief is a cause in a few lines.
func (w *writer) brief(group *present.Group) {
	const mostObjects, mostEvidence = 5, 2
	if group.Lead.Cause == nil {
		return
	}
	cause := group.Lead.Cause.Explained()
	var objects, chain []string
	for _, m := range group.Members {
		objects = append(objects, strings.TrimSuffix(m.Object.String()+" @"+m.Cluster, " @"))
	}
	for _, link := range cause.Chain {
		chain = append(chain, link.Object.String())
	}
	w.line("\n%s (%s, %s)\n\n- Affects: %s", cause.Summary, string(cause.Code), string(cause.Confidence), present.Some(objects, mostObjects))
	if len(chain) > 1 {
		w.line("- Chain: %s", strings.Join(chain, " → "))
	}
	for _, evidence := range cause.Evidence[:min(len(cause.Evidence), mostEvidence)] {
		w.line("- Evidence: %s", evidence)
	}
}

func (w *writer) group(group *present.Group) {
	w.table("Object", "State", "Since")
	for _, m := range group.Members {
		w.row(m.Object.String(), string(m.State), present.Stamp(m.Since))
	}
	if group.Lead.Cause != nil {
		w.cause(new(group.Lead.Cause.Explained()))
	}
}

func (w *writer) past(item *answer.Item) {
	if happenings := present.Happenings(item); len(happenings) > 0 {
		w.line("\n#### Timeline\n\n| Time | Object | Change | By | Details |\n|---|---|---|---|---|")
		for _, h := range happenings {
			w.line("| %s | %s | %s | %s | %s |", present.Stamp(h.At), h.Object.String(), present.Change(h.Transition), h.By, present.ChangeDetail(h.Transition))
		}
	}
	if len(item.Warnings) > 0 {
		w.line("\n#### Warnings\n\n| Last seen | Count | Object | Source | Message |\n|---|---|---|---|---|")
	}
	for _, e := range item.Warnings {
		w.line("| %s | %s | %s | %s | %s |", present.Stamp(e.LastSeen), fmt.Sprint(e.Count), e.Object.String(), e.Source, e.Message)
	}
}

func (w *writer) cause(cause *answer.Cause) {
	w.line("\n%s\n\nCause code: %s (%s). Who must act: %s.\n\nChain:\n", cause.Summary, string(cause.Code), string(cause.Confidence), present.Who(cause))
	for _, link := range cause.Chain {
		w.line("1. **%s** %s", link.Object.String(), link.WaitsFor)
	}
	if len(cause.Evidence) > 0 {
		w.line("\nEvidence:\n")
	}
	for _, evidence := range cause.Evidence {
		w.line("- %s", evidence)
	}
	if len(cause.Next) > 0 {
		w.line("\nFixes, the safest first:\n")
	}
	for i, step := range cause.Next {
		w.line("%s. %s.", fmt.Sprint(i+1), strings.TrimPrefix("("+present.Conjunction(cause.Next, i)+") "+step.Text, "() "))
		for _, detail := range [][2]string{{"Only if", step.OnlyIf}, {"Affects", step.Affects}} {
			if detail[1] != "" {
				w.line("   - %s: %s", detail[0], detail[1])
			}
		}
		if step.Command != "" {
			w.code(present.Script(step))
		}
		if step.Undo != "" {
			w.line("   - To undo it later: %s", step.Undo)
		}
	}
}
