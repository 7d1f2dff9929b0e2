package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/model/answer"
)

const incident = "../../testdata/incident.yaml"

func run(t *testing.T, program, line string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	var out, errs strings.Builder
	args := strings.Fields(strings.NewReplacer("PARTIAL", "--from "+incident, "DUMP", "--complete --from "+incident).Replace(line))
	code = Run(t.Context(), append([]string{program}, args...), Streams{strings.NewReader(""), &out, &errs})
	return code, out.String(), errs.String()
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		line       string
		code       int
		says, mute string
	}{
		{"DUMP", exitDone, "NodeUnreachable", "fresh"},
		{"stuck DUMP --all -o wide", exitDone, "terminating", "\x1b"},
		{"stuck DUMP --older-than 0s --cause controllermissing", exitDone, "fresh", "db-0"},
		{"stuck DUMP -n shop", exitDone, "web", "db-0"},
		{"stuck DUMP -n orders -o yaml", exitDone, "kind: Namespace", "web"},
		{"stuck DUMP --exit-code", exitFindings, "db-0", "canary"},
		{"stuck DUMP --exit-code --actor user -o json", exitDone, `"items": []`, "db-0"},
		{"stuck PARTIAL --exit-code --actor user -o json", exitBlindSpots, "PartialDump", "db-0"},
		{"problems DUMP", exitDone, "LoadBalancerPending", "web"},
		{"why ns/orders DUMP", exitDone, `kubectl --context "${CONTEXT:?}" taint node worker-7`, "canary"},
		{"why po db-0 DUMP", exitDone, "waits for its kubelet", "Namespace orders"},
		{"why svc shop/web DUMP", exitDone, "* service-controller reported 11s ago (x7 over 18m): ", "\x1b"},
		{"timeline svc/web -n shop DUMP", exitDone, "Warning event (x7)", "\x1b"},
		{"preflight node/worker-7 DUMP --exit-code", exitDone, "Nothing was found that hangs", "would hang"},
		{"report DUMP", exitDone, `\<b\>in use\</b\> \|`, "\x1b"},
		{"__complete why DUMP serv", exitDone, "service/", "pod/"},
		{"__complete why DUMP svc/", exitDone, "svc/shop/web", "api"},
		{"__complete stuck DUMP -n o", exitDone, "orders", "shop"},
		{"version", exitDone, "holdup ", "Usage"},
		{"stuck --demo", exitDone, "NodeUnreachable", "Unknown"},
		{"problems --demo", exitDone, "Ingress/checkout, Deployment/checkout", "…"},
	} {
		code, stdout, stderr := run(t, "holdup", c.line)
		if code != c.code || !strings.Contains(stdout, c.says) || strings.Contains(stdout, c.mute) {
			t.Errorf("%s: exit %d, want %d with %q and without %q\n%s%s", c.line, code, c.code, c.says, c.mute, stdout, stderr)
		}
	}
}

func TestFailuresAreOneLine(t *testing.T) {
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"stuck", exitFailed, "no kubeconfig"},
		{"mcp", exitFailed, "no kubeconfig"},
		{"mcp --from -", exitUsage, "speaks on stdin"},
		{"stuck --from nowhere.yaml", exitFailed, "nowhere.yaml: no such file"},
		{"stuck --from cli.go", exitFailed, "cli.go"},
		{"why pood/x DUMP", exitFailed, "did you mean pod"},
		{"why svc/wep -n shop DUMP", exitFailed, "did you mean web"},
		{"why svc/web -n orders DUMP", exitFailed, "namespace shop"},
		{"logs svc/web DUMP", exitFailed, "no log"},
		{"stuck --demo --at +999h", exitFailed, "outside the recording"},
		{"stuk", exitUsage, "stuck"},
		{"stuck --nope", exitUsage, "holdup stuck --help"},
		{"stuck -o xml", exitUsage, "table, wide, json or yaml"},
		{"stuck --actor root", exitUsage, "admin, owner, nobody"},
		{"stuck --demo --at soon", exitUsage, "is no time"},
		{"stuck --complete", exitUsage, "--from"},
		{"why pod", exitUsage, "KIND/NAME"},
		{"why svc shop/web -n orders DUMP", exitUsage, "-n says"},
		{"release pod/x --finalizer f --yes", exitUsage, "--allow-writes"},
	} {
		code, stdout, stderr := run(t, "holdup", c.line)
		if code != c.code || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, c.says) {
			t.Errorf("%s: exit %d, want %d and one line with %q\n%s%s", c.line, code, c.code, c.says, stdout, stderr)
		}
	}
}

