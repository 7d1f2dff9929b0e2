package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/report"
	"github.com/holdup/holdup/ui/internal/text"
)

// objectCommand is a command about one object.
func (c *cli) objectCommand(name, short string, work func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{Use: name + " KIND/NAME", Short: short, Args: oneObject, ValidArgsFunction: c.completeObject, RunE: c.runs(work)}
}

func (c *cli) whyCommand() *cobra.Command {
	var wait bool
	command := c.objectCommand("why", "Explain one object: its chain, causes, finalizers, conditions and warnings", func(ctx context.Context, args []string) error {
		if wait && c.replayed() {
			return wrongCallf("--wait needs a live cluster")
		}
		s, err := c.resolve(ctx, args, wait, c.question())
		if err != nil {
			return err
		}
		if wait {
			return c.waitUntilGone(ctx, s)
		}
		item := s.focus.Item
		findings := item.State == answer.Stuck || item.State == answer.Live && len(item.Causes) > 0 || item.Remediation != nil
		return emit(c, s.view, []answer.Item{item}, findings, func() error { return c.print(present.Why(&item, s.view.ObservedAt)) })
	})
	command.Flags().BoolVar(&wait, "wait", false, "report changes until the object is gone")
	return c.addOutputFlags(command)
}

// waitUntilGone reports changes as they come. With -o json or yaml they go to stderr, and one document ends it.
func (c *cli) waitUntilGone(ctx context.Context, s subject) error {
	first, progress := s.focus.Item, c.Out
	if c.output.isData() {
		progress = c.Err
	} else if err := c.print(append(present.Why(&first, s.view.ObservedAt), text.Line{})); err != nil {
		return err
	}
	for said := standing(s); s.focus.Presence != answer.Absent && (s.focus.Presence != answer.Found || s.focus.Item.Object.UID == first.Object.UID); {
		if now := standing(s); now != said {
			said = now
			_, _ = fmt.Fprintln(progress, present.Stamp(s.view.ObservedAt), text.Clean(now))
		}
		if err := s.next(ctx); err != nil {
			return err
		}
	}
	gone := answer.Item{Object: first.Object, State: answer.Gone, DeletionRequestedAt: first.DeletionRequestedAt}
	return emit(c, s.view, []answer.Item{gone}, false, func() error {
		return c.print([]text.Line{text.Of(text.Plain, present.Stamp(s.view.ObservedAt)+" ").Add(text.Good, first.Object.String()+" is gone.")})
	})
}

// standing sums up an answer, with nothing in it that changes by the clock alone.
func standing(s subject) string {
	if since := s.view.Status.StaleSince; !since.IsZero() {
		return "stale since " + present.Stamp(since)
	}
	if s.focus.Presence == answer.Unreadable {
		return "not in view: " + s.focus.Hidden
	}
	parts := []string{string(s.focus.Item.State)}
	for _, f := range s.focus.Item.Finalizers {
		parts = append(parts, "held by "+f.Name)
	}
	for _, cause := range present.Distinct(s.focus.Item.Causes) {
		parts = append(parts, fmt.Sprintf("%s (%d): %s", cause.Code, cause.Count, cause.Summary))
	}
	return strings.Join(parts, "; ")
}

