package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/session"
)

// resolveOrRecall is resolve that also finds an object which went during a recording, with the causes that it last had.
func (c *cli) resolveOrRecall(ctx context.Context, args []string, question answer.Question) (subject, error) {
	s, err := c.resolve(ctx, args, false, question)
	absent, isAbsent := errors.AsType[absentError](err)
	if !isAbsent {
		return s, err
	}
	replay, replayed := absent.session.Source.(*kube.Replay)
	at := slices.IndexFunc(absent.view.Focus, func(f answer.Focus) bool { return len(f.Item.Histories) > 0 })
	if !replayed || at < 0 {
		return s, err
	}
	focus := absent.view.Focus[at]

	question.Focus = []object.Key{focus.Key}
	before, err := c.start(ctx, replay.At(focus.Item.Since.Add(-time.Nanosecond))).Settle(ctx, question)
	if err != nil {
		return s, err
	}
	if last := before.Focus[0]; last.Presence == answer.Found {
		focus.Item, focus.Timeline.Events = session.WithLastAnswer(focus.Item, last.Item), last.Timeline.Events
	}
	return subject{Session: absent.session, view: absent.view, focus: &focus}, nil
}
