package session

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// The tests run on synctest's clock, so that their waits take no time.

var widgets = &object.Type{Kind: object.Kind{Group: "example.com", Name: "Widget"}, Version: "v1", Resource: "widgets", Namespaced: true}

const latency = 150 * time.Millisecond

// source serves Widgets, and answers each need after the latency.
type source struct {
	kube.Source
	changes   chan object.Change
	asked     map[object.Scope]bool
	diagnoses atomic.Int32
}

func start(t *testing.T) (*Session, *source) {
	s := &source{changes: make(chan object.Change, 10000), asked: map[object.Scope]bool{}}
	s.changes <- object.Change{Discovery: &object.Discovery{Types: []*object.Type{widgets}}}
	return Start(t.Context(), s, model.Settings{}), s
}

func (s *source) Now() time.Time { return time.Now() }

func (s *source) Run(ctx context.Context, send func([]object.Change)) {
	for {
		select {
		case <-ctx.Done():
			return
		case change := <-s.changes:
			change.At = time.Now()
			send([]object.Change{change})
		}
	}
}

func (s *source) Want(needs []object.Need) {
	s.diagnoses.Add(1)
	for _, need := range needs {
		if s.asked[need.Scope] || need.Kind != widgets.Kind || need.Select == object.BodyOf && need.Lacking == nil {
			continue
		}
		s.asked[need.Scope] = true
		change := object.Change{Coverage: &object.Coverage{Scope: need.Scope, State: object.Synced}}
		if need.Lacking != nil {
			whole := *need.Lacking
			whole.Body = object.NewBody("{}", whole.ResourceVersion)
			change = object.Change{Fetched: &whole}
		}
		time.AfterFunc(latency, func() { s.changes <- change })
	}
}

func (s *source) delete(name string) *object.Object {
	o := &object.Object{
		Type: widgets, Namespace: "a", Name: name, UID: name, ResourceVersion: "1",
		Finalizers: []object.Finalizer{{Name: "example.com/hold"}}, Deletion: &object.Deletion{Requested: time.Now(), Deadline: time.Now()},
	}
	s.changes <- object.Change{Put: o}
	return o
}

func (s *source) report(state object.CoverageState, reason object.Reason) {
	s.changes <- object.Change{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: widgets.Kind}}, State: state, Reason: reason}}
}

func next(t *testing.T, s *Session) View {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	view, err := s.Next(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func TestNextWaitsForWhatCanBeFetchedAndForTheLastQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := start(t)
		source.delete("one")
		s.Ask(answer.Question{})
		time.Sleep(time.Second)
		s.Ask(answer.Question{Deletions: true})
		if view := next(t, s); view.Pending || len(view.Deletions) != 1 || view.Deletions[0].Subject.Body == nil {
			t.Errorf("got %+v", view.Diagnosis)
		}
	})
}

func TestASteadyFlowOfDeletionsStillSettles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := start(t)
		go func() {
			for i := 0; t.Context().Err() == nil; i++ {
				source.delete(fmt.Sprint("w", i))
				select {
				case <-t.Context().Done():
				case <-time.After(latency * 2 / 3):
				}
			}
		}()
		began := time.Now()
		s.Ask(answer.Question{Deletions: true})
		if view := next(t, s); !view.Pending || time.Since(began) > 10*time.Second || view.Deletions[0].Subject.Body == nil {
			t.Errorf("pending is %t after %s", view.Pending, time.Since(began))
		}
	})
}

func TestTheClockAloneMakesADeletionOverdueAndAnIdleSessionRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := start(t)
		source.delete("one")
		began := time.Now()
		s.Ask(answer.Question{Deletions: true, OlderThan: time.Minute})
		for len(next(t, s).Deletions) == 0 {
			continue
		}
		if waited := time.Since(began); waited < time.Minute || waited > time.Minute+time.Second {
			t.Errorf("it was overdue after %s", waited)
		}
		time.Sleep(time.Hour)
		before := source.diagnoses.Load()
		if time.Sleep(time.Hour); source.diagnoses.Load() != before {
			t.Errorf("%d diagnoses in an idle hour", source.diagnoses.Load()-before)
		}
	})
}

func TestWhatWentStaysListedForAMomentAndWhatIsHiddenDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := start(t)
		one := source.delete("one")
		source.delete("two")
		s.Ask(answer.Question{Deletions: true})
		next(t, s)
		source.changes <- object.Change{Gone: one}
		if view := next(t, s); len(view.Gone) != 1 || view.Gone[0].State != answer.Gone || len(view.Deletions) != 1 {
			t.Errorf("got %+v", view.Gone)
		}
		if view := next(t, s); len(view.Gone) != 0 {
			t.Errorf("still listed: %+v", view.Gone)
		}
		source.report(object.Unreadable, object.Forbidden)
		if view := next(t, s); len(view.Gone)+len(view.Deletions) != 0 || len(view.Sync.Failing) != 1 {
			t.Errorf("got %+v and %+v", view.Gone, view.Sync)
		}
	})
}

func TestSync(t *testing.T) {
	type report struct {
		namespace string
		state     object.CoverageState
		reason    object.Reason
	}
	for name, c := range map[string]struct {
		reports           []report
		followed, failing int
	}{
		"loading":                   {[]report{{"", object.Loading, ""}}, 0, 0},
		"never allowed":             {[]report{{"", object.Unreadable, object.Forbidden}}, 0, 0},
		"allowed in one namespace":  {[]report{{"", object.Unreadable, object.Forbidden}, {"a", object.Synced, ""}}, 1, 0},
		"no longer allowed":         {[]report{{"", object.Synced, ""}, {"", object.Unreadable, object.Forbidden}}, 0, 1},
		"throttled from the start":  {[]report{{"", object.Unreadable, object.Throttled}}, 0, 1},
		"followed again after that": {[]report{{"", object.Stale, object.Throttled}, {"", object.Synced, ""}}, 1, 0},
	} {
		var tracked coverage
		for _, r := range c.reports {
			scope := object.Scope{Key: object.Key{Kind: widgets.Kind, Namespace: r.namespace}}
			tracked.apply(object.Change{Coverage: &object.Coverage{Scope: scope, State: r.state, Reason: r.reason}})
		}
		if got := tracked.sync(); got.Followed != c.followed || len(got.Failing) != c.failing {
			t.Errorf("%s: got %+v", name, got)
		}
		if tracked.apply(object.Change{Discovery: &object.Discovery{}}); tracked.sync().Followed+len(tracked.sync().Failing) > 0 {
			t.Errorf("%s: a kind that is no longer served still counts", name)
		}
	}
}

func TestTheFirstRowAndTheLastListWaitForNoPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, source := start(t)
		s.Ask(answer.Question{Deletions: true})
		source.report(object.Loading, "")
		synctest.Wait()
		<-s.Views()
		began := time.Now()
		source.delete("first")
		if view := <-s.Views(); len(view.Deletions) != 1 || time.Since(began) > 0 {
			t.Errorf("%d rows after %s", len(view.Deletions), time.Since(began))
		}
		source.report(object.Synced, "")
		if view := <-s.Views(); view.Sync.Followed != 1 || time.Since(began) > 0 {
			t.Errorf("%d kinds after %s", view.Sync.Followed, time.Since(began))
		}
	})
}
