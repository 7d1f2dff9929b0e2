// Package session is the pipeline: it applies a source's changes to the model, diagnoses, and tells the source what
// the diagnosis needs. The console, the commands and the metrics all read its views.
package session

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

const (
	// Between two diagnoses lies a pause that grows with their cost. A change may have to wait for one diagnosis, the
	// pause and the next, so the pause shrinks again where that would take longer than maxLatency.
	minPause     = 10 * time.Millisecond
	maxLatency   = 120 * time.Millisecond
	routinePause = 30 * time.Second
)

// View is a diagnosis with the question that it answers.
type View struct {
	*answer.Diagnosis
	Question answer.Question
	// Gone are the deletions that finished a moment ago, and Resolved the problems that cleared, as they were last listed.
	// Until a settled diagnosis shows that it has cleared, an item of Resolved is not marked so.
	Gone, Resolved []answer.Item
	// Settled is set once nothing is pending, or only what a steady flow of new changes keeps adding.
	Settled bool
	Sync    Sync
	serial  int64
}

type ask struct {
	question answer.Question
	serial   int64
}

// Session runs the pipeline for one standing question, and for any number of requests.
type Session struct {
	Source kube.Source

	changes  chan []object.Change
	asks     chan ask
	requests chan *request
	views    chan View
	serial   atomic.Int64
}

// Start runs a session until the context ends. It diagnoses nothing before the first question.
func Start(ctx context.Context, source kube.Source, settings model.Settings) *Session {
	s := &Session{Source: source, changes: make(chan []object.Change, 64), asks: make(chan ask, 1), requests: make(chan *request), views: make(chan View, 1)}
	go source.Run(ctx, func(changes []object.Change) {
		select {
		case s.changes <- changes:
		case <-ctx.Done():
		}
	})
	go (&loop{Session: s, model: model.New(settings), warm: map[object.Scope]time.Time{}}).run(ctx)
	return s
}

// replace leaves only the newest value in a channel of one.
func replace[T any](channel chan T, value T) {
	for {
		select {
		case channel <- value:
			return
		case <-channel:
		}
	}
}

// Ask replaces the standing question.
func (s *Session) Ask(question answer.Question) { replace(s.asks, ask{question, s.serial.Add(1)}) }

// Views yields the newest view. A slow reader misses views, never changes.
func (s *Session) Views() <-chan View { return s.views }

// Next waits for the next settled answer to the standing question.
func (s *Session) Next(ctx context.Context) (View, error) {
	for {
		select {
		case <-ctx.Done():
			return View{}, context.Cause(ctx)
		case view := <-s.views:
			if view.serial == s.serial.Load() && view.Settled {
				return view, nil
			}
		}
	}
}

// loop owns the model.
type loop struct {
	*Session
	model    *model.Model
	ask      ask
	last     View
	coverage coverage
	backlog  backlog
	finished finished
	// watched is set once a watch has brought a change.
	watched bool

	// open are the requests that wait for the source. warm says when an answered one last rested on a scope.
	open []*request
	warm map[object.Scope]time.Time

	gone, resolved departures
	lastNow        time.Time
	// pauseEnd is when the pause after the last diagnosis ends, and due when the next is to run.
	pauseEnd, due time.Time
	// loadingPauseEnd ends the longer pause that holds while lists still arrive, which leaves the processor to them.
	loadingPauseEnd     time.Time
	timer               *time.Timer
	started             time.Time
	sawDeletion, loaded bool
	// changedRows are to be renewed when rowsTimer fires, which is no sooner than rowsPauseEnd.
	changedRows  map[object.Key]bool
	rowsTimer    *time.Timer
	rowsPauseEnd time.Time
}

func (l *loop) run(ctx context.Context) {
	l.timer, l.started, l.pauseEnd = time.NewTimer(time.Hour), time.Now(), time.Now()
	l.rowsTimer = time.NewTimer(time.Hour)
	defer l.timer.Stop()
	defer l.rowsTimer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case changes := <-l.changes:
			l.apply(changes)
		case l.ask = <-l.asks:
			l.schedule(time.Now())

		case r := <-l.requests:
			if l.drain(); !l.try(r) {
				l.open = append(l.open, r)
			}
			l.want()
		case <-l.rowsTimer.C:
			l.renewRows()
		case <-l.timer.C:
			l.drain()
			l.due = time.Time{}
			l.diagnose()
		}
	}
}

