package stage

import (
	"time"

	"github.com/holdup/holdup/model/answer"
)

const remoteCluster = "kubeConfig: {secretRef: {name: edge-kubeconfig}}"

var (
	helmRelease   = Kind{"helm.toolkit.fluxcd.io/v2", "HelmRelease"}
	kustomization = Kind{"kustomize.toolkit.fluxcd.io/v1", "Kustomization"}
)

func (k *Kit) installFlux() {
	for _, controller := range []struct {
		kind          Kind
		name, version string
	}{{helmRelease, "helm-controller", "v1.5.2"}, {kustomization, "kustomize-controller", "v1.8.1"}} {
		k.Define(controller.kind, Namespaced)
		k.Install(Operator{
			Namespace: "flux-system", Name: controller.name, Group: controller.kind.Group(),
			Version: controller.version, Lease: controller.name + "-leader-election",
			Labels:     map[string]string{"app": controller.name, "app.kubernetes.io/component": controller.name, "app.kubernetes.io/part-of": "flux"},
			MoreRights: `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`,
		})
	}
}

// AppliedBy is the one object in the inventory of a staged HelmRelease or Kustomization.
func AppliedBy(owner Ref) Ref { return ConfigMap.In(owner.Namespace, owner.Name+"-settings") }

func (k *Kit) applyFor(kind Kind, namespace, name string) Ref {
	return k.Create(AppliedBy(kind.In(namespace, name)), "metadata: {labels: {%s/namespace: %s, %[1]s/name: %[3]s}}", kind.Group(), namespace, name)
}

func (k *Kit) fluxObject(kind Kind, namespace, name, spec, status string) Ref {
	k.installFlux()
	applied := k.applyFor(kind, namespace, name)
	return k.Create(kind.In(namespace, name), `
		metadata: {finalizers: [finalizers.fluxcd.io]}
		spec: {interval: 10m, %s}
		status: {conditions: [%s], inventory: {entries: [{id: %s_%s__ConfigMap, v: v1}]}, %s}`,
		spec, Condition{Type: "Ready", Status: "True", Reason: "ReconciliationSucceeded", Age: time.Hour}, namespace, applied.Name, status)
}

// HelmRelease makes an installed release. The spec is further fields in YAML, on one line.
func (k *Kit) HelmRelease(namespace, name, spec string) Ref {
	k.Create(Secret.In(namespace, "sh.helm.release.v1."+name+".v3"),
		`{type: helm.sh/release.v1, metadata: {labels: {owner: helm, name: %s, version: "3", status: deployed}}}`, name)
	history := inline([]map[string]any{{
		"name": name, "namespace": namespace, "version": 3, "status": "deployed", "chartName": name, "chartVersion": "4.1.0",
	}})
	return k.fluxObject(helmRelease, namespace, name,
		"chartRef: {kind: OCIRepository, name: charts}, "+spec, "storageNamespace: "+namespace+", history: "+history)
}

func (k *Kit) kustomization(namespace, name, spec string) Ref {
	return k.fluxObject(kustomization, namespace, name, "prune: true, sourceRef: {kind: GitRepository, name: platform}, "+spec, "")
}

// The loss blocks a Kustomization, and makes a HelmRelease skip its uninstall.
func fluxLostItsKubeconfig(k *Kit) []Expectation {
	cause := Cause{answer.PrerequisiteMissing, Secret.In("team-stores", "edge-kubeconfig")}
	blocked, skipping := k.kustomization("team-stores", "point-of-sale", remoteCluster), k.HelmRelease("team-stores", "scanner", remoteCluster)
	k.Delete(blocked)
	return []Expectation{
		{Object: blocked, Cause: cause},
		{Command: Preflight(skipping), Object: skipping, State: answer.WouldOrphan, Cause: cause},
	}
}

// With a kubeconfig helm-controller looks for no account, while kustomize-controller still looks in its own cluster.
func fluxLostItsAccount(k *Kit) (expected []Expectation) {
	const namespace, account = "team-maps", "serviceAccountName: reconciler"
	k.Create(Secret.In(namespace, "edge-kubeconfig"), "stringData: {value: %s}", Password)
	for _, skipping := range []Ref{
		k.HelmRelease(namespace, "router", account),
		k.kustomization(namespace, "overlays", account+", "+remoteCluster),
	} {
		expected = append(expected, Expectation{
			Command: Preflight(skipping), Object: skipping, State: answer.WouldOrphan,
			Cause: Cause{answer.PrerequisiteMissing, ServiceAccount.In(namespace, "reconciler")}, Says: words(AppliedBy(skipping).Name),
		})
	}
	remote := k.HelmRelease(namespace, "renderer", account+", "+remoteCluster)
	return append(expected, Expectation{Command: Preflight(remote), Object: remote, Unlisted: true, NearMisses: not(answer.PrerequisiteMissing)})
}

func fluxHookFails(k *Kit) []Expectation {
	release := k.HelmRelease("team-chat", "gateway", "")
	k.Delete(release)
	failure := Condition{
		Type: "Released", Status: "False", Reason: "UninstallFailed",
		Message: "Helm uninstall failed for release team-chat/gateway.v3 with chart gateway@4.1.0: job drain-rooms failed: DeadlineExceeded",
	}
	mirror := failure
	mirror.Type = "Ready"
	k.SetStatus(release, "conditions: [%s, %s]", mirror, failure)
	return []Expectation{{Object: release, Cause: Cause{answer.ControllerFailing, release}, Says: words("drain-rooms", "helm-controller")}}
}

func fluxLeftObjects(k *Kit) []Expectation {
	k.installFlux()
	orphan, kept := k.applyFor(kustomization, "team-ads", "bidder"), k.applyFor(kustomization, "team-ads", "history")
	k.Patch(kept, "metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}")
	owned := AppliedBy(k.kustomization("team-ads", "tracker", ""))
	return []Expectation{
		{Command: ListProblems, Object: orphan, Cause: Cause{answer.Orphaned, kustomization.In("team-ads", "bidder")}},
		{Command: ListProblems, Object: kept, Unlisted: true, NearMisses: not(answer.Orphaned)},
		{Command: ListProblems, Object: owned, Unlisted: true},
	}
}
