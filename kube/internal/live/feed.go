package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

const (
	firstRetry = 200 * time.Millisecond
	retryLimit = 20 * time.Second
	// A refusal seldom passes, and there may be one for every kind.
	firstForbiddenRetry, forbiddenRetryLimit = 2 * time.Second, 50 * time.Second
	// quietRetries is how often a first list may fail before the kind is named as a blind spot.
	quietRetries = 3
)

// feed follows one scope with a client-go reflector, and says at all times how far its data can be trusted.
type feed struct {
	cluster *cluster
	scope   object.Scope
	kind    atomic.Pointer[object.Type]
	stop    context.CancelFunc
	started time.Time
	// sifts is set on a feed of Pods that also serves the selection Troubled.
	sifts bool
	// whole is set on a feed that brings every body, though its scope asks only which objects exist.
	whole bool
	// wanted is when a diagnosis last asked for it. Only the cluster's goroutine touches it.
	wanted time.Time

	// mu also orders what the feed emits, so that nothing follows its stop.
	mu       sync.Mutex
	stopped  bool
	coverage object.Coverage
	loaded   bool
	known    map[name]*object.Object
	// unlisted are the known objects that the running list has not brought yet.
	unlisted map[name]*object.Object
	restart  context.CancelFunc
	// serves are narrower scopes that share this feed.
	serves []object.Scope
	// currentAt is when the data was last known to be current. It is zero while a watch works.
	currentAt time.Time
	// watchFailed is set where the last watch ended as soon as it was open.
	watchFailed bool
}

type name struct{ namespace, name string }

func (f *feed) emit(changes ...object.Change) {
	if !f.stopped && len(changes) > 0 {
		f.cluster.emit(changes...)
	}
}

func (f *feed) status() object.Coverage {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.coverage
}

func (f *feed) report(state object.CoverageState, reason object.Reason, message string, since time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reportLocked(state, reason, message, since)
}

func (f *feed) reportLocked(state object.CoverageState, reason object.Reason, message string, since time.Time) {
	if state == object.Unreadable && f.loaded {
		state = object.Stale
	}
	if state == object.Stale && !f.currentAt.IsZero() && f.currentAt.Before(since) {
		since = f.currentAt
	}
	if f.coverage.State == object.Stale && state == object.Stale && f.coverage.Since.Before(since) {
		since = f.coverage.Since
	}
	if was := f.coverage; was.State == state && was.Reason == reason {
		return
	}
	coverage := object.Coverage{Scope: f.scope, State: state, Reason: reason, Message: message, Since: since.UTC().Truncate(time.Second)}
	f.coverage = coverage
	// A shared watch of bodies is only a saving. Where it fails, single gets take over and report for themselves.
	if f.scope.Select != object.BodyOf {
		f.emit(object.Change{Coverage: &coverage})
		f.reportFor(f.serves)
	} else if state != object.Loading {
		f.cluster.requeue()
	}
}

func (f *feed) run(ctx context.Context) {
	reflector := cache.NewReflectorWithOptions(lister{f}, nil, receiver{f}, cache.ReflectorOptions{Name: f.scope.String(), TypeDescription: f.scope.Kind.Name})
	var delay time.Duration
	for failures := 0; ctx.Err() == nil; {
		state := f.cluster.client.State()
		if outage := state.Outage; outage != nil {
			f.report(object.Unreadable, outage.Reason, outage.Message, outage.Since)
			sleep(ctx, state.Context, time.Hour)
			delay = 0
			continue
		}
		began := time.Now()
		err := f.attempt(ctx, state.Context, reflector)
		switch {
		case errors.Is(err, errOnce):
			return
		case ctx.Err() != nil, state.Context.Err() != nil:
			continue
		case time.Since(began) > retryLimit:
			delay, failures = 0, 0
		}
		delay = min(max(2*delay, firstRetry), forbiddenRetryLimit)
		pause := min(delay, retryLimit)
		if err != nil {
			if failures++; f.fail(ctx, err, failures) == object.Forbidden {
				delay = max(delay, firstForbiddenRetry)
				pause = delay
			}
			if seconds, asked := apierrors.SuggestsClientDelay(err); asked {
				pause = max(pause, time.Duration(seconds)*time.Second)
			}
		}
		sleep(ctx, state.Context, wait.Jitter(pause, 0.1))
	}
}

func (f *feed) attempt(ctx, connected context.Context, reflector *cache.Reflector) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(connected, cancel)()
	f.mu.Lock()
	f.restart = cancel
	f.mu.Unlock()
	return reflector.ListAndWatchWithContext(ctx)
}

// sleep ends early with either context.
func sleep(ctx, other context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-other.Done():
	case <-time.After(duration):
	}
}

func (f *feed) fail(ctx context.Context, err error, failures int) object.Reason {
	if broken, ok := errors.AsType[watchError](err); ok {
		err = broken.cause
	} else if apierrors.IsForbidden(err) {
		f.forget()
	}
	reason, message := classify(err)
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if (!answered || apierrors.IsUnauthorized(err) || status.Status().Code > 500) && f.cluster.client.Check(ctx) != nil {
		return reason
	}
	if apierrors.IsNotFound(err) {
		f.cluster.rediscover()
	}
	lasting := reason == object.Forbidden || strings.Contains(message, "conversion webhook")
	if lasting || failures > quietRetries || f.status().State != object.Loading {
		if reason == object.Forbidden {
			f.cluster.fallBack(ctx, f.scope, f.sifts)
		}
		f.report(object.Unreadable, reason, message, f.cluster.client.Now())
	}
	return reason
}

// forget marks the feed as never loaded, once the right to list is gone. It still knows its objects, because the store
// keeps those that a narrower feed covers, and the next list has to tell which of them went meanwhile.
func (f *feed) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loaded = false
}

func classify(err error) (object.Reason, string) {
	message := conn.Brief(cmp.Or(errors.Unwrap(err), err))
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		message = status.Error()
	}
	message = model.Redact(message)
	if outage, ok := errors.AsType[*conn.Outage](err); ok {
		return outage.Reason, outage.Message
	}
	switch {
	case apierrors.IsForbidden(err):
		return object.Forbidden, message
	case apierrors.IsTooManyRequests(err) && !strings.Contains(message, "conversion webhook"):
		return object.Throttled, message
	case errors.Is(err, conn.ErrTimeout), apierrors.IsTimeout(err):
		return object.Timeout, message
	}
	return object.ListFailed, message
}

// markTimedOut names a kind that has not loaded, so that nothing waits for it. The feed keeps trying.
func (f *feed) markTimedOut(after time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.coverage.State == object.Loading && time.Since(f.started) > after {
		f.reportLocked(object.Unreadable, object.Timeout, fmt.Sprintf("it has not loaded, and the server has sent nothing for %s; --request-timeout waits longer", after), f.cluster.client.Now())
	}
}

func (f *feed) retype(t *object.Type) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.kind.Store(t); f.restart != nil {
		f.restart()
	}
}

func (f *feed) end() {
	f.stop()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
}

func (f *feed) size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.known)
}

func (f *feed) has(o *object.Object) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known[name{o.Namespace, o.Name}] != nil
}
