package engine

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine/changes"
)

// changes answers Question.ChangesSince.
func (e *Engine) changes(q answer.Question, now time.Time) (timelines []answer.Timeline, more bool) {
	e.guard(func() {
		timelines, more = changes.Since(e.reader.Fork(), q.Namespace, now.Add(-q.ChangesSince), q.MaxChanged)
	})
	// The answer holds until its oldest change is too old.
	for i := range timelines {
		all := timelines[i].Transitions
		e.reader.Passed(all[len(all)-1].At.Add(q.ChangesSince))
	}
	return timelines, more
}

// addChanges gives a focused object, which may have gone, the changes to its chain.
func (e *Engine) addChanges(focus *answer.Focus) {
	subject := changes.Recall(e.reader.Store(), focus.Item.Object.Key())
	if subject == nil {
		return
	}
	e.guard(func() {
		focus.Item.Changes = changes.InChain(e.reader.Fork(), subject, focus.Item.Causes)
		all := append(changes.Of(e.reader.Fork(), subject, time.Time{}), focus.Timeline.Transitions...)
		slices.SortStableFunc(all, func(a, b answer.Transition) int { return a.At.Compare(b.At) })
		focus.Timeline.Transitions = all
	})
}
