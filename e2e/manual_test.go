package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"sigs.k8s.io/yaml"
)

const operatorGuide = "../docs/adding-an-operator.md"

// examples returns the blocks of a page that are in one language.
func examples(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	content, err := os.ReadFile(page)
	must(t, err)
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllSubmatch(content, -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

func testExamples(b *bench) {
	europe, america := b.cluster.Admin(), b.cluster.Admin()
	europe.Context, america.Context = "prod-eu", "prod-us"
	b.connect(b.cluster.Admin(), europe, america)
	b.write("config/holdup/config.yaml", examples(b.t, "../docs/settings.md", "yaml")[0])
	const amtool = `amtool() { echo '[{"labels": {"alertname": "KubeNodeNotReady", "node": "worker-7"}, "status": {"state": "active"}}]'; }; `

	pages, err := filepath.Glob("../docs/*.md")
	must(b.t, err)
	ran := 0
	for _, page := range append(pages, "../README.md") {
		for line := range strings.Lines(strings.Join(examples(b.t, page, "sh"), "")) {
			switch ran++; {
			case page == operatorGuide:
			case line == "holdup serve\n":
				b.serve().awaitMetrics("holdup_live 1")
			case strings.Contains(line, "--exit-code") || strings.Contains(line, "--wait"):
				b.shell(amtool+line).exits(exitDone, exitFindings, exitBlind)
			default:
				b.shell(line).exits(exitDone)
			}
		}
	}
	if ran < 30 {
		b.t.Errorf("only %d examples were found", ran)
	}

	var rule struct{ Runbook string }
	must(b.t, yaml.Unmarshal([]byte(examples(b.t, "../docs/on-call.md", "yaml")[0]), &rule))
	var runbook strings.Builder
	must(b.t, template.Must(template.New("").Parse("{{ $labels := . }}"+rule.Runbook)).Execute(&runbook, map[string]string{"node": "worker-7", "condition": "Ready"}))
	wantText(b.t, b.shell(runbook.String()).exits(exitDone).output(), "NodeUnreachable")

	var client struct {
		MCPServers map[string]struct{ Args []string }
	}
	must(b.t, json.Unmarshal([]byte(examples(b.t, "../docs/agents.md", "json")[0]), &client))
	wantText(b.t, startAgent(b.t, b.command(binary, client.MCPServers["holdup"].Args...))("why", `{"object": "node/worker-7"}`), "--context prod-eu")
}

func TestTheGuideToAddingAnOperatorWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	rules, err := filepath.Abs("../model/internal/rules")
	must(t, err)
	list, err := os.ReadFile(filepath.Join(rules, "rules.go"))
	must(t, err)
	code := examples(t, operatorGuide, "go")
	replaced := map[string]string{}
	for name, content := range map[string]string{
		"widgets/widgets.go": code[0], "widgets/widgets_test.go": code[1], "widgets/finalizers.yaml": examples(t, operatorGuide, "yaml")[0],
		"rules.go": strings.NewReplacer("import (", `import ("github.com/holdup/holdup/model/internal/rules/widgets"`, "readiness.System", "widgets.System, readiness.System").Replace(string(list)),
	} {
		replaced[filepath.Join(rules, name)] = u.write(name, content)
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	must(t, err)
	if output, err := exec.Command("go", "test", "-c", "-vet=off", "-o", u.path("test"), "-overlay", u.write("overlay.json", string(overlay)), filepath.Join(rules, "widgets")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantText(t, u.spawn(u.path("test"), "-test.v").exits(0).output(), "--- PASS: TestPoolsHoldTheirWidgets")
}
