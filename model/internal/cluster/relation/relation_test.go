package relation_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/object"
)

// read returns a reader of a cluster that has listed these JSON documents, and the first of them.
func read(t *testing.T, documents ...string) (*query.Reader, *object.Object) {
	t.Helper()
	var objects []*object.Object
	types := map[object.Kind]*object.Type{}
	for _, document := range documents {
		kind := object.KindOf(gjson.Get(document, "apiVersion").Str, gjson.Get(document, "kind").Str)
		types[kind] = cmp.Or(types[kind], &object.Type{Kind: kind, Namespaced: gjson.Get(document, "metadata.namespace").Exists()})
		o, err := model.NewIntake(nil).Decode(types[kind], document)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
	s := store.New()
	s.Apply(object.Change{Discovery: &object.Discovery{Types: slices.Collect(maps.Values(types))}})
	for _, o := range objects {
		s.Apply(object.Change{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: o.Type.Kind}}, State: object.Synced}})
		s.Apply(object.Change{Put: o})
	}
	return query.New(s, time.Time{}), objects[0]
}

func in(apiVersion, kind, name, metadata, spec string) string {
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"namespace":"shop","name":%q%s},"spec":%s}`, apiVersion, kind, name, metadata, spec)
}

func TestReferencesLeadBothWays(t *testing.T) {
	for _, c := range []struct {
		documents []string
		want      string
	}{
		{[]string{in("apps/v1", "Deployment", "a", "", `{"template":{"spec":{"priorityClassName":"high","volumes":[{"secret":{"secretName":"tls","optional":true}}],
			"containers":[{"env":[{"valueFrom":{"configMapKeyRef":{"name":"app","key":"mode"}}}]}]}}}`)},
			"PriorityClass high; optional Secret shop/tls; ConfigMap shop/app"},
		{[]string{in("v1", "PersistentVolumeClaim", "a", "", `{"storageClassName":"fast","dataSource":{"apiGroup":"snapshot.storage.k8s.io","kind":"VolumeSnapshot","name":"s"}}`)},
			"StorageClass fast; VolumeSnapshot shop/s"},
		{[]string{in("db.example.com/v1", "Database", "a", "", `{"backup":[{"passwordSecretRef":{"name":"p","key":"k"}}],"serverName":"s","displayName":"d"}`), in("db.example.com/v1", "Server", "other", "", "{}")},
			"Secret shop/p; Server shop/s"},
	} {
		r, from := read(t, c.documents...)
		var got []string
		for _, reference := range relation.References(r, from) {
			text := reference.To.String()
			if reference.Optional {
				text = "optional " + text
			}
			if got = append(got, text); !slices.Contains(relation.Referrers(r, reference.To, from.Peer(from.Type.Kind, "shop", "")), from) {
				t.Errorf("%s does not lead back to %s", reference.To, from)
			}
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s names %q, want %s", from, got, c.want)
		}
	}
}

func TestSelectionLeadsBothWays(t *testing.T) {
	r, service := read(t, in("v1", "Service", "front", "", `{"selector":{"app":"web","tier":"edge"}}`), in("v1", "Service", "manual", "", "{}"),
		in("v1", "Pod", "match", `,"labels":{"app":"web","tier":"edge"}`, "{}"), in("v1", "Pod", "near", `,"labels":{"app":"web"}`, "{}"))
	pods, complete := relation.Selected(r, service)
	if fmt.Sprint(pods) != "[Pod shop/match]" || !complete {
		t.Fatalf("the Service selects %v (complete: %t)", pods, complete)
	}
	if got := relation.Selecting(r, pods[0], object.Service); fmt.Sprint(got) != "[Service shop/front]" {
		t.Errorf("the Pod is selected by %v", got)
	}
}

func TestMarksLeadBothWays(t *testing.T) {
	table := rules.Relations()
	for marks, want := range map[string]string{
		`"annotations":{"meta.helm.sh/release-name":"r","meta.helm.sh/release-namespace":"ops"}`:                 "Helm: Helm release ops/r",
		`"labels":{"kustomize.toolkit.fluxcd.io/name":"k","kustomize.toolkit.fluxcd.io/namespace":"ops"}`:        "Flux: Kustomization ops/k",
		`"annotations":{"argocd.argoproj.io/tracking-id":"ops_app:/ConfigMap:shop/a"}`:                           "Argo CD: Application ops/app",
		`"annotations":{"resources.gardener.cloud/origin":"seed:garden/m"}`:                                      "Gardener: ManagedResource garden/m",
		`"annotations":{"argocd.argoproj.io/tracking-id":"app:apps/Deployment:shop/copied-from-another-object"}`: "",
	} {
		r, o := read(t, in("v1", "ConfigMap", "a", ","+marks, "{}"))
		var got string
		for _, manager := range table.Managers(o) {
			if got += manager.Tool + ": " + manager.Key.String(); !slices.Contains(table.Managed(r, "", manager.Key), o) {
				t.Errorf("%s does not lead back", manager.Key)
			}
		}
		if got != want {
			t.Errorf("%s names %q, want %q", marks, got, want)
		}
	}
}
