package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/console"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/heap"
	"github.com/holdup/holdup/ui/internal/settings"
)

func (c *cli) console(ctx context.Context, _ []string) error {
	width, height, isTerminal := terminal(c.Out)
	if !isTerminal || c.output != "" || c.exitCode || os.Getenv("TERM") == "dumb" {
		return c.overview(ctx)
	}
	if err := console.Fits(width, height); err != nil {
		return err
	}
	heap.Use(console.Heap)
	// With no source, the fleet is shown.
	var source kube.Source
	if !c.fleet.on() {
		var err error
		if source, err = c.open(ctx, true); err != nil {
			return err
		}
	}
	writes := console.ReadOnly
	if c.allowWrites {
		writes = console.WritesAllowed
	}
	for notice := ""; ; {
		result, err := c.show(ctx, source, notice, writes)
		if err != nil {
			return err
		}
		if result.SwitchTo == "" {
			_ = c.print(result.Parting) // after a hang-up there is nowhere to print
			return nil
		}
		previous := c.contextOf(source)
		if source, notice, err = c.switchContext(ctx, previous, result.SwitchTo); err != nil {
			return err
		}
		if writes = result.Writes; writes == console.WritesAllowed && c.contextOf(source) != previous {
			writes = console.WritesOff
		}
	}
}

func (c *cli) contextOf(source kube.Source) string {
	if source == nil {
		return c.fleet.name()
	}
	return source.About().Context
}

// switchContext connects to another context, and else back to the present one, with the reason as a notice.
func (c *cli) switchContext(ctx context.Context, current, name string) (source kube.Source, notice string, err error) {
	if c.fleet.on() && name == c.fleet.name() && !slices.Contains(c.fleet.contexts, name) {
		return nil, "", nil
	}
	previous := c.kube
	if name != current || c.fleet.on() {
		c.kube = previous.ForContext(name)
	}
	source, failure := c.open(ctx, true)
	if failure == nil {
		return source, "", nil
	}
	if c.kube = previous; c.fleet.on() && current == c.fleet.name() {
		return nil, failure.Error(), nil
	}
	if source, err = c.open(ctx, true); err != nil {
		return nil, "", errors.Join(failure, err)
	}
	return source, failure.Error(), nil
}

func (c *cli) show(ctx context.Context, source kube.Source, notice string, writes console.Writes) (console.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := console.Options{
		Question: c.question(), Keys: c.settings.Keys, Painter: c.painter(), Writes: writes, Notice: notice, Out: c.Out, Pattern: c.fleet.name(),
	}
	if !c.replayed() {
		options.StateDir = settings.StateDir()
	}
	// A dump may have come through stdin, and the console then opens the terminal itself.
	if _, _, typed := terminal(c.In); typed {
		options.In = c.In
	}
	switch source := source.(type) {
	case nil:
		options.Fleet, options.Contexts = fleet.Follow(ctx, c.fleet.contexts, c.connector(true)), kube.Contexts(c.kube)
		return console.Run(ctx, options)
	case *kube.Cluster:
		source.Unattended()
		options.Cluster = source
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
