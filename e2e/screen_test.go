package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
)

// What the console's first line may say.
var (
	live     = regexp.MustCompile(`\blive\b`)
	stale    = regexp.MustCompile(`stale since`)
	blind    = regexp.MustCompile(`[1-9]\d* blind spot`)
	impaired = regexp.MustCompile(`loading|` + stale.String() + `|` + blind.String())
)

// roomy shows all four panes.
var roomy = terminal.Options{Width: 200, Height: 50}

// screen is holdup on a terminal.
type screen struct {
	*terminal.Terminal
	t *testing.T
}

func (u *user) open(args ...string) *screen {
	u.t.Helper()
	return u.openOn(roomy, args...)
}

func (u *user) openOn(options terminal.Options, args ...string) *screen {
	u.t.Helper()
	opened, err := terminal.Start(u.command(binary, args...), options)
	must(u.t, err)
	u.t.Cleanup(func() {
		opened.Close()
		wantNoText(u.t, opened.Raw(), "DATA RACE", "panic:")
	})
	return &screen{opened, u.t}
}

func (s *screen) press(keys ...string) {
	s.t.Helper()
	must(s.t, s.Press(keys...))
}

func (s *screen) await(parts ...string) {
	s.t.Helper()
	must(s.t, s.Await(func(text string) error { return holds(text, parts...) }))
}

func (s *screen) awaitNo(part string) {
	s.t.Helper()
	must(s.t, s.Await(func(text string) error {
		if strings.Contains(text, part) {
			return fmt.Errorf("%q is still shown", part)
		}
		return nil
	}))
}

func (s *screen) awaitHeader(state *regexp.Regexp) {
	s.t.Helper()
	must(s.t, s.Await(func(text string) error {
		if !state.MatchString(header(text)) {
			return fmt.Errorf("the header does not match %q", state)
		}
		return nil
	}))
}

// awaitFullSight waits until the console is live and has no blind spot.
func (s *screen) awaitFullSight() {
	s.t.Helper()
	must(s.t, s.Await(func(text string) error {
		if first := header(text); !live.MatchString(first) || impaired.MatchString(first) {
			return fmt.Errorf("the header reads %q", first)
		}
		return nil
	}))
}

// awaitBlindSpot waits until the list of blind spots names something.
func (s *screen) awaitBlindSpot(name string) {
	s.t.Helper()
	s.awaitHeader(blind)
	s.press("b")
	s.await(name)
	s.press(terminal.Escape)
}

// awaitDropped waits until an object is off the screen, or marked as gone wherever it still shows.
func (s *screen) awaitDropped(ref stage.Ref) {
	s.t.Helper()
	must(s.t, s.Await(func(text string) error {
		for line := range strings.Lines(text) {
			if strings.Contains(line, ref.String()) && !strings.Contains(line, "gone") {
				return fmt.Errorf("%s is still shown", ref)
			}
		}
		return nil
	}))
}

// find opens an object through the fuzzy search.
func (s *screen) find(ref stage.Ref) {
	s.t.Helper()
	// With the last letter left out, the whole name can only show as a result.
	s.press(terminal.CtrlP, ref.Name[:len(ref.Name)-1])
	s.await(ref.Name)
	s.press(terminal.Enter)
}

func (s *screen) exits(want int) {
	s.t.Helper()
	code, err := s.Wait()
	must(s.t, err)
	if code != want {
		s.t.Fatalf("exit code %d, want %d:\n%s", code, want, s.Screen())
	}
}

func header(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return first
}