func TestAsAKubectlPlugin(t *testing.T) {
	for line, want := range map[string]string{"--help": "kubectl holdup [command]", "why cm/fresh DUMP": "kubectl holdup why configmap/fresh"} {
		if _, stdout, _ := run(t, "/bin/kubectl-holdup", line); !strings.Contains(stdout, want) {
			t.Errorf("%s lacks %q:\n%s", line, want, stdout)
		}
	}
	if _, stdout, _ := run(t, "kubectl_complete-holdup", "pre"); !strings.HasPrefix(stdout, "preflight") {
		t.Errorf("got %s", stdout)
	}
}

// Scripts read these names, so they may be added to and never changed.
func TestJSONKeepsItsFields(t *testing.T) {
	_, stdout, _ := run(t, "holdup", "why svc/web DUMP -o json")
	var tree any
	if err := json.Unmarshal([]byte(stdout), &tree); err != nil {
		t.Fatal(err)
	}
	for _, path := range strings.Fields(`schema observedAt blindSpots items.state items.deletionRequestedAt items.conditions
		items.object.apiVersion items.object.kind items.object.namespace items.object.name items.object.uid
		items.causes.code items.causes.object items.causes.actor items.causes.confidence items.causes.summary items.causes.evidence
		items.causes.healsAlone items.causes.next.text items.causes.next.command items.causes.chain.object items.causes.chain.waitsFor
		items.finalizers.name items.finalizers.waitsFor items.finalizers.ifRemoved items.finalizers.controller.state
		items.finalizers.controller.confidence items.finalizers.controller.evidence items.warnings.object items.warnings.source
		items.warnings.reason items.warnings.message items.warnings.count items.warnings.firstSeen items.warnings.lastSeen`) {
		node := tree
		for name := range strings.SplitSeq(path, ".") {
			if list, ok := node.([]any); ok && len(list) > 0 {
				node = list[0]
			}
			fields, _ := node.(map[string]any)
			node = fields[name]
		}
		if node == nil {
			t.Errorf("%s is missing", path)
		}
	}
}

func TestTheDemoShowsEverySystem(t *testing.T) {
	var got []answer.Code
	for _, command := range []string{"stuck", "problems"} {
		var list struct{ Items []answer.Item }
		if _, stdout, stderr := run(t, "holdup", command+" --demo -o json"); json.Unmarshal([]byte(stdout), &list) != nil {
			t.Fatal(stderr)
		}
		for _, item := range list.Items {
			got = append(got, item.Causes[0].Code)
		}
	}
	for _, want := range []answer.Code{answer.ControllerDown, answer.LoadBalancerCleanupFailing, answer.UserActionRequired, answer.PrerequisiteMissing, answer.LoadBalancerPending} {
		if !slices.Contains(got, want) {
			t.Errorf("the demo has no %s", want)
		}
	}
	if _, stdout, _ := run(t, "holdup", "remediations --demo"); !strings.Contains(stdout, "kept") {
		t.Errorf("the demo keeps no remediation:\n%s", stdout)
	}
}

func TestTheDemosAnswersAreShortAndWideKeepsTheRest(t *testing.T) {
	for command, most := range map[string]int{"timeline": 80, "report": 250} {
		_, short, _ := run(t, "holdup", command+" --demo")
		_, wide, _ := run(t, "holdup", command+" --demo -o wide")
		if lines := strings.Count(short, "\n"); lines >= most || !strings.Contains(short, "checkout") || strings.Count(wide, "\n") < 3*lines {
			t.Errorf("%s has %d lines, and %d with -o wide", command, lines, strings.Count(wide, "\n"))
		}
	}
}
