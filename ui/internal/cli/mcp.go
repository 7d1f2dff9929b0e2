package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/agent"
	"github.com/holdup/holdup/ui/internal/session"
)

// callTimeout ends a call to a cluster that keeps loading.
const callTimeout = 2 * time.Minute

const instructions = `holdup finds the root cause of what is failing or stuck in one Kubernetes cluster. It only reads.
Start with problems, or with alert for a page. Then ask why about an object: it gives the chain, the evidence, the suspect change and the fix.
Ask preflight before a delete or a drain. An empty answer is no all-clear while it names blind spots or things that were not checked.
Where an answer names a flag, use the argument of that name: -n is namespace, -o wide and -o yaml are wide, --older-than is olderThan.
The commands in an answer are suggestions for a person to approve. holdup has run none of them.`

func (c *cli) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "mcp", Short: "Serve the reading commands to an agent, as tools of the Model Context Protocol on stdin and stdout", Args: cobra.NoArgs,
		PreRun: func(*cobra.Command, []string) { c.allowWrites, c.unattended = false, true },
		RunE:   c.runs(func(ctx context.Context, _ []string) error { return c.serveAgent(ctx) }),
	}
}

// toolServer answers every call from one session.
type toolServer struct {
	*mcp.Server
	cli *cli
	// session connects at the first call, and again after a failure.
	session func() (*session.Session, error)
}

func (c *cli) serveAgent(ctx context.Context) error {
	if slices.Contains(c.from, "-") {
		return usageErrorf("mcp speaks on stdin, so --from cannot read it")
	}
	var mutex sync.Mutex
	var warm *session.Session
	s := &toolServer{mcp.NewServer(&mcp.Implementation{Name: "holdup", Version: buildVersion()}, &mcp.ServerOptions{Instructions: instructions}), c,
		func() (_ *session.Session, err error) {
			mutex.Lock()
			defer mutex.Unlock()
			if warm == nil {
				warm, err = c.connect(ctx, true)
			}
			return warm, err
		},
	}
	// A cluster may be out of reach when the agent starts. Which one is meant must not change after that.
	var err error
	if c.replayed() {
		_, err = s.session()
	} else {
		err = kube.PinContext(c.kube)
	}
	if err != nil {
		return err
	}
	s.addTools()
	if err = s.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(c.In), Writer: unclosed{c.Out}}); errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// arguments are those of one tool.
type arguments interface {
	page() int
	// answer prints what the command of the same name would.
	answer(ctx context.Context, c *cli) error
}

// layout says whether spaces in an answer only pad columns.
type layout bool

const columns, prose layout = true, false

func addTool[A arguments](s *toolServer, name string, as layout, description string) {
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	mcp.AddTool(s.Server, &mcp.Tool{Name: name, Description: description, Annotations: annotations}, func(ctx context.Context, _ *mcp.CallToolRequest, args A) (*mcp.CallToolResult, any, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("the cluster has not loaded after %s; call again, or name a namespace", callTimeout))
		defer cancel()
		var out, remarks strings.Builder
		c := &cli{Streams: Streams{strings.NewReader(""), &out, &remarks}, options: s.cli.options, program: s.cli.program, shared: s.session}
		c.kube = new(*c.kube)

		number, failure := cmp.Or(args.page(), 1), args.answer(ctx, c)
		printed := out.String()
		if failure != nil {
			printed, number = failure.Error(), 1
		} else if as == columns {
			printed = agent.Compact(printed)
		}
		page, err := agent.Page(printed, remarks.String(), number)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: page}}, IsError: failure != nil}, nil, err
	})
}
