package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
)

func (c *cli) reachCommand() *cobra.Command {
	var port string
	command := &cobra.Command{
		Use: "reach FROM TO", Short: "Say whether a workload can reach a Service, a workload, a host name or an address; nothing is sent",
		Example: "  holdup reach deployment/cart service/billing/ledger --port 8080", Args: cobra.ExactArgs(2), ValidArgsFunction: c.completeObject,
		RunE: c.runs(func(ctx context.Context, args []string) error { return c.reach(ctx, args[0], args[1], port) }),
	}
	command.Flags().StringVar(&port, "port", "", "the port, as N or N/PROTOCOL; of a Service its own, and not the target's")
	return c.addOutputFlags(command)
}

func (c *cli) reach(ctx context.Context, caller, target, port string) error {
	if _, err := names.Parse([]string{caller}); err != nil {
		return usageErrorf("%w", err)
	}
	if _, _, err := names.ParseReach(target, port); err != nil {
		return usageErrorf("%w", err)
	}
	from, err := c.resolve(ctx, []string{caller}, false, c.question())
	if err != nil {
		return err
	}
	view, to, err := askReach(ctx, from, target, port)
	if err != nil {
		return err
	}
	item := view.Reach
	err = emit(c, view, []answer.Item{*item}, false, func() error { return c.print(present.Reach(item, to, view.ObservedAt)) })
	if c.exitCode {
		c.code = map[answer.Reachability]int{answer.Blocked: exitFindings, answer.MayBeReached: exitBlindSpots}[item.Verdict]
	}
	return err
}

// askReach finds the end of a call, in the caller's namespace unless it names one, and asks about the call.
func askReach(ctx context.Context, from subject, target, port string) (view session.View, to string, err error) {
	name, q, err := names.ParseReach(target, port)
	if q.From, to = from.focus.Key, q.Host; err == nil && !names.CanCall(q.From.Kind) {
		err = usageErrorf("%s makes no calls: name a workload or a Pod", q.From)
	}
	if err != nil {
		return view, to, err
	}
	if name.Namespace = cmp.Or(name.Namespace, q.From.Namespace); q.Host == "" {
		found, err := find(ctx, from.Session, name, answer.Question{})
		if err != nil {
			return view, to, err
		}
		if q.To, to = found.focus.Key, found.focus.Key.String(); q.To.Kind != object.Service && !names.CanCall(q.To.Kind) {
			return view, to, usageErrorf("%s takes no calls: name a Service, a workload or a Pod", q.To)
		}
	}
	if q.Port != 0 {
		to += fmt.Sprint(", port ", q.Port)
	}
	if view, err = from.Settle(ctx, answer.Question{Namespace: q.From.Namespace, Reach: &q}); err == nil && view.Reach == nil {
		err = fmt.Errorf("cannot read %s and %s in full", q.From, to)
	}
	return view, to, err
}
