package present

import (
	"fmt"
	"strings"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"

	"github.com/holdup/holdup/ui/internal/text"
)

// mostAbout keeps the lines about the object from pushing the rest of the log out of reach.
const mostAbout = 40

func digestOf(log kube.Log, from answer.LogSource, subject answer.Ref) model.Digest {

	d := model.DigestLog(log.Lines, subject.Key(), from.ShowsFailure(log.Previous))
	if subject.Key() == from.Pod {
		d.About = nil // the whole log is about its own Pod
	}
	return d
}

// LogSummary is what leads a log, as data.
type LogSummary struct {
	// Object is what was asked about, and Pod is whose log was read for it.
	Object    answer.Ref          `json:"object"`
	Pod       answer.Ref          `json:"pod"`
	Container string              `json:"container"`
	Previous  bool                `json:"previous"`
	Cut       bool                `json:"cut"`
	Fatal     answer.List[string] `json:"fatal"`
	About     answer.List[string] `json:"about"`
}

// SummarizeLog returns the lines that Log shows above the whole log.
func SummarizeLog(log kube.Log, from answer.LogSource, subject answer.Ref) LogSummary {
	d := digestOf(log, from, subject)
	summary := LogSummary{Object: subject, Pod: subject, Container: from.Container, Previous: log.Previous, Cut: log.Cut}
	if subject.Key() != from.Pod {
		summary.Pod = answer.Ref{Cluster: from.Pod.Cluster, APIVersion: "v1", Kind: "Pod", Namespace: from.Pod.Namespace, Name: from.Pod.Name}
	}
	for _, entry := range d.Fatal {
		summary.Fatal = append(summary.Fatal, entryText(entry))
	}
	for _, entry := range d.About {
		summary.About = append(summary.About, entryText(entry))
	}
	return summary
}

// Log leads with the fatal line, goes on to the lines about the subject, and ends with the whole log.
func Log(log kube.Log, from answer.LogSource, subject answer.Ref, unfold bool) []text.Line {
	origin := fmt.Sprintf("%s, container %s: %s", from.Pod, from.Container, Count(len(log.Lines), "line"))
	if log.Previous {
		origin += " of the previous container"
	}
	lines := []text.Line{text.Of(text.Faint, origin)}
	if log.Cut {
		lines = append(lines, text.Of(text.Warn, "The log is cut: earlier lines, or the ends of very long ones, were not read."))
	}
	d := digestOf(log, from, subject)
	section := func(title string, entries []model.LogEntry, unfold bool) {
		if len(entries) > 0 {
			lines = append(lines, Heading(title)...)
		}
		for _, entry := range entries {
			lines = append(lines, logEntry(entry, unfold)...)
		}
	}
	section(d.Basis.Title(), d.Fatal, false)
	title := "About " + subject.String()
	if len(d.About) > mostAbout {
		title, d.About = fmt.Sprintf("%s: the last %d of %d", title, mostAbout, len(d.About)), d.About[len(d.About)-mostAbout:]
	}
	section(title, d.About, false)
	section("Whole log", d.All, unfold)
	return lines
}

func logEntry(entry model.LogEntry, unfold bool) (lines []text.Line) {
	style := map[model.LogLevel]text.Style{model.LogWarning: text.Warn, model.LogError: text.Warn, model.LogFatal: text.Bad}[entry.Level]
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
	return []text.Line{margin.Add(style, entryText(entry))}
}

// entryText hides passwords again, since decoding a JSON line can bring out one that its escapes hid.
func entryText(entry model.LogEntry) string { return model.Redact(entry.Text) }
