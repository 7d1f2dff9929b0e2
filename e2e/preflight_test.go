package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

// These tests carry out the request after its preflight, and compare.

type forecast struct {
	Items       []answer.Item
	WouldDelete []answer.Deleted
	SafeOrder   []answer.Step
}

func (u *user) foretell(command ...string) (f forecast) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.run(with(command, "-o", "json")...)), &f))
	return f
}

func (f forecast) deletes(ref stage.Ref) (listed, dataLoss bool) {
	at := slices.IndexFunc(f.WouldDelete, func(deleted answer.Deleted) bool { return deleted.Object.Key() == ref.Key() })
	return at >= 0, at >= 0 && f.WouldDelete[at].DataLoss
}

// wantItem demands an item in a state, with a cause.
func (f forecast) wantItem(t *testing.T, ref stage.Ref, state answer.State, code answer.Code, root stage.Ref) {
	t.Helper()
	if !slices.ContainsFunc(f.Items, func(item answer.Item) bool {
		return item.Object.Key() == ref.Key() && item.State == state &&
			slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool { return cause.Code == code && cause.Object.Key() == root.Key() })
	}) {
		t.Fatalf("%s is not %s with %s %s in %+v", ref, state, code, root, f.Items)
	}
}

// awaitAsForetold waits until all that was foretold is gone, and demands that of the staged objects no other went.
func (b *bench) awaitAsForetold(f forecast, staged ...stage.Ref) {
	b.t.Helper()
	for _, deleted := range f.WouldDelete {
		// The kit cannot spell the path of Endpoints.
		if deleted.Object.Kind != "Endpoints" {
			b.AwaitGone(deleted.Object)
		}
	}
	for _, ref := range staged {
		if listed, _ := f.deletes(ref); listed == (b.Get(ref) != nil) {
			b.t.Errorf("%s was foretold to go: %t, and did otherwise", ref, listed)
		}
	}
}

// diskOf binds a claim to a folder, which the controller manager really deletes where the policy says so.
func (b *bench) diskOf(name, policy string) (claim, volume stage.Ref, folder string) {
	b.t.Helper()
	folder, err := os.MkdirTemp("/tmp", "holdup-volume-") //nolint:usetesting // it deletes host paths only below /tmp
	must(b.t, err)
	b.t.Cleanup(func() { _ = os.RemoveAll(folder) })
	volume = b.Create(stage.Kind{APIVersion: "v1", Name: "PersistentVolume"}.Named(b.namespace+"-"+name), `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
		persistentVolumeReclaimPolicy: %s, hostPath: {path: %q}, claimRef: {namespace: %s, name: %s}}`, policy, folder, b.namespace, name)
	claim = b.Create(stage.Kind{APIVersion: "v1", Name: "PersistentVolumeClaim"}.In(b.namespace, name),
		`spec: {accessModes: [ReadWriteOnce], storageClassName: "", volumeName: %s, resources: {requests: {storage: 1Gi}}}`, volume.Name)
	b.AwaitField(claim, "status.phase", "Bound")
	return claim, volume, folder
}

// workload makes a Deployment whose Pod is never scheduled, and so goes at once.
func (b *bench) workload(name, metadata, spec string) stage.Ref {
	return b.Create(stage.Deployment.In(b.namespace, name), `{metadata: {%s}, spec: {selector: {matchLabels: {app: %s}},
		template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: example.invalid/app}], %s}}}}`, metadata, name, spec)
}

func TestPreflightForetellsWhatANamespaceDestroys(t *testing.T) {
	b := sharedBench(t)
	claim, reclaimed, lostFolder := b.diskOf("scratch", "Delete")
	_, retained, keptFolder := b.diskOf("archive", "Retain")
	app, namespace := b.workload("web", "", ""), stage.Namespace.Named(b.namespace)
	pod := b.PodOf(app)

	f := b.foretell(stage.Preflight(namespace)...)
	if _, dataLoss := f.deletes(reclaimed); !dataLoss || f.WouldDelete[0].Object.Name != reclaimed.Name || f.WouldDelete[1].DataLoss || len(f.Items) > 0 {
		t.Fatalf("got %+v", f)
	}
	wantText(t, b.run(with(stage.Preflight(namespace), "-n", b.namespace)...), "NOT SAFE", "DATA LOSS", reclaimed.Name, retained.Name+": it stays")

	b.Delete(namespace)
	b.awaitAsForetold(f, namespace, claim, reclaimed, retained, app, pod)
	if _, err := os.Stat(lostFolder); !os.IsNotExist(err) {
		t.Errorf("the data that was foretold as lost is still there (%v)", err)
	}
	_, err := os.Stat(keptFolder)
	must(t, err)
}

func TestPreflightForetellsThatAnOperatorsObjectsAreStranded(t *testing.T) {
	b := sharedBench(t)
	resource, operator, _ := b.operated(stage.Operator{})
	f := b.foretell(stage.Preflight(operator)...)
	f.wantItem(t, resource, answer.WouldBreak, answer.ControllerMissing, resource)

	b.Delete(operator)
	b.awaitAsForetold(f, operator, resource)
	late := b.foretell(stage.Preflight(resource)...)
	late.wantItem(t, resource, answer.WouldHang, answer.ControllerMissing, resource)
	wantNoText(t, fmt.Sprint(late), "Delete this object first")

	b.Delete(resource)
	if item := b.why(resource, "--older-than", "0s"); item.State != answer.Stuck || item.Causes[0].Code != answer.ControllerMissing {
		t.Errorf("got %+v", item)
	}
}