func (l *loop) drain() {
	for range len(l.changes) {
		l.apply(<-l.changes)
	}
}

func (l *loop) schedule(at time.Time) {
	if l.due.IsZero() || at.Before(l.due) {
		l.due = at
		l.timer.Reset(time.Until(at))
	}
}

func (l *loop) apply(changes []object.Change) {
	notable, loaded, firstRow, leadsOn := false, true, false, false
	for _, change := range changes {
		loaded = loaded && (change.Listed || change.Coverage != nil || change.Discovery != nil || change.Reading != nil)
		// What a rule has selected, such as the troubled Pods, leads to further needs. Those can load beside the other lists.
		leadsOn = leadsOn || change.Coverage != nil && change.Coverage.Select != object.ByName && change.Coverage.State == object.Synced
		if change.Put != nil && change.Put.Deletion != nil && !l.sawDeletion {
			firstRow, l.sawDeletion = true, true
		}
		if l.model.Apply(change) {
			notable = true
			l.noteRow(change)
		}
		l.coverage.apply(change)
		l.watched = l.watched || change.Put != nil && !change.Listed
	}
	// A recording's clock may stand, race or jump, so its source calls whenever it has moved.
	if l.last.Diagnosis != nil && l.last.Status.Origin != object.Live {
		now := l.Source.Now()
		notable = notable || now.Before(l.lastNow) || !l.last.ValidUntil.IsZero() && now.After(l.last.ValidUntil)
	}
	switch {
	case !notable:
		l.schedule(time.Now().Add(routinePause))
	case firstRow:
		l.schedule(time.Now())
	case loaded && l.coverage.loading() && leadsOn:
		l.schedule(l.pauseEnd)
	case loaded && l.coverage.loading():
		l.schedule(l.loadingPauseEnd)
	case loaded && (!l.last.Settled || len(l.open) > 0) && !slices.ContainsFunc(changes, func(c object.Change) bool { return c.Listed }):
		l.schedule(time.Now())
	default:
		l.schedule(l.pauseEnd)
	}
}

func (l *loop) diagnose() {
	began := time.Now()
	l.open = slices.DeleteFunc(l.open, l.try)
	if l.ask.serial > 0 {
		l.answerStanding()
	}
	l.want()

	cost := time.Since(began)
	l.pauseEnd = time.Now().Add(max(minPause, min(8*cost, maxLatency-2*cost)))
	if l.renewsRows() {
		l.pauseEnd = l.pauseEnd.Add(pausePerCost * cost)
	}
	l.loadingPauseEnd = time.Now().Add(max(minPause, min(8*cost, time.Since(l.started)/2, time.Second)))
}

func (l *loop) answerStanding() {
	began, now := time.Now(), l.Source.Now()
	view := View{Diagnosis: l.model.Diagnose(l.ask.question, now), Question: l.ask.question, serial: l.ask.serial}
	if view.serial != l.last.serial || !view.Pending {
		l.backlog = backlog{}
	}
	l.backlog.watched = l.watched
	view.Settled = !view.Pending || l.backlog.endless(view.Needs, &l.coverage)
	view.Sync = l.coverage.sync()
	l.addDeparted(&view, now)
	l.finished.recall(view.Focus)
	l.last, l.lastNow, l.changedRows = view, now, nil
	replace(l.views, view)

	if !view.ValidUntil.IsZero() && view.Status.Origin == object.Live && view.Status.StaleSince.IsZero() {
		l.schedule(began.Add(max(view.ValidUntil.Sub(now)+time.Millisecond, time.Since(began)+minPause)))
	}
	for _, list := range []departures{l.gone, l.resolved} {
		if len(list) > 0 {
			l.schedule(list[0].until)
		}
	}
}
