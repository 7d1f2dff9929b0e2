package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

var liveProblems = answer.Question{Problems: true, OlderThan: time.Minute}

// custom writes an object of the operator that the tests stage.
func custom(kind, name, metadata, body string) string {
	return doc("db.example.com/v1", kind, "shop/"+name, metadata, body)
}

func customOwner(kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: db.example.com/v1, kind: %s, name: %s, uid: %[1]s-%[2]s}]", kind, name)
}

func TestCustomResourcesByConvention(t *testing.T) {
	failing := condition("Ready", "False", "SyncError", "the provider refuses")
	waiting := condition("Ready", "False", "Pending", "")
	underMain := customOwner("Database", "main")
	const selfFailing, diskFailing = "ControllerFailing " + mainDatabase, "ControllerFailing Disk shop/d"
	const observed = "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}"
	for _, c := range []incident{
		{"its own error", database("", failing), selfFailing, answer.Certain, `"actor":"user"`},
		{"no status", database("", ""), "", "", ""},
		{"at work", database("", strings.Replace(waiting, "@-30m", "@-5m", 1)), "", "", ""},
		{"at work for too long", database("", strings.Replace(waiting, "@-30m", "@-2h", 1)), "Unknown " + mainDatabase, "", "Pending"},
		{"a part that is overdue too", database("", strings.Replace(waiting, "@-30m", "@-2h", 1)) + custom("Disk", "d", underMain+", creationTimestamp: '@-2h'", "status: {state: pending, reason: copying}"),
			"Unknown Disk shop/d", "", "reports only: copying"},
		{"a part that is new", database("", strings.Replace(waiting, "@-30m", "@-2h", 1)) + custom("Disk", "d", underMain+", creationTimestamp: '@-2m'", "status: {state: pending}"), "Unknown " + mainDatabase, "", ""},
		{"paused", database("", "spec: {paused: true}, "+failing), "", "", ""},
		{"the deepest reason", database("", failing) + custom("Replica", "r", underMain, waiting) + custom("Disk", "d", customOwner("Replica", "r"), "status: {state: errored, reason: no zone}"), diskFailing, "", "no zone"},
		{"a part with no reason", database("", failing) + custom("Disk", "d", underMain, strings.Replace(waiting, "@-30m", "@-2h", 1)), selfFailing, "", ""},
		{"a part that names its owner", database("", waiting) + custom("Disk", "d", underMain, "spec: {databaseName: main}, "+failing), diskFailing, "", ""},
		{"a part that was replaced", database("", failing) + custom("Disk", "d", underMain+", creationTimestamp: '@-9h'", "status: {phase: Failed}") +
			custom("Disk", "e", underMain+", creationTimestamp: '@-1h'", "status: {phase: Ready}"), selfFailing, "", ""},
		{"a failing reference", database("", "spec: {storage: {diskRef: {name: d}}}, "+waiting) + custom("Disk", "d", "", failing), diskFailing, "", ""},
		{"a reference to nothing", database("", "spec: {auth: {secretRef: {name: login}}}, "+failing), "PrerequisiteMissing Secret shop/login", answer.Likely, "spec.auth.secretRef"},
		{"an optional reference", database("", "spec: {secretRef: {name: login, optional: true}}, "+failing), selfFailing, "", ""},
		{"a name that may be an output", database("", "spec: {secretName: login}, "+failing), selfFailing, "", ""},
		{"a name that its error confirms", database("", "spec: {secretName: login}, "+condition("Ready", "False", "Error", "login not found")), "PrerequisiteMissing Secret shop/login", answer.Certain, ""},
		{"a Secret whose maker fails", database("", "spec: {secretRef: {name: tls}}, "+failing) + doc("cert-manager.io/v1", "Certificate", "shop/www", "", "spec: {secretName: tls}, "+failing),
			"ControllerFailing Certificate shop/www", "", ""},
		{"a generation that a stopped controller never saw", database("generation: 2", observed) + operator{name: "db", replicas: "0", lease: "db.example.com", renewed: "@-1h"}.String(), dbDown, "", ""},
		{"a generation that a running controller is about to see", database("generation: 2", observed) + operator{name: "db", lease: "db.example.com"}.String(), "", "", ""},
		{"a finalizer that lost its controller", database("finalizers: ["+cleanup+"]", "") + grant("ops", "db", "db.example.com", "'*'"), dbMissing, "", "would hang"},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, stage(t, c.objects).Ask(liveProblems).Problems, mainDatabase) })
	}
}

