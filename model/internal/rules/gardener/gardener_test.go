package gardener_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

const (
	plane       = "shoot--team--dev"
	theResource = "ManagedResource " + plane + "/addons"
	finalizer   = "resources.gardener.cloud/gardener-resource-manager"

	deleting = "deletionTimestamp: @-1h"
	live     = "creationTimestamp: @-9h"
	origin   = `resources.gardener.cloud/origin: "seed-7:` + plane + `/addons"`

	listedService = "{apiVersion: v1, kind: Service, namespace: edge, name: door}"
	balancer      = "LoadBalancerCleanupFailing Service edge/door"
	notVisible    = "OtherCluster Service edge/door"
	unexplained   = "Unknown " + theResource
)

func manager(namespace, version string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %[1]s, name: gardener-resource-manager},
	spec: {selector: {matchLabels: {app: grm}}, template: {spec: {containers: [{name: manager, image: "grm:%[2]s"}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: %[1]s, name: grm-0, labels: {app: grm}}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: grm}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s}, roleRef: {kind: ClusterRole, name: grm},
	subjects: [{kind: ServiceAccount, namespace: %[1]s, name: default}]}`, namespace, version)
}

// resource is a ManagedResource in a Shoot's control plane. By default it lists one Service, and is being deleted.
type resource struct{ metadata, class, spec, listed, condition string }

func (r resource) String() string {
	return fmt.Sprintf(`{apiVersion: resources.gardener.cloud/v1alpha1, kind: ManagedResource, metadata: {namespace: %s, name: addons, finalizers: [%s], %s},
		spec: {%s}, status: {resources: [%s], conditions: [%s]}}`,
		plane, strings.TrimSuffix(finalizer+"-"+r.class, "-"), cmp.Or(r.metadata, deleting), r.spec, cmp.Or(r.listed, listedService), r.condition)
}

func applied(since, message string) string {
	return fmt.Sprintf("{type: ResourcesApplied, status: Progressing, reason: DeletionPending, lastTransitionTime: @%s, lastUpdateTime: @-1m, message: %q}", since, message)
}

func pendingList(items ...string) string {
	if len(items) == 1 {
		return "Could not clean all old resources: 1 error occurred: " + items[0]
	}
	return fmt.Sprintf("Could not clean all old resources: %d errors occurred: [%s]", len(items), strings.Join(items, ", "))
}

func item(ref string) string { return fmt.Sprintf("deletion of old resource %q is still pending", ref) }

func pending(items ...string) string { return applied("-1h", pendingList(items...)) }

var door = item("v1/Service/edge/door")

func service(metadata, annotations string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, spec: {type: LoadBalancer},
		metadata: {namespace: edge, name: door, finalizers: [service.kubernetes.io/load-balancer-cleanup], %s, annotations: {%s}}}`, metadata, annotations)
}

func stage(t *testing.T, targets map[string]string, documents ...string) *fixture.Cluster {
	return fixture.New(t, model.Settings{Targets: targets}, append([]string{manager("garden", "v1.130.0"), manager(plane, "v1.130.0")}, documents...)...)
}

func deletions(c *fixture.Cluster) []answer.Item {
	return c.Ask(answer.Question{Deletions: true, InTime: true}).Deletions
}

func problems(c *fixture.Cluster) []answer.Item {
	return c.Ask(answer.Question{Problems: true}).Problems
}

// expect compares an item's causes, and looks for words in them.
func expect(t *testing.T, items []answer.Item, name, want string, says ...string) *answer.Item {
	t.Helper()
	if got := strings.Join(fixture.Causes(items, name), "; "); got != want {
		t.Fatalf("%s: got %q, want %q", name, got, want)
	}
	found := fixture.Item(items, name)
	for _, words := range says {
		if words != "" && !strings.Contains(fmt.Sprint(found.Causes), words) {
			t.Errorf("%s: %v lacks %q", name, found.Causes, words)
		}
	}
	return found
}

