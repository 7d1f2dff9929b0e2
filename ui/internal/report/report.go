// Package report writes a diagnosis as Markdown for a ticket. Text from the cluster cannot become markup in it.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

const (
	// mostListed bounds the objects named under one cause.
	mostListed = 25
	// mostDetailed bounds the causes of a cluster whose timeline and warnings are given.
	mostDetailed = 10
	holdsUpRoom  = 50
)

// Content is what a report covers.
type Content struct {
	Cluster string
	// Namespace is set where the report covers no other.
	Namespace string
	// Young words the problems that are too young to be listed.
	Young        string
	At           time.Time
	Items        []answer.Item
	Remediations []answer.Remediation
	BlindSpots   []answer.BlindSpot
	// Fleet is set where the rest is merged from several clusters.
	Fleet []Part
}

// OfCluster is the content of a report on all that a question covers.
func OfCluster(cluster string, q answer.Question, d *answer.Diagnosis) Content {
	return Content{
		Cluster: cluster, Namespace: q.Namespace, Young: present.TooYoung(d.TooYoung, q.OlderThan), At: d.ObservedAt,
		Items: slices.Concat(d.Deletions, d.Problems), Remediations: d.Remediations, BlindSpots: d.BlindSpots,
	}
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

// Markdown writes the report: a summary, and then a section for each root cause, the widest harm first.
func Markdown(content Content) string {
	w := &writer{}
	if content.Namespace == "" {
		w.line("# holdup report: %s\n", content.Cluster)
	} else {
		w.line("# holdup report: %s, namespace %s\n", content.Cluster, content.Namespace)
		w.line("It covers only the namespace %s, and what affects it.", content.Namespace)
	}
	w.line("Observed at %s. All times are UTC.", present.Stamp(content.At))
	groups := content.groups()
	w.summary(content, groups)
	told := map[*answer.Item]bool{}
	for i, group := range groups {
		w.line("\n## %s. %s", fmt.Sprint(i+1), group.Title)
		// Each cluster has its own objects and its own commands.
		for _, cluster := range group.Clusters() {
			if cluster != "" {
				w.line("\n### In %s", cluster)
			}
			part := group.In(cluster)
			w.group(part)
			// An object with several causes has one past.
			if lead := part.Lead.Item; !told[lead] && (i < mostDetailed || len(content.Items) == 1) {
				told[lead] = true
				w.past(lead)
			}
		}
	}
	if len(content.Remediations) > 0 {
		w.line("\n## Node remediations\n\n| Node | Check | State | Summary |\n|---|---|---|---|")
	}
	for i, r := range content.Remediations {
		w.line("| %s | %s | %s | %s |", strings.TrimPrefix(r.Object.String(), r.Object.Kind+" "), r.Check.Name, present.RemediationState(&content.Remediations[i]).String(), r.Summary)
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

func (w *writer) summary(content Content, groups []*present.Group) {
	w.line("\n## Summary\n")
	states := map[answer.State]int{}
	for i := range content.Items {
		states[content.Items[i].State]++
	}
	switch {
	case content.Fleet != nil:
		w.clusters(content, groups)
	case len(content.Items) == 1:
		item := &content.Items[0]
		w.line("%s: %s.", item.Object.String(), present.Standing(item, content.At).String())
		if item.State == answer.Gone && len(item.Causes) > 0 {
			w.line("The causes are those from just before it went.")
		}
	case len(content.Items) == 0 && (content.Young != "" || len(content.BlindSpots) > 0):
		w.line("Nothing is listed, which does not show that all is well.")
	case len(content.Items) == 0:
		w.line("Nothing is stuck, and there is no problem.")
	default:
		w.line("%s and %s, with %s.", present.Count(states[answer.Stuck], "stuck deletion"),
			present.Count(len(content.Items)-states[answer.Stuck], "other problem"), present.Count(len(groups), "root cause"))
	}
	if content.Young != "" {
		w.line("%s", content.Young)
	}
	if n := len(content.Remediations); n > 0 {
		w.line("%s under a NodeHealthCheck.", present.Count(n, "unhealthy node"))
	}
	if n := len(content.BlindSpots); n > 0 {
		w.line("%s may hide more; see the end.", present.Count(n, "blind spot"))
	}
	if len(groups) == 0 || len(content.Items) == 1 && groups[0].Lead.Cause == nil {
		return
	}
	headings := []string{"No.", "Root cause", "Holds up", "For", "Who must act", "First fix"}
	if content.Fleet != nil {
		headings = append(headings, "Clusters")
	}
	w.line("\n| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|")
	for i, group := range groups {
		var who, fix string
		if group.Lead.Cause != nil {
			cause := group.Lead.Cause.Explained()
			if who = present.Who(&cause); len(cause.Next) > 0 {
				if fix = cause.Next[0].Text; cause.Next[0].OnlyIf != "" {
					fix += ", only if " + cause.Next[0].OnlyIf
				}
			}
		}
		lasted := present.AgeOf(group.Lead.Item, group.Since, content.At)
		if lead := group.Lead; lead.State == answer.Gone {
			lasted = present.Age(lead.DeletionRequestedAt, lead.Since)
		}
		cells := []string{fmt.Sprint(i + 1), group.Title, group.HoldsUp(holdsUpRoom), lasted, who, fix, strings.Join(group.Clusters(), ", ")}
		w.line(strings.Repeat("| %s ", len(headings))+"|", cells[:len(headings)]...)
	}
}

func (w *writer) group(group *present.Group) {
	w.line("\n| Object | State | Since |\n|---|---|---|")
	for _, m := range group.Members[:min(len(group.Members), mostListed)] {
		w.line("| %s | %s | %s |", m.Object.String(), string(m.State), present.Stamp(m.Since))
	}
	if len(group.Members) > mostListed {
		w.line("\nAnd %s.", present.Count(len(group.Members)-mostListed, "more object"))
	}
	if group.Lead.Cause != nil {
		w.cause(new(group.Lead.Cause.Explained()))
	}
}

func (w *writer) past(item *answer.Item) {
	if happenings := present.Happenings(item); len(happenings) > 0 {
		w.line("\n### Timeline\n\n| Time | Object | Change | By | Details |\n|---|---|---|---|---|")
		for _, h := range happenings {
			w.line("| %s | %s | %s | %s | %s |", present.Stamp(h.At), h.Object.String(), present.Change(h.Transition), h.By, present.ChangeDetail(h.Transition))
		}
	}
	if len(item.Warnings) > 0 {
		w.line("\n### Warnings\n\n| Last seen | Count | Object | Source | Message |\n|---|---|---|---|---|")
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
		w.line("%s. %s.", fmt.Sprint(i+1), step.Text)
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