func TestOperatorsLeadToWhatTheyManage(t *testing.T) {
	const disk = "ControllerFailing Disk shop/d"
	broken := custom("Disk", "d", "annotations: {operator.kyma-project.io/owned-by: shop/m}", "status: {state: Error, message: no zone}")
	kustomization := func(name, spec, reason, more string) string {
		return doc("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "shop/"+name, "", fmt.Sprintf(
			"spec: {%s}, status: {conditions: [{type: Ready, status: 'False', reason: %s, message: see above}], %s}", spec, reason, more))
	}
	after := func(name, other string) string {
		return kustomization(name, "dependsOn: [{name: "+other+"}]", "DependencyNotReady", "")
	}
	application := func(destination, state string) string {
		return doc("argoproj.io/v1alpha1", "Application", "shop/a", "", "spec: {destination: {"+destination+"}}, status: {health: {status: "+state+"}, "+
			"resources: [{group: db.example.com, version: v1, kind: Disk, namespace: shop, name: d, health: {status: "+state+", message: no zone}}]}")
	}
	for _, c := range []struct {
		subject string
		incident
	}{
		{"Kustomization shop/a", incident{"dependsOn and a health check", after("a", "b") + broken +
			kustomization("b", "", "HealthCheckFailed", "inventory: {entries: [{id: shop_d_db.example.com_Disk, v: v1}]}"), disk, "", "dependsOn"}},
		{"Kustomization shop/b", incident{"a loop", after("a", "b") + after("b", "a"), "Cycle Kustomization shop/a", "", "dependsOn"}},
		{"Kustomization shop/a", incident{"a missing dependency", after("a", "b"), "PrerequisiteMissing Kustomization shop/b", "", ""}},
		{"Kustomization shop/a", incident{"a suspended dependency", after("a", "b") + kustomization("b", "suspend: true", "Progressing", ""), "Paused Kustomization shop/b", "", `{\"suspend\":false}`}},
		{"Kustomization shop/a", incident{"a source", kustomization("a", "sourceRef: {kind: GitRepository, name: repo}", "ArtifactFailed", "") +
			doc("source.toolkit.fluxcd.io/v1", "GitRepository", "shop/repo", "", condition("Ready", "False", "GitOperationFailed", "authentication required")), "ControllerFailing GitRepository shop/repo", "", ""}},
		{"Application shop/a", incident{"Argo CD in this cluster", application("name: in-cluster", "Degraded") + broken, disk, "", ""}},
		{"Application shop/a", incident{"Argo CD waits for a hook", application("name: in-cluster", "Missing") + broken, disk, "", ""}},
		{"Application shop/a", incident{"Argo CD in another", application("name: edge", "Degraded") + broken, "ResourcesUnhealthy Disk shop/d", "", "--target-context"}},
		{"Application shop/a", incident{"a healthy Application", application("name: in-cluster", "Healthy"), "", "", ""}},
		{"Kyma shop/k", incident{"a Kyma's module", broken + doc("operator.kyma-project.io/v1beta2", "Kyma", "shop/k", "", "status: {state: Error}") +
			doc("operator.kyma-project.io/v1beta2", "Manifest", "shop/m", "labels: {operator.kyma-project.io/kyma-name: k}",
				"status: {state: Processing, synced: [{group: db.example.com, version: v1, kind: Disk, namespace: shop, name: d}]}"), disk, "", ""}},
		{"Database shop/main", incident{"a claim and its composite", database("", "spec: {resourceRef: {apiVersion: db.example.com/v1, kind: Composite, name: x}}, "+condition("Ready", "False", "Waiting", "")) + broken +
			custom("Composite", "x", "", "spec: {claimRef: {apiVersion: db.example.com/v1, kind: Database, name: main}, resourceRefs: [{apiVersion: db.example.com/v1, kind: Disk, name: d}, "+
				"{apiVersion: db.example.com/v1, kind: Disk, name: next}]}, "+condition("Ready", "False", "Creating", "")), disk, "", ""}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, stage(t, c.objects).Ask(liveProblems).Problems, c.subject) })
	}
}

func TestWhatOnlyAControllerTells(t *testing.T) {
	controller := operator{name: "db-operator"}.String() + doc("v1", "Service", "shop/cache", "", "spec: {ports: [{port: 80}]}")
	failing := func(message string) string { return database("", condition("Ready", "False", "Failed", message)) }
	for name, c := range map[string]struct{ database, log, want string }{
		"an error about one with no status": {database("", "spec: {}"), `ERROR cannot sync "shop/main": bad settings`, "ControllerFailing Database shop/main"},
		"no error about it":                 {database("", "spec: {}"), `INFO synced "shop/main"`, ""},
		"a short name that it holds":        {failing("dial tcp: lookup cache on 10.96.0.10:53: no such host"), "", "NameNotResolved Database shop/main"},
		"a port that it holds":              {failing("dial tcp cache.shop:81: i/o timeout"), "", "PortMismatch Database shop/main"},
	} {
		cluster := fixture.New(t, model.Settings{}, controller+c.database)
		cluster.Logs = map[string]string{"db-operator-6d4b75cb6d-abcde": c.log}
		key := object.Key{Kind: object.Kind{Group: "db.example.com", Name: "Database"}, Namespace: "shop", Name: "main"}
		item := cluster.Ask(answer.Question{Logs: true, Focus: []object.Key{key}}).Focus[0].Item
		if got := strings.Join(fixture.Causes([]answer.Item{item}, "Database shop/main"), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
