package catalog

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/object"
)

// TestMain fixes the seed of the property tests. The command line can still set another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func mustFind(t *testing.T, finalizer, kind string) *Entry {
	t.Helper()
	entry := BuiltIn().Find(finalizer, ParseKind(kind))
	if entry == nil {
		t.Fatalf("no entry for %s on %s", finalizer, kind)
	}
	return entry
}

func TestFindTellsOwnersApart(t *testing.T) {
	for _, c := range []struct {
		finalizer, kind, controller string
		runs                        Place
	}{
		{"kubernetes", "Namespace", "namespace controller", ControllerManager},
		{"foregroundDeletion", "Deployment.apps", "garbage collector", ControllerManager},
		{"foregroundDeleteNodeMaintenance", "NodeMaintenance.nodemaintenance.medik8s.io", "Node Maintenance", InCluster},
		{"customresourcecleanup.apiextensions.k8s.io", "CustomResourceDefinition.apiextensions.k8s.io", "API server", Outside},
		{"external-attacher/disk-csi-example-com", "PersistentVolume", "attacher", Anywhere},
		{"finalizers.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io", "helm-controller", InCluster},
		{"finalizers.fluxcd.io", "HelmChart.source.toolkit.fluxcd.io", "source-controller", InCluster},
		{"finalizers.fluxcd.io", "ImagePolicy.image.toolkit.fluxcd.io", "image-reflector", InCluster},
		{"finalizers.fluxcd.io", "Kustomization.example.com", "of this API group", InCluster},
		{"finalizers.s3.services.k8s.aws/Bucket", "Bucket.s3.services.k8s.aws", "AWS Controllers", InCluster},
		{"gardener", "Shoot.core.gardener.cloud", "gardenlet", Outside},
		{"gardener", "Project.core.gardener.cloud", "Gardener", Anywhere},
		{"resources.gardener.cloud/gardener-resource-manager-seed", "ManagedResource.resources.gardener.cloud", "resource-manager", InCluster},
		{"wrangler.cattle.io/node", "Node", "K3s", Outside},
		{"wrangler.cattle.io/mgmt-cluster-remove", "Cluster.management.cattle.io", "Rancher", Anywhere},
		{"operator.kyma-project.io/Kyma", "Kyma.operator.kyma-project.io", "Lifecycle Manager", Anywhere},
		{"label-removal-finalizer", "Manifest.operator.kyma-project.io", "Lifecycle Manager", InCluster},
		{"deletion.finalizers.queues.rabbitmq.com", "Queue.rabbitmq.com", "topology", InCluster},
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
		if got := BuiltIn().Find(finalizer, ParseKind(kind)); got != nil {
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
		{"finalizer.managedresource.crossplane.io", "Bucket.s3.aws.upbound.io", 1, 0},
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
	entries := BuiltIn()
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
	for _, entry := range BuiltIn() {
		if entry.Controller == "" || entry.WaitsFor == "" || entry.IfRemoved == "" {
			t.Errorf("%v lacks controller, waitsFor or ifRemoved", entry.Finalizers)
		}
		for _, phrase := range []string{entry.WaitsFor, entry.IfRemoved, entry.Requires} {
			if phrase != "" && (!unicode.IsLower(rune(phrase[0])) || strings.HasSuffix(phrase, ".")) {
				t.Errorf("%v: %q starts with a capital or ends in a stop", entry.Finalizers, phrase)
			}
		}
	}
}

// A field that is trimmed on entry would read as unset, and its rule would silently never apply.
func TestNamedFieldsSurviveIntake(t *testing.T) {
	for _, entry := range BuiltIn() {
		var heldKind string
		if len(entry.Kinds) > 0 {
			heldKind = entry.Kinds[0]
		}
		for _, mark := range entry.PausedBy {
			checkKept(t, heldKind, mark.Field)
		}
		for _, prerequisite := range entry.Needs {
			checkKept(t, heldKind, prerequisite.NamedAt)
			checkKept(t, prerequisite.Kind, prerequisite.PausedAt)
		}
		for _, user := range entry.UsedBy {
			checkKept(t, user.Kind, user.NamedAt)
		}
	}
}

func checkKept(t *testing.T, kind, field string) {
	t.Helper()
	if field == "" {
		return
	}
	shape := intake.Other
	if listed, ok := intake.BuiltIn[ParseKind(kind)]; ok {
		shape = listed.Shape
	}
	members := `"` + strings.ReplaceAll(field, ".", `":{"`) + `":"kept"` + strings.Repeat("}", strings.Count(field, "."))
	decoded, err := intake.Decode(&object.Type{Kind: ParseKind(kind)}, gjson.Parse(`{"metadata":{"name":"a"},`+members+`}`), shape)
	if err != nil {
		t.Fatal(err)
	}
	if gjson.GetBytes(decoded.Body.JSON, field).Str != "kept" {
		t.Errorf("%s of %q is trimmed on entry", field, kind)
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		`[{finalizers: [a], waitFor: b}]`:           "waitFor not found",
		`[{finalizers: [a]}, {controller: b}]`:      "entry 2: finalizers is empty",
		`[{finalizers: ["a["]}]`:                    "no valid pattern",
		`[{finalizers: [a], runs: cloud}]`:          `runs is "cloud"`,
		`[{finalizers: [a], pausedBy: [{}]}]`:       "pausedBy",
		`[{finalizers: [a], needs: [{kind: B}]}]`:   "namedAt",
		`[{finalizers: [a], usedBy: [{label: b}]}]`: "usedBy",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestParseReadsBackWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-z0-9*./-]{1,12}`), 1, 3).Draw(t, "names")
		phrase := rapid.StringMatching(`[ -~]{0,30}`).Draw(t, "phrase")
		text, err := yaml.Marshal(Catalog{{Finalizers: names, WaitsFor: phrase}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := Parse(text)
		if err != nil || len(got) != 1 || !slices.Equal(got[0].Finalizers, names) || got[0].WaitsFor != phrase {
			t.Fatalf("%s gave %+v, %v", text, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("[{finalizers: [a/*], kinds: [B.c], pausedBy: [{label: d}]}]")
	f.Add("- &a {finalizers: [a]}\n- <<: *a\n  runs: outside")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse([]byte(text))
		if err != nil {
			return
		}
		written, err := yaml.Marshal(entries)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(written)
		sameNames := func(a, b Entry) bool { return slices.Equal(a.Finalizers, b.Finalizers) }
		if err != nil || !slices.EqualFunc(entries, again, sameNames) {
			t.Errorf("%q was accepted, but reads back as %+v, %v", text, again, err)
		}
	})
}