func TestTheSafeOrderLeavesNothingBehind(t *testing.T) {
	b := sharedBench(t)
	resource, operator, _ := b.operated(stage.Operator{})
	kind := stage.Kind{APIVersion: resource.APIVersion, Name: resource.Kind}
	second, definition := b.Managed(kind, b.namespace+"-more", "second"), b.Define(kind, stage.Namespaced)
	home := stage.Namespace.Named(operator.Namespace)

	order := b.foretell(stage.Preflight(home)...).SafeOrder
	if len(order) != 3 {
		t.Fatalf("got %+v", order)
	}
	b.shell(order[0].Command).exits(exitDone)
	for _, held := range []stage.Ref{resource, second} {
		b.AwaitTerminating(held)
		if b.Get(operator) == nil {
			t.Fatal("the operator went before its objects")
		}
		b.SetFinalizers(held) // the operator's part
	}
	b.shell(order[1].Command).exits(exitDone)
	b.AwaitGone(home)
	b.shell(order[2].Command).exits(exitDone)
	b.AwaitGone(definition)
}

func TestPreflightForetellsThatAWorkloadLosesItsAccount(t *testing.T) {
	b := sharedBench(t)
	account := b.Create(stage.ServiceAccount.In(b.namespace, "runner"), "{}")
	app := b.workload("web", "", "serviceAccountName: runner")
	b.PodOf(b.workload("other", "", ""))
	b.PodOf(app)
	f := b.foretell(stage.Preflight(account)...)
	if f.wantItem(t, app, answer.WouldBreak, answer.PrerequisiteMissing, account); len(f.Items) != 1 {
		t.Errorf("got %+v", f.Items)
	}

	console := b.watch()
	console.find(account)
	console.press("p")
	console.await("NOT SAFE", "Would break", app.String())

	b.Delete(account)
	b.awaitAsForetold(f, account, app)
}

func TestPreflightForetellsThatADrainIsRefused(t *testing.T) {
	b := sharedBench(t)
	node := b.Node(b.namespace, stage.Ready)
	pod := b.Pod(stage.Pod.In(b.namespace, "ledger"), stage.PodOptions{Node: node})
	budget := b.Create(stage.Kind{APIVersion: "policy/v1", Name: "PodDisruptionBudget"}.In(b.namespace, "ledger"), "spec: {minAvailable: 1, selector: {matchLabels: {app: ledger}}}")
	b.AwaitField(budget, "status.currentHealthy", "1")

	f := b.foretell(with(stage.Preflight(node), "--drain")...)
	f.wantItem(t, node, answer.WouldBeRefused, answer.DrainBlocked, budget)
	f.wantItem(t, pod, answer.WouldBeRefused, answer.DrainBlocked, pod)
	b.start("preflight", "pod/ledger", "-n", b.namespace, "--drain").exits(exitWrongCall)

	wantText(t, b.shell("kubectl drain "+node.Name).exits(exitFailed).output(), "declare no controller", pod.Name)
	eviction := b.write("eviction.json", fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod.Name))
	wantText(t, b.shell("kubectl create -f "+eviction+" --raw /api/v1/namespaces/"+b.namespace+"/pods/ledger/eviction").exits(exitFailed).output(), "disruption budget")
}

func TestPreflightForetellsAHelmUninstall(t *testing.T) {
	b := sharedBench(t)
	marks := "annotations: {meta.helm.sh/release-name: cart, meta.helm.sh/release-namespace: " + b.namespace
	kind := stage.Kind{APIVersion: b.namespace + ".example.com/v1", Name: "Basket"}
	definition := b.Define(kind, stage.Namespaced)
	b.Patch(definition, "metadata: {%s}}", marks)
	instance := b.Create(kind.In(b.namespace+"-users", "mine"), "{}")
	app := b.workload("web", marks+"}", "")

	revision := b.Create(stage.Secret.In(b.namespace, "sh.helm.release.v1.cart.v1"), "metadata: {labels: {owner: helm, name: cart}}")
	pod := b.PodOf(app)

	between := b.throughProxy()
	f := b.foretell("preflight", "--helm-release", "cart", "-n", b.namespace)
	wantHarmless(t, between.Requests())
	wantText(t, b.start("preflight", "--helm-release", "carts", "-n", b.namespace).exits(exitFailed).output(), `Helm release "carts"`)

	b.Delete(app, definition, revision) // what helm uninstall sends
	b.awaitAsForetold(f, app, pod, definition, instance, revision)
}

func TestAdviceToDeleteFirstNamesWhatThatDestroys(t *testing.T) {
	b := sharedBench(t)
	_, volume, _ := b.diskOf("orders", "Delete")
	release := b.HelmRelease(b.namespace+"-gitops", "platform", "")
	b.SetStatus(release, "inventory: {entries: [{id: _%s__Namespace, v: v1}]}", b.namespace)

	f := b.foretell(stage.Preflight(stage.Namespace.Named("flux-system"))...)
	f.wantItem(t, release, answer.WouldBreak, answer.ControllerMissing, release)
	step := f.Items[slices.IndexFunc(f.Items, func(item answer.Item) bool { return item.Object.Key() == release.Key() })].Causes[0].Next[0]
	wantText(t, step.Text+step.Affects, "Delete this object first", "DATA IS LOST with "+volume.String(), "Namespace "+b.namespace)
}
