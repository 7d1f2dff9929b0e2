// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// The exit codes.
const (
	exitDone       = 0
	exitFailed     = 1
	exitUsage      = 2
	exitFindings   = 3
	exitBlindSpots = 4
)

// Streams are a command's standard files.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// usageError is a mistake in the command line that shows only once a command runs.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run carries out a command line, and returns the exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	c := &cli{Streams: streams, program: "holdup"}
	name := strings.TrimSuffix(filepath.Base(args[0]), ".exe")
	if strings.HasPrefix(name, "kubectl") {
		c.program = "kubectl holdup"
	}
	args = args[1:]
	if strings.HasPrefix(name, "kubectl_complete") { // how kubectl asks a plugin for completions
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := c.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return c.code
	}
	message := text.Clean(strings.Join(strings.Fields(err.Error()), " "))
	// Whatever fails before a command runs is a usage error from cobra.
	if _, usage := errors.AsType[usageError](err); usage || !c.running {
		_, _ = fmt.Fprintf(c.Err, "holdup: %s; see '%s --help'\n", message, command.CommandPath())
		return exitUsage
	}
	if ctx.Err() != nil {
		message = "interrupted"
	}
	_, _ = fmt.Fprintln(c.Err, "holdup: "+message)
	return exitFailed
}

// cli is one run of the program.
type cli struct {
	Streams
	options
	program string
	running bool
	// shared is set for one call of an agent. It returns the session that serves them all.
	shared func() (*session.Session, error)
	// code is the exit code of a command that did not fail.
	code int
}

// runs wraps a command's work, after the call has been checked and the settings read.
func (c *cli) runs(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c.running = true
		if err := c.prepareFleet(command, args); err != nil {
			return err
		}
		if err := c.prepare(command.Flags()); err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(command.Context())
		defer cancel()
		return work(ctx, args)
	}
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "holdup",
		Short: "Find the root cause of what is failing or stuck in a Kubernetes cluster",
		Long: "holdup finds the root cause of what is failing or stuck in a Kubernetes cluster, who has to act, and the fix.\n" +
			"With no command it opens the console; without a terminal it prints the root causes.\n" +
			"Every command takes kubectl's connection flags, such as --server, --token and --as.",
		Example:       fmt.Sprintf("  %[1]s\n  %[1]s --demo\n  %[1]s why ingress/checkout\n  %[1]s preflight namespace/orders", c.program),
		Version:       buildVersion(),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: c.program},
		SilenceErrors: true, SilenceUsage: true,
		RunE: c.runs(c.console),
	}
	root.SetIn(c.In)
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	c.kube = &kube.Flags{}
	c.kube.Bind(root.PersistentFlags())
	own := map[string]string{"kubeconfig": "the kubeconfig file", "context": "the kubeconfig context", "namespace": "list only this namespace; causes are still found anywhere"}
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Usage, flag.Hidden = own[flag.Name], own[flag.Name] == "" })
	c.addFlags(root.PersistentFlags())
	c.addOutputFlags(root)
	root.AddCommand(
		c.stuckCommand(), c.whyCommand(), c.alertCommand(), c.reachCommand(), c.timelineCommand(), c.problemsCommand(), c.remediationsCommand(), c.preflightCommand(),
		c.logsCommand(), c.fixCommand(), c.undoCommand(), c.releaseCommand(), c.reportCommand(), c.recordCommand(), c.serveCommand(), c.mcpCommand(), c.versionCommand(),
	)
	c.addCompletions(root)
	return root
}
