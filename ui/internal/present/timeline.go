package present

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// glyph tells both the status, and whether holdup saw the change or took it from the object.
func glyph(t answer.Transition) string {
	recorded, seen := "┈", "▒"
	switch {
	case t.To == "" || t.To == "gone":
		return " "
	case t.To == "True" || t.Type == answer.FinalizerChange:
		recorded, seen = "━", "█"
	case t.To == "False" || t.Type == answer.DeletionChange:
		recorded, seen = "╍", "▄"
	}
	if t.Observed {
		return seen
	}
	return recorded
}

// track is one bar: a condition, a finalizer, the deletion, or the marks of edits.
type track struct {
	label       string
	transitions []answer.Transition
	deadline    time.Time
}

func (t track) last() answer.Transition { return t.transitions[len(t.transitions)-1] }

func styleOf(t answer.Transition) text.Style {
	switch t.Type {
	case answer.FinalizerChange:
		return text.Faint
	case answer.DeletionChange:
		return text.Warn
	case answer.Created:
		return text.Plain
	case answer.Changed, answer.Revision:
		return text.Accent
	}
	return statusStyle(t.Type, t.To, t.Reason)
}

// quiet tracks show no trouble: they are edits, or are healthy and have never been seen to change.
func (t track) quiet() bool {
	return isEdit(t.last()) || len(t.transitions) == 1 && !t.last().Observed && (styleOf(t.last()) == text.Good || t.last().Type == answer.FinalizerChange)
}

func tracksOf(history answer.History) (tracks []track) {
	for _, t := range history.Transitions() {
		// A Namespace's conditions all begin with its kind, and differ only where a label is cut.
		label := cmp.Or(strings.TrimPrefix(t.Type, history.Object().Kind), t.Type)
		if t.Type == answer.FinalizerChange {
			label = cmp.Or(t.To, t.From)
		}
		at := slices.IndexFunc(tracks, func(known track) bool { return known.label == label })
		if at < 0 {
			at, tracks = len(tracks), append(tracks, track{label: label})
		}
		tracks[at].transitions = append(tracks[at].transitions, t)
	}
	return tracks
}

// objectTracks are the tracks of one object.
type objectTracks struct {
	object answer.Ref
	tracks []track
}

// chainTracks has the item's own object first. Of several objects it leaves out what has always been fine.
func chainTracks(item *answer.Item) (all []objectTracks) {
	for _, history := range item.Histories {
		tracks := tracksOf(history)
		if len(item.Histories) > 1 {
			tracks = slices.DeleteFunc(tracks, func(t track) bool { return t.quiet() && t.label != "Ready" && t.last().Type != answer.FinalizerChange })
		}
		all = append(all, objectTracks{history.Object(), tracks})
	}
	for _, h := range happeningsOf(item.Object, item.Changes) {
		if !isEdit(h.Transition) {
			continue
		}
		at := slices.IndexFunc(all, func(o objectTracks) bool { return o.object.Key() == h.Object.Key() })
		if at < 0 {
			at, all = len(all), append(all, objectTracks{object: h.Object})
		}
		if tracks := all[at].tracks; len(tracks) == 0 || !isEdit(tracks[0].last()) {
			all[at].tracks = slices.Insert(tracks, 0, track{label: "edits"})
		}
		all[at].tracks[0].transitions = append(all[at].tracks[0].transitions, h.Transition)
	}
	return all
}

// axis maps times to cells.
type axis struct {
	start, now, end time.Time
	cells           int
}

func (a axis) cell(t time.Time) int {
	if !t.After(a.start) {
		return 0
	}
	return min(a.cells-1, int(float64(a.cells)*float64(t.Sub(a.start))/float64(a.end.Sub(a.start))))
}

// fit starts the axis a little before the first thing that went wrong. Older, healthy history would squeeze it to nothing.
func fit(tracks []track, now time.Time, cells int) axis {
	a := axis{now.Add(-time.Minute), now, now, cells}
	anyLoud := slices.ContainsFunc(tracks, func(t track) bool { return !t.quiet() })
	for _, t := range tracks {
		for _, transition := range t.transitions {
			if isEdit(transition) && !transition.Observed && (anyLoud || transition != t.last()) {
				continue
			}
			loud := transition.Observed || styleOf(transition) == text.Bad || transition.Type == answer.DeletionChange
			if (loud || !anyLoud) && !transition.At.IsZero() && transition.At.Before(a.start) {
				a.start = transition.At
			}
		}
		if t.deadline.After(a.end) {
			a.end = t.deadline
		}
	}
	// The axis reaches back to an edit that came shortly before.
	earliest := a.start.Add(-max(10*time.Minute, a.end.Sub(a.start)))
	for _, t := range tracks {
		for _, transition := range t.transitions {
			if isEdit(transition) && transition.At.After(earliest) && transition.At.Before(a.start) {
				a.start = transition.At
			}
		}
	}
	a.start = a.start.Add(-a.end.Sub(a.start) / 6)
	return a
}

