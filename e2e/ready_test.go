package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/kubelet"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

// TestWorkloads needs the scheduler, which the shared cluster lacks.
func TestWorkloads(t *testing.T) {
	scheduled := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true})
	t.Run("wait until ready", func(t *testing.T) { testWaitUntilReady(scheduled.bench(t)) })
	t.Run("the fatal line", func(t *testing.T) { testFatalLine(scheduled.bench(t)) })
}

func testWaitUntilReady(b *bench) {
	t := b.t
	app, stalled := b.HungRollout(b.namespace)
	gate := with(stage.Why(app), "--wait=ready")
	late := b.start(with(gate, "--timeout", "100ms")...).exits(exitFindings)
	wantText(t, late.output(), string(answer.ImagePullFailing), "is not ready after 100ms")

	waiting := b.start(gate...)
	waiting.await(func() error { return holds(waiting.output(), string(answer.ImagePullFailing)) })
	if waiting.Exited() {
		t.Fatalf("it did not wait:\n%s", waiting.output())
	}
	b.succeed(with([]string{"fix", "--allow-writes", "--yes", "--timeout", "0s"}, stage.Address(app)...)...)
	b.AwaitTerminating(stalled)
	wantText(t, waiting.exits(exitDone).output(), app.String()+" is ready.")
}

func testFatalLine(b *bench) {
	const fatal = "FATAL: DATABASE_URL is not set"
	t, standIn := b.t, kubelet.Start()
	t.Cleanup(standIn.Close)
	b.SetStatus(b.Worker(b.namespace, b.namespace, "2"), "{addresses: [{type: InternalIP, address: %s}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}",
		standIn.Address().IP, standIn.Address().Port)
	app := b.App(stage.Deployment.In(b.namespace, "orders"), stage.App{})
	pod := b.Judged(app, 1)[0]
	standIn.SetLog(pod.Namespace, pod.Name, kubelet.Log{Previous: "starting\n" + fatal + "\n"})
	b.Crash(pod, time.Hour, "Error", 2)

	between := b.throughProxy()
	wantText(t, b.run(with(stage.ListProblems, "-n", b.namespace, "-o", "json")...), fatal)
	if logs := slices.DeleteFunc(between.Requests(), func(r proxy.Request) bool { return !strings.HasSuffix(r.URL.Path, "/log") }); len(logs) != 1 {
		t.Errorf("a list with one failing workload read %v", logs)
	}
	listed := len(between.Requests())
	wantText(t, b.why(app).Causes[0].Summary, fatal)
	for _, request := range between.Requests()[listed:] {
		wantNoText(t, request.URL.Path, "/api/v1/pods", "secrets", "configmaps")
	}
	wantText(t, b.run(with([]string{"report"}, stage.Address(app)...)...), "URL is not set")

	console := b.watch()
	console.await("Problems (1)")
	console.press("2")
	console.await("DATABASE_URL")
}
