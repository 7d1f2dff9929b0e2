package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// deepestIndent keeps a long chain from running off to the right.
const deepestIndent = 6

// label begins a line of an answer. All labels have one width, so that the text beside them forms a column.
func label(style text.Style, name string) text.Line {
	return text.Of(style, fmt.Sprintf("%-9s ", name)).Hang()
}

// Chain draws the way from an item down to a cause. The link at cursor is marked, unless that is negative.
func Chain(cause *answer.Cause, cursor int) []text.Line {
	var lines []text.Line
	for depth, link := range cause.Chain {
		line, style := label(text.Faint, "CHAIN"), text.Strong
		if depth > 0 {
			line = label(text.Plain, "").Add(text.Faint, strings.Repeat("  ", min(depth, deepestIndent)-1)+"└ ").Hang()
		}
		name := link.Object.String()
		if depth == cursor {
			name, style = "› "+name, text.Selected
		}
		lines = append(lines, line.Add(style, name).Add(text.Plain, "  "+link.WaitsFor))
	}
	if cause.ChainOmits > 0 {
		lines = append(lines, label(text.Plain, "").Add(text.Faint, "("+Count(cause.ChainOmits, "link")+" from the middle not shown)"))
	}
	return lines
}

func chainBlock(cause Alike, cursor int) []text.Line {
	lines := Chain(cause.Cause, cursor)
	if cause.Count > 1 {
		lines = append(lines, label(text.Plain, "").Add(text.Faint, fmt.Sprintf("(and %d more like it)", cause.Count-1)))
	}
	return lines
}

// Verdict is a cause's summary, and beneath it its code and who has to act.
func Verdict(cause *answer.Cause, now time.Time) []text.Line {
	style, facts := text.Bad, []string{string(cause.Code), string(cause.Confidence), Who(cause) + " must act"}
	if cause.Actor == answer.Nobody {
		style, facts[2] = text.Good, "nobody has to act"
	}
	if cause.HealsAlone {
		facts = append(facts, "clears by itself")
	}
	if !cause.LastProgressAt.IsZero() {
		facts = append(facts, "last progress "+Age(cause.LastProgressAt, now)+" ago")
	}
	line := label(text.Plain, "").Add(text.Faint, strings.Join(facts, " · "))
	if cause.Provisional {
		line = line.Add(text.Warn, " · still loading")
	}
	return []text.Line{label(style, "CAUSE").Add(text.Plain, cause.Summary), line}
}

// Conjunction is "then" for a step that follows the one before, "or" for an alternative, and empty for the first.
func Conjunction(steps []answer.Step, at int) string {
	switch {
	case at == 0:
		return ""
	case steps[at].Role == answer.Afterwards:
		return "then"
	}
	return "or"
}

func stepHeading(steps []answer.Step, at int) text.Line {
	name, style := "FIX", text.Good
	if len(steps) > 1 {
		name = fmt.Sprintf("%s %d/%d", strings.ToUpper(cmp.Or(Conjunction(steps, at), name)), at+1, len(steps))
	}
	if steps[at].LastResort {
		style = text.Bad
	}
	return label(style, name).Add(text.Plain, steps[at].Text+".")
}

func precondition(step answer.Step) []text.Line {
	if step.OnlyIf == "" {
		return nil
	}
	return []text.Line{label(text.Warn, "ONLY IF").Add(text.Warn, step.OnlyIf+".")}
}

func command(step answer.Step) text.Line {
	return label(text.Plain, "").Add(text.Accent, step.Command).Verbatim()
}

// Steps lists what to do, the safest first. What has to be known before a command stands before it.
func Steps(cause *answer.Cause) []text.Line {
	var lines []text.Line
	for i, step := range cause.Next {
		lines = append(append(lines, stepHeading(cause.Next, i)), stepBody(step)...)
	}
	return lines
}

func stepBody(step answer.Step) []text.Line {
	lines := precondition(step)
	if step.Affects != "" {
		lines = append(lines, label(text.Faint, "AFFECTS").Add(text.Plain, step.Affects+"."))
	}
	if step.Command != "" {
		lines = append(lines, command(step))
	}
	return lines
}

// Evidence lists what a cause rests on.
func Evidence(cause *answer.Cause) (lines []text.Line) {
	for i, evidence := range cause.Evidence {
		name := ""
		if i == 0 {
			name, lines = "EVIDENCE", append(lines, text.Line{})
		}
		lines = append(lines, label(text.Faint, name).Add(text.Faint, "- ").Hang().Add(text.Plain, evidence))
	}
	return lines
}

// undos stand apart from the steps, and are shell comments, so that none is taken for the next command.
func undos(cause *answer.Cause) (lines []text.Line) {
	for i, step := range cause.Next {
		if step.Undo == "" {
			continue
		}
		name, which := "", "the fix"
		if lines == nil {
			name, lines = "LATER", append(lines, text.Line{})
		}
		if len(cause.Next) > 1 {
			which = fmt.Sprint("fix ", i+1)
		}
		line := label(text.Faint, name).Add(text.Faint, "# To undo "+which+": "+step.Undo)
		if strings.HasPrefix(step.Undo, "kubectl ") {
			line = line.Verbatim()
		}
		lines = append(lines, line)
	}
	return lines
}

// Alike is causes that have the same fix.
type Alike struct {
	*answer.Cause
	Count int
}

// Explained returns it with the text that a brief diagnosis leaves unmade.
func (a Alike) Explained() Alike { return Alike{new(a.Cause.Explained()), a.Count} }

// Distinct groups an item's causes by their fix. A Namespace may have thousands that differ only in their object.
func Distinct(causes []answer.Cause) []Alike {
	var groups []Alike
	at := map[string]int{}
	for i := range causes {
		if _, seen := at[causes[i].Title]; !seen {
			at[causes[i].Title], groups = len(groups), append(groups, Alike{Cause: &causes[i]})
		}
		groups[at[causes[i].Title]].Count++
	}
	return groups
}

// Cause is all about one cause.
func Cause(cause Alike, cursor int, now time.Time) []text.Line {
	cause = cause.Explained()
	return slices.Concat(chainBlock(cause, cursor), Verdict(cause.Cause, now), Suspect(cause.Cause), Steps(cause.Cause), Evidence(cause.Cause), undos(cause.Cause))
}

// Why is the whole answer about one item.
func Why(item *answer.Item, now time.Time) []text.Line {
	lines := []text.Line{text.Of(text.Strong, item.Object.String()+"  ").Join(Standing(item, now))}
	for _, cause := range Distinct(item.Causes) {
		lines = append(append(lines, text.Line{}), Cause(cause, -1, now)...)
	}
	if item.CausesOmitted > 0 {
		lines = append(lines, text.Line{}, text.Of(text.Warn, Count(item.CausesOmitted, "more cause")+" not shown."))
	}
	if item.Remediation != nil {
		lines = append(append(lines, text.Line{}), Remediation(item.Remediation, now)...)
	}
	lines = slices.Concat(lines, Sections(Path(item.Path), Leads(item, now)), recent(item, now), Facts(item, now))
	if len(item.Warnings) > 0 {
		lines = slices.Concat(lines, Heading("Warnings"), Warnings(item, now))
	}
	return append(lines, Sections(NotChecked(item))...)
}
