package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

func TestFlagsThatChooseTheClusterReachEveryPlace(t *testing.T) {
	b := sharedBench(t)
	held := b.held("ledger")
	staging, prod := b.cluster.Admin(), b.cluster.Admin()
	staging.Context, prod.Context, prod.Token = "staging", "prod", "not-a-token"
	between := b.throughProxy()
	between.Inject(proxy.Drop())
	prod.Server = between.Access().Server
	b.connect(prod, staging)
	flags := []string{"--cluster", "staging", "--user", "staging", "--as", "root", "--as-group", "system:masters"}
	spelled := strings.Join(flags, " ")

	wantText(t, b.run(with([]string{"report", "-n", b.namespace, "cm/" + held.Name}, flags...)...), "staging", "root")
	b.open(flags...).await("staging", "root")
	b.run(with([]string{"record", "--once", "saved"}, flags...)...)
	wantNoText(t, b.run(with(stage.Why(held), "--from", "saved")...), "--context prod")

	steps := b.why(held, with(flags, "--older-than", "0s")...).Causes[0].Next
	command := steps[len(steps)-1].Command
	wantText(t, command, "holdup release", spelled)
	wantText(t, b.shell(command+" --yes").exits(0).output(), "prod "+spelled)
	wantText(t, b.read(auditLog), `"flags":["--cluster","staging","--user","staging","--as","root"`)
	if requests := between.Requests(); len(requests) > 0 {
		t.Errorf("%s went to the current context's cluster", &requests[0].URL)
	}
}

func TestCredentialsInFlagsAreShownNowhere(t *testing.T) {
	b := sharedBench(t)
	held, admin := b.held("ledger"), b.cluster.Admin()
	flags := []string{"--token", admin.Token, "--server", strings.Replace(admin.Server, "://", "://bob:"+password+"@", 1), "--older-than", "0s"}
	// Go sends the user in a URL in place of no token, and client-go then adds none, so the server may refuse this.
	output := b.start(with(stage.Why(held), flags...)...).exits(exitDone, exitFailed).output()
	flags[3] = admin.Server + "?access_token=" + password
	output += b.run(with(stage.Why(held), flags...)...) + b.run(with([]string{"report", "-n", b.namespace}, flags...)...)
	output += b.run(releaseUnasked(held, stage.HoldFinalizer, flags...)...) + b.savedState()
	wantText(t, output, "--server "+admin.Server)
	wantNoText(t, output, password, admin.Token)
}

func TestWhatDoesNotExist(t *testing.T) {
	b := sharedBench(t)
	wantText(t, b.run(with(stage.Why(stage.ConfigMap.In(b.namespace, "went")), "--wait")...), "is gone")
	if item := b.why(stage.ConfigMap.In(b.namespace, "went"), "--wait"); item.State != answer.Gone || item.Object.Name != "went" {
		t.Errorf("got %+v", item)
	}
	for list, code := range map[string]int{"stuck": exitDone, "problems": exitFailed, "timeline": exitFailed, "report": exitFailed} {
		output := b.start(list, "-n", "chekout").exits(code).output()
		wantText(t, output, `"chekout" does not exist`)
		wantNoText(t, output, "Nothing is stuck", "No problems")
	}
}

