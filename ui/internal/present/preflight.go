package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/text"
)

const (
	// mostExplained is how many causes of one code are explained in full. The rest share a line.
	mostExplained = 3
	mostNotes     = 12
)

// outcomes are the states of a preflight's items, in the order of their sections.
var outcomes = []struct {
	state           answer.State
	heading, phrase string
}{
	{answer.WouldBeRefused, "Would be refused", "would be refused"},
	{answer.WouldBreak, "Would break", "would break"},
	{answer.WouldHang, "Would hang", "would hang"},
	{answer.WouldOrphan, "Would leave objects behind", "would leave objects behind"},
}

// Preflight is the whole answer about a delete or a drain. The diagnosis must have its Impact.
func Preflight(d *answer.Diagnosis, now time.Time) []text.Line {
	impact := d.Impact
	lines := slices.Concat(PreflightVerdict(d), dataLoss(impact))
	for _, outcome := range outcomes {
		if items := inState(d.Preflight, outcome.state); len(items) > 0 {
			lines = slices.Concat(lines, Heading(outcome.heading), findings(items, impact, now))
		}
	}
	return slices.Concat(lines, safeOrder(impact), deletions(impact), notes(impact), scope(d))
}

func inState(items []answer.Item, state answer.State) (matching []answer.Item) {
	for _, item := range items {
		if item.State == state {
			matching = append(matching, item)
		}
	}
	return matching
}

// PreflightVerdict opens the answer. It never calls a request safe: it says what was found, and what the request deletes.
func PreflightVerdict(d *answer.Diagnosis) []text.Line {
	impact := d.Impact
	request := "Deleting " + impact.Target.String()
	switch {
	case len(impact.Nodes) > 1 && impact.Together:
		request = "Draining " + Count(len(impact.Nodes), "Node") + " at once"
	case len(impact.Nodes) > 1:
		request = "Draining " + Count(len(impact.Nodes), "Node") + ", one at a time"
	case impact.Drain:
		request = "Draining " + impact.Target.String()
	}
	var harms []string
	var lost, others byKind
	for _, deleted := range impact.WouldDelete {
		if deleted.DataLoss {
			lost.add(deleted.Object, deleted.Type)
		}
		if deleted.Object != impact.Target {
			others.add(deleted.Object, deleted.Type)
		}
	}
	if len(lost) > 0 {
		harms = append(harms, "data would be lost with "+lost.counts(2))
	}
	for _, outcome := range outcomes {
		var affected byKind
		certain := false
		for _, item := range inState(d.Preflight, outcome.state) {
			affected.add(item.Object, typeOf(&item))
			certain = certain || item.Causes[0].Confidence == answer.Certain
		}
		// In a race the objects are as often deleted, so this must not read as a promise that they stay.
		if outcome.state == answer.WouldOrphan && !certain {
			outcome.phrase = "may leave objects behind, or delete them"
		}
		if len(affected) == 1 && len(affected[0].refs) == 1 && affected[0].refs[0] == impact.Target {
			if !impact.Refused {
				harms = append(harms, "it "+outcome.phrase)
			}
		} else if len(affected) > 0 {
			harms = append(harms, affected.counts(2)+" "+outcome.phrase)
		}
	}
	extent := "Nothing else would be deleted."
	switch {
	case len(others) > 0 && impact.Drain:
		extent = "It would remove " + others.counts(3) + "."
	case len(others) > 0:
		extent = "It would take along " + others.counts(3) + "."
	case impact.Drain:
		extent = "No Pod would be evicted."
	}
	if at := slices.Index(impact.Nodes, impact.StopsAt); at >= 0 && len(impact.Nodes) > 1 && !impact.Together {
		extent = fmt.Sprintf("In the order of their names it would stop at %s, number %d, for %s.", impact.StopsAt, at+1, stoppedBy(d))
	}
	if d.Unchecked() {
		extent = strings.Replace(extent, "Nothing else", "Nothing else that is visible", 1) + " Some things could not be checked; see the end."
	}
	if impact.Refused {
		if len(harms) > 0 {
			harms[0] = "if it were allowed, " + harms[0]
		}
		harms, extent = slices.Insert(harms, 0, "it would be refused"), strings.Replace(extent, "It would", "It would then", 1)
	}
	if d.Verdict() == answer.NotSafe {
		return []text.Line{label(text.Bad, "NOT SAFE").Add(text.Strong, request+": "+strings.Join(harms, "; ")+"."), label(text.Plain, "").Add(text.Plain, extent)}
	}
	const nothing = "Nothing was found that hangs, breaks, is refused or is left behind."
	heading := label(text.Good, "CLEAR")
	if d.Verdict() == answer.Caution {
		heading = label(text.Warn, "CAUTION")
	}
	return []text.Line{heading.Add(text.Strong, request+". "+extent), label(text.Plain, "").Add(text.Plain, nothing)}
}

// stoppedBy names the budget or the Pod that holds the first drain which would not finish.
func stoppedBy(d *answer.Diagnosis) string {
	for _, item := range inState(d.Preflight, answer.WouldBeRefused) {
		if item.Object == d.Impact.StopsAt || item.Subject != nil && model.NodeOf(item.Subject) == d.Impact.StopsAt.Name {
			return item.Causes[0].Object.String()
		}
	}
	return "what is listed below"
}

// remarks sorts objects by what is said of them, and then by kind.
type remarks struct {
	texts []string
	about map[string]*byKind
}

func (r *remarks) add(remark string, ref answer.Ref, of *object.Type) {
	if r.about[remark] == nil {
		if r.about == nil {
			r.about = map[string]*byKind{}
		}
		r.texts, r.about[remark] = append(r.texts, remark), &byKind{}
	}
	r.about[remark].add(ref, of)
}

