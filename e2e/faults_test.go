package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
	"github.com/holdup/holdup/model/answer"
)

// survive changes the cluster between the beginning and the end of a fault, and demands that the console catches up.
func (b *bench) survive(begin, end func(console *screen)) {
	b.t.Helper()
	staying, leaving := b.held("abiding"), b.held("leaving")
	console := b.watch()
	console.await(staying.String(), leaving.String())
	console.awaitFullSight()

	begin(console)
	b.SetFinalizers(leaving)
	arriving := b.held("newcomer")
	end(console)

	console.await(staying.String(), arriving.String())
	console.awaitDropped(leaving)
	console.awaitFullSight()
}

func TestConnectionGoesSilent(t *testing.T) {
	b := sharedBench(t)
	between := b.throughProxy()
	var restore func()
	b.survive(func(console *screen) {
		restore = between.Silence()
		console.awaitHeader(stale)
	}, func(*screen) { restore() })
}

func TestWatchesExpire(t *testing.T) {
	b := sharedBench(t)
	between := b.throughProxy()
	b.survive(func(*screen) {
		between.Inject(proxy.Drop().On("configmaps"))
		between.BreakWatches()
	}, func(*screen) { between.Inject(proxy.ExpireWatches()) })
}

func TestRepliesFail(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]proxy.Fault{"throttled": proxy.Throttle(), "cut short": proxy.CutShort()} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			between := b.throughProxy()
			b.survive(func(console *screen) {
				between.Inject(fault.On("configmaps"))
				between.BreakWatches()
				console.awaitHeader(impaired)
			}, func(*screen) { between.Inject(nil) })
		})
	}
}

func TestUnreadableKindIsABlindSpotAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]proxy.Fault{"cut short": proxy.CutShort(), "never answered": proxy.Delay(time.Hour)} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			held := b.held("invoices")
			b.throughProxy().Inject(fault.On("limitranges"))
			listed := ask[answer.Item](b.user, with(stage.ListStuck, "-n", b.namespace)...)
			if len(listed.Items) != 1 || listed.Items[0].Object.UID != held.UID {
				t.Errorf("want %s alone, got %+v", held, listed.Items)
			}
			wantText(t, fmt.Sprint(listed.BlindSpots), "limitranges")
		})
	}
}

func TestSlowRepliesDoNotPileUp(t *testing.T) {
	const mostInFlight = 16
	b := sharedBench(t)
	held := b.held("invoices")
	between := b.throughProxy()
	between.Inject(proxy.Delay(500 * time.Millisecond))
	console := b.watch()
	console.await(held.String())
	wantText(t, console.Raw(), "loading")
	if peak := between.PeakInFlight(); peak > mostInFlight {
		t.Errorf("%d requests were in flight at once", peak)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	b := sharedBench(t)
	held := b.held("invoices")
	var refusedAt atomic.Pointer[time.Time]
	b.throughProxy().Inject(proxy.Fault(func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		if now := time.Now(); refusedAt.CompareAndSwap(nil, &now) {
			proxy.Throttle()(writer, request, server)
			return
		}
		if pause := time.Since(*refusedAt.Load()); pause < time.Second {
			t.Errorf("asked again after %s", pause)
		}
		server.ServeHTTP(writer, request)
	}).On("configmaps"))
	b.expect(stage.Expectation{Command: with(stage.ListStuck, "-n", b.namespace), Object: held})
}

func TestRightsAreTakenAwayAndGivenBack(t *testing.T) {
	b := sharedBench(t)
	between := b.throughProxy()
	rights := b.Grant(auditor, "", readEverything)
	access := between.Access()
	access.Token = b.cluster.As(auditor).Token
	b.connect(access)

	b.survive(func(console *screen) {
		b.Patch(rights, "rules: []")
		// Rights are checked only when a watch opens, and the change takes a moment to reach the authorizer.
		b.shell("while kubectl auth can-i watch configmaps; do sleep 1; done").exits(0)
		between.BreakWatches()
		console.awaitBlindSpot("Forbidden")
	}, func(*screen) { b.Patch(rights, "rules: %s", readEverything) })
}

func TestKindComesChangesVersionAndGoes(t *testing.T) {
	b := sharedBench(t)
	anchor := b.held("abiding")
	console := b.watch()
	console.await(anchor.String())

	kind := stage.Kind{APIVersion: "fleeting.example.com/v1alpha1", Name: "Mayfly"}
	defined := b.Define(kind, stage.Namespaced)
	console.await(b.Held(kind.In(b.namespace, "early")).String())

	kind = b.ReplaceVersion(kind, "v1")
	early, late := kind.In(b.namespace, "early"), b.Held(kind.In(b.namespace, "late"))
	console.await(early.String(), late.String())

	b.Delete(defined)
	for _, instance := range []stage.Ref{early, late} {
		b.SetFinalizers(instance)
		console.awaitDropped(instance)
	}
	b.AwaitGone(defined)
	console.awaitFullSight()
}

func TestEventStorm(t *testing.T) {
	b := sharedBench(t)
	b.survive(func(console *screen) {
		subject := stage.ConfigMap.In(b.namespace, "abiding")
		subject.UID = b.Field(subject, "metadata.uid")
		for attempt := range 1500 {
			b.Report(subject, stage.Event{Source: "syncer", Reason: "Failed", Message: fmt.Sprint("attempt ", attempt, " failed")})
		}
		poll.Past(time.Now()) // The next warning has to be the newest.
		b.Report(subject, stage.Event{Source: "syncer", Reason: "GaveUp", Message: "no attempts are left"})
		console.await("no attempts are left")
	}, func(*screen) {})
}

func TestOddObjects(t *testing.T) {
	b := sharedBench(t)
	console := b.watch()
	kind := stage.Kind{APIVersion: "odd.example.com/v1", Name: "Oddity"}
	b.Define(kind, stage.Namespaced)
	statuses := map[string]string{
		"megabyte":       fmt.Sprintf("{conditions: [{type: Ready, status: 'False', message: %s}]}", strings.Repeat("x", 1<<20)),
		"text-for-list":  "{conditions: all is well}",
		"map-for-list":   "{conditions: {Ready: true}}",
		"wrong-elements": "{conditions: [7, null, [], {type: 3, status: true, lastTransitionTime: yesterday}]}",
		"no-times":       "{conditions: [{type: Ready, status: 'False'}]}",
	}
	for name, status := range statuses {
		odd := b.Held(kind.In(b.namespace, name))
		b.SetStatus(odd, "%s", status)
		console.await(odd.String())
	}
	items := ask[answer.Item](b.user, with(stage.ListStuck, "-n", b.namespace)...).Items
	if len(items) != len(statuses) {
		t.Errorf("%d of %d objects are listed", len(items), len(statuses))
	}
	for _, item := range items {
		if causes := stage.CausesOf(item); len(causes) != 1 || item.Causes[0].Code != answer.ControllerMissing {
			t.Errorf("%s has the causes %q", item.Object, causes)
		}
	}
	console.press(terminal.Down, terminal.Down, terminal.Down, terminal.Down, "q")
	console.exits(exitDone)
}

// Deletions are stamped by the server, so their age has to be read off its clock.
func TestServerClockDiffers(t *testing.T) {
	b := sharedBench(t)
	held := b.held("invoices")
	between := b.throughProxy()
	overdue := []string{"stuck", "-n", b.namespace, "--older-than", "20m"}
	b.expect(stage.Expectation{Command: overdue, Object: held, Unlisted: true})
	between.Inject(proxy.SkewClock(30 * time.Minute))
	b.expect(stage.Expectation{Command: overdue, Object: held, State: answer.Stuck})
}
