package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

var nightTime = time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC)

// trouble is one sort of incident, with the page that it raises. $NS is its namespace, and $AT when it began.
type trouble struct {
	objects, page string
	// cause and fix are parts of what has to be on the screen.
	cause, fix string
}

const longAgo = `creationTimestamp: "2029-06-01T00:00:00Z"`

// workload is a Deployment with one Pod and a Service.
func workload(name, spec, status string) string {
	spec = "{nodeName: node-1, containers: [{name: app, image: example.invalid/app:2, ports: [{containerPort: 8080}], " + spec + "}]}"
	if strings.Contains(status, "PodScheduled") {
		spec = strings.Replace(spec, "nodeName: node-1, ", "", 1)
	}
	counts := "replicas: 1, updatedReplicas: 1, unavailableReplicas: 1"
	if status == running {
		counts = "replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1"
	}
	meta := func(suffix, ownerKind, ownerSuffix string) string {
		owner := fmt.Sprintf(", ownerReferences: [{apiVersion: apps/v1, kind: %s, name: $APP%s, uid: $NS-$APP%[2]s, controller: true}]", ownerKind, ownerSuffix)
		return fmt.Sprintf("metadata: {name: $APP%s, namespace: $NS, uid: $NS-$APP%[1]s, labels: {app: $APP}, %s%s}", suffix, longAgo, map[bool]string{true: owner}[ownerKind != ""])
	}
	template := "spec: {replicas: 1, selector: {matchLabels: {app: $APP}}, template: {metadata: {labels: {app: $APP}}, spec: " + spec + "}}, status: {" + counts + "}"
	return strings.ReplaceAll(fmt.Sprintf(`
- {apiVersion: apps/v1, kind: Deployment, %s, %s}
- {apiVersion: apps/v1, kind: ReplicaSet, %s, %[2]s}
- {apiVersion: v1, kind: Pod, %[4]s, spec: %s, status: {%s}}
- {apiVersion: v1, kind: Service, metadata: {name: $APP, namespace: $NS, uid: $NS-svc-$APP, %s}, spec: {selector: {app: $APP}, ports: [{port: 8080}]}}`,
		meta("", "", ""), template, meta("-5d8f", "Deployment", ""), meta("-5d8f-x2k4q", "ReplicaSet", "-5d8f"), spec, status, longAgo), "$APP", name)
}

const running = `phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: app, ready: true, state: {running: {}}}]`

func waiting(phase, reason, rest string) string {
	return fmt.Sprintf(`phase: %s, conditions: [{type: Ready, status: "False", lastTransitionTime: "$AT"}], containerStatuses: [{name: app, state: {waiting: {reason: %s}}, %s}]`, phase, reason, rest)
}

func crashing(reason, message string) string {
	return waiting("Running", "CrashLoopBackOff", fmt.Sprintf(`restartCount: 4, lastState: {terminated: {reason: %s, exitCode: 137, message: %q, finishedAt: "2030-01-01T02:59:00Z"}}`, reason, message))
}

func route(service string) string {
	return "\n- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: " + service + `, namespace: $NS, uid: $NS-ing, creationTimestamp: "$AT"},
   spec: {defaultBackend: {service: {name: ` + service + ", port: {number: 8080}}}}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}"
}