func TestWhatAManagedResourceWaitsFor(t *testing.T) {
	marked := func(mark string) string { return service(deleting, origin+", resources.gardener.cloud/"+mark) }
	waiting, onSeed := resource{condition: pending(door)}, resource{class: "seed", condition: pending(door)}
	gateways := "{apiVersion: a.example/v1, kind: Gateway, namespace: edge, name: door}, {apiVersion: b.example/v1, kind: Gateway, namespace: edge, name: door}"
	for name, test := range map[string]struct {
		resource
		local, want, says string
	}{
		"its own object":               {waiting, service(deleting, origin), balancer, ""},
		"an object not visible":        {waiting, "", notVisible, "--target-context " + plane + "=CONTEXT"},
		"a local namesake":             {waiting, service(deleting, ""), notVisible, "without this ManagedResource's origin mark"},
		"another's object":             {waiting, service(deleting, "resources.gardener.cloud/origin: garden/addons"), notVisible, ""},
		"the seed class is local":      {onSeed, service(deleting, ""), balancer, ""},
		"so absent means gone":         {onSeed, "", unexplained, ""},
		"the finalizer's class counts": {resource{class: "seed", spec: "class: other", condition: pending(door)}, service(deleting, ""), balancer, ""},
		"a first pass names what is gone": {resource{condition: applied("-1m", pendingList(item("v1/ConfigMap/edge/gone"), door))},
			service(deleting, origin), balancer, ""},
		"a first pass not visible": {resource{condition: applied("-1m", pendingList(item("v1/ConfigMap/edge/gone"), door))},
			"", "OtherCluster ConfigMap edge/gone; " + notVisible, "Only the first pass"},
		"the false namespace": {resource{listed: "{apiVersion: a.example/v1, kind: Zone, name: z}", condition: pending(item("a.example/v1/Zone/default/z"))},
			"", "OtherCluster Zone z", ""},
		"the true namespace default": {resource{condition: pending(item("v1/Service/default/door"))}, "", "OtherCluster Service default/door", ""},
		"one kind name in two groups": {resource{class: "seed", listed: gateways, condition: pending(item("a.example/v1/Gateway/edge/door"))},
			"{apiVersion: a.example/v1, kind: Gateway, metadata: {namespace: edge, name: door, finalizers: [a.example/hold], " + deleting + "}}", "Unknown Gateway edge/door", ""},
		"an error":                {resource{condition: pending(door + ": connection refused")}, "", "ControllerFailing " + theResource, "connection refused"},
		"an unreadable message":   {resource{condition: applied("-1h", "some new wording")}, "", notVisible, "some new wording"},
		"no message yet":          {resource{}, service(deleting, origin), balancer, ""},
		"keepObjects":             {resource{spec: "keepObjects: true", condition: pending(door)}, service(deleting, origin), unexplained, "keepObjects"},
		"keep-object":             {waiting, marked(`keep-object: "1"`), unexplained, ""},
		"keep-object, but false":  {waiting, marked(`keep-object: "false"`), balancer, ""},
		"ignore does not spare":   {waiting, marked(`ignore: "true"`), balancer, ""},
		"finalized after a while": {waiting, marked("finalize-deletion-after: 2h"), "InProgress " + theResource, ""},
		"that while is over":      {waiting, marked("finalize-deletion-after: 5m"), balancer, ""},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, deletions(stage(t, nil, test.String(), test.local)), theResource, test.want, test.says)
		})
	}
}

func TestEachShootHasItsOwnManager(t *testing.T) {
	c := fixture.New(t, model.Settings{}, manager("garden", "v1.130.0"), manager("shoot--team--prod", "v1.130.0"), resource{}.String())
	expect(t, deletions(c), theResource, "ControllerMissing "+theResource)
	for class, want := range map[string]string{"": plane, "seed": "garden"} {
		got := fixture.Item(deletions(stage(t, nil, resource{class: class}.String())), theResource).Finalizers[0].Controller.Object.Namespace
		if got != want {
			t.Errorf("class %q is served from %q", class, got)
		}
	}
}

