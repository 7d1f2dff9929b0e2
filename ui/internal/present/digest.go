package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// This file folds the changes of a cluster into a list that can be read.

// subject is what a change is about, in the order of the sections.
type subject int

const (
	edits subject = iota
	removals
	failures
	creations
	recoveries
	subjects
)

// fold is the changes that are alike: the same thing happened to objects of one kind, by the same writer.
type fold struct {
	newest  Happening
	objects ofKind
	count   int
}

// setUpTime is how long after its creation an object is still being set up.
const setUpTime = 10 * time.Second

// deliberate tells a new revision, a cordon and an edit by hand from what controllers write to any new object.
func deliberate(h Happening) bool {
	return h.Type == answer.Revision && h.From != "" || h.Reason == answer.Cordoned || h.Type == answer.Changed && strings.HasPrefix(h.By, "kubectl-")
}

func subjectOf(h Happening, created time.Time) subject {
	switch {
	case h.Type == answer.DeletionChange || h.Type == answer.FinalizerChange && h.To == "":
		return removals
	case styleOf(h.Transition) == text.Bad:
		return failures
	case h.Type == answer.Created, !h.At.Before(created) && h.At.Sub(created) < setUpTime && !deliberate(h):
		return creations
	case isEdit(h.Transition):
		return edits
	}
	return recoveries
}

func foldChanges(timelines []answer.Timeline) (sections [subjects][]*fold) {
	known, counted := map[[4]string]*fold{}, map[*fold]map[answer.Ref]bool{}
	for _, timeline := range timelines {
		all, created := happeningsOf(timeline.Object, timeline.Transitions), map[answer.Ref]time.Time{}
		for _, h := range all {
			if h.Type == answer.Created {
				created[h.Object] = h.At
			}
		}
		for _, h := range all {
			about := subjectOf(h, created[h.Object])
			id := [4]string{h.Object.Cluster, h.Object.Kind, Change(h.Transition) + h.Reason, h.By}
			switch {
			case about == creations && h.Type != answer.Created:
				continue
			case about == creations:
				id[3] = ""
			case h.Type == answer.Revision:
				id[2] = h.Message
			}
			f := known[id]
			if f == nil {
				f = &fold{newest: h, objects: ofKind{plural: h.Object.Kind + "s"}}
				if o := timeline.Subject; o != nil && o.Type.Name == h.Object.Kind {
					f.objects.plural = Plural(o.Type)
				}
				known[id], counted[f], sections[about] = f, map[answer.Ref]bool{}, append(sections[about], f)
			}
			if f.count++; !counted[f][h.Object] {
				counted[f][h.Object], f.objects.refs = true, append(f.objects.refs, h.Object)
			}
			if h.At.After(f.newest.At) {
				f.newest = h
			}
		}
	}
	return sections
}

// Digest lists the changes of many owners: edits first, since they explain the most, and what is alike on one line.
// The clock is that of an object's cluster.
func Digest(timelines []answer.Timeline, clock func(answer.Ref) time.Time, width int) (lines []text.Line) {
	const longestChange = 110
	headings, most := [subjects]string{"EDITED", "DELETED", "WENT WRONG", "CREATED", "RECOVERED"}, [subjects]int{20, 12, 16, 8, 5}
	for about, folds := range foldChanges(timelines) {
		if len(folds) == 0 {
			continue
		}
		slices.SortStableFunc(folds, func(a, b *fold) int {
			return cmp.Compare(clock(a.newest.Object).Sub(a.newest.At), clock(b.newest.Object).Sub(b.newest.At))
		})
		var rows [][]text.Line
		for _, f := range folds[:min(len(folds), most[about])] {
			h, objects := f.newest, text.Of(text.Plain, f.objects.some(2))
			change := ChangeLine(h.Transition)
			if f.count > len(f.objects.refs) {
				change = text.Of(text.Warn, fmt.Sprintf("%d times: ", f.count)).Join(change)
			}
			if subject(about) == creations {
				change, h.By = text.Line{}, ""
			}
			rows = append(rows, []text.Line{text.Of(text.Plain, Age(h.At, clock(h.Object))), objects, text.Of(text.Plain, h.By), change.Fit(longestChange).TrimRight()})
		}
		columns := []text.Column{{Heading: "AGE"}, {Heading: headings[about], Share: 4, Prose: true}, {Heading: "BY", Share: 1}, {Heading: "CHANGE", Share: 5, Prose: true}}
		lines = append(lines, Sections(text.Tabulate(columns, rows, width))...)
		rest := 0
		for _, f := range folds[len(rows):] {
			rest += f.count
		}
		if rest > 0 {
			lines = append(lines, text.Of(text.Faint, "… and "+Count(rest, "earlier change")))
		}
	}
	return lines[min(1, len(lines)):]
}
