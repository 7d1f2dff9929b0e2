package present

import (
	"fmt"
	"strings"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/digest"
	"github.com/holdup/holdup/ui/internal/text"
)

// mostAbout keeps the lines about the object from pushing the rest of the log out of reach.
const mostAbout = 40

// Log leads with the fatal line, goes on to the lines about the subject, and ends with the whole log.
func Log(log kube.Log, from answer.LogSource, subject answer.Ref, unfold bool) []text.Line {
	origin := fmt.Sprintf("%s, container %s: %s", from.Pod, from.Container, Count(len(log.Lines), "line"))
	if log.Previous {
		origin += " of the previous container, which crashed"
	}
	lines := []text.Line{text.Of(text.Faint, origin)}
	if log.Cut {
		lines = append(lines, text.Of(text.Warn, "The log is cut: earlier lines, or the ends of very long ones, were not read."))
	}
	d := digest.Read(log.Lines, digest.Subject{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name})
	section := func(title string, entries []digest.Entry, unfold bool) {
		if len(entries) > 0 {
			lines = append(lines, Heading(title)...)
		}
		for _, entry := range entries {
			lines = append(lines, logEntry(entry, unfold)...)
		}
	}
	section("Fatal, and what led to it", d.Fatal, false)
	if subject.Key() != from.Pod {
		title := "About " + subject.String()
		if len(d.About) > mostAbout {
			title, d.About = fmt.Sprintf("%s: the last %d of %d", title, mostAbout, len(d.About)), d.About[len(d.About)-mostAbout:]
		}
		section(title, d.About, false)
	}
	section("Whole log", d.All, unfold)
	return lines
}

func logEntry(entry digest.Entry, unfold bool) (lines []text.Line) {
	style := map[digest.Level]text.Style{digest.Warning: text.Warn, digest.Error: text.Warn, digest.Fatal: text.Bad}[entry.Level]
	margin := text.Of(text.Plain, "  ").Hang()
	if unfold {
		for _, raw := range entry.Raw {
			lines = append(lines, margin.Add(style, strings.ReplaceAll(raw, "\t", "    ")))
		}
		return lines
	}
	if entry.Folded {
		margin = text.Of(text.Accent, "▸ ").Hang()
	}
	// Decoding a JSON line can bring out a password that its escapes hid.
	return []text.Line{margin.Add(style, model.Redact(entry.Text))}
}
