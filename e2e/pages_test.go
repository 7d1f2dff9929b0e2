package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/kubelet"
	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
	"github.com/holdup/holdup/e2e/internal/tools"
	"github.com/holdup/holdup/model/answer"
)

func TestFullVolumes(t *testing.T) {
	b := sharedBench(t)
	node := b.Node(b.namespace, stage.Ready)
	claim, _ := b.BoundClaim(b.namespace, "data")
	b.Pod(stage.Pod.In(b.namespace, "db"), stage.PodOptions{Node: node, Claim: claim})
	page := []string{"alert", "alertname=KubePersistentVolumeFillingUp", "namespace=" + b.namespace, "persistentvolumeclaim=data", "--exit-code"}

	// The API server passes no such request to a kubelet on loopback, so the proxy answers for it.
	between := b.throughProxy()
	free := func(mebibytes int) {
		between.Inject(proxy.Fault(func(writer http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = fmt.Fprintf(writer, `{"pods": [{"volume": [{"pvcRef": {"namespace": %q, "name": "data"}, "capacityBytes": %d, "availableBytes": %d}]}]}`, b.namespace, 1<<30, mebibytes<<20)
		}).On("nodes/" + node.Name + "/proxy/stats/summary"))
	}
	b.run("problems", "-n", b.namespace)
	wantNoText(t, fmt.Sprint(between.Requests()), "/proxy/")
	between.Inject(proxy.Refuse(http.StatusForbidden).On("summary"))
	wantText(t, b.start(page...).exits(exitBlind).output(), "nodes/proxy")
	free(300)
	wantText(t, b.start(page...).exits(exitBlind).output(), "300Mi of its 1Gi are free")
	free(20)
	wantText(t, b.start(page...).exits(exitFindings).output(), string(answer.VolumeFull))
}

func TestCertificateInASecret(t *testing.T) {
	b := sharedBench(t)
	secret := b.Create(stage.Secret.In(b.namespace, "tls"), "data: {tls.crt: %s}", b.Certificate(time.Now().Add(48*time.Hour)))
	b.Patch(b.Route(b.namespace, "web"), "spec: {tls: [{secretName: tls}]}")
	list := with(stage.ListProblems, "-n", b.namespace)
	wantNoText(t, b.run(list...), string(answer.CertificateExpiring))
	wantText(t, b.run(with(list, "--read-secrets", "-o", "wide")...), string(answer.CertificateExpiring), secret.String())
}

func TestDeadLeadersComeFirst(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{}).bench(t)
	b.Create(stage.Service.In(b.namespace, "lost"), "spec: {selector: {app: none}, ports: [{port: 80}]}")
	app := b.App(stage.Deployment.In(b.namespace, "web"), stage.App{})
	b.PodOf(app)
	lease := b.Create(stage.Kind{APIVersion: "coordination.k8s.io/v1", Name: "Lease"}.In("kube-system", "kube-scheduler"),
		"spec: {holderIdentity: gone, leaseDurationSeconds: 15, renewTime: %q}", time.Now().Add(-time.Hour).UTC().Format(metav1.RFC3339Micro))
	items := gjson.Get(b.run(with(stage.ListProblems, "-o", "json")...), "items")
	if got, want := items.Get("#.object.name").Raw+items.Get("#.causes.0.object.name").Raw, `["kube-scheduler","web","lost"]["kube-scheduler","kube-scheduler","lost"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantText(t, b.start("alert", "alertname=KubeSchedulerDown", "--exit-code").exits(exitFindings).output(), lease.String())
	wantText(t, b.start("alert", "alertname=KubeAPIDown", "--exit-code").exits(exitDone).output(), "scraped")
}

const chart = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "example.invalid/web:{{ .Values.tag }}"}]}
`

func TestRealHelm(t *testing.T) {
	t.Parallel()
	plane := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true})
	for _, version := range []string{"3", "4"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			b := plane.bench(t)
			helm, err := tools.Helm(version)
			must(t, err)
			b.Namespace(b.namespace)
			b.Patch(b.Worker(b.namespace, b.namespace, "2"), "spec: {taints: null}")
			b.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
			b.write("chart/templates/web.yaml", chart)
			in, app := []string{"-n", b.namespace}, stage.Deployment.In(b.namespace, "web")
			gate := with(in, "why", "--helm-release", "shop", "--wait=ready", "--fail-fast")

			b.spawn(helm, with(in, "install", "shop", "chart", "--set", "tag=1")...).exits(0)
			waiting := b.start(gate...)
			waiting.await(func() error { return holds(waiting.output(), app.String()+": progressing") })
			b.Run(b.Judged(app, 1)...)
			wantText(t, waiting.exits(exitDone).output(), "All is ready: 2 objects")

			uninstall := with(in, "preflight", "--helm-release", "shop", "--exit-code")
			wantText(t, b.start(uninstall...).exits(exitBlind).output(), "--read-secrets")
			b.start(with(uninstall, "--read-secrets")...).exits(exitDone)

			b.spawn(helm, with(in, "upgrade", "shop", "chart", "--set", "tag=2", "--wait", "--timeout", "1s")...).exits(1)
			revision := stage.Secret.In(b.namespace, "sh.helm.release.v1.shop.v2")
			b.expect(stage.Expectation{Command: with(stage.ListProblems, in...), Object: revision, Cause: stage.Cause{Code: answer.ReleaseFailing, Object: revision}})
			b.Stall(b.Judged(app, 1)[0], time.Minute, "ErrImagePull", "manifest unknown")
			b.expect(stage.Expectation{Command: with(stage.ListProblems, in...), Object: revision, Cause: stage.Cause{Code: answer.ImagePullFailing, Object: app}})
			wantText(t, b.start(gate...).exits(exitFindings).output(), "waiting cannot help", "helm rollback shop 1")
		})
	}
}

