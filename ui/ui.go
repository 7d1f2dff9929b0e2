// Package ui is everything that people and scripts see: the console, the commands, the report and the metrics.
package ui

import (
	"context"
	"io"

	"github.com/holdup/holdup/ui/internal/cli"
	"github.com/holdup/holdup/ui/internal/heap"
	"github.com/holdup/holdup/ui/internal/noquery"
)

// Run carries out a command line, whose first word is the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	heap.Use(heap.Policy{Percent: 100, Floor: 64 << 20})
	return cli.Run(ctx, args, cli.Streams{In: stdin, Out: stdout, Err: stderr})
}

// By now Bubble Tea has been initialised, since the commands import it.
func init() { noquery.Restore() }
