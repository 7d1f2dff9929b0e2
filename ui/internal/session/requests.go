package session

import (
	"context"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

const (
	// keptWarm is how long the lists of an answered request are still followed, for the next one like it.
	keptWarm = 10 * time.Minute
	// freshWait is how long a request waits for the bodies that have changed since they were last read.
	freshWait = 2 * time.Second
)

// request is a question that is answered once.
type request struct {
	question answer.Question
	asked    time.Time
	reply    chan View
	// given is closed when the asker no longer waits.
	given   <-chan struct{}
	needs   []object.Need
	backlog backlog
}

// Settle waits for an answer that lacks nothing that can still be fetched. It may be called from several goroutines at
// once, and leaves the standing question alone.
func (s *Session) Settle(ctx context.Context, question answer.Question) (View, error) {
	r := &request{question: question, asked: time.Now(), reply: make(chan View, 1), given: ctx.Done()}
	for requests := s.requests; ; {
		select {
		case requests <- r:
			requests = nil
		case view := <-r.reply:
			return view, nil
		case <-ctx.Done():
			return View{}, context.Cause(ctx)
		}
	}
}

// try reports whether a request is over.
func (l *loop) try(r *request) bool {
	select {
	case <-r.given:
		return true
	default:
	}
	view := View{Diagnosis: l.model.Diagnose(r.question, l.Source.Now()), Question: r.question, Settled: true, Sync: l.coverage.sync()}
	r.needs, r.backlog.watched = view.Needs, l.watched
	if view.Pending && !r.backlog.endless(view.Needs, &l.coverage) {
		return false
	}
	behind := func(need object.Need) bool {
		return need.Lacking != nil && need.Lacking.Body != nil && !l.coverage.refused[need.Scope]
	}
	if end := r.asked.Add(freshWait); l.watched && view.Status.Origin == object.Live && time.Now().Before(end) && slices.ContainsFunc(view.Needs, behind) {
		l.schedule(end)
		return false
	}
	for _, need := range view.Needs {
		if need.Read == nil && need.Lacking == nil && need.Select != object.ByName {
			l.warm[need.Scope] = time.Now()
		}
	}
	l.finished.recall(view.Focus)
	r.reply <- view

	return true
}

// want tells the source what every question rests on.
func (l *loop) want() {
	var needs []object.Need
	if l.last.Diagnosis != nil {
		needs = l.last.Needs
	}
	for _, r := range l.open {
		needs = slices.Concat(needs, r.needs)
	}
	needs = slices.Clip(needs)
	for scope, used := range l.warm {
		if time.Since(used) > keptWarm {
			delete(l.warm, scope)
		} else {
			needs = append(needs, object.Need{Scope: scope})
			l.schedule(used.Add(keptWarm + time.Second))
		}
	}
	l.Source.Want(needs)
}