var troubles = []trouble{
	{
		workload("checkout", "", crashing("Error", "FATAL dial tcp db:8080: i/o timeout")) + workload("db", "", running) + route("checkout") + `
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: lockdown, namespace: $NS, uid: $NS-np, creationTimestamp: "$AT"}, spec: {podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress]}}`,
		"https://$NS.example.com/checkout returns 503", "lockdown", "Allow",
	},
	{
		workload("cart", "", crashing("Error", "FATAL connect ECONNREFUSED cache:8080")) + workload("cache", "resources: {limits: {memory: 64Mi}}", crashing("OOMKilled", "")),
		"[FIRING:1] KubePodCrashLooping\nLabels:\n - namespace = $NS\n - pod = cart-5d8f-x2k4q", "memory limit of 64Mi", "Raise its memory limit",
	},
	{
		workload("web", "", waiting("Pending", `ImagePullBackOff, message: 'Back-off pulling image "example.invalid/app:2": not found'`, "")),
		"alertname=KubeDeploymentReplicasMismatch namespace=$NS deployment=web", "example.invalid/app:2", "Correct the image",
	},
	{
		workload("pay", "envFrom: [{secretRef: {name: keys}}]", waiting("Pending", `CreateContainerConfigError, message: 'secret "keys" not found'`, "")),
		"Pod $NS/pay-5d8f-x2k4q has been waiting for longer than 1 hour", "does not exist", "Create Secret",
	},
	{
		workload("trainer", "resources: {requests: {cpu: '64'}}", `phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "$AT", message: "0/1 nodes are available: 1 Insufficient cpu."}]`),
		`{"alerts": [{"labels": {"alertname": "KubePodNotReady", "namespace": "$NS", "pod": "trainer-5d8f-x2k4q"}}]}`, "cpu", "Lower the request",
	},
	{
		`
- {apiVersion: v1, kind: Node, metadata: {name: $NS-node, uid: $NS-node, ` + longAgo + `}, status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "$AT"}]}}`,
		"KubeNodeUnreachable{node=\"$NS-node\"}", "is not Ready", "Bring the node",
	},
	{
		strings.Replace(workload("posts", "", running), "{port: 8080}", "{port: 8080, targetPort: 3000}", 1) + route("posts"),
		"Probe failed: 502 from posts in $NS", "3000", "Set targetPort",
	},
	{
		`
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: $NS, uid: $NS-pvc, creationTimestamp: "$AT"}, spec: {storageClassName: $NS-fast}, status: {phase: Pending}}`,
		"Claim data in $NS is pending", "does not exist", "StorageClass",
	},
	{
		workload("billing", "", crashing("Error", "FATAL dial tcp $NS.example.net:443: i/o timeout")),
		"Error budget of billing ($NS) burns fast", ".example.net:443", "Check",
	},
	{
		`
- {apiVersion: v1, kind: Service, metadata: {name: edge, namespace: $NS, uid: $NS-lb, deletionTimestamp: "$AT", finalizers: [service.kubernetes.io/load-balancer-cleanup]}, spec: {type: LoadBalancer}}
- {apiVersion: v1, kind: Event, metadata: {name: e, namespace: $NS}, type: Warning, reason: SyncLoadBalancerFailed, message: "failed to delete load balancer: $NS is protected", lastTimestamp: "2030-01-01T02:59:00Z",
   involvedObject: {apiVersion: v1, kind: Service, namespace: $NS, name: edge, uid: $NS-lb}}`,
		"terraform destroy of $NS timed out", "is protected", "cloud's console",
	},
}

