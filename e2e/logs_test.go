package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/kubelet"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

const (
	flagHelp = "how long the leader retries before it gives up"

	crashLog = `I0314 02:10:01.000000       1 main.go:61] starting the widget controller
E0314 02:14:40.120000       1 leaderelection.go:330] error retrieving resource lock widgets/leader: context deadline exceeded
I0314 02:14:41.480000       1 leaderelection.go:283] failed to renew lease widgets/leader: timed out waiting for the condition
Error: the manager stopped: leader election lost
Usage:
  widget-operator [flags]

Flags:
  -h, --help                      help for widget-operator
      --metrics-address string    where metrics are served (default ":8080")
      --renew-deadline duration   ` + flagHelp + ` (default 10s)
      --sync-period duration      how often every widget is looked at (default 1h)
      --workers int               how many widgets are handled at once (default 4)
`
)

// loggedOperator deletes a resource whose operator runs on a Node with a stand-in kubelet.
func (b *bench) loggedOperator(health stage.Health, log func(resource stage.Ref) kubelet.Log) stage.Ref {
	node := b.Node(b.namespace, stage.Ready)
	standIn := b.Kubelet(node)
	b.t.Cleanup(standIn.Close)
	resource, workload, _ := b.operated(stage.Operator{Health: health, Node: node})
	standIn.SetLog(workload.Namespace, b.PodOf(workload).Name, log(resource))
	b.Delete(resource)
	return resource
}

type logSummary struct {
	Object       answer.Ref
	Previous     bool
	Fatal, About []string
}

func logsOf(ref stage.Ref) []string { return with([]string{"logs"}, stage.Address(ref)...) }

func TestLogsLeadWithTheFatalLineOfTheCrashedRun(t *testing.T) {
	b := sharedBench(t)
	resource := b.loggedOperator(stage.Crashing, func(stage.Ref) kubelet.Log {
		return kubelet.Log{Current: "starting again\n", Previous: crashLog}
	})

	folded := b.run(logsOf(resource)...)
	wantText(t, folded, "leader election lost", "failed to renew lease")
	wantNoText(t, folded, flagHelp)
	before, _, _ := strings.Cut(folded, "leader election lost")
	wantNoText(t, before, "starting the widget controller")
	wantText(t, b.run(with(logsOf(resource), "--unfold")...), flagHelp, "starting the widget controller")

	items := ask[logSummary](b.user, logsOf(resource)...).Items
	if len(items) != 1 || !items[0].Previous || items[0].Object.Name != resource.Name || len(items[0].Fatal) == 0 {
		t.Fatalf("as JSON: %+v", items)
	}
	wantText(t, items[0].Fatal[0], "leader election lost")

	console := b.watch()
	console.await(resource.String())
	console.press("l")
	console.await("leader election lost")
	wantNoText(t, console.Screen(), flagHelp)
}

func TestLogsOfARunningController(t *testing.T) {
	b := sharedBench(t)
	resource := b.loggedOperator(stage.Healthy, func(resource stage.Ref) kubelet.Log {
		return kubelet.Log{Current: fmt.Sprintf(
			`{"level":"error","ts":"2026-03-14T02:14:41Z","msg":"Reconciler error","namespace":%q,"name":%q,"error":"the volume is read-only"}`+"\n%s\n",
			resource.Namespace, resource.Name, hostileText)}
	})
	output := b.run(logsOf(resource)...)
	wantText(t, output, "the volume is read-only")
	wantNoText(t, output, "\x1b", "\a")
	if item := ask[logSummary](b.user, logsOf(resource)...).Items[0]; len(item.Fatal) != 0 || len(item.About) != 1 {
		t.Errorf("as JSON: %+v", item)
	}
}

func TestLogsWithoutAController(t *testing.T) {
	b := sharedBench(t)
	b.start(logsOf(b.held("unowned"))...).exits(exitFailed).saysOneLine()
}
