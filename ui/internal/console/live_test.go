package console

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

var widgets = &object.Type{Kind: object.Kind{Group: "example.com", Name: "Widget"}, Version: "v1", Resource: "widgets", Namespaced: true}

// feed is a live source that a test fills by hand.
type feed struct {
	kube.Source
	changes chan []object.Change
	began   time.Time
}

func newFeed(stuck, healthy int) *feed {
	f := &feed{changes: make(chan []object.Change, 1024), began: time.Now()}
	namespaces := &object.Type{Kind: object.Namespace, Version: "v1", Resource: "namespaces"}
	first := []object.Change{{Discovery: &object.Discovery{Types: []*object.Type{namespaces, widgets}}}, {Put: &object.Object{Type: namespaces, Name: "shop"}}}
	for i := range stuck + healthy {
		first = append(first, object.Change{Put: f.widget(i, i < stuck)})
	}
	for _, kind := range []object.Kind{object.Namespace, widgets.Kind} {
		first = append(first, object.Change{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: kind}}, State: object.Synced}})
	}
	f.changes <- first
	return f
}

// widget makes objects that are the older, the lower their number.
func (f *feed) widget(number int, stuck bool) *object.Object {
	name := fmt.Sprintf("w%d", number)
	o := &object.Object{Type: widgets, Namespace: "shop", Name: name, UID: name, Finalizers: []object.Finalizer{{Name: "example.com/keep"}}, Body: object.NewBody("{}", "")}
	if at := f.began.Add(-100*time.Hour + time.Duration(number)*time.Second); stuck {
		o.Deletion = &object.Deletion{Requested: at, Deadline: at}
	}
	return o
}

func (f *feed) Run(ctx context.Context, send func([]object.Change)) {
	for {
		select {
		case <-ctx.Done():
			return
		case changes := <-f.changes:
			send(changes)
		}
	}
}

func (*feed) Want([]object.Need) {}
func (*feed) Now() time.Time     { return time.Now() }
func (*feed) About() kube.About  { return kube.About{Label: "test"} }

func (d *desk) await(part string) {
	for !strings.Contains(d.View(), part) {
		d.receive()
	}
}

func (d *desk) cursorLine() (int, string) {
	lines := strings.Split(d.View(), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "›") })
	return at, lines[at]
}

func TestRowsHoldStillAndGoVisibly(t *testing.T) {
	f := newFeed(30, 0)
	d := sit(t, f, text.Look{}, 80, 24)
	d.press("j j j j j j j j j k")
	at, line := d.cursorLine()

	f.changes <- []object.Change{{Put: f.widget(-1, true)}, {Put: f.widget(-2, true)}}
	d.await("Stuck (32)")
	if nowAt, nowLine := d.cursorLine(); nowAt != at || nowLine != line || !strings.Contains(line, "shop/w7 ") {
		t.Errorf("the cursor went from %d %q to %d %q", at, line, nowAt, nowLine)
	}

	f.changes <- []object.Change{{Gone: f.widget(7, true)}}
	d.await("Stuck (31)")
	if nowAt, nowLine := d.cursorLine(); nowAt != at || !strings.Contains(nowLine, "shop/w7 ") || !strings.Contains(nowLine, "gone") {
		t.Errorf("the cursor is on %d %q", nowAt, nowLine)
	}
}

func TestOutOfSightIsNotGone(t *testing.T) {
	f := newFeed(3, 0)
	d := sit(t, f, text.Look{}, 80, 24)
	f.changes <- []object.Change{{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: widgets.Kind}}, State: object.Unreadable, Reason: object.Forbidden}}}
	d.await("1 blind spot")
	if screen := d.View(); strings.Contains(screen, "gone") || !strings.Contains(screen, "as far as can be seen") {
		t.Errorf("got\n%s", screen)
	}
}

func TestOnlyTheFramesBeforeTheFirstFlushAreWrittenAtOnce(t *testing.T) {
	d := sit(t, newFeed(3, 0), text.Look{}, 80, 24)
	var out strings.Builder
	d.Out = &out
	next, _ := starting{d.app, time.Now().Add(time.Hour)}.Update(tickMsg{})
	if _, stays := next.(starting); !stays || !strings.Contains(out.String(), "shop/w0") || strings.Count(out.String(), "\r\n") != 23 {
		t.Errorf("got a %T, and %q", next, out.String())
	}
	out.Reset()
	if next, _ = (starting{d.app, time.Now().Add(-time.Hour)}).Update(tickMsg{}); next != d.app || out.Len() > 0 {
		t.Errorf("got a %T, and %q", next, out.String())
	}
}

