// Package present turns answers into lines of text. The console and the commands print the same ones.
package present

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// Age is the time since a moment, in one unit, so that an idle screen seldom changes.
func Age(since, now time.Time) string {
	if since.IsZero() {
		return "?"
	}
	age := max(now.Sub(since), 0)
	// Up to twice a unit, the smaller one says more.
	switch {
	case age >= time.Hour && age < 2*time.Hour:
		return fmt.Sprintf("%dm", int(age.Minutes()))
	case age >= 24*time.Hour && age < 48*time.Hour:
		return fmt.Sprintf("%dh", int(age.Hours()))
	}
	return duration.ShortHumanDuration(age)
}

// Countdown reads "in 4m10s" or "3m ago".
func Countdown(to, now time.Time) string {
	if to.Before(now) {
		return Age(to, now) + " ago"
	}
	return "in " + to.Sub(now).Round(time.Second).String()
}

// Stamp is a time in UTC.
func Stamp(t time.Time) string {
	if t.IsZero() {
		return "unknown time"
	}
	return t.UTC().Format(time.RFC3339)
}

// Count reads "1 cause" or "3 causes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some reads "a, b +3".
func Some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s +%d", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Actor is the word that people read. To them, "operator" means a program.
func Actor(actor answer.Actor) string {
	return cmp.Or(map[answer.Actor]string{answer.Operator: "admin", answer.User: "owner"}[actor], string(actor))
}

// Who is who has to act, with their team if that is known.
func Who(cause *answer.Cause) string {
	if cause.Team != "" {
		return Actor(cause.Actor) + " (" + cause.Team + ")"
	}
	return Actor(cause.Actor)
}

// Warning is an event in the line format that every view shares.
func Warning(e answer.Event, now time.Time) text.Line {
	when := " reported " + Age(e.LastSeen, now) + " ago"
	if e.Count > 1 {
		when += fmt.Sprintf(" (x%d over %s)", e.Count, Age(e.FirstSeen, now))
	}
	return text.Of(text.Warn, "* ").Hang().Add(text.Strong, cmp.Or(e.Source, "unknown")).Add(text.Faint, when+": ").Add(text.Plain, e.Message)
}

// Warnings lists an item's warnings, naming their object wherever it changes.
func Warnings(item *answer.Item, now time.Time) []text.Line {
	var lines []text.Line
	about := item.Object
	for _, warning := range item.Warnings {
		if warning.Object != about {
			about, lines = warning.Object, append(lines, text.Of(text.Accent, warning.Object.String()))
		}
		lines = append(lines, Warning(warning, now))
	}
	return lines
}

// Script is a step as it is copied: its precondition as a comment, then its command. Some shells do not know comments
// at their prompt, so the comment holds nothing that could run.
func Script(step answer.Step) string {
	if step.OnlyIf == "" {
		return step.Command
	}
	inert := strings.Map(func(r rune) rune {
		switch {
		case r == ';':
			return ','
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9', strings.ContainsRune(" ,.:/-_=", r):
			return r
		}
		return -1
	}, step.OnlyIf)
	return "# Only if " + inert + "\n" + step.Command
}

// BlindSpot reads "nodes (Forbidden): …".
func BlindSpot(spot answer.BlindSpot) text.Line {
	what := strings.Trim(spot.Resource+"."+spot.Group, ".")
	if spot.Namespace != "" {
		what += " in " + spot.Namespace
	}
	if spot.Cluster != "" {
		what += " @" + spot.Cluster
	}
	return text.Of(text.Warn, "* ").Hang().Add(text.Strong, strings.TrimSpace(what+" ("+string(spot.Reason)+")")).Add(text.Plain, ": "+spot.Message)
}

// Heading begins a section, after an empty line.
func Heading(title string) []text.Line { return []text.Line{{}, text.Of(text.Strong, title)} }

func field(label, value string) text.Line {
	return text.Of(text.Faint, fmt.Sprintf("  %-11s ", label)).Hang().Add(text.Plain, value)
}

func bullet(indent, value string) text.Line {
	return text.Of(text.Faint, indent+"- ").Hang().Add(text.Plain, value)
}
