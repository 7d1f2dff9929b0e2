// Package report writes a diagnosis as the Markdown draft of a post-mortem. Text from the cluster cannot become markup in it.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
)

const (
	// Unless a report is Full, it lists so many root causes, changes or writes, and gives so many causes a section.
	mostListed, mostDetailed = 30, 10
	affectsRoom              = 50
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
	// Full gives every cause with all of its objects, evidence, fixes and history.
	Full bool
	// Since is set where only what began in that time is given. Older counts the items that this leaves out.
	Since time.Duration
	Older int
	// Writes are those of the audit log. NoWrites says why they are not known.
	Writes   []kube.AuditLine
	NoWrites string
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
	content := Content{Cluster: cluster, At: d.ObservedAt, Items: []answer.Item{*item}, BlindSpots: d.BlindSpots, Full: true}
	if item.Remediation != nil {
		content.Remediations = []answer.Remediation{*item.Remediation}
	}
	return content
}

// Markdown writes the report.
func Markdown(content Content) string {
	w := &writer{Content: content}
	if content.Namespace == "" {
		w.line("# holdup report: %s\n", content.Cluster)
	} else {
		w.line("# holdup report: %s, namespace %s\n", content.Cluster, content.Namespace)
		w.line("It covers only the namespace %s, and what affects it.", content.Namespace)
	}
	w.line("Observed at %s. All times are UTC.", present.Stamp(content.At))
	groups := content.groups()
	w.impact(groups)
	w.rootCauses(groups)
	w.suspects(groups)
	w.writes()
	w.open(groups)
	return w.String()
}

// fold returns the start of a list, unless the report is full. The function that it returns counts the rest.
func fold[T any](w *writer, all []T, most int, noun string) (shown []T, countRest func()) {
	if w.Full || len(all) <= most {
		return all, func() {}
	}
	return all[:most], func() { w.line("\nAnd %s; `holdup report -o wide` has all.", present.Count(len(all)-most, noun)) }
}

func (w *writer) impact(groups []*present.Group) {
	w.line("\n## Impact\n")
	stuck := countStuck(w.Items)
	switch {
	case w.Fleet != nil:
		w.clusters(groups)
	case len(w.Items) == 1:
		item := &w.Items[0]
		w.line("%s: %s.", item.Object.String(), present.Standing(item, w.At).String())
		if item.State == answer.Gone && len(item.Causes) > 0 {
			w.line("The causes are those from just before it went.")
		}
	case len(w.Items) == 0 && (w.Young != "" || len(w.BlindSpots)+w.Older > 0):
		w.line("Nothing is listed, which does not show that all is well.")
	case len(w.Items) == 0:
		w.line("Nothing is stuck, and there is no problem.")
	default:
		w.line("%s and %s, with %s.", present.Count(stuck, "stuck deletion"), present.Count(len(w.Items)-stuck, "other problem"), present.Count(len(groups), "root cause"))
		w.line("They affect %s.", present.KindsOf(w.Items))
	}
	if w.Older > 0 {
		w.line("Left out, since the trouble began before %s: %s.", present.Stamp(w.At.Add(-w.Since)), present.Count(w.Older, "object"))
	}
	if w.Young != "" {
		w.line("%s", w.Young)
	}
	if n := len(w.Remediations); n > 0 {
		w.line("%s under a NodeHealthCheck.", present.Count(n, "unhealthy node"))
	}
	if n := len(w.BlindSpots); n > 0 {
		w.line("%s may hide more; see the end.", present.Count(n, "blind spot"))
	}
}

func countStuck(items []answer.Item) (stuck int) {
	for i := range items {
		if items[i].State == answer.Stuck {
			stuck++
		}
	}
	return stuck
}

func (w *writer) rootCauses(groups []*present.Group) {
	if len(groups) == 0 {
		return
	}
	w.line("\n## Root causes")
	if len(groups) > 1 || groups[0].Lead.Cause != nil {
		w.overview(groups)
	}
	told := map[*answer.Item]bool{}
	detailed, _ := fold(w, groups, mostDetailed, "root cause")
	for i, group := range detailed {
		w.line("\n### %s. %s", fmt.Sprint(i+1), group.Title)
		if !w.Full {
			w.brief(group)
			continue
		}
		// Each cluster has its own objects and its own commands.
		for _, cluster := range group.Clusters() {
			if cluster != "" {
				w.line("\n#### In %s", cluster)
			}
			part := group.In(cluster)
			w.group(part)
			// An object with several causes has one past.
			if lead := part.Lead.Item; !told[lead] {
				told[lead] = true
				w.past(lead)
			}
		}
	}
	if len(detailed) < len(groups) {
		w.line("\n`holdup report -o wide` has the other %s, with all evidence, fixes and timelines.", fmt.Sprint(len(groups)-len(detailed)))
	}
}

