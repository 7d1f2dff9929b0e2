package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/alerts"
	"github.com/holdup/holdup/ui/internal/present"
)

func (c *cli) alertCommand() *cobra.Command {
	return c.addOutputFlags(&cobra.Command{
		Use: "alert [FILE | - | LABEL=VALUE...]", Short: "Give the root causes behind alerts, from Alertmanager's or Prometheus's JSON, or from pasted labels",
		Example: "  amtool alert -o json | holdup alert\n  holdup alert alertname=KubePodCrashLooping namespace=shop pod=cart-0",
		RunE: c.runs(func(ctx context.Context, args []string) error {
			list, err := c.readAlerts(args)
			if err != nil {
				return err
			}
			return c.explainAlerts(ctx, list)
		}),
	})
}

func (c *cli) readAlerts(args []string) (list alerts.List, err error) {
	name, input := "the input", c.In
	_, _, typed := terminal(c.In)
	switch {
	case len(args) > 0 && strings.Contains(strings.Join(args, " "), "=") && !isFile(args[0]):
		input = strings.NewReader(strings.Join(args, " "))
	case len(args) > 1:
		return list, usageErrorf("give one file, or labels as LABEL=VALUE")
	case len(args) == 1 && args[0] != "-":
		file, err := os.Open(args[0])
		if err != nil {
			return list, err
		}
		defer func() { _ = file.Close() }()
		name, input = args[0], file
	case slices.Contains(c.from, "-"):
		return list, usageErrorf("the alerts and --from cannot both come from stdin")
	case typed:
		c.remark("Paste the alert, and end with ctrl+d on an empty line.")
	}
	if list, err = alerts.Read(kube.Text(input)); err != nil {
		err = fmt.Errorf("cannot read alerts from %s: %w", name, err)
	}
	return list, err
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (c *cli) explainAlerts(ctx context.Context, list alerts.List) error {
	s, err := c.session(ctx, false)
	if err != nil {
		return err
	}
	question := answer.Question{Alerts: list.Firing, Logs: true, Volumes: true}
	for _, alert := range list.Firing {
		if namespace := c.kube.Context.Namespace; namespace != "" && alert["namespace"] == "" {
			alert["namespace"] = namespace
		}
	}
	view, err := s.Settle(ctx, question)
	if err != nil {
		return err
	}
	items, about := itemsOf(view.Focus), s.Source.About()
	if other := present.OtherClusters(list.Firing, cmp.Or(about.Context, about.Label)); other != "" {
		c.remark(other)
	}
	if c.exitCode && slices.ContainsFunc(items, func(item answer.Item) bool { return item.Unexplained }) {
		c.code = exitBlindSpots
	}
	return emit(c, view, items, slices.ContainsFunc(items, answer.Item.HasCause), func() error {
		if len(items) == 0 {
			c.remark("No alert fires; " + present.Count(list.Passed, "alert") + " passed over as resolved, or as no trouble.")
			return nil
		}
		return c.print(present.Several(items, view.ObservedAt))
	})
}

func itemsOf(all []answer.Focus) []answer.Item {
	items := make([]answer.Item, len(all))
	for i := range all {
		items[i] = all[i].Item
	}
	return items
}