func TestGateForAFile(t *testing.T) {
	b := sharedBench(t)
	file := b.write("deploy.yaml", "\ufeffapiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\n---\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: b}\r\n")
	b.Create(stage.ConfigMap.In(b.namespace, "a"), "{}")
	gate := []string{"why", "-f", file, "-n", b.namespace, "--wait=ready"}
	wantText(t, b.start(with(gate, "--timeout", "1ms")...).exits(exitFindings).output(), "/b is not ready after 1ms: it does not exist")
	wantText(t, b.start("why", "-l", "no=such", "-n", b.namespace, "--wait=ready", "--timeout", "1ms").exits(exitFindings).output(), "has the labels no=such")
	b.start("why", "-f", b.write("cut.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\nkind: [\n"), "-n", b.namespace, "--wait=ready").exits(exitFailed)

	waiting := b.start(gate...)
	waiting.await(func() error { return holds(waiting.output(), "/b: gone") })
	b.Create(stage.ConfigMap.In(b.namespace, "b"), "{}")
	waiting.exits(exitDone)
}

func TestABlockedCallIsFoundAndFixed(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true}).bench(t)
	standIn := b.Kubelet(b.Worker("n1", b.namespace, "2"))
	t.Cleanup(standIn.Close)
	_, db := b.Served(b.namespace, "db", "")
	app, pod := b.Served(b.namespace, "checkout", "env: [{name: DB_URL, value: 'http://shop:"+stage.PasswordForms()[0]+"@db'}],")
	b.Run(db, pod)
	route := b.Route(b.namespace, "checkout")
	reach := []string{"reach", "deployment/checkout", "service/db", "-n", b.namespace, "--exit-code"}
	console := b.watch()
	b.start(reach...).exits(exitDone)

	standIn.SetLog(b.namespace, pod.Name, kubelet.Log{Current: "ERROR saving failed: Post \"http://db/orders\": i/o timeout\n"})
	policy := b.Create(stage.NetworkPolicy.In(b.namespace, "lockdown"), "spec: {podSelector: {matchLabels: {app: db}}}")
	console.await("lockdown blocks")
	for _, ref := range []stage.Ref{route, app} {
		b.expect(stage.Expectation{Command: stage.Why(ref), Object: ref, Cause: stage.Cause{Code: answer.TrafficBlocked, Object: policy}, Says: []string{`"suspect"`}, Hides: stage.PasswordForms()})
	}
	fix := gjson.Get(b.start(with(reach, "-o", "json")...).exits(exitFindings).stdout.String(), "items.0.causes.0.next.0")
	console.press("A")
	console.await("1 that you have acknowledged")
	b.watch().await("1 that you have acknowledged")
	wantText(t, b.run("problems", "-n", b.namespace, "--older-than", "0s"), "lockdown blocks")
	b.shell(fix.Get("command").Str).exits(0)
	b.start(reach...).exits(exitDone)
	console.await("✓ resolved")
	b.shell(fix.Get("undo").Str).exits(0)
	b.start(reach...).exits(exitFindings)
	console.awaitNo("✓ resolved")
	console.await("lockdown blocks")
}

func TestPodsLookAsInKubectlWithTheirLogsOneKeyAway(t *testing.T) {
	t.Parallel()
	b := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true}).bench(t)
	standIn := b.Kubelet(b.Worker("n1", b.namespace, "2"))
	t.Cleanup(standIn.Close)
	app, pod := b.Served(b.namespace, "cart", "name: second, image: second}, {")
	b.Crash(pod, time.Hour, "OOMKilled", 137)
	standIn.SetLog(b.namespace, pod.Name, kubelet.Log{Current: "starting anew\n", Previous: "last words\n"})
	console := b.watch()
	must(t, console.Resize(80, 24))
	console.await("Problems (2)", "runs out of memory")
	console.press("P")
	// The row stands for the Deployment or for its Service, whichever was diagnosed first.
	console.await("Pods of ", app.Namespace+"/"+app.Name+"] 1", "READY", "RESTARTS", "NODE", "CrashLoopBackOff", " n1 ", "└ Deployment")
	console.press("l")
	console.await("last words")
	console.press("v")
	console.await("starting anew")
	console.press("\t")
	console.await("container second")
	console.press(terminal.Escape)
	console.await("RESTARTS")
	b.Run(pod)
	console.await("Running")

	kettles := b.Create(stage.Kind{APIVersion: "apiextensions.k8s.io/v1", Name: "CustomResourceDefinition"}.Named("kettles.example.com"), `spec: {group: example.com, scope: Namespaced,
		names: {plural: kettles, kind: Kettle}, versions: [{name: v1, served: true, storage: true, additionalPrinterColumns: [{name: Heat, type: integer, jsonPath: .spec.heat}],
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`)
	b.AwaitCondition(kettles, "Established")
	b.Create(stage.Kind{APIVersion: "example.com/v1", Name: "Kettle"}.In(b.namespace, "red"), "spec: {heat: 1000000}")
	console = b.watch()
	console.press(":kettles", terminal.Enter)
	console.await("HEAT", "1000000")
}