func (w *writer) overview(groups []*present.Group) {
	headings := []string{"No.", "Root cause", "Affects", "Since", "For"}
	if w.Fleet != nil {
		headings = append(headings, "Clusters")
	}
	w.table(headings...)
	listed, countRest := fold(w, groups, mostListed, "more root cause")
	for i, group := range listed {
		lasted := present.AgeOf(group.Lead.Item, group.Since, w.At)
		if lead := group.Lead; lead.State == answer.Gone {
			lasted = present.Age(lead.DeletionRequestedAt, lead.Since)
		}
		w.row([]string{fmt.Sprint(i + 1), group.Title, group.Affects(affectsRoom), present.Stamp(group.Since), lasted, strings.Join(group.Clusters(), ", ")}[:len(headings)]...)
	}
	countRest()
}

// suspects lists the change that came last before each cause: an edit, or the request for a deletion that then hung.
func (w *writer) suspects(groups []*present.Group) {
	type change struct {
		answer.Suspect
		number int
	}
	var changes []change
	for i, group := range groups {
		if at := slices.IndexFunc(group.Members, func(m present.Member) bool { return m.Cause != nil && m.Cause.Suspect != nil }); at >= 0 {
			changes = append(changes, change{*group.Members[at].Cause.Suspect, i + 1})
		} else if lead := group.Lead; !lead.DeletionRequestedAt.IsZero() {
			changes = append(changes, change{answer.Suspect{Object: lead.Object, At: lead.DeletionRequestedAt, Text: "had its deletion requested"}, i + 1})
		}
	}
	if len(groups) == 0 {
		return
	}
	w.line("\n## Changes before them\n")
	if len(changes) == 0 {
		w.line("None is on record.")
		return
	}
	w.line("Each is the last change on record before a cause began. That does not prove that it led to it.")
	w.table("Time", "Change", "By", "Before cause")
	listed, countRest := fold(w, changes, mostListed, "more change")
	slices.SortStableFunc(listed, func(a, b change) int { return a.At.Compare(b.At) })
	for _, c := range listed {
		w.row(present.Stamp(c.At), c.Object.String()+" "+c.Text, c.By, fmt.Sprint(c.number))
	}
	countRest()
}

func (w *writer) writes() {
	if w.NoWrites == "" && w.Writes == nil {
		return
	}
	w.line("\n## What was done")
	if w.NoWrites != "" {
		w.line("\n%s", w.NoWrites)
		return
	}
	w.table("Time", "User", "Object", "Step", "Outcome")
	newestFirst := slices.Clone(w.Writes)
	slices.Reverse(newestFirst)
	listed, countRest := fold(w, newestFirst, mostListed, "earlier write")
	for _, write := range slices.Backward(listed) {
		w.row(present.Stamp(write.At), write.User, write.Object.String(), cmp.Or(write.Step, "Remove the finalizer "+write.Finalizer), strings.TrimSuffix(write.Event+": "+write.Error, ": "))
	}
	countRest()
}

func (w *writer) open(groups []*present.Group) {
	w.line("\n## What is open\n")
	listed, countRest := fold(w, groups, mostListed, "more root cause")
	for i, group := range listed {
		if group.Lead.Cause == nil || group.Lead.Ended() {
			continue
		}
		cause, step := group.Lead.Cause.Explained(), answer.Step{Text: "No fix is known"}
		if len(cause.Next) > 0 {
			step = cause.Next[0]
		}
		w.line("- Cause %s (%s): %s.", fmt.Sprint(i+1), present.Who(&cause), strings.TrimSuffix(step.Text+", only if "+step.OnlyIf, ", only if "))
		if step.Command != "" && i < mostDetailed && !w.Full {
			w.code(present.Script(step))
		}
	}
	countRest()
	if len(w.Remediations) > 0 {
		w.line("\n### Node remediations")
		w.table("Node", "Check", "State", "Summary")
	}
	for i, r := range w.Remediations {
		w.row(strings.TrimPrefix(r.Object.String(), r.Object.Kind+" "), r.Check.Name, present.RemediationState(&w.Remediations[i]).String(), r.Summary)
	}
	w.line("\n### Blind spots\n")
	for _, spot := range w.BlindSpots {
		w.line("- %s", strings.TrimPrefix(present.BlindSpot(spot).String(), "* "))
	}
	if len(w.BlindSpots) == 0 {
		w.line("None.")
	}
}
