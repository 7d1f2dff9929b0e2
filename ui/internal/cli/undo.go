package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/settings"
	"github.com/holdup/holdup/ui/internal/text"
)

func (c *cli) undoCommand() *cobra.Command {
	var flags writeFlags
	var dismiss bool
	command := &cobra.Command{
		Use: "undo [ID]", Short: "Reverse a fix; with no ID, list the fixes that still stand", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFix,
		RunE: c.runs(func(ctx context.Context, args []string) error {
			switch {
			case len(args) == 0 && (dismiss || flags.unattended()):
				return usageErrorf("name the fix by its ID; undo alone lists them")
			case len(args) == 0:
				return c.listFixes()
			case c.output != "" || c.exitCode || dismiss && flags.dryRun:
				return usageErrorf("-o and --exit-code go with the list, and --dry-run with a write")
			case dismiss:
				return c.dismiss(args[0])
			}
			return c.undo(ctx, args[0], &flags)
		}),
	}
	flags.addTo(command, "go on although a namespace that the fix created has content, or no UID shows that this is the fix's cluster")
	command.Flags().BoolVar(&dismiss, "dismiss", false, "leave a temporary fix in place, and stop the console's reminder")
	return c.addOutputFlags(command)
}

func completeFix(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	fixes, _ := kube.Fixes(settings.StateDir())
	for _, fix := range fixes {
		if len(args) == 0 {
			ids = append(ids, cobra.CompletionWithDesc(text.Clean(fix.ID), text.Clean(fix.Object.String())))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// listFixes needs no cluster, and lists the fixes on all of them.
func (c *cli) listFixes() error {
	fixes, err := kube.Fixes(settings.StateDir())
	if err != nil {
		c.remark("Not listed: " + err.Error())
	}
	now := time.Now().UTC().Truncate(time.Second)
	return emit(c, session.View{Diagnosis: &answer.Diagnosis{ObservedAt: now}}, fixes, len(fixes) > 0, func() error {
		rows := [][]string{{"ID", "AGE", "CONTEXT", "OBJECT", "STATE", "FIX", "SERVER"}}
		for _, fix := range fixes {
			rows = append(rows, []string{fix.ID, present.Age(fix.At, now), cmp.Or(fix.Context, fix.Server), fix.Object.String(), present.FixState(fix), fix.Text, fix.Server})
		}
		return c.table(rows, 6, "No fix stands that can be undone.")
	})
}

func standingFix(id string) *kube.Fix {
	fixes, _ := kube.Fixes(settings.StateDir())
	if at := slices.IndexFunc(fixes, func(fix *kube.Fix) bool { return strings.EqualFold(fix.ID, id) }); at >= 0 {
		return fixes[at]
	}
	return nil
}

func (c *cli) dismiss(id string) error {
	fix := standingFix(id)
	if fix == nil {
		return fmt.Errorf("no fix %q stands; undo with no ID lists them", id)
	}
	if err := fix.Dismiss(); err != nil {
		return err
	}
	return c.print([]text.Line{text.Of(text.Plain, "Dismissed. The fix stays in place, and can still be undone.")})
}

func (c *cli) undo(ctx context.Context, id string, flags *writeFlags) error {
	if err := c.mayWrite("undo", flags); err != nil {
		return err
	}
	source, err := c.open(ctx, false)
	if err != nil {
		return err
	}
	for {
		plan, err := source.(*kube.Cluster).PlanUndo(ctx, id)
		if fix := standingFix(id); errors.Is(err, kube.ErrOtherCluster) && fix != nil {
			return fmt.Errorf("%w; run: %s", err, present.UndoCommand(c.program, fix))
		} else if err != nil {
			return err
		}
		if len(plan.Diff) == 0 {
			consent := kube.Consent{Yes: true, Force: flags.force}
			if err = plan.Check(consent); err == nil && !flags.dryRun {
				_, err = plan.Apply(ctx, consent)
			}
			if err != nil {
				return err
			}
			return c.print([]text.Line{present.NothingToUndo(plan)})
		}
		if err := c.print(present.Plan("Undo this fix", plan)); err != nil {
			return err
		}
		consent, err := c.consent(ctx, plan, flags, "undo the fix")
		if err != nil {
			return err
		} else if flags.dryRun {
			return c.print(spaced(present.DryRunPassed))
		}
		outcome, err := plan.Apply(ctx, consent)
		if err == nil {
			return c.print(spaced(present.Outcome("The fix was undone.", outcome)...))
		} else if !errors.Is(err, kube.ErrChanged) || flags.yes {
			return c.fail(err)
		}
		c.remark(changedAgain)
	}
}
