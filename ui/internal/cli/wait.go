package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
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

// isReady needs evidence, and data that is current.
func isReady(s subject) bool {
	return s.focus.Ready && s.view.Status.StaleSince.IsZero()
}

// failedFinally reports whether waiting is of no use, because nothing restarts a Job that has failed.
func failedFinally(focus *answer.Focus) bool {
	item := &focus.Item
	return item.Object.Key().BuiltIn() && item.Object.Kind == "Job" &&
		slices.ContainsFunc(item.Conditions, func(c answer.Condition) bool { return c.Type == "Failed" && c.Status == "True" })
}

// wait reports changes as they come. With -o json or yaml they go to stderr, and one document ends it.
func (c *cli) wait(ctx context.Context, s subject, until goal, timeout time.Duration) error {
	first, progress := s.focus.Item, c.Out
	gone := func() bool {
		absent := s.focus.Presence == answer.Absent || s.focus.Presence == answer.Found && s.focus.Item.Object.UID != first.Object.UID
		return absent && s.view.Status.StaleSince.IsZero()
	}
	reached := gone
	if until == goalReady {
		reached = func() bool { return isReady(s) }
	}
	if c.output.isData() {
		progress = c.Err
	} else if !reached() {
		if err := c.print(append(present.Why(&first, s.view.ObservedAt), text.Line{})); err != nil {
			return err
		}
	}
	late := fmt.Errorf("%s is not %s after %s", first.Object, until, timeout)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, late)
		defer cancel()
	}
	for said := ""; !reached(); {
		if now := summarize(s); now != said {
			said = now
			_, _ = fmt.Fprintln(progress, present.Stamp(s.view.ObservedAt), text.Clean(now))
		}
		if until == goalReady && failedFinally(s.focus) {
			return c.giveUp(s, errors.New(first.Object.String()+" has failed"))
		}
		if err := s.next(ctx); errors.Is(err, late) {
			if until == goalReady {
				late = fmt.Errorf("%w: %s", late, cmp.Or(present.Outage(s.view.Diagnosis), s.focus.Lacks))
			}
			return c.giveUp(s, late)
		} else if err != nil {
			return err
		}
	}
	if until == goalGone {
		return c.reportGone(s.view, first)
	}
	return c.reportReached(s.view, s.focus.Item, goalReady)
}

// giveUp ends with the last answer, which says what it still waits for.
func (c *cli) giveUp(s subject, reason error) error {
	item := s.focus.Item
	err := emit(c, s.view, []answer.Item{item}, true, func() error { return c.print(append([]text.Line{{}}, present.Why(&item, s.view.ObservedAt)...)) })
	c.remark(text.Clean(reason.Error()))
	c.code = exitFindings
	return err
}

func (c *cli) reportGone(view session.View, last answer.Item) error {
	return c.reportReached(view, answer.Item{Object: last.Object, State: answer.Gone, Health: answer.HealthUnknown, DeletionRequestedAt: last.DeletionRequestedAt}, goalGone)
}

func (c *cli) reportReached(view session.View, item answer.Item, reached goal) error {
	return emit(c, view, []answer.Item{item}, false, func() error {
		return c.print([]text.Line{text.Of(text.Plain, present.Stamp(view.ObservedAt)+" ").Add(text.Good, fmt.Sprintf("%s is %s.", item.Object, reached))})
	})
}

// summarize sums up an answer, with nothing in it that changes by the clock alone.
func summarize(s subject) string {
	if outage := present.Outage(s.view.Diagnosis); outage != "" {
		return outage
	}
	if s.focus.Presence == answer.Unreadable {
		return "not visible: " + s.focus.Hidden
	}
	parts := []string{string(s.focus.Item.State)}
	if item := s.focus.Item; item.State == answer.Live {
		if parts = []string{string(item.Health)}; len(item.Causes) == 0 {
			parts[0] += ": " + s.focus.Lacks
		}
	}
	for _, f := range s.focus.Item.Finalizers {
		parts = append(parts, "held by "+f.Name)
	}
	for _, cause := range present.Distinct(s.focus.Item.Causes) {
		parts = append(parts, fmt.Sprintf("%s (%d): %s", cause.Code, cause.Count, cause.Summary))
	}
	return strings.Join(parts, "; ")
}
