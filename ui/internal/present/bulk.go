package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// BulkRelease is the one summary of many releases. Items has the object of each plan.
func BulkRelease(ready, skipped kube.Batch, items map[*kube.Plan]*answer.Item) (lines []text.Line) {
	const most = 10
	leak := func(p *kube.Plan) string {
		finalizer, _ := items[p].Finalizer(p.Finalizer)
		return finalizer.IfRemoved
	}
	if len(ready) > 0 {
		byFinalizer, byLeak := tally(ready, func(p *kube.Plan) string { return p.Finalizer }), tally(ready, leak)
		lines = []text.Line{
			text.Of(text.Strong, "Remove "+Count(len(ready), "finalizer")),
			text.Of(text.Bad, "This cannot be undone: ").Add(text.Plain, ready[0].Irreversible+"."),
			field("Cluster", ready[0].Cluster),
		}
		for _, group := range byFinalizer {
			lines = append(lines, field("Finalizer", group.text+" of "+Count(group.count, "object")))
		}
		for _, group := range byLeak[:min(len(byLeak), most)] {
			lines = append(lines, field("If removed", "").Add(text.Warn, fmt.Sprintf("it leaves %s (%s)", group.text, Count(group.count, "object"))))
		}
		if len(byLeak) > most {
			lines = append(lines, field("If removed", fmt.Sprintf("and %d more; why shows them for each object", len(byLeak)-most)))
		}
		if held := stillHeld(ready, items); held > 0 {
			lines = append(lines, field("Still held", "").Add(text.Warn, Count(held, "object")+" will stay until another finalizer is removed"))
		}
		for _, group := range tally(ready, func(p *kube.Plan) string { return p.BackupLacks }) {
			if group.text != "" {
				lines = append(lines, field("Backup", "").Add(text.Warn, fmt.Sprintf("it lacks %s, as holdup saves no secrets (%s)", group.text, Count(group.count, "object"))))
			}
		}
		lines = append(lines, Heading("Objects")...)
		for i, plan := range ready {
			if len(plan.Cautions) > 0 {
				lines = append(lines, bullet("", plan.Object.String()).Add(text.Bad, "  forced: "+strings.Join(plan.Cautions, "; ")))
			} else if i < most {
				lines = append(lines, bullet("", plan.Object.String()))
			}
		}
		if unforced, _ := ready[min(len(ready), most):].Split(); len(unforced) > 0 {
			lines = append(lines, bullet("", fmt.Sprintf("and %d more", len(unforced))))
		}
	}
	if len(skipped) > 0 {
		lines = append(lines, Heading(fmt.Sprintf("Skipped, since they need force: %d", len(skipped)))...)
	}
	for _, plan := range skipped {
		lines = append(lines, bullet("", plan.Object.String()).Add(text.Warn, "  "+strings.Join(plan.Cautions, "; ")))
	}
	return lines
}

// stillHeld counts the objects that have another finalizer than the one to be removed.
func stillHeld(batch kube.Batch, items map[*kube.Plan]*answer.Item) (held int) {
	for _, plan := range batch {
		if len(items[plan].Finalizers) > 1 {
			held++
		}
	}
	return held
}

type group struct {
	text  string
	count int
}

// tally returns the largest group first.
func tally(plans kube.Batch, of func(*kube.Plan) string) (groups []group) {
	counts := map[string]int{}
	for _, plan := range plans {
		counts[of(plan)]++
	}
	for value, count := range counts {
		groups = append(groups, group{value, count})
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Or(b.count-a.count, strings.Compare(a.text, b.text)) })
	return groups
}

// Progress counts the results of a bulk release.
type Progress struct {
	Total, Skipped         int
	Released, Gone, Failed int
	DryRun                 bool
}

// Done is how many plans have a result.
func (p *Progress) Done() int { return p.Released + p.Gone + p.Failed }

// Add counts a result, and returns its line.
func (p *Progress) Add(result kube.BatchResult) text.Line {
	line := text.Of(text.Faint, fmt.Sprintf("%d/%d ", p.Done()+1, p.Total)).Hang().Add(text.Plain, result.Plan.Object.String()+"  ")
	switch {
	case result.Err != nil:
		p.Failed++
		return line.Add(text.Bad, result.Err.Error())
	case result.Gone:
		p.Gone++
		return line.Add(text.Good, "already gone")
	}
	p.Released++
	return line.Add(text.Good, p.verb()).Add(text.Warn, strings.TrimSuffix("; "+result.Note, "; "))
}

func (p *Progress) verb() string {
	if p.DryRun {
		return "would be released"
	}
	return "released"
}

// Summary reads "148 released, 2 skipped".
func (p *Progress) Summary() string {
	parts := []string{fmt.Sprintf("%d %s", p.Released, p.verb())}
	for _, part := range []group{{"already gone", p.Gone}, {"failed", p.Failed}, {"not tried", p.Total - p.Done()}, {"skipped", p.Skipped}} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.text))
		}
	}
	return strings.Join(parts, ", ")
}
