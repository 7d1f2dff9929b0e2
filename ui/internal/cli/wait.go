package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// goal is the value of --wait. It also takes every spelling of a boolean, where true means gone.
type goal string

const (
	noGoal    goal = ""
	goalGone  goal = "gone"
	goalReady goal = "ready"
)

func (g *goal) String() string { return string(*g) }
func (*goal) Type() string     { return "state" }

func (g *goal) Set(value string) error {
	switch wait, err := strconv.ParseBool(value); {
	case err == nil && !wait:
		*g = noGoal
	case err == nil:
		*g = goalGone
	case goal(value) == goalGone || goal(value) == goalReady:
		*g = goal(value)
	default:
		return errors.New("it must be gone or ready")
	}
	return nil
}

// failedFinally reports whether waiting is of no use, because nothing restarts a Job that has failed.
func failedFinally(focus *answer.Focus) bool {
	item := &focus.Item
	return item.Object.Key().BuiltIn() && item.Object.Kind == "Job" &&
		slices.ContainsFunc(item.Conditions, func(c answer.Condition) bool { return c.Type == "Failed" && c.Status == "True" })
}

// gate waits until objects are gone or ready.
type gate struct {
	*cli
	until    goal
	timeout  time.Duration
	failFast bool
	// several is set unless one object was named. none says why nothing is found, where that may be so.
	several bool
	none    string

	view session.View
	// first is how each object was first seen, and said the last line about it.
	first map[object.Key]answer.Item
	said  map[object.Key]string
}

// finalAfter is how long a cause has to stand before --fail-fast believes it. A deploy makes its objects one after the other.
const finalAfter = 10 * time.Second

// reached needs evidence, and data that is current.
func (g *gate) reached(focus *answer.Focus) bool {
	if !g.view.Status.StaleSince.IsZero() {
		return false
	} else if g.until == goalReady {
		return focus.Ready
	}
	return focus.Presence == answer.Absent || focus.Presence == answer.Found && focus.Item.Object.UID != g.first[focus.Key].Object.UID
}

// open returns what is still waited for, and whether the wait is over.
func (g *gate) open() (open []*answer.Focus, done bool) {
	for i := range g.view.Focus {
		focus := &g.view.Focus[i]
		if _, seen := g.first[focus.Key]; !seen {
			g.first[focus.Key] = focus.Item
		}
		if !g.reached(focus) {
			open = append(open, focus)
		}
	}
	// That a selector finds nothing shows that all is gone only where all can be seen, and never that it is ready.
	if g.none != "" && (len(g.view.Focus) == 0 && g.until == goalReady || g.until == goalGone && len(g.view.BlindSpots) > 0) {
		return open, false
	}
	return open, len(open) == 0
}

// wait reports changes as they come. With -o json or yaml they go to stderr, and one document ends it.
func (g *gate) wait(ctx context.Context, s *session.Session, view session.View) error {
	g.view, g.first, g.said = view, map[object.Key]answer.Item{}, map[object.Key]string{}
	s.Ask(view.Question)
	open, done := g.open()
	if !done && !g.several && !g.output.isData() {
		if err := g.print(append(present.Why(&open[0].Item, view.ObservedAt), text.Line{})); err != nil {
			return err
		}
	}
	deadline, finalSince := time.Now().Add(cmp.Or(g.timeout, math.MaxInt64)), time.Time{}
	for ; !done; open, done = g.open() {
		g.progress(open)
		wake := deadline
		if at := slices.IndexFunc(open, failedFinally); at >= 0 && g.until == goalReady {
			return g.giveUp(open[at].Item.Object.String() + " has failed")
		}
		if cause := g.finalCause(open); cause == nil {
			finalSince = time.Time{}
		} else if finalSince = cmp.Or(finalSince, time.Now()); time.Since(finalSince) >= finalAfter {
			return g.giveUp("waiting cannot help: " + cause.Title)
		} else if soon := finalSince.Add(finalAfter); soon.Before(wake) {
			wake = soon
		}
		if !time.Now().Before(deadline) {
			return g.giveUp(g.late(open))
		}
		limited, cancel := context.WithDeadline(ctx, wake)
		view, err := s.Next(limited)
		if cancel(); err == nil {
			g.view = view
		} else if ctx.Err() != nil {
			return err
		}
	}
	return g.finish()
}

func (g *gate) finalCause(open []*answer.Focus) *answer.Cause {
	for _, focus := range open {
		if at := slices.IndexFunc(focus.Item.Causes, func(cause answer.Cause) bool { return cause.Final() }); at >= 0 && g.failFast && g.view.Status.StaleSince.IsZero() {
			return &focus.Item.Causes[at]
		}
	}
	return nil
}

