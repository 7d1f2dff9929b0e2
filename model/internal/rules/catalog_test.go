package rules

import (
	"strings"
	"testing"
	"unicode"

	"github.com/holdup/holdup/model/internal/data/catalog"
)

func mustFind(t *testing.T, finalizer, kind string) *catalog.Entry {
	t.Helper()
	entry := Catalog().Find(finalizer, catalog.ParseKind(kind))
	if entry == nil {
		t.Fatalf("no entry for %s on %s", finalizer, kind)
	}
	return entry
}

func TestFindTellsOwnersApart(t *testing.T) {
	for _, c := range []struct {
		finalizer, kind, controller string
		runs                        catalog.Place
	}{
		{"kubernetes", "Namespace", "namespace controller", catalog.ControllerManager},
		{"foregroundDeletion", "Deployment.apps", "garbage collector", catalog.ControllerManager},
		{"foregroundDeleteNodeMaintenance", "NodeMaintenance.nodemaintenance.medik8s.io", "Node Maintenance", catalog.InCluster},
		{"customresourcecleanup.apiextensions.k8s.io", "CustomResourceDefinition.apiextensions.k8s.io", "API server", catalog.Outside},
		{"external-attacher/disk-csi-example-com", "PersistentVolume", "attacher", catalog.Anywhere},
		{"finalizers.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io", "helm-controller", catalog.InCluster},
		{"finalizers.fluxcd.io", "HelmChart.source.toolkit.fluxcd.io", "source-controller", catalog.InCluster},
		{"finalizers.fluxcd.io", "ImagePolicy.image.toolkit.fluxcd.io", "image-reflector", catalog.InCluster},
		{"finalizers.fluxcd.io", "Kustomization.example.com", "of this API group", catalog.InCluster},
		{"finalizers.s3.services.k8s.aws/Bucket", "Bucket.s3.services.k8s.aws", "AWS Controllers", catalog.InCluster},
		{"gardener", "Shoot.core.gardener.cloud", "gardenlet", catalog.Outside},
		{"gardener", "Project.core.gardener.cloud", "Gardener", catalog.Anywhere},
		{"resources.gardener.cloud/gardener-resource-manager-seed", "ManagedResource.resources.gardener.cloud", "resource-manager", catalog.InCluster},
		{"wrangler.cattle.io/node", "Node", "K3s", catalog.Outside},
		{"wrangler.cattle.io/mgmt-cluster-remove", "Cluster.management.cattle.io", "Rancher", catalog.Anywhere},
		{"operator.kyma-project.io/Kyma", "Kyma.operator.kyma-project.io", "Lifecycle Manager", catalog.Anywhere},
		{"label-removal-finalizer", "Manifest.operator.kyma-project.io", "Lifecycle Manager", catalog.InCluster},
		{"deletion.finalizers.queues.rabbitmq.com", "Queue.rabbitmq.com", "topology", catalog.InCluster},
	} {
		t.Run(c.finalizer+" on "+c.kind, func(t *testing.T) {
			if got := mustFind(t, c.finalizer, c.kind); !strings.Contains(got.Controller, c.controller) || got.Runs != c.runs {
				t.Errorf("got %q running %q, want %q running %q", got.Controller, got.Runs, c.controller, c.runs)
			}
		})
	}
}

func TestFindLeavesLookalikesUnknown(t *testing.T) {
	for finalizer, kind := range map[string]string{
		"kubernetes":                  "ConfigMap",
		"label-removal-finalizer":     "Manifest.example.com",
		"external-attacher":           "PersistentVolume",
		"longhorn.io/other":           "Volume.longhorn.io",
		"example.com/cleanup":         "Widget.example.com",
		"example.com/my.ceph.rook.io": "Widget.example.com",
	} {
		if got := Catalog().Find(finalizer, catalog.ParseKind(kind)); got != nil {
			t.Errorf("%s on %s is put down to %s", finalizer, kind, got.Controller)
		}
	}
}

func TestPausesAndPrerequisitesReachOnlyTheirKinds(t *testing.T) {
	for _, c := range []struct {
		finalizer, kind string
		pauses, needs   int
	}{
		{"resources-finalizer.argocd.argoproj.io/background", "Application.argoproj.io", 1, 1},
		{"resources-finalizer.argocd.argoproj.io", "AppProject.argoproj.io", 0, 0},
		{"cluster.cluster.x-k8s.io", "Cluster.cluster.x-k8s.io", 2, 0},
		{"machine.cluster.x-k8s.io", "Machine.cluster.x-k8s.io", 1, 1},
		{"dockermachine.infrastructure.cluster.x-k8s.io", "DockerMachine.infrastructure.cluster.x-k8s.io", 1, 1},
		{"finalizer.managedresource.crossplane.io", "Bucket.s3.aws.upbound.io", 2, 0},
		{"external-attacher/disk", "VolumeAttachment.storage.k8s.io", 0, 1},
		{"external-attacher/disk", "PersistentVolume", 0, 0},
		{"resource.kyma-project.io/finalizer", "Manifest.operator.kyma-project.io", 1, 0},
		{"operator.kyma-project.io/Kyma", "Kyma.operator.kyma-project.io", 0, 0},
		{"finalizers.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io", 0, 0},
	} {
		if got := mustFind(t, c.finalizer, c.kind); len(got.PausedBy) != c.pauses || len(got.Needs) != c.needs {
			t.Errorf("%s on %s: pausedBy %v, needs %v; want %d and %d", c.finalizer, c.kind, got.PausedBy, got.Needs, c.pauses, c.needs)
		}
	}
}

func TestNoEntryIsHiddenByAnEarlierOne(t *testing.T) {
	entries := Catalog()
	for i, entry := range entries {
		kinds := entry.Kinds
		if len(kinds) == 0 {
			kinds = []string{"Widget.example.com"}
		}
		for _, finalizer := range entry.Finalizers {
			for _, kind := range kinds {
				if mustFind(t, strings.ReplaceAll(finalizer, "*", "x"), strings.ReplaceAll(kind, "*", "X")) != &entries[i] {
					t.Errorf("%s on %s never reaches entry %d", finalizer, kind, i+1)
				}
			}
		}
	}
}

func TestDescriptionsCompleteASentence(t *testing.T) {
	for _, entry := range Catalog() {
		if len(entry.Finalizers) > 0 && (entry.Controller == "" || entry.WaitsFor == "" || entry.IfRemoved == "") {
			t.Errorf("%v lacks controller, waitsFor or ifRemoved", entry.Finalizers)
		}
		for _, phrase := range []string{entry.WaitsFor, entry.IfRemoved, entry.Requires} {
			if phrase != "" && (!unicode.IsLower(rune(phrase[0])) || strings.HasSuffix(phrase, ".")) {
				t.Errorf("%v: %q starts with a capital or ends in a stop", entry.Finalizers, phrase)
			}
		}
	}
}
