package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// catchUp is how long a command waits for its watch to show a change that it knows has happened.
const catchUp = 10 * time.Second

type releaseFlags struct {
	writeFlags
	finalizer, selector string
	all                 bool
}

func (c *cli) releaseCommand() *cobra.Command {
	var flags releaseFlags
	command := c.objectCommand("release", "Remove one finalizer from a terminating object, or from all of a kind, with guards", func(ctx context.Context, args []string) error {
		if err := c.mayWrite("release", &flags.writeFlags); err != nil {
			return err
		}
		if flags.all {
			return c.releaseAll(ctx, args[0], &flags)
		}
		return c.release(ctx, args, &flags)
	})
	command.Use = "release (KIND/NAME | KIND --all) --finalizer NAME"
	command.Args = func(command *cobra.Command, args []string) error {
		switch {
		case flags.all && (len(args) != 1 || strings.Contains(args[0], "/")):
			return errors.New("--all takes one KIND, and no name")
		case flags.all:
			return nil
		case command.Flags().Changed("selector"):
			return errors.New("--selector goes with --all")
		}
		return oneObject(command, args)
	}
	command.Flags().StringVar(&flags.finalizer, "finalizer", "", "the `NAME` of the finalizer to remove")
	command.Flags().BoolVar(&flags.all, "all", false, "release every terminating object of the kind, in the namespace or with -A in all")
	command.Flags().StringVarP(&flags.selector, "selector", "l", "", "with --all, only the objects that match this label `SELECTOR`")
	flags.addTo(command, "go on although the object is in use, its controller makes progress, or holdup cannot see enough to tell")
	_ = command.MarkFlagRequired("finalizer")
	return command
}

func (c *cli) release(ctx context.Context, args []string, flags *releaseFlags) error {
	s, err := c.resolve(ctx, args, true, answer.Question{Release: true})
	if err != nil {
		return err
	}
	for {
		shown := s.focus.Item.Object
		aftermath := func() []text.Line { return present.Aftermath(shown, s.focus, s.Source.Now()) }
		outcome, err := c.releaseShown(ctx, s, flags)
		switch {
		case errors.Is(err, kube.ErrChanged):
			s.awaitChange(ctx)
			if flags.unattended() || s.focus.Item.Object.UID != shown.UID {
				return errors.Join(err, c.print(spaced(aftermath()...)))
			}
			c.remark(changedAgain)
		case err != nil && outcome.Backup != "":
			return c.fail(err)
		case err != nil:
			return err
		case flags.dryRun:
			return c.print(spaced(present.DryRunPassed))
		default:
			s.awaitChange(ctx)
			return c.print(spaced(slices.Concat(present.Outcome("Removed "+flags.finalizer+".", outcome), aftermath())...))
		}
	}
}

// releaseShown shows the present answer, and writes against that very version.
func (c *cli) releaseShown(ctx context.Context, s subject, flags *releaseFlags) (outcome kube.Outcome, err error) {
	plan, err := s.cluster().PlanRelease(s.focus, flags.finalizer)
	if err == nil {
		err = plan.Inspect(ctx)
	}
	if err != nil {
		return outcome, err
	}
	if err := c.print(present.Release(&s.focus.Item, plan, s.Source.Now())); err != nil {
		return outcome, err
	}
	consent, err := c.consent(ctx, plan, &flags.writeFlags, "remove the finalizer")
	if err != nil {
		return outcome, err
	} else if flags.dryRun {
		return outcome, plan.DryRun(ctx)
	}
	return plan.Apply(ctx, consent)
}

// cluster is for commands that have refused any other source.
func (s *subject) cluster() *kube.Cluster { return s.Source.(*kube.Cluster) }

// awaitChange waits for the answer about a later version of the object, or about its absence.
func (s *subject) awaitChange(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catchUp)
	defer cancel()
	for shown := s.focus.Item.Subject; s.next(ctx) == nil; {
		if now := s.focus.Item.Subject; now == nil || now.ResourceVersion != shown.ResourceVersion {
			return
		}
	}
}
