package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
)

// startAgent returns a function that calls a tool of the command.
func startAgent(tb testing.TB, command *exec.Cmd) func(tool, format string, args ...any) string {
	tb.Helper()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(tb.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := client.Close(); err != nil {
			tb.Errorf("holdup mcp ended with %v", err)
		}
	})
	return func(tool, format string, args ...any) string {
		tb.Helper()
		result, err := client.CallTool(tb.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(format, args...))})
		if err != nil {
			tb.Fatal(err)
		}
		return result.Content[0].(*mcp.TextContent).Text
	}
}

func TestAnAgentOnlyReadsAndItsCacheIsWarmAndCurrent(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true}).bench(t)
	b.Worker("n1", b.namespace, "2")
	between := b.throughProxy()
	app, pod := b.Served(b.namespace, "cart", "")
	b.Stall(pod, 0, "ImagePullBackOff", `Back-off pulling image "cart:9": not found`)
	b.HeldSecret(stage.Secret.In(b.namespace, "login"))
	call := startAgent(t, b.command(binary, "mcp", "--allow-writes"))
	why := func() string {
		return call("why", `{"object": "deployment/%s", "namespace": %q}`, app.Name, b.namespace)
	}

	wantText(t, why(), "ImagePullFailing")
	// A controller may still write to the chain, which then has to be read again.
	must(t, poll.Until(func() error {
		before := len(between.Requests())
		wantText(t, why(), "ImagePullFailing")
		for _, request := range between.Requests()[before:] {
			if request.URL.Path != "/readyz" && !proxy.IsWatch(&request.URL) {
				return fmt.Errorf("a repeated call asked for %s", &request.URL)
			}
		}
		return nil
	}))
	b.Run(pod)
	must(t, poll.Until(func() error {
		if answer := why(); strings.Contains(answer, "ImagePullFailing") {
			return fmt.Errorf("the answer is still\n%s", answer)
		}
		return nil
	}))

	stuck := call("stuck", `{"namespace": %q, "olderThan": "0s"}`, b.namespace)
	wantText(t, stuck, "login")
	wantNoText(t, stuck+call("why", `{"object": "secret/login", "namespace": %q}`, b.namespace), stage.PasswordForms()...)
	wantText(t, call("preflight", `{"object": "namespace/%s"}`, b.namespace), "cart")
	wantHarmless(t, between.Requests())
}

func TestAnAgentOutlastsAClusterThatIsDownAtFirst(t *testing.T) {
	b := sharedBench(t)
	between := b.throughProxy()
	b.held("kept")
	between.Inject(proxy.Drop())
	call := startAgent(t, b.command(binary, "mcp"))
	stuck := func() string { return call("stuck", `{"namespace": %q, "olderThan": "0s"}`, b.namespace) }
	wantNoText(t, stuck(), "Nothing is stuck", "kept")
	between.Inject(nil)
	must(t, poll.Until(func() error { return holds(stuck(), "kept") }))
}

func BenchmarkSlowLinkSecondWhyOfAnAgent(b *testing.B) {
	link := newSlowLink(b, controlplane.Options{})
	app := link.Install(stage.Operator{Namespace: "shop", Name: "web", Group: "example.com", Health: stage.Crashing})
	call := startAgent(b, link.holdup("mcp", "--older-than", "0s"))
	why := func() {
		link.check(holds(call("why", `{"object": "deployment/%s", "namespace": %q}`, app.Name, app.Namespace), "OutOfMemory"))
	}
	why()
	for b.Loop() {
		why()
	}
}