// storm sits before 50,000 objects, of which 1,000 a second change.
func storm(b *testing.B, stuck int) (*desk, *feed) {
	b.Helper()
	before := debug.SetGCPercent(Heap.Percent)
	b.Cleanup(func() { debug.SetGCPercent(before) })
	f := newFeed(stuck, 50_000-stuck)
	d := sit(b, f, text.Look{Styled: true, Colour: true}, 200, 50)
	go func() {
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for number := 0; b.Context().Err() == nil; <-ticker.C {
			batch := make([]object.Change, 10)
			for i := range batch {
				number = (number + 7919) % 50_000
				batch[i].Put = f.widget(number, number < stuck)
			}
			select {
			case f.changes <- batch:
			case <-b.Context().Done():
			}
		}
	}()
	return d, f
}

func reportSpread(b *testing.B, times []time.Duration) {
	b.Helper()
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
}

// BenchmarkKeyToFrame includes the view that a key may have to wait behind.
func BenchmarkKeyToFrame(b *testing.B) {
	d, _ := storm(b, 10_000)
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		select {
		case view := <-d.Session.Views():
			d.Update(view)
			d.View()
		default:
		}
		d.Update(tea.KeyMsg{Type: tea.KeyDown})
		d.View()
		times = append(times, time.Since(began))
	}
	reportSpread(b, times)
}

// BenchmarkChangeToFrame sends its changes at all phases of the diagnosis that is under way. Each is a new deletion,
// and so the youngest. One that took the place of the selected row would ask for a whole diagnosis.
func BenchmarkChangeToFrame(b *testing.B) {
	for _, stuck := range []int{100, 5_000, 10_000} {
		b.Run(fmt.Sprint(stuck, " stuck"), func(b *testing.B) {
			d, f := storm(b, stuck)
			var times []time.Duration
			for b.Loop() {
				time.Sleep(time.Duration(len(times)*37%150) * time.Millisecond)
				began := time.Now()
				f.changes <- []object.Change{{Put: f.widget(50_000+len(times), true)}}
				d.await(fmt.Sprintf("Stuck (%d)", stuck+1+len(times)))
				times = append(times, time.Since(began))
			}
			reportSpread(b, times)
		})
	}
}

// BenchmarkProblemToFrame is the same for 10,000 custom resources that report an error.
func BenchmarkProblemToFrame(b *testing.B) {
	const waiting = 10_000
	defer debug.SetGCPercent(debug.SetGCPercent(Heap.Percent))
	f := newFeed(0, 0)
	failing := func(number int) object.Change {
		o := f.widget(number, false)
		o.Finalizers, o.Created = nil, f.began.Add(-100*time.Hour+time.Duration(number)*time.Second)
		o.Body = object.NewBody(fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"False","reason":"Failed","message":"access denied","lastTransitionTime":%q}]}}`,
			o.Created.Format(time.RFC3339)), "")
		return object.Change{Put: o}
	}
	all := make([]object.Change, waiting)
	for i := range all {
		all[i] = failing(i)
	}
	f.changes <- all
	d := sit(b, f, text.Look{Styled: true, Colour: true}, 200, 50)
	d.await(fmt.Sprintf("Problems (%d)", waiting))
	var times []time.Duration
	for b.Loop() {
		time.Sleep(time.Duration(len(times)*37%150) * time.Millisecond)
		began := time.Now()
		f.changes <- []object.Change{failing(waiting + len(times))}
		d.await(fmt.Sprintf("Problems (%d)", waiting+1+len(times)))
		times = append(times, time.Since(began))
	}
	reportSpread(b, times)
}

// BenchmarkIdle runs the whole console, its timers included, on 50,000 objects that do not change.
func BenchmarkIdle(b *testing.B) {
	options := sit(b, newFeed(0, 0), text.Look{Styled: true, Colour: true}, 200, 50).Options
	options.Session = session.Start(b.Context(), newFeed(100, 49_900), model.Settings{})
	options.In, _ = io.Pipe()
	options.Out = io.Discard
	program := start(b.Context(), newApp(b.Context(), options))
	go func() { _, _ = program.Run() }()
	defer program.Kill()
	program.Send(tea.WindowSizeMsg{Width: 200, Height: 50})
	time.Sleep(3 * time.Second)
	began, before := time.Now(), processorTime()
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(processorTime()-before)/time.Since(began).Seconds(), "%-of-a-core")
}

func processorTime() (seconds float64) {
	families, _ := prometheus.DefaultGatherer.Gather()
	for _, family := range families {
		if family.GetName() == "process_cpu_seconds_total" {
			seconds = family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	return seconds
}