// marks draws a track of edits. One from before the axis begins is an arrow at its start.
func (a axis) marks(t track) text.Line {
	cells := slices.Repeat([]string{" "}, a.cells)
	for _, transition := range t.transitions {
		if cells[a.cell(transition.At)] = "▼"; transition.At.Before(a.start) {
			cells[0] = "‹"
		}
	}
	return text.Of(text.Accent, strings.Join(cells, ""))
}

func (a axis) bar(t track) text.Line {
	if isEdit(t.last()) {
		return a.marks(t)
	}
	var line text.Line
	drawn, end := 0, a.cell(a.now)+1
	for i, transition := range t.transitions {
		// Every transition gets a cell, however short it was, for as long as there is room.
		from, to := max(drawn, min(a.cell(transition.At), end-(len(t.transitions)-i))), end
		if i+1 < len(t.transitions) {
			to = min(end, max(from+1, min(a.cell(t.transitions[i+1].At), end-(len(t.transitions)-i-1))))
		}
		if from >= to || len(t.transitions)-i > end {
			continue
		}
		cells := strings.Repeat(glyph(transition), to-from)
		if transition.To == "requested" && transition.Type == answer.DeletionChange {
			cells = "▲" + strings.Repeat(glyph(transition), to-from-1)
		}
		line, drawn = line.Add(text.Plain, strings.Repeat(" ", from-drawn)).Add(styleOf(transition), cells), to
	}
	if t.deadline.After(a.now) {
		line = line.Add(text.Faint, strings.Repeat("·", max(0, a.cell(t.deadline)-drawn))).Add(text.Accent, "◆")
	}
	return line
}

func (t track) ending(now time.Time) text.Line {
	last := t.last()
	switch {
	case isEdit(last):
		return text.Of(text.Accent, " last").Add(text.Plain, " "+Age(last.At, now))
	case last.Type == answer.FinalizerChange && last.To == "":
		return text.Of(text.Good, " removed "+Age(last.At, now))
	case last.Type == answer.FinalizerChange:
		return text.Of(text.Faint, " finalizer")
	}
	return text.Of(styleOf(last), " "+last.To).Add(text.Plain, " "+Age(last.At, now))
}

// Timeline draws the histories of an item's chain as bars on one time axis, and then lists their transitions.
func Timeline(item *answer.Item, now time.Time, cells int) []text.Line {
	const endCells = 14
	perObject := chainTracks(item)
	deadline := markDeadline(item, perObject, now)
	var all []track
	for _, o := range perObject {
		all = append(all, o.tracks...)
	}
	var list []text.Line
	for _, h := range slices.Backward(Happenings(item)) {
		list = append(list, h.line(item.Object, now))
	}
	if len(all)+len(list) == 0 {
		return []text.Line{text.Of(text.Faint, "No conditions, finalizers, edits or deletion on record.")}
	} else if len(all) == 0 {
		return list
	}
	labelCells := 0
	for _, t := range all {
		labelCells = min(max(labelCells, len(t.label)+1), cells/3)
	}
	a := fit(all, now, max(8, cells-labelCells-endCells-1))
	var lines []text.Line
	for _, o := range perObject {
		if len(perObject) > 1 && len(o.tracks) > 0 {
			lines = append(lines, text.Of(text.Strong, o.object.String()).Fit(cells))
		}
		for _, t := range o.tracks {
			lines = append(lines, text.Of(text.Plain, " "+t.label).Shorten(labelCells).Fit(labelCells).Add(text.Plain, " ").Join(a.bar(t).Fit(a.cells)).Join(t.ending(now).Fit(endCells)))
		}
	}
	right := "now"
	if a.end.After(now) {
		right = "in " + Age(now, a.end)
	}
	lines = append(lines, text.Line{}.Fit(labelCells+1).Join(text.Between(text.Of(text.Faint, Age(a.start, now)+" ago"), text.Of(text.Faint, right), a.cells)))
	lines = append(append(lines, deadline...), text.Of(text.Faint, "━━ True  ╍╍ False  ┈┈ Unknown  (█ ▄ ▒ if seen live)"))
	return slices.Concat(lines, []text.Line{{}}, list)
}

// markDeadline puts a node's next match on the bar of the condition that it is counted from.
func markDeadline(item *answer.Item, perObject []objectTracks, now time.Time) []text.Line {
	r := item.Remediation
	if r == nil || len(perObject) == 0 || !r.MatchesAt.After(now) {
		return nil
	}
	for i, t := range perObject[0].tracks {
		if t.last().Type == r.Condition {
			perObject[0].tracks[i].deadline = r.MatchesAt
		}
	}
	return []text.Line{text.Of(text.Accent, "◆ "+RemediationNext(r, now)).Add(text.Faint, ", at "+Stamp(r.MatchesAt))}
}