// night has each sort of trouble three times from weeks ago, and the given ones from tonight.
func night(t *testing.T, tonight ...int) kube.Source {
	t.Helper()
	dump := "# captured " + nightTime.Format(time.RFC3339) + `
apiVersion: v1
kind: List
items:
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: standard}, provisioner: example.com/disk}
- {apiVersion: v1, kind: Node, metadata: {name: node-1, uid: node-1}, status: {allocatable: {cpu: "8", memory: 32Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`
	add := func(sort int, namespace string, age time.Duration) {
		dump += strings.NewReplacer("$NS", namespace, "$AT", nightTime.Add(-age).Format(time.RFC3339)).Replace("\n- {apiVersion: v1, kind: Namespace, metadata: {name: $NS, uid: $NS}}" + troubles[sort].objects)
	}
	for i := range 3 * len(troubles) {
		add(i%len(troubles), fmt.Sprint("team", i+10), time.Duration(i+2)*24*time.Hour)
	}
	for _, sort := range tonight {
		add(sort, fmt.Sprint("prod", sort), 4*time.Minute)
	}
	source, err := kube.OpenFiles([]string{"-"}, kube.FileOptions{Stdin: strings.NewReader(dump), Complete: true})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// wantAnswer checks that the whole cause and the whole first fix are on the screen.
func (d *desk) wantAnswer(sort int) {
	d.tb.Helper()
	s, shown := d.browser.selection(), strings.Join(strings.Fields(d.View()), "")
	if s.cause.Cause == nil || !strings.Contains(s.item.Object.String(), fmt.Sprint("prod", sort)) {
		d.tb.Fatalf("tonight's trouble %d is not selected:\n%s", sort, d.View())
	}
	for whole, part := range map[string]string{s.cause.Summary: troubles[sort].cause, s.cause.Next[0].Text: troubles[sort].fix} {
		if !strings.Contains(shown, strings.Join(strings.Fields(whole), "")) || !strings.Contains(whole, part) {
			d.tb.Errorf("want %q with %q on\n%s", whole, part, d.View())
		}
	}
}

func TestTonightsTroubleIsOnTopOfThirtyOld(t *testing.T) {
	for sort := range troubles {
		d := sit(t, night(t, sort), text.Look{}, 80, 24)
		d.wantAnswer(sort)
		if marks := strings.Count(d.View(), "NEW"); marks != 1 {
			t.Errorf("%d rows are new:\n%s", marks, d.View())
		}
	}
}

func TestAPastedPageLeadsToItsCauseAmongForty(t *testing.T) {
	d := sit(t, night(t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), text.Look{}, 80, 24)
	d.wantText("All (40)")
	for sort, each := range troubles {
		d.send(tea.KeyMsg{Type: tea.KeyRunes, Paste: true, Runes: []rune(strings.ReplaceAll(each.page, "$NS", fmt.Sprint("prod", sort)))})
		d.wantAnswer(sort)

	}
	d.press("0 esc ctrl+p alertname=KubePodCrashLooping_namespace=prod1_pod=cart-5d8f-x2k4q enter")
	d.wantAnswer(1)
}

func TestSmallNewCausesLeaveTheWidestOnTheScreen(t *testing.T) {
	f := newFeed(40, 0)
	d := sit(t, f, text.Look{}, 80, 24)
	var changes []object.Change
	for i := 100; i < 130; i++ {
		o := f.widget(i, true)
		o.Deletion.Requested = time.Now().Add(-2 * time.Minute)
		changes = append(changes, heldBy(o, fmt.Sprint("example.com/f", i)))
	}
	d.press("enter")
	f.changes <- changes
	d.await("All (31)")
	d.press("g")
	if _, line := d.cursorLine(); !strings.Contains(line, "NEW") {
		t.Errorf("the first row is %q", line)
	}
	d.wantText("40 Widgets")
}

func TestAnAcknowledgedCauseFoldsUntilItSpreadsOrReturns(t *testing.T) {
	state := t.TempDir()
	open := func(f *feed) *desk {
		return sitWith(t, Options{Session: session.Start(t.Context(), f, model.Settings{}), StateDir: state}, text.Look{}, 80, 24)
	}
	const folded = "… and 1 that you have acknowledged"
	open(newFeed(3, 0)).press("A")

	f := newFeed(3, 0)
	d := open(f)
	d.wantText(folded, "All (1)", "!example.com/keep", "!Nothing is stuck")
	d.press("/w1 enter")
	d.wantText("example.com/keep")
	d.press("esc")
	f.changes <- []object.Change{{Gone: f.widget(2, true)}}
	d.await("Stuck (2)")
	d.wantText(folded)
	f.changes <- []object.Change{{Put: f.widget(7, true)}}
	d.await("Stuck (3)")
	d.wantText("!"+folded, "example.com/keep")

	d.press("g T 2h enter")
	d.wantText(folded)
	if saved, err := kube.Acknowledged(state); err != nil || len(saved) != 1 || time.Until(saved[0].Until).Round(time.Hour) != 2*time.Hour {
		t.Errorf("saved %+v, %v", saved, err)
	}
	again := f.widget(7, true)
	again.Deletion.Requested, again.ResourceVersion, d.Question.OlderThan = time.Now(), "2", 0
	d.send(tickMsg{})
	f.changes <- []object.Change{{Gone: f.widget(7, true)}, {Put: again}}
	d.await("+1")

	d.press("g A enter j A")
	open(newFeed(2, 0)).wantText("!acknowledged")
}

func TestAFileOfAnotherVersionIsLeftAsItIs(t *testing.T) {
	state, content := t.TempDir(), `{"version": 2, "causes": {}}`
	path := filepath.Join(state, "acknowledged.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	d := sitWith(t, Options{Session: session.Start(t.Context(), newFeed(1, 0), model.Settings{}), StateDir: state}, text.Look{}, 200, 24)
	d.press("A")
	d.wantText("acknowledged", "only until you quit", "use a newer holdup")
	if now, _ := os.ReadFile(path); string(now) != content {
		t.Errorf("it now holds %s", now)
	}
}

func TestReachFromARow(t *testing.T) {
	d := sit(t, night(t, 0), text.Look{}, 80, 24)
	for to, want := range map[string]string{"svc/db:8080": "blocked", "svc/nowhere": "does not exist", "cm/db": "Name a Service", "a_b": "is no KIND/NAME"} {
		d.press("0 t " + to + " enter")
		d.wantText(want)
	}
}
