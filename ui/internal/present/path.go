package present

import (
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// Path draws the hops of a request, one to a line.
func Path(hops []answer.Hop) (lines []text.Line) {
	for i, hop := range hops {
		name, mark := "", text.Of(text.Good, "✓ ")
		if i == 0 {
			name = "PATH"
		}
		switch hop.State {
		case answer.HopBroken:
			mark = text.Of(text.Bad, "✗ ")
		case answer.HopUnknown:
			mark = text.Of(text.Warn, "? ")
		case answer.HopOK:
		}
		lines = append(lines, label(text.Faint, name).Join(mark).Hang().Add(text.Plain, hop.Text))
	}
	return lines
}

// Leads lists the facts that may matter.
func Leads(item *answer.Item, now time.Time) (lines []text.Line) {
	for i, lead := range item.Leads {
		name := ""
		if i == 0 {
			name = "LEADS"
		}
		line := label(text.Warn, name).Add(text.Faint, "- ").Hang()
		if lead.Object != item.Object {
			line = line.Add(text.Strong, lead.Object.Kind+" "+lead.Object.Name+": ")
		}
		if line = line.Add(text.Plain, lead.Text); !lead.At.IsZero() {
			line = line.Add(text.Faint, " ("+Age(lead.At, now)+" ago)")
		}
		lines = append(lines, line)
	}
	return lines
}

// NotChecked ends an answer that has no cause, so that it is not taken for more than it is.
func NotChecked(item *answer.Item) []text.Line {
	if item.HasCause() {
		return nil
	}
	return notChecked(item)
}

func notChecked(item *answer.Item) []text.Line {
	if len(item.NotChecked) == 0 {
		return nil
	}
	return []text.Line{label(text.Faint, "NOT SEEN").Add(text.Faint, strings.Join(item.NotChecked, "; ")+".")}
}

// Suspect tells what changed before a cause began, and claims no more than that.
func Suspect(cause *answer.Cause) []text.Line {
	s := cause.Suspect
	if s == nil {
		return nil
	}
	when := "as the failure began"
	if cause.Since.Sub(s.At) >= time.Second {
		when = Age(s.At, cause.Since) + " before the failure"
	}
	if s.By != "" {
		when = "by " + s.By + ", " + when
	}
	return []text.Line{label(text.Warn, "SUSPECT").Add(text.Plain, s.Object.Kind+" "+s.Object.Name+" "+s.Text).Add(text.Faint, ", "+when)}
}

// Sections joins blocks of lines, with an empty one before each that has any.
func Sections(blocks ...[]text.Line) (lines []text.Line) {
	for _, block := range blocks {
		if len(block) > 0 {
			lines = append(append(lines, text.Line{}), block...)
		}
	}
	return lines
}

// Reach is the answer about one call.
func Reach(item *answer.Item, to string, now time.Time) []text.Line {
	style := map[answer.Reachability]text.Style{answer.Open: text.Good, answer.Blocked: text.Bad, answer.MayBeReached: text.Warn}[item.Verdict]
	lines := append([]text.Line{text.Of(text.Strong, item.Object.String()+" → "+to+"  ").Add(style, string(item.Verdict))}, Sections(Path(item.Path))...)
	for _, cause := range Distinct(item.Causes) {
		lines = append(lines, Sections(slices.Concat(Verdict(cause.Cause, now), Suspect(cause.Cause), Steps(cause.Cause), undos(cause.Cause)))...)
	}
	return append(lines, Sections(NotChecked(item))...)
}
