package session

import (
	"maps"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// With thousands of rows, a whole diagnosis is too slow to follow each change. Between two of them, the rows of the
// objects that changed are renewed alone. What depends on those objects follows with the next whole diagnosis.

const (
	manyRows = 1000
	// Two renewals, and two whole diagnoses, are pausePerCost times their cost apart, and at least rowsPause.
	rowsPause    = 40 * time.Millisecond
	pausePerCost = 3
)

// renewsRows holds for a console that has loaded a live cluster with many rows.
func (l *loop) renewsRows() bool {
	v := l.last
	return v.Diagnosis != nil && v.Settled && v.Question.Brief && v.Status.Origin == object.Live && max(len(v.Deletions), len(v.Problems)) >= manyRows
}

// noteRow remembers an object whose row may have come, changed or gone.
func (l *loop) noteRow(change object.Change) {
	o := change.Gone
	if change.Put != nil {
		o = change.Put
	}
	if o == nil || change.Listed || !l.renewsRows() || o.Deletion == nil && len(l.last.Problems) < manyRows {
		return
	}
	if len(l.changedRows) == 0 {
		l.changedRows = map[object.Key]bool{}
		l.rowsTimer.Reset(time.Until(l.rowsPauseEnd))
	}
	l.changedRows[o.Key()] = true
	// An object that has gone no longer leads to its owners.
	for _, owner := range o.Owners {
		l.changedRows[o.Peer(owner.Kind, o.Namespace, owner.Name)] = true
	}
}

func (l *loop) renewRows() {
	changed, view, now := l.changedRows, l.last, l.Source.Now()
	if l.changedRows = nil; len(changed) == 0 || view.serial != l.ask.serial {
		return
	}
	q, began := view.Question, time.Now()
	renewed := l.model.Diagnose(answer.Question{
		Namespace: q.Namespace, OlderThan: q.OlderThan, InTime: q.InTime, Brief: true, Only: slices.Collect(maps.Keys(changed)),
		Deletions: q.Deletions, Problems: len(view.Problems) >= manyRows,
	}, now)
	view.Diagnosis = new(*view.Diagnosis)
	view.Deletions = replaceRows(view.Deletions, renewed.Deletions, changed, func(item *answer.Item) time.Time { return item.DeletionRequestedAt })
	view.Problems = replaceRows(view.Problems, renewed.Problems, renewed.Examined, func(item *answer.Item) time.Time { return item.Since })
	l.addDeparted(&view, now)
	l.last, l.rowsPauseEnd = view, time.Now().Add(max(rowsPause, pausePerCost*time.Since(began)))
	replace(l.views, view)
}

// replaceRows leaves a row of the same age in its place, and puts any other among those of its age.
func replaceRows(rows, renewed []answer.Item, changed map[object.Key]bool, since func(*answer.Item) time.Time) []answer.Item {
	if len(changed) == 0 {
		return rows
	}
	fresh := make(map[object.Key]*answer.Item, len(renewed))
	for i := range renewed {
		fresh[renewed[i].Subject.Key()] = &renewed[i]
	}
	kept := make([]*answer.Item, 0, len(rows)+len(renewed))
	for i := range rows {
		if key := rows[i].Subject.Key(); !changed[key] {
			kept = append(kept, &rows[i])
		} else if item := fresh[key]; item != nil && since(item).Equal(since(&rows[i])) {
			kept = append(kept, item)
			delete(fresh, key)
		}
	}
	for i := range renewed {
		if item := fresh[renewed[i].Subject.Key()]; item != nil {
			at, _ := slices.BinarySearchFunc(kept, item, func(a, b *answer.Item) int { return since(a).Compare(since(b)) })
			kept = slices.Insert(kept, at, item)
		}
	}
	result := make([]answer.Item, len(kept))
	for i, item := range kept {
		result[i] = *item
	}
	return result
}
