package kyma_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/internal/rules/kyma"
	"github.com/holdup/holdup/model/object"
)

const (
	deleting = "deletionTimestamp: @-1h"
	live     = "creationTimestamp: @-9h"

	theManifest = "Manifest kcp/blue-mesh"
	defaultCR   = "Mesh kyma-system/default"

	waitsForUser = "state: Deleting, lastOperation: {operation: waiting for module crs deletion}"
	carried      = `conditions: [{type: ModuleCRWarning, status: "True", reason: Warning, message: Module CR is in Warning state}]`
	carriedOfOld = `conditions: [{type: ModuleCR, status: "True", reason: Warning, message: Module CR is in Warning state}]`
	created      = `conditions: [{type: ModuleCR, status: "True", reason: Warning, message: module CR was created}]`
	synced       = "synced: [{group: apps, version: v1, kind: Deployment, namespace: kyma-system, name: mesh}]"

	access = `{apiVersion: v1, kind: Secret, metadata: {namespace: kcp, name: access, labels: {operator.kyma-project.io/kyma-name: blue}}}`
)

func manager(version string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: kcp, name: klm-controller-manager},
	spec: {selector: {matchLabels: {app: klm}}, template: {spec: {containers: [{name: manager, image: "klm:` + version + `"}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: kcp, name: klm-0, labels: {app: klm}}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: kcp, name: klm}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: kcp, name: klm}, roleRef: {kind: Role, name: klm}, subjects: [{kind: ServiceAccount, name: default}]}`
}

// manifest is that of the module mesh in the Kyma blue. By default it is being deleted.
type manifest struct{ metadata, label, policy, status string }

func (m manifest) String() string {
	return fmt.Sprintf(`{apiVersion: operator.kyma-project.io/v1beta2, kind: Manifest, metadata: {namespace: kcp, name: blue-mesh, generation: 7,
		finalizers: [resource.kyma-project.io/finalizer], %s, labels: {operator.kyma-project.io/kyma-name: blue, operator.kyma-project.io/module-name: mesh, %s}},
		spec: {customResourcePolicy: %s, resource: {apiVersion: mesh.example/v1alpha1, kind: Mesh, metadata: {namespace: kyma-system, name: default}}}, status: {%s}}`,
		cmp.Or(m.metadata, deleting), m.label, cmp.Or(m.policy, "CreateAndDelete"), m.status)
}

func moduleCR(name, metadata, state string) string {
	return fmt.Sprintf("{apiVersion: mesh.example/v1, kind: Mesh, metadata: {namespace: kyma-system, name: %s, finalizers: [mesh.example/hold], %s}, status: {state: %s}}", name, metadata, state)
}

func theKyma(name, finalizer, metadata string) string {
	return fmt.Sprintf("{apiVersion: operator.kyma-project.io/v1beta2, kind: Kyma, metadata: {namespace: kcp, name: %s, finalizers: [operator.kyma-project.io/%s], %s}, status: {state: Warning}}", name, finalizer, metadata)
}

// stage puts the runtime's objects into a target cluster, or into the home one if target is empty.
func stage(t *testing.T, m manifest, target string, runtime ...string) *fixture.Cluster {
	c := fixture.New(t, model.Settings{Targets: map[string]string{"blue": target}}, manager("1.20.4"), access, m.String())
	c.Serve(target, "mesh.example/v1", "Mesh", true)
	c.Put(target, runtime...)
	return c
}

func deletions(c *fixture.Cluster) []answer.Item {
	return c.Ask(answer.Question{Deletions: true, InTime: true}).Deletions
}

func expect(t *testing.T, items []answer.Item, name, want string) {
	t.Helper()
	if got := strings.Join(fixture.Causes(items, name), "; "); got != want {
		t.Fatalf("%s: got %q, want %q", name, got, want)
	}
}

func TestEachStepOfAManifest(t *testing.T) {
	const heldWorkload = "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: kyma-system, name: mesh, deletionTimestamp: @-1h, finalizers: [example.com/hold]}}"
	inWarning, ready := moduleCR("default", deleting, "Warning"), moduleCR("default", live, "Ready")
	for name, test := range map[string]struct {
		manifest
		target  string
		runtime []string
		want    string
		actor   answer.Actor
	}{
		"skipped":                    {manifest{label: `operator.kyma-project.io/skip-reconciliation: "true"`}, "", []string{inWarning}, "Paused " + theManifest, answer.Operator},
		"no client for the runtime":  {manifest{status: "state: Error, lastOperation: {operation: dial timeout}"}, "", nil, "ControllerFailing " + theManifest, answer.Operator},
		"the user's CRs remain":      {manifest{status: waitsForUser}, "skr", []string{ready, moduleCR("extra", live, "Ready")}, "UserActionRequired Mesh kyma-system/extra @skr", answer.User},
		"they remain not visible":    {manifest{status: waitsForUser}, "", nil, "OtherCluster " + defaultCR, answer.User},
		"one of them is held":        {manifest{status: waitsForUser}, "skr", []string{ready, moduleCR("extra", deleting, "Deleting")}, "ControllerMissing Mesh kyma-system/extra @skr", answer.Operator},
		"Ignore leaves the default":  {manifest{policy: "Ignore"}, "", []string{ready}, "UserActionRequired " + defaultCR, answer.User},
		"the CR asks for its user":   {manifest{}, "", []string{inWarning}, "UserActionRequired " + defaultCR, answer.User},
		"it asks in a target":        {manifest{}, "skr", []string{inWarning}, "UserActionRequired " + defaultCR + " @skr", answer.User},
		"the CR is held otherwise":   {manifest{}, "skr", []string{moduleCR("default", deleting, "Deleting")}, "ControllerMissing " + defaultCR + " @skr", answer.Operator},
		"absent here is not gone":    {manifest{}, "", nil, "OtherCluster " + defaultCR, answer.Operator},
		"another runtime's CR":       {manifest{}, "", []string{moduleCR("extra", deleting, "Warning")}, "OtherCluster " + defaultCR, answer.Operator},
		"the prune is held":          {manifest{status: synced}, "skr", []string{heldWorkload}, "ControllerMissing Deployment kyma-system/mesh @skr", answer.Operator},
		"a local namesake":           {manifest{status: synced}, "", []string{heldWorkload}, "OtherCluster " + defaultCR, answer.Operator},
		"nothing is left":            {manifest{status: synced}, "skr", nil, "Unknown " + theManifest, answer.Operator},
		"its own Warning is no plea": {manifest{status: "state: Warning"}, "skr", nil, "Unknown " + theManifest, answer.Operator},
	} {
		t.Run(name, func(t *testing.T) {
			c := stage(t, test.manifest, test.target, test.runtime...)
			c.Put("", theKyma("blue", "Kyma", deleting), theKyma("green", "Kyma", deleting))
			items := deletions(c)
			expect(t, items, theManifest, test.want)
			expect(t, items, "Kyma kcp/blue", test.want)
			expect(t, items, "Kyma kcp/green", "Unknown Kyma kcp/green")
			if got := fixture.Item(items, theManifest).Causes[0].Actor; got != test.actor {
				t.Errorf("the actor is %s", got)
			}
		})
	}
}

func TestTheWarningCondition(t *testing.T) {
	inWarning, movedOn := moduleCR("default", deleting, "Warning"), moduleCR("default", deleting, "Deleting")
	for name, test := range map[string]struct {
		status, target, cr string
		// derived is the status of the derived condition, if there is one.
		derived string
		warning bool
	}{
		"derived from the CR":          {cr: inWarning, derived: "True", warning: true},
		"not for another state":        {cr: movedOn},
		"carried, with no CR visible":  {status: carried, warning: true},
		"carried, and borne out":       {status: carried, cr: inWarning, warning: true},
		"carried under its old type":   {status: carriedOfOld, warning: true},
		"today's ModuleCR is not it":   {status: created},
		"cleared by the CR":            {status: carried, cr: movedOn, derived: "False"},
		"the old type is cleared too":  {status: carriedOfOld, cr: movedOn, derived: "False"},
		"cleared by a CR that is gone": {status: carried, target: "skr", derived: "False"},
	} {
		t.Run(name, func(t *testing.T) {
			item := *fixture.Item(deletions(stage(t, manifest{status: test.status}, test.target, test.cr)), theManifest)
			var derived string
			for _, condition := range item.Conditions {
				if condition.Derived {
					derived += condition.Status
				}
			}
			module, runtime, warning := kyma.ModuleInWarning(item)
			asks := item.Causes[0].Code == answer.UserActionRequired
			if derived != test.derived || warning != test.warning || asks != test.warning || module != "mesh" || runtime != "blue" {
				t.Errorf("derived %q, warning %t of %s in %s, cause %s", derived, warning, module, runtime, item.Causes[0].Code)
			}
		})
	}
}

func TestTheDerivedConditionInFull(t *testing.T) {
	c := stage(t, manifest{}, "", moduleCR("default", "deletionTimestamp: @-10m", "Warning"))
	want := answer.List[answer.Condition]{{
		Type: "ModuleCRWarning", Status: "True", Reason: "Warning", Message: "Module CR is in Warning state",
		Since: fixture.Epoch.Add(-10 * time.Minute), ObservedGeneration: 7, Derived: true,
	}}
	if got := fixture.Item(deletions(c), theManifest).Conditions; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	c = stage(t, manifest{metadata: live}, "", moduleCR("default", live, "Warning"))
	if got := c.Ask(answer.Question{Focus: []object.Key{manifestKey}}).Focus[0].Item.Conditions; len(got) > 0 {
		t.Errorf("a Manifest that is not being deleted has %+v", got)
	}
}

func TestThePurgeFinalizer(t *testing.T) {
	for _, test := range []struct{ version, age, want string }{
		{"1.20.4", "4m", "InProgress"}, {"1.20.4", "6m", "Unknown"}, {"1.21.0", "4m", "ControllerMissing"},
	} {
		c := fixture.New(t, model.Settings{}, manager(test.version), theKyma("blue", "purge-finalizer", "deletionTimestamp: @-"+test.age))
		expect(t, deletions(c), "Kyma kcp/blue", test.want+" Kyma kcp/blue")
	}
}

var manifestKey = object.Key{Kind: object.KindOf("operator.kyma-project.io/v1beta2", "Manifest"), Namespace: "kcp", Name: "blue-mesh"}

func TestPreflight(t *testing.T) {
	foresee := func(c *fixture.Cluster, state answer.State, want string) {
		t.Helper()
		items := c.Ask(answer.Question{Preflight: manifestKey}).Preflight
		if expect(t, items, theManifest, want); want != "" && items[0].State != state {
			t.Errorf("the state is %s", items[0].State)
		}
	}
	c := stage(t, manifest{metadata: live}, "skr")
	foresee(c, "", "")
	c.Remove("", access)
	foresee(c, answer.WouldOrphan, "PrerequisiteMissing Secret kcp/kubeconfig-blue")
	foresee(stage(t, manifest{metadata: live}, "skr", moduleCR("extra", live, "Ready")), answer.WouldHang, "UserActionRequired Mesh kyma-system/extra @skr")
	foresee(stage(t, manifest{metadata: `annotations: {operator.kyma-project.io/is-unmanaged: "true"}`, status: synced}, ""), answer.WouldOrphan, "Orphaned "+theManifest)
}

func TestPreflightOfAKymaReachesItsModules(t *testing.T) {
	c := stage(t, manifest{metadata: live}, "skr", moduleCR("extra", live, "Ready"))
	c.Put("", theKyma("blue", "Kyma", live))
	key := object.Key{Kind: object.Kind{Group: manifestKey.Group, Name: "Kyma"}, Namespace: "kcp", Name: "blue"}
	expect(t, c.Ask(answer.Question{Preflight: key}).Preflight, key.String(), "UserActionRequired Mesh kyma-system/extra @skr")
}

func TestCostsNothingWhereItIsNotInstalled(t *testing.T) {
	d := fixture.New(t, model.Settings{Targets: map[string]string{"": "skr"}}).Diagnose(answer.Question{Deletions: true, Derived: true}, fixture.Epoch)
	if len(d.Derived)+len(d.Needs)+len(d.BlindSpots) > 0 {
		t.Errorf("got %+v", d)
	}
}