func TestWarningsOutOfViewGetRealTimes(t *testing.T) {
	message := door + "\n\n-> Events:\n* cloud reported 2m ago: first\n* cloud reported 11s ago (x7 over 18m): busy, [a, b]\nsecond line"
	got := expect(t, deletions(stage(t, nil, resource{condition: pending(message)}.String())), theResource, notVisible).Warnings
	want := answer.Event{
		Object: answer.Ref{APIVersion: "v1", Kind: "Service", Namespace: "edge", Name: "door"}, Source: "cloud", Message: "busy, [a, b]\nsecond line",
		Count: 7, FirstSeen: fixture.Epoch.Add(-19 * time.Minute), LastSeen: fixture.Epoch.Add(-71 * time.Second),
	}
	if len(got) != 2 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}

func TestAChainIntoATarget(t *testing.T) {
	for _, owner := range []string{plane, ""} {
		c := stage(t, map[string]string{owner: "dev"}, resource{condition: pending(door)}.String(), service(deleting, ""))
		c.Put("dev", service(deleting, origin))
		expect(t, deletions(c), theResource, balancer+" @dev")
		c.Remove("dev", service(deleting, origin))
		expect(t, deletions(c), theResource, unexplained)
	}
	c := stage(t, map[string]string{"shoot--team--prod": "prod"}, resource{condition: pending(door)}.String())
	c.Put("prod", service(deleting, origin))
	expect(t, deletions(c), theResource, notVisible)
}

func TestProblemsOfALiveManagedResource(t *testing.T) {
	unhealthy := func(message string) string {
		return fmt.Sprintf(`{type: ResourcesHealthy, status: "False", reason: Unhealthy, lastTransitionTime: @-1h, lastUpdateTime: @-1m, message: %q}`, message)
	}
	const noAddress = "LoadBalancerPending Service edge/door"
	for name, test := range map[string]struct{ condition, local, want, says string }{
		"healthy":           {condition: `{type: ResourcesHealthy, status: "True"}`},
		"an old object":     {pending(door), service(deleting, origin), balancer, ""},
		"no address":        {unhealthy(`Service "edge/door" is unhealthy: service is missing ingress status`), service(live, origin), noAddress, ""},
		"not visible, 2021": {unhealthy("Required Service \"door\" in namespace \"edge\" is unhealthy: service is missing ingress status\n\n-> Events:\n* cloud reported 5s ago: quota"), "", noAddress, "quota"},
		"missing":           {unhealthy(`Required Service "door" in namespace "edge" is missing.`), "", "ResourcesUnhealthy Service edge/door", "it is missing"},
		"unreadable":        {unhealthy("some new wording"), "", "ResourcesUnhealthy " + theResource, "some new wording"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, problems(stage(t, nil, resource{metadata: live, condition: test.condition}.String(), test.local)), theResource, test.want, test.says)
		})
	}
}

func TestTheFinalizerOnASecret(t *testing.T) {
	const name = "Secret " + plane + "/manifests"
	secret := "{apiVersion: v1, kind: Secret, metadata: {namespace: " + plane + ", name: manifests, finalizers: [" + finalizer + "], " + deleting + "}}"
	user := resource{metadata: live, spec: "secretRefs: [{name: manifests}]"}.String()
	expect(t, deletions(stage(t, nil, secret, user, manager(plane, "v0.26.0"))), name, "InUse "+theResource)
	expect(t, deletions(stage(t, nil, secret, user)), name, "ControllerMissing "+name, "leftover")
}

func shoot(metadata, status string) string {
	return "{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {namespace: team, name: dev, finalizers: [gardener], " + metadata + "}, status: {" + status + "}}"
}

func infrastructure(metadata, status string) string {
	return `{apiVersion: extensions.gardener.cloud/v1alpha1, kind: Infrastructure,
		metadata: {namespace: team, name: dev, finalizers: [extensions.gardener.cloud/infrastructure], ` + metadata + "}, status: {" + status + "}}"
}

