package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
)

func (c *cli) whyCommand() *cobra.Command {
	var until goal
	var timeout time.Duration
	command := c.objectCommand("why", "Explain one object: its chain, causes, finalizers, conditions and warnings", func(ctx context.Context, args []string) error {
		wait, question := until != noGoal, c.question()
		switch {
		case wait && c.replayed():
			return usageErrorf("--wait needs a live cluster")
		case timeout < 0 || timeout > 0 && !wait:
			return usageErrorf("--timeout needs --wait, and must not be negative")
		}
		question.Logs = true
		s, err := c.resolve(ctx, args, wait, question)
		if absent, is := errors.AsType[absentError](err); is && until == goalGone {
			c.remark(absent.Error()) // the name may be a typo
			return c.reportGone(absent.view, answer.Item{Object: absent.ref})
		}
		if err != nil {
			return err
		}
		if wait {
			return c.wait(ctx, s, until, timeout)
		}
		item := s.focus.Item
		findings := item.State == answer.Stuck || item.State == answer.Live && s.focus.Health.State == answer.Failing || item.Remediation != nil
		if c.exitCode && item.Health == answer.HealthUnknown && !s.focus.Ready {
			c.code = exitBlindSpots
		}
		return emit(c, s.view, []answer.Item{item}, findings, func() error { return c.print(present.Why(&item, s.view.ObservedAt)) })
	})
	command.Flags().Var(&until, "wait", "report changes until the object is gone, or with --wait=ready until it is healthy")
	command.Flags().Lookup("wait").NoOptDefVal = string(goalGone)
	command.Flags().DurationVar(&timeout, "timeout", 0, "with --wait, give up after this long and exit with 3; 0 waits for ever")
	return c.addOutputFlags(command)
}
