package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
)

func (c *cli) logs(ctx context.Context, args []string, container string, previous, unfold bool) error {
	s, err := c.resolve(ctx, args, false, c.question())
	if err != nil {
		return err
	}
	if s.focus.Presence != answer.Found {
		return errors.New(s.focus.Key.String() + " does not exist")
	} else if s.focus.NoLog != "" {
		return errors.New("no log: " + s.focus.NoLog)
	}
	from := s.focus.Log
	if container != "" && container != from.Container {
		from = answer.LogSource{Pod: from.Pod, Container: container}
	}
	from.Previous = from.Previous || previous
	var log kube.Log
	if err := s.Source.Log(ctx, from, false, func(read kube.Log) { log = read }); err != nil {
		return fmt.Errorf("cannot read the log of %s: %w", from.Pod, err)
	}
	if previous && !log.Previous {
		return fmt.Errorf("there is no previous log of %s, container %s", from.Pod, from.Container)
	}
	if c.output.isData() {
		return emit(c, s.view, []present.LogSummary{present.SummarizeLog(log, from, s.focus.Item.Object)}, false, nil)
	}
	return c.painter().Print(c.Out, present.Log(log, from, s.focus.Item.Object, unfold), 0)
}

func (c *cli) logsCommand() *cobra.Command {
	var unfold, previous bool
	var container string
	command := c.objectCommand("logs", "Show the log that tells of an object, its own or its controller's, the fatal line first", func(ctx context.Context, args []string) error {
		return c.logs(ctx, args, container, previous, unfold)
	})
	command.Flags().BoolVar(&unfold, "unfold", false, "print every line as it is, usage text, traces and repeats included")
	command.Flags().BoolVarP(&previous, "previous", "p", false, "read the log of the previous container; one that is crashing needs no flag")
	command.Flags().StringVarP(&container, "container", "c", "", "read this container in place of the failing or the main one")
	command.Flags().VarP(&c.output, "output", "o", "table, json or yaml; the last two hold the fatal lines and those about the object")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return command
}
