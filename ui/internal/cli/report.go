package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/report"
)

func (c *cli) reportCommand() *cobra.Command {
	command := c.objectCommand("report", "Write Markdown for a ticket, on the whole cluster or one object", func(ctx context.Context, args []string) error {
		content, err := c.reportContent(ctx, args)
		if err == nil {
			_, err = io.WriteString(c.Out, report.Markdown(content))
		}
		return err
	})
	command.Use, command.Args = "report [KIND/NAME]", atMostOneObject
	return command
}

func (c *cli) reportContent(ctx context.Context, args []string) (report.Content, error) {
	question := c.question()
	if len(args) > 0 {
		question.Logs = true
		s, err := c.resolveOrRecall(ctx, args, question)
		if err != nil {
			return report.Content{}, err
		}
		return report.OfItem(s.Source.About().Label, s.view.Diagnosis, &s.focus.Item), nil
	}
	question.Deletions, question.Problems, question.Remediations = true, true, true
	if c.fleet.on() {
		return c.fleetReport(ctx, question)
	}
	s, err := c.session(ctx, false)
	if err != nil {
		return report.Content{}, err
	}
	view, err := knownNamespace(s.Settle(ctx, question))
	if err != nil {
		return report.Content{}, err
	}
	return report.OfCluster(s.Source.About().Label, view.Question, view.Diagnosis), nil
}

func (c *cli) fleetReport(ctx context.Context, question answer.Question) (report.Content, error) {
	view, err := knownNamespace(c.askFleet(ctx, question))
	if err != nil {
		return report.Content{}, err
	}
	content := report.OfCluster(c.fleet.name(), question, view.Diagnosis)
	for _, m := range c.fleet.members {
		content.Fleet = append(content.Fleet, report.Part{Content: report.OfCluster(m.Context, question, m.View.Diagnosis), Answered: m.State() == fleet.Live})
	}
	return content, nil
}
