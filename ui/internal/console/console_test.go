package console

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

var update = flag.Bool("update", false, "write the golden files")

// desk drives the console without a terminal, and lets each key have its whole effect before the next.
type desk struct {
	*app
	tb  testing.TB
	out strings.Builder
}

func sit(tb testing.TB, source kube.Source, look text.Look, width, height int) *desk {
	tb.Helper()
	return sitWith(tb, Options{Session: session.Start(tb.Context(), source, model.Settings{Context: "prod"})}, look, width, height)
}

func sitWith(tb testing.TB, options Options, look text.Look, width, height int) *desk {
	tb.Helper()
	tb.Setenv("TMUX", "")
	keys, err := keymap.New(nil)
	if err != nil {
		tb.Fatal(err)
	}
	d := &desk{tb: tb}
	options.Question, options.Keys, options.Painter, options.Out = answer.Question{OlderThan: time.Minute}, keys, text.NewPainter(look), &d.out
	d.app = newApp(tb.Context(), options)
	d.send(tea.WindowSizeMsg{Width: width, Height: height})
	return d
}

func incident(t *testing.T) kube.Source {
	t.Helper()
	source, err := kube.OpenFiles([]string{"../../testdata/incident.yaml"}, kube.FileOptions{Complete: true})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func (d *desk) send(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, command := range batch {
			d.send(command())
		}
		return
	}
	if _, command := d.Update(msg); command != nil {
		if next := command(); next != nil {
			d.send(next)
		}
	}
	for slices.ContainsFunc(d.clusters, lagging) {
		d.receive()
	}
	d.View()
}

func lagging(c *env) bool {
	return c.member.Failure == nil && (!c.view.Settled || !reflect.DeepEqual(c.view.Question, c.asked))
}

func (d *desk) receive() {
	views, changed := d.feeds()
	select {
	case view := <-views:
		d.send(view)
	case <-changed:
		d.send(fleetMsg(d.Fleet.Members()))
	case <-time.After(time.Minute):
		d.tb.Fatalf("no view came:\n%s", d.View())
	}
}

var namedKeys = map[string]tea.KeyType{"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "ctrl+p": tea.KeyCtrlP}

// press takes keys with spaces between them. An underscore is typed as a space.
func (d *desk) press(keys string) {
	for name := range strings.FieldsSeq(keys) {
		key := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(strings.ReplaceAll(name, "_", " "))}
		if named, ok := namedKeys[name]; ok {
			key = tea.KeyMsg{Type: named}
		}
		d.send(key)
	}
}

func TestScreens(t *testing.T) {
	for _, c := range []struct {
		name, keys    string
		width, height int
		ascii         bool
	}{
		{"start", "", 80, 24, false},
		{"wide", "", 160, 40, false},
		{"cramped", "", 60, 15, false},
		{"too-small", "", 40, 10, false},
		{"ascii-timeline", "tab tab", 80, 24, true},
		{"opened", "enter j", 80, 24, false},
		{"walked", "enter j enter enter", 80, 24, false},
		{"details", "e", 80, 24, false},
		{"described", "j d", 80, 40, false},
		{"services", ":svc enter", 80, 24, false},
		{"filtered-warnings", "/balancer enter tab tab tab", 80, 24, false},
		{"not-overdue", "a G", 80, 24, false},
		{"problems", "2", 80, 24, false},
		{"events", "4", 80, 24, false},
		{"changes", "5", 80, 24, false},
		{"changes-wide", "5 j enter", 160, 40, false},
		{"finder", "ctrl+p wrk7", 80, 24, false},
		{"found", "ctrl+p wrk7 enter", 80, 24, false},
		{"namespace", "N shop enter", 80, 24, false},
		{"finalizers-read-only", "G f x", 80, 24, false},
		{"yaml", "G y", 80, 24, false},
		{"help", "?", 80, 24, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := sit(t, incident(t), text.Look{Styled: true, Colour: true, ASCII: c.ascii}, c.width, c.height)
			d.press(c.keys)
			got, path := ansi.Strip(d.View())+"\n", filepath.Join("testdata", c.name+".golden")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, _ := os.ReadFile(path); got != string(want) {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if strings.Contains(d.View(), "\x1b[2J") {
				t.Error("an event's escape sequence reached the screen")
			}
		})
	}
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	d := sit(t, incident(t), text.Look{}, 80, 24)
	for _, keys := range []string{"", "tab tab", "z", "esc esc f", "esc p", "esc b", "esc R", "esc l", "esc e", "esc d", "esc 3", "5", ":pods enter", "4 ctrl+p"} {
		d.press(keys)
		for _, size := range [][2]int{{60, 15}, {80, 24}, {129, 60}, {130, 30}, {200, 50}, {400, 16}} {
			d.send(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			lines := strings.Split(d.View(), "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) > size[0] || len(lines) != size[1] {
					t.Fatalf("after %q, the screen is not %v:\n%s", keys, size, d.View())
				}
			}
		}
	}
}

func TestCopyTakesThePreconditionAlong(t *testing.T) {
	d := sit(t, incident(t), text.Look{}, 80, 24)
	d.press("c")
	want := "# Only if the machine is powered off, else two writers may share a volume\n" +
		"kubectl --context prod taint node worker-7 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
	if got := d.out.String(); got != ansi.SetSystemClipboard(want) {
		t.Errorf("got %q", got)
	}
}
