package e2e

import (
	"testing"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

func TestHungEtcdIsNamed(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext}).bench(t)
	held := b.held("settings")
	console, served := b.watch(), b.serve()
	served.awaitMetrics("holdup_live 1")
	waiting, recording := b.start(with(stage.Why(held), "--wait")...), b.start("record", b.path("night.holdup"))
	waiting.await(func() error { return holds(waiting.output(), "held by") })
	recording.await(func() error { return holds(recording.output(), "Recording to") })

	resume, err := b.cluster.HangEtcd()
	must(t, err)
	t.Cleanup(func() { must(t, resume()) })
	console.await("/readyz fails: etcd")
	var commands []*job
	for _, command := range [][]string{{"problems"}, {"stuck"}, {"remediations"}, {"timeline"}, stage.Why(held), with([]string{"preflight"}, stage.Address(held)...)} {
		commands = append(commands, b.start(with(command, "--exit-code")...))
	}
	for _, command := range commands {
		wantText(t, command.exits(exitFailed, exitFindings, exitBlind).output(), "etcd", string(answer.ControlPlaneFailing))
	}

	served.awaitMetrics("holdup_live 0", `cause="ControlPlaneFailing"`)
	for _, running := range []*job{waiting, recording} {
		running.await(func() error { return holds(running.output(), "etcd") })
	}

	must(t, resume())
	console.awaitHeader(live)
	b.SetFinalizers(held)
	wantText(t, waiting.exits(exitDone).output(), "is gone")
	recording.await(func() error { return holds(recording.output(), "answers again") })
}

func TestAllClearIsEarned(t *testing.T) {
	b := sharedBench(t)
	claim, volume := b.BoundClaim(b.namespace, "data")
	b.start(with([]string{"preflight", "--exit-code"}, stage.Address(claim)...)...).exits(exitDone, exitBlind)
	b.Patch(volume, "{spec: {persistentVolumeReclaimPolicy: Delete}}")
	b.start(with([]string{"preflight", "--exit-code"}, stage.Address(claim)...)...).exits(exitFindings)
	wantText(t, b.run(with([]string{"preflight", "-o", "json"}, stage.Address(claim)...)...), `"verdict": "notSafe"`)

	b.Create(stage.Service.In(b.namespace, "web"), "{spec: {selector: {app: web}, ports: [{port: 80}]}}")
	young := b.start("problems", "-n", b.namespace, "--older-than", "1h").exits(exitDone).output()
	wantText(t, young, "1 problem began in the last 60m", "--older-than")
	wantNoText(t, young, "No problems")
	wantText(t, b.start("-n", b.namespace, "--older-than", "0s", "--exit-code").exits(exitDone, exitBlind).output(), string(answer.NoEndpoints))
	b.start("why", "namespace/"+b.namespace, "--wait=ready", "--timeout", "100ms").exits(exitFindings)
	wantText(t, b.run("report", "-n", b.namespace), "covers only the namespace "+b.namespace)

}