func (g *gate) late(open []*answer.Focus) string {
	if len(open) == 0 {
		return fmt.Sprintf("after %s, %s", g.timeout, g.none)
	}
	reason := fmt.Sprintf("%s is not %s after %s", open[0].Item.Object, g.until, g.timeout)
	if g.until == goalReady {
		reason += ": " + cmp.Or(present.Outage(g.view.Diagnosis), open[0].Lacks)
	}
	if len(open) > 1 {
		reason += fmt.Sprintf(" (and %d more)", len(open)-1)
	}
	return reason
}

// progress writes a line for each object whose state has changed. On a terminal, several share one line that is redrawn.
func (g *gate) progress(open []*answer.Focus) {
	out, stamp := g.Out, present.Stamp(g.view.ObservedAt)
	if g.output.isData() {
		out = g.Err
	}
	if width, _, is := terminal(out); is && g.several {
		line := fmt.Sprintf("%d of %d %s", len(g.view.Focus)-len(open), len(g.view.Focus), g.until)
		if len(open) > 0 {
			line += "; " + open[0].Item.Object.String() + " is " + summarize(g.view, open[0])
		}
		_, _ = fmt.Fprint(out, "\r\x1b[K"+text.Of(text.Plain, line).Fit(width-1).String())
		return
	}
	for i := range g.view.Focus {
		focus, line := &g.view.Focus[i], string(g.until)
		if slices.Contains(open, focus) {
			line = summarize(g.view, focus)
		}
		if g.said[focus.Key] == line || g.said[focus.Key] == "" && line == string(g.until) {
			continue
		}
		if g.said[focus.Key] = line; g.several {
			line = focus.Item.Object.String() + ": " + line
		}
		_, _ = fmt.Fprintln(out, stamp, text.Clean(line))
	}
}

func (g *gate) clearProgress() {
	for _, out := range []io.Writer{g.Out, g.Err} {
		if _, _, is := terminal(out); is && g.several {
			_, _ = fmt.Fprint(out, "\r\x1b[K")
		}
	}
}

// giveUp ends with the last answer, which says what it still waits for.
func (g *gate) giveUp(reason string) error {
	g.clearProgress()
	items := itemsOf(g.view.Focus)
	err := emit(g.cli, g.view, items, true, func() error {
		return g.print(append([]text.Line{{}}, explanation(items, g.several, g.view.ObservedAt)...))
	})
	g.remark(reason)
	g.code = exitFindings
	return err
}

func (g *gate) finish() error {
	g.clearProgress()
	items := itemsOf(g.view.Focus)
	for i := range items {
		if g.until == goalGone {
			items[i] = goneItem(g.first[g.view.Focus[i].Key])
		}
	}
	if !g.several {
		return g.reportReached(g.view, items, items[0].Object.String()+" is "+string(g.until))
	}
	return g.reportReached(g.view, items, fmt.Sprintf("All is %s: %s", g.until, present.Count(len(g.first), "object")))
}

func goneItem(last answer.Item) answer.Item {
	return answer.Item{Object: last.Object, State: answer.Gone, Health: answer.HealthUnknown, DeletionRequestedAt: last.DeletionRequestedAt}
}

// summarize sums up an answer, with nothing in it that changes by the clock alone.
func summarize(view session.View, focus *answer.Focus) string {
	if outage := present.Outage(view.Diagnosis); outage != "" {
		return outage
	}
	if focus.Presence == answer.Unreadable {
		return "not visible: " + focus.Hidden
	}
	parts := []string{string(focus.Item.State)}
	if item := focus.Item; item.State == answer.Live {
		if parts = []string{string(item.Health)}; len(item.Causes) == 0 {
			parts[0] += ": " + focus.Lacks
		}
	}
	for _, f := range focus.Item.Finalizers {
		parts = append(parts, "held by "+f.Name)
	}
	for _, cause := range present.Distinct(focus.Item.Causes) {
		parts = append(parts, fmt.Sprintf("%s (%d): %s", cause.Code, cause.Count, cause.Summary))
	}
	return strings.Join(parts, "; ")
}

func (c *cli) reportGone(view session.View, last answer.Item) error {
	return c.reportReached(view, []answer.Item{goneItem(last)}, last.Object.String()+" is gone")
}

func (c *cli) reportReached(view session.View, items []answer.Item, sentence string) error {
	return emit(c, view, items, false, func() error {
		return c.print([]text.Line{text.Of(text.Plain, present.Stamp(view.ObservedAt)+" ").Add(text.Good, sentence+".")})
	})
}