func TestRecordingBecomesReadyOnABusyCluster(t *testing.T) {
	b := sharedBench(t)
	held, between := b.held("abiding"), b.throughProxy()
	// Only gets are slow, so that a new deletion comes before each body, however busy the machine is.
	between.Inject(proxy.Delay(300 * time.Millisecond).When(func(request *http.Request) bool { return strings.Contains(request.URL.Path, "/pods/") }))
	earlier := b.write("night", "an earlier recording")
	must(t, os.Chmod(earlier, 0o644))
	recorder := b.start("record", "night", "--force")
	for i := 0; !strings.Contains(recorder.output(), "Recording to"); i++ {
		if i == 1000 || recorder.Exited() {
			t.Fatalf("it never became ready:\n%s", recorder.output())
		}
		b.Delete(b.Pod(stage.Pod.In(fmt.Sprint(b.namespace, "-", i%4), fmt.Sprint("job-", i)), stage.PodOptions{Grace: time.Hour}))
		time.Sleep(100 * time.Millisecond)
	}
	must(t, recorder.Signal(os.Interrupt))
	recorder.exits(exitDone)
	b.expect(stage.Expectation{Command: with(stage.Why(held), "--from", "night", "--at", "+0s"), Object: held})
	wantText(t, b.read("night"), `"mark":"ready"`, `"serverVersion":"v1.`, `"kept":`)
	if info, err := os.Stat(earlier); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestServeSaysWhenItCannotRead(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusForbidden, http.StatusTooManyRequests, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			b := sharedBench(t)
			held, between := b.held("ledger"), b.throughProxy()
			series := fmt.Sprintf(`kind="ConfigMap",namespace=%q} 1`, b.namespace)
			served := b.serve()
			served.awaitMetrics(series, "holdup_live 1")

			between.Inject(proxy.Refuse(code).When(proxy.ReadsCollection))
			between.BreakWatches()
			served.awaitMetrics("holdup_live 0")
			// A watch is refused first, and only the next list makes holdup forget objects.
			before := len(between.Requests())
			b.Await("a list of ConfigMaps", func() bool {
				return slices.ContainsFunc(between.Requests()[before:], func(r proxy.Request) bool {
					return path.Base(r.URL.Path) == "configmaps" && (!proxy.IsWatch(&r.URL) || code != http.StatusForbidden)
				})
			})
			wantText(t, served.awaitMetrics("holdup_live 0"), series)
			if _, err := fetch(served.address, "/readyz"); err == nil {
				t.Error("it is still ready")
			}

			b.SetFinalizers(held)
			between.Inject(nil)
			wantNoText(t, served.awaitMetrics("holdup_live 1", "holdup_failing_kinds 0"), series)
		})
	}
}

func TestStaleLeasesNeitherBlameAControllerNorLiftAGuard(t *testing.T) {
	b := sharedBench(t)
	claim, _ := b.BoundClaim(b.namespace, "scratch")
	b.Pod(stage.Pod.In(b.namespace, "import"), stage.PodOptions{Claim: claim})
	b.Delete(claim)
	resource, workload, finalizer := b.operated(stage.Operator{Lease: "leader"})
	lease := stage.Kind{APIVersion: "coordination.k8s.io/v1", Name: "Lease"}.In(workload.Namespace, "leader")
	b.Delete(resource)
	between := b.throughProxy()
	served := b.serve("-n", b.namespace)
	served.awaitMetrics(`cause="InUse"`, `kind="Widget"`)
	console := b.inspect(resource, finalizer, "--allow-writes")
	console.await(namePrompt, ") to confirm")

	// The last renewal that holdup sees expires a few seconds after its watch has stopped.
	b.Patch(lease, "spec: {leaseDurationSeconds: 12, renewTime: %s}", time.Now().UTC().Format(metav1.RFC3339Micro))
	expires := time.Now().Add(12 * time.Second)
	b.held("follows-the-renewal")
	served.awaitMetrics(`kind="ConfigMap"`)
	between.Inject(proxy.Throttle().On("leases"))
	between.BreakWatches()
	b.Patch(lease, "spec: {leaseDurationSeconds: 3600}")
	console.await("Needs force", "--force to confirm")
	poll.Past(expires.Add(4 * time.Second))
	b.held("prompts-a-diagnosis")
	metrics := served.awaitMetrics(`cause="InUse"`, fmt.Sprintf(`kind="ConfigMap",namespace=%q} 2`, b.namespace), "holdup_failing_kinds 1", "holdup_live 1")
	wantNoText(t, metrics, "ControllerDown")
	wantText(t, console.Screen(), "--force to confirm")
}
