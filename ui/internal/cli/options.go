package cli

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/settings"
	"github.com/holdup/holdup/ui/internal/text"
)

// options are the flags that every command takes, and the settings beneath them.
type options struct {
	kube     *kube.Flags
	settings settings.Settings

	olderThan   time.Duration
	targets     targets
	allowWrites bool
	readSecrets bool
	ascii       bool
	everywhere  bool
	// unattended keeps a login from prompting.
	unattended bool
	fleet      fleetOptions

	demo     bool
	from     []string
	complete bool
	at       string

	output   format
	exitCode bool
}

// targets is --target-context.
type targets map[string]string

func (t *targets) Set(value string) error {
	owner, context, owned := strings.Cut(value, "=")
	if !owned {
		owner, context = "", value
	}
	if context == "" || owned && owner == "" {
		return errors.New("it must be CONTEXT or OWNER=CONTEXT")
	}
	if known := (*t)[owner]; known != "" && known != context {
		return errors.New("that owner already has the context " + known)
	}
	if *t == nil {
		*t = targets{}
	}
	(*t)[owner] = context
	return nil
}

func (t *targets) String() string { return "" }
func (t *targets) Type() string   { return "[OWNER=]CONTEXT" }

func (o *options) addFlags(flags *pflag.FlagSet) {
	durationVar(flags, &o.olderThan, "older-than", time.Minute, "how long a wait must last to count")
	flags.Var(&o.targets, "target-context", "where an owner's objects live; may be repeated")
	flags.BoolVar(&o.allowWrites, "allow-writes", false, "allow fix, undo and release; without it only reads are sent")
	flags.BoolVar(&o.readSecrets, "read-secrets", false, "let an answer read a Helm release's manifest and a Secret's tls.crt; only names and dates are kept")
	flags.BoolVar(&o.ascii, "ascii", false, "draw with ASCII alone")
	flags.BoolVarP(&o.everywhere, "all-namespaces", "A", false, "list all namespaces, which is the default")
	flags.BoolVar(&o.demo, "demo", false, "play the built-in recording in place of a cluster")
	flags.StringArrayVar(&o.from, "from", nil, "read a recording or a dump (`FILE`, folder or -) in place of a cluster; may be repeated")
	flags.BoolVar(&o.complete, "complete", false, "the dump holds every object, so what it lacks does not exist")
	flags.StringVar(&o.at, "at", "", "the `TIME` in a recording, or when a dump was taken: RFC 3339, 15:04:05 in UTC, +30s from the start, -30s from the end, or now")
	o.fleet.addFlags(flags)
	_ = flags.MarkHidden("all-namespaces")
}

func (o *options) replayed() bool { return o.demo || len(o.from) > 0 }

func (o *options) prepare(flags *pflag.FlagSet) (err error) {
	switch {
	case o.olderThan < 0:
		return usageErrorf("--older-than must not be negative")
	case o.demo && len(o.from) > 0:
		return usageErrorf("--demo and --from exclude each other")
	case o.complete && len(o.from) == 0:
		return usageErrorf("--complete goes with --from")
	case o.at != "" && !o.replayed():
		return usageErrorf("--at goes with --from or --demo")
	case o.replayed() && len(o.targets) > 0:
		return usageErrorf("--target-context needs a live cluster; a recording brings its own targets")
	case o.replayed() && o.allowWrites:
		return usageErrorf("--allow-writes needs a live cluster")
	}
	if o.settings, err = settings.Load(); err != nil {
		return err
	}
	if !flags.Changed("older-than") {
		o.olderThan = o.settings.OlderThan
	}
	return nil
}

// question is what every list begins with.
func (o *options) question() answer.Question {
	if o.everywhere {
		return answer.Question{OlderThan: o.olderThan}
	}
	return answer.Question{Namespace: o.kube.Context.Namespace, OlderThan: o.olderThan}
}

// terminal returns the size of a stream that is a terminal.
func terminal(stream any) (width, height int, is bool) {
	file, isFile := stream.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return 0, 0, false
	}
	width, height, _ = term.GetSize(int(file.Fd()))
	return width, height, true
}

func (c *cli) painter() *text.Painter {
	_, _, isTerminal := terminal(c.Out)
	name := os.Getenv("TERM")
	return text.NewPainter(text.Look{
		Styled: isTerminal && name != "dumb", Colour: os.Getenv("NO_COLOR") == "" && !strings.HasPrefix(name, "vt"),
		ASCII: c.ascii || c.settings.ASCII || name == "dumb" && isTerminal,
	})
}

// width is zero unless the answer goes to a terminal.
func (c *cli) width() int {
	width, _, _ := terminal(c.Out)
	return width
}

func (c *cli) print(lines []text.Line) error { return c.painter().Print(c.Out, lines, c.width()) }

// unfolds says how to ask for what a short answer has left out.
func (c *cli) unfolds() string {
	if c.shared != nil {
		return "the argument wide"
	}
	return "-o wide"
}