func (c *cli) timelineCommand() *cobra.Command {
	return c.addOutputFlags(c.objectCommand("timeline", "List an object's condition changes, finalizer changes and events in order", func(ctx context.Context, args []string) error {
		question := c.question()
		question.Events = true
		s, err := c.resolve(ctx, args, false, question)
		if err != nil {
			return err
		}
		timeline := s.focus.Timeline
		return emit(c, s.view, []answer.Timeline{timeline}, s.focus.Item.State == answer.Stuck, func() error {
			var rows [][]string
			for _, t := range timeline.Transitions {
				origin := map[bool]string{false: "object", true: "seen"}[t.Observed]
				rows = append(rows, []string{present.Stamp(t.At), present.Age(t.At, s.view.ObservedAt), present.Change(t), t.Reason, t.Message, origin})
			}
			for _, e := range timeline.Events {
				what := e.Type + " event"
				if e.Count > 1 {
					what += fmt.Sprintf(" (x%d)", e.Count)
				}
				rows = append(rows, []string{present.Stamp(e.LastSeen), present.Age(e.LastSeen, s.view.ObservedAt), what, e.Reason, e.Message, e.Source})
			}
			slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
			return c.table(slices.Insert(rows, 0, []string{"TIME", "AGE", "CHANGE", "REASON", "MESSAGE", "SOURCE"}), 5, "No conditions, finalizers or events on record.")
		})
	}))
}

func (c *cli) preflightCommand() *cobra.Command {
	return c.addOutputFlags(c.objectCommand("preflight", "Before a delete: what would hang, be refused or be left behind", func(ctx context.Context, args []string) error {
		s, err := c.resolve(ctx, args, false, answer.Question{})
		if err == nil {
			err = s.again(ctx, answer.Question{Preflight: s.focus.Key})
		}
		if err != nil {
			return err
		}
		items := s.view.Preflight
		return emit(c, s.view, items, len(items) > 0, func() error {
			if c.output == asWide {
				return c.itemTable(s.view, items, present.Preflight(s.focus.Item.Object, nil, s.view.ObservedAt)[0].String())
			}
			return c.print(present.Preflight(s.focus.Item.Object, items, s.view.ObservedAt))
		})
	}))
}

func (c *cli) logsCommand() *cobra.Command {
	var unfold bool
	command := c.objectCommand("logs", "Show the log of the controller that holds an object, the fatal line first", func(ctx context.Context, args []string) error {
		s, err := c.resolve(ctx, args, false, c.question())
		if err != nil {
			return err
		}
		if s.focus.Presence != answer.Found {
			return errors.New(s.focus.Key.String() + " does not exist")
		} else if s.focus.NoLog != "" {
			return errors.New("no log: " + s.focus.NoLog)
		}
		var lines []text.Line
		from := s.focus.Log
		if err := s.Source.Log(ctx, from, false, func(log kube.Log) { lines = present.Log(log, from, s.focus.Item.Object, unfold) }); err != nil {
			return fmt.Errorf("cannot read the log of %s: %w", from.Pod, err)
		}
		return c.painter().Print(c.Out, lines, 0)
	})
	command.Flags().BoolVar(&unfold, "unfold", false, "print every line as it is, usage text, traces and repeats included")
	return command
}

func (c *cli) reportCommand() *cobra.Command {
	command := c.objectCommand("report", "Write Markdown for a ticket, on the whole cluster or one object", func(ctx context.Context, args []string) error {
		content, err := c.reportContent(ctx, args)
		if err == nil {
			_, err = io.WriteString(c.Out, report.Markdown(content))
		}
		return err
	})
	command.Use, command.Args = "report [KIND/NAME]", func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return oneObject(command, args)
	}
	return command
}

func (c *cli) reportContent(ctx context.Context, args []string) (report.Content, error) {
	question := c.question()
	if len(args) > 0 {
		s, err := c.resolve(ctx, args, false, question)
		if err != nil {
			return report.Content{}, err
		}
		return report.OfItem(s.Source.About().Label, s.view.Diagnosis, &s.focus.Item), nil
	}
	s, err := c.session(ctx, false)
	if err != nil {
		return report.Content{}, err
	}
	question.Deletions, question.Problems, question.Remediations = true, true, true
	view, err := s.Settle(ctx, question)
	if err != nil {
		return report.Content{}, err
	}
	return report.Content{
		Cluster: s.Source.About().Label, At: view.ObservedAt, Items: slices.Concat(view.Deletions, view.Problems), Remediations: view.Remediations, BlindSpots: view.BlindSpots,
	}, nil
}
