package cli

import (
	"context"
	"errors"
	"os"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/console"
	"github.com/holdup/holdup/ui/internal/settings"
)

func (c *cli) console(ctx context.Context, _ []string) error {
	width, height, isTerminal := terminal(c.Out)
	if !isTerminal || c.output != "" || c.exitCode || os.Getenv("TERM") == "dumb" {
		return c.stuck(ctx, causeFilter{}, false)
	}
	if err := console.Fits(width, height); err != nil {
		return err
	}
	source, err := c.open(ctx, true)
	if err != nil {
		return err
	}
	for notice := ""; ; {
		result, err := c.show(ctx, source, notice)
		if err != nil {
			return err
		}
		if result.SwitchTo == "" {
			_ = c.print(result.Parting) // after a hang-up there is nowhere to print
			return nil
		}
		if source, notice, err = c.switchContext(ctx, result.SwitchTo); err != nil {
			return err
		}
	}
}

// switchContext connects to another context, and else back to the present one, with the reason as a notice.
func (c *cli) switchContext(ctx context.Context, name string) (source kube.Source, notice string, err error) {
	previous := *c.kube.Context
	*c.kube.Context = name
	source, failure := c.open(ctx, true)
	if failure == nil {
		*c.kube.Namespace = ""
		return source, "", nil
	}
	*c.kube.Context = previous
	if source, err = c.open(ctx, true); err != nil {
		return nil, "", errors.Join(failure, err)
	}
	return source, failure.Error(), nil
}

func (c *cli) show(ctx context.Context, source kube.Source, notice string) (console.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := console.Options{
		Question: c.question(), Keys: c.settings.Keys, Painter: c.painter(), StateDir: settings.StateDir(), Notice: notice, Out: c.Out,
	}
	// A dump may have come through stdin, and the console then opens the terminal itself.
	if _, _, typed := terminal(c.In); typed {
		options.In = c.In
	}
	switch source := source.(type) {
	case *kube.Cluster:
		if source.Unattended(); c.allowWrites {
			options.Releaser = source
		}
	case *kube.Replay:
		if p := source.Playback(); p.End.After(p.Start) || c.demo {
			if options.Replay = source; c.at == "" {
				source.Set(p.Start, 1, false)
			}
		}
	}
	options.Session = c.start(ctx, source)
	return console.Run(ctx, options)
}