func TestLastErrors(t *testing.T) {
	const retrying, failed = "lastOperation: {type: Delete, state: Error, description: flow broke}", "lastOperation: {type: Delete, state: Failed}"
	for name, test := range map[string]struct {
		document, kind string
		actor          answer.Actor
		says           string
	}{
		"the user's code":  {shoot(deleting, retrying+", lastErrors: [{description: slow}, {description: bad key, codes: [ERR_INFRA_UNAUTHORIZED]}]"), "Shoot", answer.User, "reports an error: bad key"},
		"a rate limit":     {shoot(deleting, retrying+", lastErrors: [{description: slow, codes: [ERR_INFRA_RATE_LIMITS_EXCEEDED]}]"), "Shoot", answer.Operator, "slow"},
		"no listed error":  {shoot(deleting, retrying), "Shoot", answer.Operator, "reports an error: flow broke"},
		"given up":         {shoot(deleting, failed+", lastErrors: [{description: slow}]"), "Shoot", answer.Operator, "gardener.cloud/operation=retry"},
		"an extension":     {infrastructure(deleting, retrying+", lastError: {description: subnet in use, codes: [ERR_INFRA_DEPENDENCIES]}"), "Infrastructure", answer.User, "subnet in use"},
		"a live Shoot":     {shoot(live, "lastOperation: {type: Reconcile, state: Error}, lastErrors: [{description: slow}]"), "Shoot", answer.Operator, "slow"},
		"a live extension": {infrastructure(live, "lastOperation: {type: Create, state: Error}, lastError: {description: slow}"), "Infrastructure", answer.Operator, "slow"},
	} {
		t.Run(name, func(t *testing.T) {
			c, subject := stage(t, nil, test.document), test.kind+" team/dev"
			if got := expect(t, append(deletions(c), problems(c)...), subject, "ControllerFailing "+subject, test.says).Causes[0].Actor; got != test.actor {
				t.Errorf("the actor is %s", got)
			}
		})
	}
}

func TestPreflight(t *testing.T) {
	shootKey := object.Key{Kind: object.KindOf("core.gardener.cloud/v1beta1", "Shoot"), Namespace: "team", Name: "dev"}
	extensionKey := object.Key{Kind: object.KindOf("extensions.gardener.cloud/v1alpha1", "Infrastructure"), Namespace: "team", Name: "dev"}
	resourceKey := object.Key{Kind: object.KindOf("resources.gardener.cloud/v1alpha1", "ManagedResource"), Namespace: plane, Name: "addons"}
	for name, test := range map[string]struct {
		key            object.Key
		document, want string
		state          answer.State
	}{
		"an unconfirmed Shoot":     {shootKey, shoot(live, ""), "AdmissionDenied Shoot team/dev", answer.WouldBeRefused},
		"a confirmed Shoot":        {key: shootKey, document: shoot(`annotations: {confirmation.gardener.cloud/deletion: "true"}`, "")},
		"an unconfirmed extension": {extensionKey, infrastructure(live, ""), "AdmissionDenied Infrastructure team/dev", answer.WouldBeRefused},
		"objects not visible":      {key: resourceKey, document: resource{metadata: live}.String()},
		"keepObjects":              {resourceKey, resource{metadata: live, spec: "keepObjects: true"}.String(), "Orphaned " + theResource, answer.WouldOrphan},
	} {
		t.Run(name, func(t *testing.T) {
			items := stage(t, nil, test.document).Ask(answer.Question{Preflight: test.key}).Preflight
			if got := expect(t, items, test.key.String(), test.want); got != nil && got.State != test.state {
				t.Errorf("the state is %s", got.State)
			}
		})
	}
}

