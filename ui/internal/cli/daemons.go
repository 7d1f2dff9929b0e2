package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/metrics"
	"github.com/holdup/holdup/ui/internal/present"
)

func (c *cli) recordCommand() *cobra.Command {
	var once, force bool
	command := &cobra.Command{
		Use: "record FILE", Short: "Save the cluster's changes until interrupted, to read later with --from", Args: cobra.ExactArgs(1),
		RunE: c.runs(func(ctx context.Context, args []string) error { return c.record(ctx, args[0], once, force) }),
	}
	command.Flags().BoolVar(&once, "once", false, "save the present state and exit")
	command.Flags().BoolVar(&force, "force", false, "overwrite the file")
	return command
}

func (c *cli) record(ctx context.Context, path string, once, force bool) (err error) {
	if c.replayed() {
		return usageErrorf("record needs a live cluster")
	}
	source, err := c.open(ctx, !once)
	if err != nil {
		return err
	}
	recorder, err := kube.Record(source, path, force)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, recorder.Close()) }()
	// With no threshold, every rule runs on every deletion, and so all that any later question needs is fetched.
	question := c.question()
	question.OlderThan, question.InTime = 0, true
	question.Deletions, question.Problems, question.Remediations, question.Warnings = true, true, true, true
	question.ChangesSince, question.MaxChanged = defaultSince, mostRecordedChanges
	s := c.start(ctx, recorder)
	s.Ask(question)
	view, err := s.Next(ctx)
	if ctx.Err() != nil && !once {
		c.remark("holdup: interrupted before the cluster was loaded, so " + path + " holds only a part of it")
		c.code = exitFailed
		return nil
	}
	if err == nil {
		err = recorder.Ready()
	}
	if err != nil {
		return err
	}
	if c.blindSpots(view.BlindSpots); once {
		return nil
	}
	c.remark("Recording to " + path + "; ctrl+c ends it.")
	for wasStale := !view.Status.StaleSince.IsZero(); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-recorder.Failed():
			return fmt.Errorf("the recording is cut off: %w", err)
		case view = <-s.Views():
			if stale := !view.Status.StaleSince.IsZero(); stale != wasStale {
				wasStale = stale
				c.remark(present.Stamp(view.ObservedAt) + " " + cmp.Or(present.Outage(view.Diagnosis), "the cluster answers again") + "; the recording goes on.")
			}
		}
	}
}

func (c *cli) serveCommand() *cobra.Command {
	var address string
	var legacyName bool
	command := &cobra.Command{
		Use: "serve", Short: "Export Prometheus metrics, with /healthz and /readyz", Args: cobra.NoArgs,
		RunE: c.runs(func(ctx context.Context, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			defer func() { _ = listener.Close() }()
			s, err := c.session(ctx, true)
			if err != nil {
				return err
			}
			c.remark("Serving http://" + listener.Addr().String() + "/metrics")
			return metrics.Serve(ctx, listener, s, c.question(), legacyName)
		}),
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:9614", "the `ADDRESS` to listen on")
	command.Flags().BoolVar(&legacyName, "legacy-module-metric", false, "export holdup_module_condition as lifecycle_mgr_module_condition")
	return command
}
