package session

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
)

// departedTime is how long an item stays listed after its trouble has ended, so that one sees a fix work.
const departedTime = 30 * time.Second

type departure struct {
	answer.Item
	until time.Time
}

// departures are oldest first.
type departures []departure

// update drops what has expired or is listed again, and adds what was listed before and is no longer.
func (d departures) update(before, now []answer.Item) (kept departures, added int) {
	if len(d)+len(before) == 0 {
		return nil, 0
	}
	listed := make(map[answer.Ref]bool, len(now))
	for i := range now {
		listed[now[i].Object] = true
	}
	kept = slices.DeleteFunc(d, func(each departure) bool { return listed[each.Object] || !time.Now().Before(each.until) })
	for i := range before {
		if !listed[before[i].Object] {
			kept, added = append(kept, departure{before[i], time.Now().Add(departedTime)}), added+1
		}
	}
	return kept, added
}

func (d departures) items() (items []answer.Item) {
	for i := range d {
		items = append(items, d[i].Item)
	}
	return items
}

// addDeparted keeps the items whose trouble has just ended. One that has only become unreadable is not among them.
func (l *loop) addDeparted(view *View, now time.Time) {
	if l.last.Diagnosis == nil || now.Before(l.lastNow) || view.Question.Namespace != l.last.Question.Namespace {
		l.gone, l.resolved, view.Gone, view.Resolved = nil, nil, nil, nil
		return
	}
	gone, added := l.gone.update(l.last.Deletions, view.Deletions)
	known := len(gone) - added
	l.gone = gone[:known]
	for _, each := range gone[known:] {
		if l.model.Presence(each.Object, now) == answer.Absent {
			each.State = answer.Gone
			l.gone = append(l.gone, each)
		}
	}
	view.Gone = l.gone.items()
	l.finished.add(view.Gone[known:])

	// What is listed while the first answer loads may be folded into its owner by the next.
	if l.loaded = l.loaded || l.last.Settled; !l.loaded || !view.Question.Brief {
		return
	}
	l.resolved, _ = l.resolved.update(l.last.Problems, view.Problems)
	for i := range l.resolved {
		if each := &l.resolved[i]; view.Settled && !each.Resolved {
			each.Resolved = view.Status.StaleSince.IsZero() && l.model.Cleared(each.Object, now)
		}
	}
	l.resolved = slices.DeleteFunc(l.resolved, func(each departure) bool { return view.Settled && !each.Resolved })
	view.Resolved = l.resolved.items()
}
