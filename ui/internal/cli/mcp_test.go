package cli

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type toolClient struct {
	*mcp.ClientSession
	t *testing.T
}

func startTools(t *testing.T, flags ...string) toolClient {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	var stderr strings.Builder
	code := make(chan int)
	go func() {
		exit := Run(t.Context(), append([]string{"holdup", "mcp"}, flags...), Streams{stdin, stdout, &stderr})
		_, _ = stdin.Close(), stdout.Close()
		code <- exit
	}()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: replies, Writer: requests}, nil)
	if err != nil {
		t.Fatal(err, <-code, stderr.String())
	}
	t.Cleanup(func() {
		if _ = client.Close(); <-code != exitDone {
			t.Errorf("it failed: %s", stderr.String())
		}
	})
	return toolClient{client, t}
}

func (c toolClient) call(tool, arguments string) (answer string, failed bool) {
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error(), true
	}
	if wire, err := json.Marshal(result.Content); err != nil || len(result.Content) != 1 || len(result.Content[0].(*mcp.TextContent).Text) > 8000 {
		c.t.Errorf("%s %s gives %d bytes in %d parts (%v)", tool, arguments, len(wire), len(result.Content), err)
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func TestToolsOnlyReadAndNameNoSource(t *testing.T) {
	listed, err := startTools(t, "--demo", "--allow-writes").ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	arguments := map[string]json.RawMessage{}
	for _, tool := range listed.Tools {
		if names = append(names, tool.Name); !tool.Annotations.ReadOnlyHint || *tool.Annotations.DestructiveHint {
			t.Errorf("%s is annotated %+v", tool.Name, tool.Annotations)
		}
		var schema struct{ Properties map[string]json.RawMessage }
		if encoded, err := json.Marshal(tool.InputSchema); err != nil || json.Unmarshal(encoded, &schema) != nil {
			t.Fatalf("the schema of %s is %s (%v)", tool.Name, encoded, err)
		}
		maps.Copy(arguments, schema.Properties)
	}
	if got := strings.Join(slices.Sorted(slices.Values(names)), " "); got != "alert logs preflight problems reach remediations stuck timeline why" {
		t.Errorf("the tools are %s", got)
	}
	const harmless = "actor alerts all cause container drain helmRelease namespace object olderThan page port previous protocol selector since to together unfold wide"
	if got := strings.Join(slices.Sorted(maps.Keys(arguments)), " "); got != harmless {
		t.Errorf("the arguments are %s", got)
	}
}

func TestToolsAnswerAtOnce(t *testing.T) {
	client := startTools(t, "--demo")
	var calls sync.WaitGroup
	for _, c := range []struct {
		tool, arguments, says, mute string
		fails                       bool
	}{
		{"problems", `{}`, "Node worker-7 is unreachable", "      ", false},
		{"problems", `{"namespace": "shop"}`, "ImagePullFailing", "psp-keys", false},
		{"problems", `{"actor": "admin", "wide": true}`, "NodeUnreachable", "ImagePullFailing", false},
		{"problems", `{"since": "30m"}`, "psp-keys", "worker-7", false},
		{"stuck", `{"cause": "NodeUnreachable"}`, "postgres-0", "ControllerMissing", false},
		{"why", `{"object": "namespace/checkout"}`, "taint node worker-7", "psp-keys", false},
		{"why", `{"object": "deployment/gateway", "namespace": "acquiring"}`, "psp-keys", "worker-7", false},
		{"timeline", `{"namespace": "acquiring"}`, "gateway", "postgres-0", false},
		{"preflight", `{"object": "namespace/storefront"}`, "NOT SAFE", "CLEAR", false},
		{"preflight", `{"object": "namespace/storefront", "wide": true}`, "Would be deleted: Pod storefront/catalog-zp5lc", "CLEAR", false},
		{"preflight", `{"object": "node/queues-1", "drain": true}`, "drain", "CLEAR", false},
		{"reach", `{"object": "deployment/gateway", "namespace": "acquiring", "to": "example.com", "port": 443}`, "example.com", "psp-keys is", false},
		{"alert", `{"alerts": "alertname=KubeNodeNotReady node=worker-7"}`, "NodeUnreachable", "psp-keys", false},
		{"remediations", `{}`, "gpu-4", "psp-keys", false},

		{"logs", `{"object": "deployment/gateway", "namespace": "acquiring"}`, "log", "goroutine", true},
		{"why", `{}`, "one of object", "goroutine", true},
		{"why", `{"object": "deployment/gatway", "namespace": "acquiring"}`, "did you mean gateway", "goroutine", true},
		{"why", `{"object": "namespace/checkout", "from": "other.yaml"}`, "from", "worker-7", true},
		{"alert", `{"alerts": "` + incident + `"}`, "alert", "db-0", true},
		{"problems", `{"namespace": "../x"}`, "no name of a namespace", "worker-7", true},
		{"problems", `{"olderThan": "-5m"}`, "negative", "worker-7", true},
		{"problems", `{"page": 9}`, "no page 9", "worker-7", true},
	} {
		calls.Go(func() {
			if answer, failed := client.call(c.tool, c.arguments); failed != c.fails || !strings.Contains(answer, c.says) || strings.Contains(answer, c.mute) {
				t.Errorf("%s %s: failed is %t; want %q and not %q in\n%s", c.tool, c.arguments, failed, c.says, c.mute, answer)
			}
		})
	}
	calls.Wait()

	first, _ := client.call("timeline", `{"wide": true}`)
	second, failed := client.call("timeline", `{"wide": true, "page": 2}`)
	if !strings.Contains(first, `Call again with "page": 2`) || failed || second == first {
		t.Errorf("the pages are\n%s\n%s", first, second)
	}
}

func TestToolsQuoteTheClusterAndNameBlindSpots(t *testing.T) {
	answer, _ := startTools(t, "--from", incident).call("why", `{"object": "service/web", "namespace": "shop"}`)
	_, quoted, _ := strings.Cut(answer, "\n")
	for line := range strings.Lines(quoted) {
		if !strings.HasPrefix(line, ">") || strings.Contains(line, "\x1b") {
			t.Errorf("%q is not quoted", line)
		}
	}
	if !strings.Contains(quoted, "in use") || !strings.Contains(quoted, "partial") {
		t.Errorf("the answer is\n%s", answer)
	}
}