// lines has one for each remark and kind, up to a limit.
func (r *remarks) lines(style text.Style, most int) (lines []text.Line) {
	omitted := 0
	for _, remark := range r.texts {
		for _, k := range *r.about[remark] {
			if len(lines) == most {
				omitted += len(k.refs)
				continue
			}
			lines = append(lines, text.Of(text.Faint, "  - ").Hang().Add(style, k.String()).Add(text.Plain, remark))
		}
	}
	if omitted > 0 {
		lines = append(lines, bullet("  ", "and "+Count(omitted, "more object")))
	}
	return lines
}

func dataLoss(impact *answer.Impact) []text.Line {
	var lost remarks
	for _, deleted := range impact.WouldDelete {
		if deleted.DataLoss {
			lost.add(": "+deleted.Loss+".", deleted.Object, deleted.Type)
		}
	}
	if len(lost.texts) == 0 {
		return nil
	}
	return append([]text.Line{{}, text.Of(text.Bad, "DATA LOSS")}, lost.lines(text.Bad, mostNotes)...)
}

// findings explains each cause once, under the objects that it affects.
func findings(items []answer.Item, impact *answer.Impact, now time.Time) (lines []text.Line) {
	var grouper Grouper
	grouper.Add(items)
	explained, folded := map[answer.Code]int{}, remarks{}
	groups := grouper.Groups()
	// Where Pods find no place, the other breaks follow from that.
	rank := func(g *Group) int { return slices.Index([]answer.Code{answer.Unschedulable}, g.Lead.Cause.Code) }
	slices.SortStableFunc(groups, func(a, b *Group) int { return rank(b) - rank(a) })
	for _, group := range groups {
		// The member nearest to the cause has the step that is about itself, and one with a finalizer has most to lose.
		lead := slices.MinFunc(group.Members, func(a, b Member) int {
			return cmp.Or(len(a.Cause.Chain)-len(b.Cause.Chain), min(1, len(b.Finalizers))-min(1, len(a.Finalizers)))
		})
		cause := lead.Cause
		if explained[cause.Code]++; explained[cause.Code] > mostExplained {
			folded.add(" ("+string(cause.Code)+", like the above; -o wide lists each)", cause.Object, nil)
			continue
		}
		var affected byKind
		for _, m := range group.Members {
			affected.add(m.Object, typeOf(m.Item))
		}
		if len(lines) > 0 {
			lines = append(lines, text.Line{})
		}
		for i, k := range affected[:min(len(affected), mostNotes)] {
			lines = append(lines, label(text.Faint, map[bool]string{true: "OBJECTS"}[i == 0]).Add(text.Strong, k.String()))
		}
		if len(affected) > mostNotes {
			lines = append(lines, label(text.Plain, "").Add(text.Strong, "and "+affected[mostNotes:].counts(1)))
		}
		lines = append(lines, Verdict(cause, now)...)
		for i, evidence := range cause.Evidence[:min(len(cause.Evidence), mostExplained+1)] {
			lines = append(lines, label(text.Faint, map[bool]string{true: "EVIDENCE"}[i == 0]).Add(text.Faint, "- ").Hang().Add(text.Plain, evidence))
		}
		if len(impact.SafeOrder) == 0 {
			lines = append(lines, Steps(cause)...)
		}
	}
	if len(folded.texts) > 0 {
		lines = append(append(lines, text.Line{}), folded.lines(text.Strong, mostNotes)...)
	}
	return lines
}

func safeOrder(impact *answer.Impact) []text.Line {
	if len(impact.SafeOrder) == 0 {
		return nil
	}
	lines := Heading("Safe order, if all that it names is meant to go")
	for i, step := range impact.SafeOrder {
		lines = append(append(lines, label(text.Good, fmt.Sprint("STEP ", i+1)).Add(text.Plain, step.Text+".")), stepBody(step)...)
	}
	return lines
}

func deletions(impact *answer.Impact) []text.Line {
	const mostKinds = 30
	var all remarks
	for _, deleted := range impact.WouldDelete {
		if deleted.Object != impact.Target {
			all.add("", deleted.Object, deleted.Type)
		}
	}
	if len(all.texts) == 0 {
		return nil
	}
	return append(Heading("Would be deleted (-o yaml lists each, with the reason)"), all.lines(text.Plain, mostKinds)...)
}

func notes(impact *answer.Impact) []text.Line {
	var all remarks
	for _, note := range impact.Notes {
		all.add(": it "+note.Text+".", note.Object, note.Type)
	}
	if len(all.texts) == 0 {
		return nil
	}
	return append(Heading("Also note"), all.lines(text.Strong, mostNotes)...)
}

// scope says what the answer rests on, so that silence is not taken for safety.
func scope(d *answer.Diagnosis) []text.Line {
	lines := []text.Line{{}}
	if len(d.Impact.Checked) > 0 {
		lines = append(lines, text.Of(text.Faint, "Checked: ").Hang().Add(text.Faint, strings.Join(d.Impact.Checked, "; ")+"."))
	}
	unchecked := slices.Clone(d.Impact.NotChecked)
	if n := len(d.BlindSpots); n > 0 {
		unchecked = append(unchecked, Count(n, "blind spot")+", such as "+cmp.Or(d.BlindSpots[0].Resource, d.BlindSpots[0].Group, string(d.BlindSpots[0].Reason)))
	}
	for _, what := range unchecked {
		lines = append(lines, text.Of(text.Warn, "Not checked: ").Hang().Add(text.Plain, what+"."))
	}
	return append(lines, text.Of(text.Faint, "Never visible: ").Hang().Add(text.Faint, "clients that use it by address or through the API, and what a live webhook would answer."))
}
