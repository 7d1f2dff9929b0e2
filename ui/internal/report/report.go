// Package report writes a diagnosis as Markdown for a ticket. Text from the cluster cannot become markup in it.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// mostListed bounds the objects named under one cause.
const mostListed = 25

// Content is what a report covers.
type Content struct {
	Cluster      string
	At           time.Time
	Items        []answer.Item
	Remediations []answer.Remediation
	BlindSpots   []answer.BlindSpot
}

// OfItem is the content of a report on one object.
func OfItem(cluster string, d *answer.Diagnosis, item *answer.Item) Content {
	content := Content{Cluster: cluster, At: d.ObservedAt, Items: []answer.Item{*item}, BlindSpots: d.BlindSpots}
	if item.Remediation != nil {
		content.Remediations = []answer.Remediation{*item.Remediation}
	}
	return content
}

type writer struct{ strings.Builder }

// line formats markup. Its arguments are text.
func (w *writer) line(format string, args ...string) {
	escaped := make([]any, len(args))
	for i, arg := range args {
		escaped[i] = escape(arg)
	}
	fmt.Fprintf(&w.Builder, format+"\n", escaped...)
}

// escaper also breaks what trackers turn into links and mentions.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "|", `\|`, "#", `\#`, "~", `\~`,
	"&", `\&`, "$", `\$`, "@", `\@`, "://", `\://`, "www.", `www\.`)

func escape(value string) string {
	value = escaper.Replace(strings.TrimSpace(text.Clean(value)))
	// At the start of a line, these would begin a list or underline the line above.
	if digits := strings.TrimLeft(value, "0123456789"); digits != value && (strings.HasPrefix(digits, ". ") || strings.HasPrefix(digits, ") ")) {
		return value[:len(value)-len(digits)] + `\` + digits
	}
	if value != "" && strings.ContainsRune("-+=", rune(value[0])) {
		return `\` + value
	}
	return value
}

// code writes a block that no run of backticks within it can close.
func (w *writer) code(script string) {
	fence := "```"
	for strings.Contains(script, fence) {
		fence += "`"
	}
	fmt.Fprintf(&w.Builder, "\n   %ssh\n", fence)
	for line := range strings.SplitSeq(script, "\n") {
		fmt.Fprintf(&w.Builder, "   %s\n", text.Clean(line))
	}
	fmt.Fprintf(&w.Builder, "   %s\n\n", fence)
}

// Markdown writes the report. Objects with the same first cause share a section, which details the oldest.
func Markdown(content Content) string {
	w := &writer{}
	w.line("# holdup report: %s\n", content.Cluster)
	w.line("Observed at %s. All times are UTC.", present.Stamp(content.At))
	items := make([]*answer.Item, len(content.Items))
	for i := range items {
		items[i] = &content.Items[i]
	}
	if len(items)+len(content.Remediations) == 0 {
		w.line("\nNothing in view is stuck, and there is no problem.")
	}
	for _, group := range present.Groups(items) {
		w.group(group.Title, group.Members)
	}
	if len(content.Remediations) > 0 {
		w.line("\n## Node remediations\n\n| Node | Check | State | Summary |\n|---|---|---|---|")
	}
	for i, r := range content.Remediations {
		w.line("| %s | %s | %s | %s |", r.Object.Name, r.Check.Name, present.RemediationState(&content.Remediations[i]).String(), r.Summary)
	}
	w.line("\n## Blind spots\n")
	for _, spot := range content.BlindSpots {
		w.line("- %s", strings.TrimPrefix(present.BlindSpot(spot).String(), "* "))
	}
	if len(content.BlindSpots) == 0 {
		w.line("None.")
	}
	return w.String()
}

func (w *writer) group(title string, items []*answer.Item) {
	w.line("\n## %s\n\n| Object | State | Since | Causes |\n|---|---|---|---|", title)
	for _, item := range items[:min(len(items), mostListed)] {
		var codes []string
		for _, cause := range present.Distinct(item.Causes) {
			codes = append(codes, string(cause.Code))
		}
		w.line("| %s | %s | %s | %s |", item.Object.String(), string(item.State), present.Stamp(item.Since), strings.Join(codes, ", "))
	}
	if len(items) > mostListed {
		w.line("\nAnd %s.", present.Count(len(items)-mostListed, "more object"))
	}
	first := items[0]
	for _, cause := range present.Distinct(first.Causes) {
		w.cause(cause.Cause)
	}
	if happenings := present.Happenings(first); len(happenings) > 0 {
		w.line("\n### Timeline\n\n| Time | Object | Change | Reason | Message |\n|---|---|---|---|---|")
		for _, h := range happenings {
			w.line("| %s | %s | %s | %s | %s |", present.Stamp(h.At), h.Object.String(), present.Change(h.Transition), h.Reason, h.Message)
		}
	}
	if len(first.Warnings) > 0 {
		w.line("\n### Warnings\n\n| Last seen | Count | Object | Source | Message |\n|---|---|---|---|---|")
	}
	for _, e := range first.Warnings {
		w.line("| %s | %s | %s | %s | %s |", present.Stamp(e.LastSeen), fmt.Sprint(e.Count), e.Object.String(), e.Source, e.Message)
	}
}

func (w *writer) cause(cause *answer.Cause) {
	w.line("\n### %s (%s; actor: %s)\n\n%s\n\nChain:\n", string(cause.Code), string(cause.Confidence), present.Actor(cause), cause.Summary)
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
		w.line("\nNext steps:\n")
	}
	for _, step := range cause.Next {
		w.line("1. %s.", step.Text)
		for _, detail := range [][2]string{{"Only if", step.OnlyIf}, {"Affects", step.Affects}, {"Undo", step.Undo}} {
			if detail[1] != "" {
				w.line("   - %s: %s", detail[0], detail[1])
			}
		}
		if step.Command != "" {
			w.code(present.Script(step))
		}
	}
}
