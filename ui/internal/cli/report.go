package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/report"
	"github.com/holdup/holdup/ui/internal/session"
)

// writesTime is how far back a report reads the audit log, unless --since says otherwise.
const writesTime = 24 * time.Hour

func (c *cli) reportCommand() *cobra.Command {
	var began since
	command := c.objectCommand("report", "Write the draft of a post-mortem in Markdown, on the whole cluster or one object", func(ctx context.Context, args []string) error {
		if c.output.isData() {
			return usageErrorf("a report is Markdown; -o wide adds every detail, and problems -o %s has the data", c.output)
		}
		content, sources, err := c.reportContent(ctx, args)
		if err != nil {
			return err
		}
		content.Full, content.Since = content.Full || c.output == asWide, time.Duration(began)
		if len(args) == 0 {
			recent := began.recent(content.Items, func(of answer.Ref) time.Time {
				return c.clock(session.View{Diagnosis: &answer.Diagnosis{ObservedAt: content.At}}, of)
			})
			content.Items, content.Older = recent, len(content.Items)-len(recent)
		}
		for i := range content.Fleet {
			part := &content.Fleet[i]
			part.Items = began.recent(part.Items, func(answer.Ref) time.Time { return part.At })
		}
		content.Writes, content.NoWrites = writesTo(sources, content.Namespace, cmp.Or(content.Since, writesTime))
		_, err = io.WriteString(c.Out, report.Markdown(content))
		return err
	})
	command.Use, command.Args = "report [KIND/NAME]", atMostOneObject
	began.addTo(command, "only what began in this `DURATION`")
	command.Flags().VarP(&c.output, "output", "o", "wide gives every cause with all of its objects, evidence, fixes and history")
	return command
}

// writesTo reads the audit log. Where it has nothing to give, it says why.
func writesTo(sources []kube.Source, namespace string, back time.Duration) (writes []kube.AuditLine, none string) {
	start := time.Now().Add(-back)
	for _, source := range sources {
		cluster, live := source.(*kube.Cluster)
		if !live {
			return nil, "Not known: the audit log is read only for a live cluster."
		}
		all, err := cluster.Writes()
		if err != nil {
			return nil, "Not known: " + err.Error()
		}
		writes = append(writes, slices.DeleteFunc(all, func(write kube.AuditLine) bool {
			return write.At.Before(start) || namespace != "" && write.Object.Namespace != "" && write.Object.Namespace != namespace
		})...)
	}
	if len(writes) == 0 {
		return nil, "The audit log on this machine has no write since " + present.Stamp(start) + ". It does not know of other tools."
	}
	slices.SortStableFunc(writes, func(a, b kube.AuditLine) int { return a.At.Compare(b.At) })
	return writes, ""
}

func (c *cli) reportContent(ctx context.Context, args []string) (content report.Content, sources []kube.Source, err error) {
	question := c.question()
	if len(args) > 0 {
		question.Logs = true
		s, err := c.resolveOrRecall(ctx, args, question)
		if err != nil {
			return content, nil, err
		}
		return report.OfItem(s.Source.About().Label, s.view.Diagnosis, &s.focus.Item), []kube.Source{s.Source}, nil
	}
	question.Deletions, question.Problems, question.Remediations = true, true, true
	if c.fleet.on() {
		return c.fleetReport(ctx, question)
	}
	s, err := c.session(ctx, false)
	if err != nil {
		return content, nil, err
	}
	view, err := knownNamespace(s.Settle(ctx, question))
	if err != nil {
		return content, nil, err
	}
	return report.OfCluster(s.Source.About().Label, view.Question, view.Diagnosis), []kube.Source{s.Source}, nil
}

func (c *cli) fleetReport(ctx context.Context, question answer.Question) (content report.Content, sources []kube.Source, err error) {
	view, err := knownNamespace(c.askFleet(ctx, question))
	if err != nil {
		return content, nil, err
	}
	content = report.OfCluster(c.fleet.name(), question, view.Diagnosis)
	for _, m := range c.fleet.members {
		content.Fleet = append(content.Fleet, report.Part{Content: report.OfCluster(m.Context, question, m.View.Diagnosis), Answered: m.State() == fleet.Live})
		if m.Session != nil {
			sources = append(sources, m.Session.Source)
		}
	}
	return content, sources, nil
}
