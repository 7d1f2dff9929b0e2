package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/text"
)

func (d *desk) wantText(parts ...string) {
	d.tb.Helper()
	for _, part := range parts {
		wanted, absent := strings.CutPrefix(part, "!")
		if strings.Contains(d.View(), wanted) == absent {
			d.tb.Errorf("want %q on\n%s", part, d.View())
		}
	}
}

func TestKeys(t *testing.T) {
	for keys, want := range map[string][]string{
		"5 /kubectl-edit enter":       {"edited spec.type", "!shop/web"},
		"5":                           {"Service shop/web", "!Node worker-7"},
		"5 a G":                       {"Node worker-7", "Ready=Unknown"},
		"4 /-l_tier=front enter":      {"SyncLoadBalancerFailed"},
		"ctrl+p wrk7":                 {"Node worker-7", "NodeStatusUnknown"},
		"i":                           {"The key i does nothing here"},
		"u":                           {"The key u does nothing here"},
		"P":                           {"[Pods of Namespace orders] 1", "orders/db-0"},
		":pods enter /worker-7 enter": {"] 1 "},
		":pods enter /worker-8 enter": {"] 0 "},
		"2 A":                         {"Select a cause on the All tab"},
		"T soon enter":                {`"soon" is no time`},
		"y z":                         {"The key z does nothing here"},
		"n":                           {"There is no other cause"},
		"3":                           {"medik8s is not installed", "!Remediations", "4 Events"},
		"y 2":                         {"[2 Problems", "!YAML of"},
		":pods enter":                 {"[Pods in all namespaces] 1", "orders/db-0", "READY", "Terminating", "RESTARTS", "NODE", "└ Node worker-7 is unreachable", "!Preflight"},
		":po tab enter":               {"[Pods in all namespaces] 1"},
		":pods_shop enter":            {"[Pods in shop] 0", "No Pods in shop"},
		":svc_shop_/api enter":        {"[Services in shop] 1", "Filter: api", "Service shop/api"},
		":svc_tier=front enter":       {"] 1 ", "shop/web", "!shop/api"},
		":pods enter esc":             {"[0 All (3)]", "!Pods in"},
		":ns enter":                   {"[Namespaces] 2", "orders", "shop"},
		":ns enter j enter":           {"· shop", "[0 All (2)]"},
		":ns_shop enter":              {"· shop", "[0 All (2)]"},
		":ctx enter":                  {"Context"},
		":ctx_nowhere enter":          {`There is no context "nowhere"`},
		":podz enter":                 {`There is no kind "podz". Did you mean`, "[0 All"},
		"/!worker enter":              {"Load balancer", "!worker-7"},
		"/!_worker enter":             {"Load balancer", "!worker-7"},
		"/web|db-0 enter":             {"service/web", "pod/db-0", "!shop/api"},
		"/-l_tier_in_(front) enter":   {"Load balancer", "!worker-7"},
		"/-l_tier!=front enter":       {"!Load balancer cleanup", "worker-7"},
		"/-l_tier_in_( enter":         {"That is no label selector"},
		"ctrl+p shop/api enter":       {"[Found]", "Service shop/api", "!worker-7"},
		"ctrl+p shop/api enter esc":   {"worker-7", "!Found"},
		"enter j j esc":               {"›▸ Node worker-7"},
		"e":                           {"EVIDENCE", "# To undo fix"},
		"":                            {"CHAIN", "CAUSE", "ONLY IF", "taint node worker-7", "!undo", "!more ─"},
		"N nowhere-at-all enter 2 1":  {"!Load balancer"},
	} {
		t.Run(keys, func(t *testing.T) {
			d := sit(t, incident(t), text.Look{}, 80, 24)
			d.press(keys)
			d.wantText(want...)
		})
	}
}

// heldBy gives a widget a finalizer, and so a root cause, of its own.
func heldBy(o *object.Object, finalizer string) object.Change {
	o.Finalizers = []object.Finalizer{{Name: finalizer}}
	return object.Change{Put: o}
}

func TestTenCausesShowWithTheWidestHarmFirst(t *testing.T) {
	f := newFeed(0, 0)
	d := sit(t, f, text.Look{}, 80, 24)
	var changes []object.Change
	for i := range 30 {
		changes = append(changes, heldBy(f.widget(i, true), fmt.Sprint("example.com/f", min(i, 25))))
	}
	f.changes <- changes
	d.await("Stuck (30)")
	if at, line := d.cursorLine(); at != 3 || !strings.Contains(line, "example.com/f25") || !strings.Contains(line, "5 Widgets") {
		t.Errorf("the cursor is on %d %q", at, line)
	}
	if shown := strings.Count(d.View(), "▸"); shown < 10 {
		t.Errorf("%d causes show:\n%s", shown, d.View())
	}
}

func TestOneListShowsWhatComes(t *testing.T) {
	f := newFeed(0, 3)
	d := sit(t, f, text.Look{}, 80, 24)
	d.wantText("[0 All (0)]", "Nothing is stuck, and there are no problems")
	f.changes <- []object.Change{{Put: f.widget(9, true)}}
	d.await("Stuck (1)")
	d.wantText("[0 All (1)]", "▾", "Widget shop/w9")
}

func TestTheCursorFollowsAnObjectToItsNewCause(t *testing.T) {
	f := newFeed(3, 0)
	d := sit(t, f, text.Look{}, 80, 24)
	d.press("j j")
	f.changes <- []object.Change{heldBy(f.widget(1, true), "example.com/other")}
	d.await("example.com/other")
	if _, line := d.cursorLine(); !strings.Contains(line, "shop/w1") {
		t.Errorf("the cursor is on %q", line)
	}
}

func TestAWordThatBeginsLikeTheFlagIsNoSelector(t *testing.T) {
	f := parseFilter("-lb")
	if !f.matches(nil, func() []string { return []string{"Service shop/web-lb"} }) {
		t.Errorf("got %+v", f)
	}
}

func TestWhatWentCanStillBeReportedOn(t *testing.T) {
	f := newFeed(2, 0)
	d := sit(t, f, text.Look{}, 120, 80)
	f.changes <- []object.Change{{At: time.Now(), Gone: f.widget(1, true)}}
	d.await("Stuck (1)")
	d.send(openMsg{d.env, f.widget(1, true).Key()})
	d.wantText("has been gone since", "It is gone.", "CAUSE")
	d.press("R")
	d.wantText("Widget shop/w1: gone", "example.com/keep", "| gone |  |")
}