func TestCostsNothingWhereItIsNotInstalled(t *testing.T) {
	d := fixture.New(t, model.Settings{Targets: map[string]string{"": "dev"}}).Diagnose(answer.Question{Problems: true}, fixture.Epoch)
	if len(d.Problems)+len(d.Needs)+len(d.BlindSpots) > 0 {
		t.Errorf("got %+v", d)
	}
}

func TestAShootLeadsToItsControlPlane(t *testing.T) {
	const subject, infra = "Shoot team/dev", "ControllerFailing Infrastructure " + plane + "/dev"
	going := func(state, errs string) string {
		return shoot(deleting, "technicalID: "+plane+", seedName: eu1, lastOperation: {type: Delete, state: "+state+"}, lastErrors: ["+errs+"]")
	}
	const waiting = "{description: Waiting until the infrastructure has been deleted failed}"
	part := strings.Replace(infrastructure(deleting, "lastOperation: {type: Delete, state: Error}, lastError: {description: subnet in use}"), "namespace: team", "namespace: "+plane, 1)

	expect(t, deletions(stage(t, nil, going("Error", waiting), part)), subject, infra, "subnet in use")
	expect(t, deletions(stage(t, nil, going("Error", waiting+", {description: no DNS quota}"), part)), subject, "ControllerFailing "+subject+"; "+infra, "no DNS quota")
	expect(t, deletions(stage(t, nil, going("Failed", waiting), part)), subject, "ControllerFailing "+subject+"; "+infra, "operation=retry")
	expect(t, deletions(stage(t, nil, going("Processing", ""), resource{condition: pending(door)}.String(), service(deleting, origin))), subject, balancer)
	expect(t, deletions(stage(t, nil, going("Error", waiting))), subject, "ControllerFailing "+subject, "--target-context eu1=CONTEXT")

	apart := stage(t, map[string]string{"eu1": "seed"}, going("Error", waiting))
	apart.Put("seed", part)
	expect(t, deletions(apart), subject, infra+" @seed")
}

func TestAProjectNeedsItsConfirmation(t *testing.T) {
	key := object.Key{Kind: object.KindOf("core.gardener.cloud/v1beta1", "Project"), Name: "team"}
	c := stage(t, nil, "{apiVersion: core.gardener.cloud/v1beta1, kind: Project, metadata: {name: team}}")
	expect(t, c.Ask(answer.Question{Preflight: key}).Preflight, "Project team", "AdmissionDenied Project team")
}

func TestAnUnhealthyShootLeadsToItsPod(t *testing.T) {
	const controlPlane = `{apiVersion: extensions.gardener.cloud/v1alpha1, kind: Infrastructure, metadata: {namespace: ` + plane + `, name: dev}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: ` + plane + `, name: etcd-main, uid: etcd, ` + live + `}, spec: {replicas: 1}, status: {replicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: ` + plane + `, name: etcd-main-0, ` + live + `,
	ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: etcd-main, uid: etcd, controller: true}]},
	spec: {containers: [{name: etcd}]}, status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: @-2h}],
	containerStatuses: [{name: etcd, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}`
	withHealth := func(status string) string {
		return shoot(live, "technicalID: "+plane+`, lastOperation: {type: Reconcile, state: Succeeded},
			conditions: [{type: ControlPlaneHealthy, status: "`+status+`", reason: EtcdUnhealthy, message: etcd-main is unhealthy, lastTransitionTime: @-1h}]`)
	}
	const subject = "Shoot team/dev"
	causes := func(documents ...string) (codes []string) {
		for _, item := range problems(stage(t, nil, documents...)) {
			if item.Object.String() == subject {
				codes = append(codes, string(item.Causes[0].Code)+" "+item.Causes[0].Object.Kind)
			}
		}
		return codes
	}
	for want, got := range map[string][]string{
		"OutOfMemory StatefulSet": causes(withHealth("False"), controlPlane),
		"ControllerFailing Shoot": causes(withHealth("False")),
		"":                        causes(withHealth("True"), controlPlane),
	} {
		if strings.Join(got, ",") != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
