package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

type fixFlags struct {
	writeFlags
	cause   string
	step    int
	timeout time.Duration
}

func (c *cli) fixCommand() *cobra.Command {
	var flags fixFlags
	command := c.objectCommand("fix", "Carry out one of the steps that why suggests, with guards, and watch whether the wait clears", func(ctx context.Context, args []string) error {
		return c.fix(ctx, args, &flags)
	})
	command.Flags().StringVar(&flags.cause, "cause", "", "take the step from the cause with this `CODE`")
	command.Flags().IntVar(&flags.step, "step", 0, "the step's number `N`, as why shows it; by default the first that holdup can carry out")
	durationVar(command.Flags(), &flags.timeout, "timeout", 30*time.Second, "how long to watch afterwards")
	flags.addTo(command, "with --yes, vouch for a step's precondition, or accept that it cannot be undone")
	_ = command.RegisterFlagCompletionFunc("cause", cobra.FixedCompletions(codes(), cobra.ShellCompDirectiveNoFileComp))
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		switch {
		case command.Flags().Changed("step") && flags.step < 1:
			return errors.New("--step counts from 1")
		case flags.timeout < 0:
			return errors.New("--timeout must not be negative")
		case flags.cause == "":
			return nil
		}
		values := []string{flags.cause}
		err := spelled("--cause", values, codes())
		flags.cause = values[0]
		return err
	}
	return command
}

func (c *cli) fix(ctx context.Context, args []string, flags *fixFlags) error {
	if err := c.mayWrite("fix", &flags.writeFlags); err != nil {
		return err
	}
	s, err := c.resolve(ctx, args, true, answer.Question{Release: true})
	if err != nil {
		return err
	}
	named := s.focus.Item.Object
	// asked is the object of the last prompt. A namesake of it must not be written to by someone who only confirms again.
	var asked answer.Ref
	for {
		cause, step, err := flags.choose(new(s.focus.Item.Explained()))
		if err != nil {
			return err
		}
		plan, err := s.planFix(ctx, cause, step)
		if err != nil {
			return err
		}
		if s.focus.Item.Object.UID != named.UID || plan.Object.Key() == asked.Key() && plan.Object.UID != asked.UID {
			return fmt.Errorf("it has been deleted and created again: %w", kube.ErrChanged)
		}
		asked = plan.Object
		heading := []text.Line{text.Of(text.Strong, named.String()+" waits on:")}
		if err := c.print(slices.Concat(heading, present.Verdict(cause, s.Source.Now()), spaced(present.Plan("Fix", plan)...))); err != nil {
			return err
		}
		consent, err := c.consent(ctx, plan, &flags.writeFlags, "make this change")
		if err != nil {
			return err
		} else if flags.dryRun {
			return c.print(spaced(present.DryRunPassed))
		}
		outcome, err := plan.Apply(ctx, consent)
		switch {
		case errors.Is(err, kube.ErrChanged) && !flags.yes:
			c.remark(changedAgain)
			if err := s.again(ctx, answer.Question{Release: true}); err != nil {
				return err
			}
		case err != nil:
			_ = c.print(c.fixOutcome("", outcome))
			return c.fail(err)
		default:
			// The write was made, so nothing from here on is a failure.
			_ = c.print(spaced(c.fixOutcome("The change was made.", outcome)...))
			c.watchAfterFix(ctx, s, cause.ID(), flags.timeout)
			if outcome.Fix != nil && outcome.Fix.Temporary {
				_ = c.print(spaced(text.Of(text.Warn, "This fix is temporary. Undo it once the wait has cleared:"), c.undoLine(outcome.Fix)))
			}
			return nil
		}
	}
}

// choose picks a step. The removal of a finalizer is the default only where no cause has another action.
func (f *fixFlags) choose(item *answer.Item) (*answer.Cause, answer.Step, error) {
	var found []answer.Code
	for _, lastResort := range []bool{false, true} {
		for i := range item.Causes {
			cause := &item.Causes[i]
			if !slices.Contains(found, cause.Code) {
				found = append(found, cause.Code)
			}
			for n, step := range cause.Next {
				if step.Action != nil && step.LastResort == lastResort && (f.cause == "" || f.cause == string(cause.Code)) && (f.step == 0 || f.step == n+1) {
					return cause, step, nil
				}
			}
		}
	}
	switch {
	case len(found) == 0:
		return nil, answer.Step{}, fmt.Errorf("nothing holds %s, so there is nothing to fix", item.Object)
	case f.cause != "" && !slices.Contains(found, answer.Code(f.cause)):
		return nil, answer.Step{}, fmt.Errorf("%s has no cause %s; it has %s", item.Object, f.cause, found)
	case f.step > 0:
		return nil, answer.Step{}, fmt.Errorf("%s has no step %d that holdup can carry out; why shows the steps", item.Object, f.step)
	}
	return nil, answer.Step{}, fmt.Errorf("every step for %s needs a person; why shows them", item.Object)
}

func (s *subject) planFix(ctx context.Context, cause *answer.Cause, step answer.Step) (*kube.Plan, error) {
	target := s.focus
	if key := step.Action.Object.Key(); step.Action.Finalizer != "" && key != s.focus.Key {
		question := s.view.Question
		question.Focus = append(slices.Clone(question.Focus), key)
		s.view.Question, s.standing = question, false
		if err := s.next(ctx); err != nil {
			return nil, err
		}
		target = &s.view.Focus[len(s.view.Focus)-1]
	}
	return s.cluster().PlanFix(ctx, cause, step, target)
}

func (c *cli) fixOutcome(done string, outcome kube.Outcome) []text.Line {
	lines := present.Outcome(done, outcome)
	if outcome.Fix != nil {
		lines = append(lines, text.Of(text.Plain, "Undo: ").Join(c.undoLine(outcome.Fix)).Verbatim())
	}
	return lines
}

func (c *cli) undoLine(fix *kube.Fix) text.Line {
	return text.Of(text.Accent, present.UndoCommand(c.program, fix)).Verbatim()
}

func (c *cli) watchAfterFix(ctx context.Context, s subject, fixed answer.CauseID, timeout time.Duration) {
	if timeout == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	before := s.focus.Item.Object
	c.remark(fmt.Sprintf("Watching for up to %s; ctrl+c stops watching.", timeout))
	for s.next(ctx) == nil && !present.Cleared(before, s.focus) {
		continue
	}
	_ = c.print(spaced(present.AfterFix(before, fixed, s.focus, s.Source.Now())...))
}
