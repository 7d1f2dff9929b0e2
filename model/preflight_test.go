package model_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

// impact is a request and the whole of its answer.
type impact struct {
	name, objects string
	// target is "Kind.group [namespace/]name", after "drain " for a drain, or "helm namespace/name".
	target string
	// items are "state Object: Code Object", and deletes are objects besides the target, with "!" before data loss.
	// Both are joined by "; ". Deletes are not compared where they are "*".
	items, deletes string
	// says is text in the steps, the notes or what was not checked. A leading "!" forbids it.
	says []string
}

func preflightOf(target string) (q answer.Question) {
	target, q.Drain = strings.CutPrefix(target, "drain ")
	kind, name, _ := strings.Cut(target, " ")
	q.Preflight = object.Key{Kind: catalog.ParseKind(kind), Name: name}
	if namespace, rest, namespaced := strings.Cut(name, "/"); namespaced {
		q.Preflight.Namespace, q.Preflight.Name = namespace, rest
	}
	if kind == "helm" {
		q.Preflight = model.HelmRelease(q.Preflight.Namespace, q.Preflight.Name)
	}
	return q
}

func expectImpacts(t *testing.T, cases []impact) {
	t.Helper()
	for _, want := range cases {
		t.Run(want.name, func(t *testing.T) { want.check(t, stage(t, want.objects)) })
	}
}

func (want impact) check(t *testing.T, cluster *fixture.Cluster) {
	t.Helper()
	d := cluster.Ask(preflightOf(want.target))
	var items, deletes []string
	steps := slices.Clone(d.Impact.SafeOrder)
	for _, item := range d.Preflight {
		for _, cause := range item.Causes {
			items, steps = append(items, fmt.Sprintf("%s %s: %s %s", item.State, item.Object, cause.Code, cause.Object)), append(steps, cause.Next...)
		}
	}
	for _, deleted := range d.Impact.WouldDelete {
		if deleted.DataLoss {
			deletes = append(deletes, "!"+deleted.Object.String())
		} else if deleted.Object != d.Impact.Target {
			deletes = append(deletes, deleted.Object.String())
		}
	}
	if got := strings.Join(items, "; "); got != want.items {
		t.Errorf("items are\n%s, want\n%s", got, want.items)
	}
	if got := strings.Join(deletes, "; "); got != want.deletes && want.deletes != "*" {
		t.Errorf("deletes are\n%s, want\n%s", got, want.deletes)
	}
	text := strings.Join(d.Impact.NotChecked, "\n") + "\n"
	for _, step := range steps {
		text += strings.Join([]string{step.Text, step.Affects, step.Command}, " | ") + "\n"
	}
	for _, note := range d.Impact.Notes {
		text += note.Object.String() + " " + note.Text + "\n"
	}
	for _, part := range want.says {
		if part, forbidden := strings.CutPrefix(part, "!"); strings.Contains(text, part) == forbidden {
			t.Errorf("%q must appear: %t, in\n%s", part, !forbidden, text)
		}
	}
}

func boundClaim(policy string) string {
	return doc("v1", "PersistentVolumeClaim", "shop/data", "", "spec: {volumeName: disk, storageClassName: fast}, status: {phase: Bound}") +
		doc("v1", "PersistentVolume", "disk", "", "spec: {persistentVolumeReclaimPolicy: "+policy+", claimRef: {namespace: shop, name: data}}, status: {phase: Bound}")
}

func ownedByWorkload(kind, name string) string {
	return strings.Replace(ownedBy(kind, name), "apiVersion: v1", "apiVersion: apps/v1", 1)
}

// app is the Deployment shop/web with its ready Pods. Spec is that of its template, and placed is added in the Pods.
func app(metadata, spec, placed string, replicas int) string {
	const name = "web"
	text := doc("apps/v1", "Deployment", "shop/"+name, metadata, "spec: {selector: {matchLabels: {app: "+name+"}}, template: {metadata: {labels: {app: "+name+"}}, spec: {"+spec+"}}}") +
		doc("apps/v1", "ReplicaSet", "shop/"+name+"-1", ownedByWorkload("Deployment", name), "")
	for i := range replicas {
		text += doc("v1", "Pod", fmt.Sprintf("shop/%s-1-%d", name, i), "labels: {app: "+name+"}, "+ownedByWorkload("ReplicaSet", name+"-1"),
			"spec: {"+placed+spec+"}, status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}")
	}
	return text
}

const (
	argo    = "argoproj.io/v1alpha1"
	ofCart  = "annotations: {meta.helm.sh/release-name: cart, meta.helm.sh/release-namespace: shop"
	webGone = "Deployment shop/web; Pod shop/web-1-0; ReplicaSet shop/web-1"
)

func TestWhatADeleteDestroys(t *testing.T) {
	snapshot := func(policy string) string {
		const v1 = "snapshot.storage.k8s.io/v1"
		return doc(v1, "VolumeSnapshot", "shop/daily", "", "status: {boundVolumeSnapshotContentName: c1}") + doc(v1, "VolumeSnapshotContent", "c1", "", "spec: {deletionPolicy: "+policy+"}")
	}
	bucket := func(spec string) string {
		return doc("s3.aws.example.io/v1", "Bucket", "logs", "finalizers: [finalizer.managedresource.crossplane.io]", "spec: {"+spec+"}") +
			operator{name: "provider", group: "s3.aws.example.io"}.String()
	}
	application := func(metadata, destination string) string {
		return doc(argo, "Application", "argocd/shop", metadata, "spec: {destination: {"+destination+"}}, status: {resources: ["+
			"{kind: PersistentVolumeClaim, namespace: shop, name: data}, {kind: ConfigMap, namespace: shop, name: kept}, "+
			"{group: apiextensions.k8s.io, kind: CustomResourceDefinition, name: databases.db.example.com}]}") +
			boundClaim("Delete") + configMap("kept", "annotations: {argocd.argoproj.io/sync-options: 'Prune=false, Delete=false'}") + databaseCRD("", "None") +
			operator{name: "argocd-application-controller", namespace: "argocd", group: "argoproj.io"}.String()
	}
	const cascading, local = "finalizers: [resources-finalizer.argocd.argoproj.io/background]", "server: 'https://kubernetes.default.svc'"
	const claimAndVolume = "!PersistentVolume disk; PersistentVolumeClaim shop/data"
	expectImpacts(t, []impact{
		{"volume that is reclaimed", boundClaim("Delete"), "Namespace shop", "", claimAndVolume, []string{`"persistentVolumeReclaimPolicy":"Retain"`, "DATA IS LOST"}},
		{"volume that is retained", boundClaim("Retain"), "Namespace shop", "", "PersistentVolumeClaim shop/data", []string{"PersistentVolume disk stays"}},
		{"volume that is recycled", boundClaim("Recycle"), "PersistentVolumeClaim shop/data", "", "!PersistentVolumeClaim shop/data", nil},
		{"volume of another claim", strings.Replace(boundClaim("Delete"), "name: data}}, status", "name: other}}, status", 1), "PersistentVolumeClaim shop/data", "", "", nil},
		{"snapshot", snapshot("Delete"), "Namespace shop", "", "!VolumeSnapshotContent c1; VolumeSnapshot shop/daily", nil},
		{"retained snapshot", snapshot("Retain"), "Namespace shop", "", "VolumeSnapshot shop/daily", nil},
		{"cloud resource", bucket(""), "Bucket.s3.aws.example.io logs", "", "!Bucket logs", nil},
		{"orphaned cloud resource", bucket("deletionPolicy: Orphan"), "Bucket.s3.aws.example.io logs", "", "", nil},
		{"observed cloud resource", bucket("managementPolicies: [Observe]"), "Bucket.s3.aws.example.io logs", "", "", nil},
		{"unknown cleanup", databaseCRD("", "None") + database("finalizers: ["+cleanup+"]", "") + operator{name: "db"}.String(),
			"CustomResourceDefinition.apiextensions.k8s.io databases.db.example.com", "", "Database shop/main", []string{"destroy on a delete: " + cleanup}},
		{"custom resource without a finalizer", database("", ""), "Database.db.example.com shop/main", "", "", []string{"destroy on a delete: databases.db.example.com"}},
		{"kind that is known to take nothing along", doc("cert-manager.io/v1", "Issuer", "shop/ca", "", ""), "Issuer.cert-manager.io shop/ca", "", "", []string{"!destroy on a delete"}},
		{"owner that orphans", configMap("a", "finalizers: [orphan]") + configMap("b", ownedBy("ConfigMap", "a")), "ConfigMap shop/a", "", "ConfigMap shop/b", []string{"!stays"}},
		{"dependent that orphans", configMap("top", "") + configMap("a", "finalizers: [orphan], "+ownedBy("ConfigMap", "top")) + configMap("b", ownedBy("ConfigMap", "a")),
			"ConfigMap shop/top", "", "ConfigMap shop/a", []string{"ConfigMap shop/b stays"}},
		{"cascading Application", application(cascading, local), "Application.argoproj.io argocd/shop", "", claimAndVolume, []string{"Delete=false", "deletes no CRD"}},
		{"Application with no finalizer", application("", local), "Application.argoproj.io argocd/shop", "wouldOrphan Application argocd/shop: Orphaned Application argocd/shop", "", nil},
		{"Application of another cluster", application(cascading, "name: edge"), "Application.argoproj.io argocd/shop", "", "", []string{"another cluster, where Application argocd/shop deletes"}},
		{"Helm release", app(ofCart+"}", "", "", 1) + configMap("kept", ofCart+", helm.sh/resource-policy: keep}") + configMap("other", strings.Replace(ofCart, "cart", "till", 1)+"}") +
			doc("v1", "Secret", "shop/sh.helm.release.v1.cart.v1", "labels: {name: cart}", ""), "helm shop/cart", "", webGone + "; Secret shop/sh.helm.release.v1.cart.v1", []string{"ConfigMap shop/kept stays"}},
		{"marks that a kept owner passed on", configMap("a", ofCart+", helm.sh/resource-policy: keep}") + configMap("b", ofCart+"}, "+ownedBy("ConfigMap", "a")), "helm shop/cart", "", "", nil},
		{"templated CRD", databaseCRD(ofCart+"}", "None") + database("", ""), "helm shop/cart", "", "CustomResourceDefinition databases.db.example.com; Database shop/main", nil},
		{"ManagedResource of another cluster", doc("resources.gardener.cloud/v1alpha1", "ManagedResource", "shop/addons", "", "status: {resources: [{apiVersion: v1, kind: Namespace, name: dns}]}"),
			"ManagedResource.resources.gardener.cloud shop/addons", "", "", []string{"deletes Namespace dns"}},
	})
}

func TestAnUnreadableVolumeMayLoseItsData(t *testing.T) {
	cluster := stage(t, doc("v1", "PersistentVolumeClaim", "shop/data", "", "spec: {volumeName: disk}"))
	cluster.Forbid("v1", "PersistentVolume", false)
	impact{target: "Namespace shop", deletes: "!PersistentVolumeClaim shop/data", says: []string{"could not be read or is stale: persistentvolumes"}}.check(t, cluster)
}

func TestWhatADeleteBreaks(t *testing.T) {
	const (
		stranded  = "wouldBreak Database shop/main: ControllerMissing Database shop/main"
		webNeeds  = "wouldBreak Deployment shop/web: PrerequisiteMissing "
		guardLost = "wouldBreak ValidatingWebhookConfiguration guard: WebhookUnavailable ValidatingWebhookConfiguration guard"
		readsKey  = "containers: [{name: app, envFrom: [{secretRef: {name: key}}]}]"
		noWeb     = "NoEndpoints Service shop/web"
	)
	operated := databaseCRD("", "None") + database("finalizers: ["+cleanup+"]", "") + operator{name: "db"}.String()
	key, service := doc("v1", "Secret", "shop/key", "", ""), doc("v1", "Service", "shop/web", "", "spec: {selector: {app: web}}")
	ingress := doc("networking.k8s.io/v1", "Ingress", "shop/front", "", "spec: {rules: [{http: {paths: [{backend: {service: {name: web}}}]}}]}")
	class := doc("storage.k8s.io/v1", "StorageClass", "fast", "", "")
	guard := webhook(rule("", "v1", "pods", "CREATE"), "")
	csiClass := func(name string) string {
		return doc("storage.k8s.io/v1", "StorageClass", "fast", "",
			"parameters: {csi.storage.k8s.io/provisioner-secret-name: '"+name+"', csi.storage.k8s.io/provisioner-secret-namespace: shop}")
	}
	alias := func(name string) string {
		return doc("v1", "Service", "edge/web", "", "spec: {type: ExternalName, externalName: "+name+"}")
	}
	farRoute := doc("gateway.networking.k8s.io/v1", "HTTPRoute", "edge/front", "", "spec: {rules: [{backendRefs: [{namespace: shop, name: web}]}]}")
	grant := func(name, from, to string) string {
		return doc("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "shop/"+name, "",
			"spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: "+from+"}], to: [{group: '', kind: Service, "+to+"}]}")
	}
	const firstGrant = "ReferenceGrant.gateway.networking.k8s.io shop/first"
	expectImpacts(t, []impact{
		{"operator's namespace", operated, "Namespace ops", stranded, "*", nil},
		{"operator's Deployment", operated, "Deployment.apps ops/db", stranded, "", nil},
		{"operator's Pod", operated, "Pod ops/db-6d4b75cb6d-abcde", "", "", nil},
		{"operator's rights", operated, "ClusterRoleBinding.rbac.authorization.k8s.io db", "wouldBreak Database shop/main: ControllerForbidden Deployment ops/db", "", nil},
		{"another operator", operated + operator{name: "mail", namespace: "mail", group: "mail.example.org"}.String(), "Namespace mail", "", "*", nil},
		{"resource with no finalizer", database("", "") + operator{name: "db", lease: "db.example.com"}.String(), "Namespace ops", stranded, "*", nil},

		{"webhook's Service", guard + backend(true), "Service hooks/guard", guardLost, "", nil},
		{"webhook's only Pod", guard + backend(true) + doc("v1", "Pod", "hooks/guard", "labels: {run: guard}", ""), "Pod hooks/guard",
			"wouldBreak Service hooks/guard: NoEndpoints Service hooks/guard; " + guardLost, "", nil},
		{"aggregated API", apiService("True") + backend(true), "Service hooks/guard", "wouldBreak APIService v1.stats.example.com: APIServiceUnavailable APIService v1.stats.example.com", "", nil},
		{"conversion", databaseCRD("", "Webhook") + database("", "") + backend(true), "Namespace hooks",
			"wouldBreak CustomResourceDefinition databases.db.example.com: ConversionWebhookUnavailable CustomResourceDefinition databases.db.example.com", "*", []string{"also deletes Database shop/main"}},
		{"conversion that is off", databaseCRD("", "None") + backend(true), "Namespace hooks", "", "*", nil},

		{"Secret", key + app("", readsKey, "", 2), "Secret shop/key", webNeeds + "Secret shop/key", "", nil},
		{"optional Secret", key + app("", strings.Replace(readsKey, "key", "key, optional: true", 1), "", 1), "Secret shop/key", "", "", []string{"as optional"}},
		{"pull Secret", key + app("", "imagePullSecrets: [{name: key}]", "", 1), "Secret shop/key", webNeeds + "Secret shop/key", "", nil},
		{"pull Secret of an account", key + doc("v1", "ServiceAccount", "shop/web", "", "imagePullSecrets: [{name: key}]"), "Secret shop/key",
			"wouldBreak ServiceAccount shop/web: PrerequisiteMissing Secret shop/key", "", nil},
		{"Secret of an inline volume", key + app("", "volumes: [{name: vault, csi: {nodePublishSecretRef: {name: key}}}]", "", 1), "Secret shop/key", webNeeds + "Secret shop/key", "", nil},
		{"Secret of a volume", key + doc("v1", "PersistentVolume", "disk", "", "spec: {csi: {nodeStageSecretRef: {namespace: shop, name: key}}}"), "Namespace shop",
			"wouldBreak PersistentVolume disk: PrerequisiteMissing Secret shop/key", "*", nil},
		{"Secret of a class", key + csiClass("key"), "Secret shop/key", "wouldBreak StorageClass fast: PrerequisiteMissing Secret shop/key", "", nil},
		{"class with a Secret for each claim", key + csiClass("${pvc.name}"), "Secret shop/key", "", "", nil},
		{"namesake elsewhere", doc("v1", "Secret", "other/key", "", "") + key + app("", readsKey, "", 1), "Secret other/key", "", "", nil},
		{"finished Pod", key + doc("v1", "Pod", "shop/once", "", "spec: {"+readsKey+"}, status: {phase: Succeeded}"), "Secret shop/key", "", "", nil},
		{"CronJob", key + doc("batch/v1", "CronJob", "shop/nightly", "", "spec: {jobTemplate: {spec: {template: {spec: {"+readsKey+"}}}}}"), "Secret shop/key",
			"wouldBreak CronJob shop/nightly: PrerequisiteMissing Secret shop/key", "", nil},
		{"user that goes too", key + app("", readsKey, "", 1), "Namespace shop", "", "*", nil},
		{"account", doc("v1", "ServiceAccount", "shop/web", "", "") + app("", "serviceAccountName: web", "", 1), "ServiceAccount shop/web", webNeeds + "ServiceAccount shop/web", "", nil},
		{"default account", doc("v1", "ServiceAccount", "shop/default", "", "") + app("", "serviceAccountName: default", "", 1), "ServiceAccount shop/default", "", "", []string{"created again"}},
		{"on to the Service and the Ingress", doc("v1", "Secret", "shop/key", "", "") + app("", "volumes: [{name: key, secret: {secretName: key}}]", "", 1) +
			doc("v1", "Service", "shop/web", "", "spec: {selector: {app: web}}") + doc("networking.k8s.io/v1", "Ingress", "shop/www", "", "spec: {defaultBackend: {service: {name: web}}}"), "Secret shop/key",
			webNeeds + "Secret shop/key; wouldBreak Ingress shop/www: PrerequisiteMissing Secret shop/key; wouldBreak Service shop/web: PrerequisiteMissing Secret shop/key", "", nil},
		{"claim", boundClaim("Retain") + app("", mountsData, "", 0), "PersistentVolumeClaim shop/data", webNeeds + "PersistentVolumeClaim shop/data", "", nil},
		{"priority class", doc("scheduling.k8s.io/v1", "PriorityClass", "high", "", "") + app("", "priorityClassName: high", "", 1), "PriorityClass.scheduling.k8s.io high", webNeeds + "PriorityClass high", "", nil},
		{"class of a bound claim", class + boundClaim("Delete"), "StorageClass.storage.k8s.io fast", "", "", []string{"keeps working without"}},
		{"class of a claim template", class + doc("apps/v1", "StatefulSet", "shop/db", "", "spec: {volumeClaimTemplates: [{spec: {storageClassName: fast}}]}"), "StorageClass.storage.k8s.io fast",
			"wouldBreak StatefulSet shop/db: PrerequisiteMissing StorageClass fast", "", nil},

		{"Ingress", service + ingress, "Service shop/web", "wouldBreak Ingress shop/front: PrerequisiteMissing Service shop/web", "", nil},
		{"route from another namespace", service + farRoute, "Namespace shop", "wouldBreak HTTPRoute edge/front: PrerequisiteMissing Service shop/web", "*", nil},
		{"the only grant", service + farRoute + grant("first", "edge", "name: web") + grant("second", "edge", "name: mail"), firstGrant,
			"wouldBreak HTTPRoute edge/front: PrerequisiteMissing ReferenceGrant shop/first", "", nil},
		{"one of two grants", service + farRoute + grant("first", "edge", "name: web") + grant("second", "edge", ""), firstGrant, "", "", nil},
		{"grant to another namespace", service + farRoute + grant("first", "staging", ""), firstGrant, "", "", nil},
		{"external name", service + alias("web.shop.svc.cluster.local"), "Namespace shop", "wouldBreak Service edge/web: PrerequisiteMissing Service shop/web", "*", nil},
		{"external name outside the cluster", service + alias("web.shop.example.com"), "Service shop/web", "", "", nil},
		{"Service of a StatefulSet", service + doc("apps/v1", "StatefulSet", "shop/db", "", "spec: {serviceName: web}"), "Service shop/web",
			"wouldBreak StatefulSet shop/db: PrerequisiteMissing Service shop/web", "", nil},
		{"workload behind a route", service + ingress + app("", "", "", 1), "Deployment.apps shop/web", "wouldBreak Ingress shop/front: " + noWeb + "; wouldBreak Service shop/web: " + noWeb, "*", nil},
		{"ReplicaSet that comes back", service + app("", "", "", 1), "ReplicaSet.apps shop/web-1", "", "Pod shop/web-1-0", []string{"may create it again"}},
		{"name in a custom spec", key + database("", "spec: {passwordSecretRef: {name: key}}"), "Secret shop/key", "", "", []string{"Database shop/main names Secret shop/key"}},
		{"Service of a custom route", service + database("", "spec: {routes: [{services: [{name: web, port: 80}]}]}"), "Service shop/web", "", "", []string{"Database shop/main names Service shop/web"}},
		{"Service of a stated kind", service + database("", "spec: {to: {kind: Service, name: web}}"), "Service shop/web", "", "", []string{"Database shop/main names Service shop/web"}},
		{"namesake of another kind", service + database("", "spec: {routes: [{services: [{kind: Mirror, name: web}]}]}"), "Service shop/web", "", "", []string{"!names Service"}},
		{"dependency of a Kustomization", doc("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "git/base", "", "") +
			doc("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "shop/apps", "", "spec: {dependsOn: [{namespace: git, name: base}]}"), "Kustomization.kustomize.toolkit.fluxcd.io git/base",
			"wouldBreak Kustomization shop/apps: PrerequisiteMissing Kustomization git/base", "", nil},
		{"source of a Kustomization", doc("source.toolkit.fluxcd.io/v1", "GitRepository", "git/repo", "", "") +
			doc("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "shop/apps", "", "spec: {sourceRef: {kind: GitRepository, namespace: git, name: repo}}"), "Namespace git",
			"wouldBreak Kustomization shop/apps: PrerequisiteMissing GitRepository git/repo", "*", nil},
	})
}

func TestTheSafeOrderIsResourcesThenOperatorThenCRDs(t *testing.T) {
	objects := databaseCRD("", "None") + operator{name: "db"}.String() + backend(true) + strings.ReplaceAll(webhook(updatesDatabases, ""), "namespace: hooks", "namespace: ops") +
		doc("v1", "Service", "ops/guard", "", "")
	for i := range 150 {
		objects += doc("db.example.com/v1", "Database", fmt.Sprintf("team-%d/db-%d", i%3, i), "finalizers: ["+cleanup+"]", "")
	}
	order := stage(t, objects).Ask(preflightOf("Namespace ops")).Impact.SafeOrder
	want := []string{"delete databases.db.example.com --all --all-namespaces", "delete validatingwebhookconfiguration/guard", "delete namespace/ops", "delete customresourcedefinition/databases.db.example.com"}
	if !slices.EqualFunc(order, want, func(step answer.Step, command string) bool {
		return strings.Contains(step.Command, command) && step.Affects != ""
	}) {
		t.Errorf("got %+v", order)
	}
}

func TestAdviceToDeleteFirstCanBeFollowed(t *testing.T) {
	const first, hangs = "Delete this object first", "wouldHang Namespace flux-system: ControllerMissing Kustomization flux-system/fleet; wouldHang Kustomization flux-system/fleet: ControllerMissing Kustomization flux-system/fleet"
	flux := func(replicas, entry string) string {
		return namespace("flux-system", "", "") + boundClaim("Delete") +
			operator{name: "kustomize-controller", namespace: "flux-system", group: "kustomize.toolkit.fluxcd.io", replicas: replicas}.String() +
			doc("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system/fleet", "finalizers: [finalizers.fluxcd.io]", "spec: {prune: true}, status: {inventory: {entries: [{id: "+entry+", v: v1}]}}")
	}
	expectImpacts(t, []impact{
		{"it prunes production", flux("1", "_shop__Namespace"), "Namespace flux-system", hangs, "*",
			[]string{first + ", and wait until it is gone | its cleanup runs, and deletes whatever it stands for; DATA IS LOST with PersistentVolume disk", "also deletes Namespace shop"}},
		{"its controller is down", flux("0", "_shop__Namespace"), "Namespace flux-system", hangs, "*", []string{"!" + first, "Bring back the controller"}},
		{"it prunes its own controller", flux("1", "_flux-system__Namespace"), "Namespace flux-system", hangs, "*", []string{"!" + first, "Exclude Deployment flux-system/kustomize-controller"}},
		{"its controller has gone", database("finalizers: ["+cleanup+"]", "") + grant("ops", "db", "db.example.com", "'*'"), "Database.db.example.com shop/main",
			"wouldHang Database shop/main: ControllerMissing Database shop/main", "", []string{"!" + first}},
		{"Flux applies it", database("finalizers: ["+cleanup+"], labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: git}", "") + operator{name: "db"}.String(),
			"Namespace ops", "wouldBreak Database shop/main: ControllerMissing Database shop/main", "*", []string{first, "Flux may create Database shop/main again"}},
		{"it is being deleted already", database(heldBy(cleanup), "") + operator{name: "db"}.String(), "Namespace ops",
			"wouldBreak Database shop/main: ControllerMissing Database shop/main", "*", []string{"!" + first, "already being deleted"}},
	})
}

func TestDrain(t *testing.T) {
	const lockedOut = ": WebhookUnavailable ValidatingWebhookConfiguration guard"
	worker := func(name, cpu string) string {
		return doc("v1", "Node", name, "labels: {host: "+name+"}", "status: {allocatable: {cpu: '"+cpu+"', pods: '10'}, conditions: [{type: Ready, status: 'True'}]}")
	}
	budget := func(allowed int) string {
		return doc("policy/v1", "PodDisruptionBudget", "shop/web", "", "spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: "+strconv.Itoa(allowed)+"}")
	}
	const (
		on, drain = "nodeName: n1, ", "drain Node n1"
		evicted   = "Pod shop/web-1-0"
		refused   = "wouldBeRefused Node n1: DrainBlocked PodDisruptionBudget shop/web"
		nowhere   = "wouldBreak Deployment shop/web: Unschedulable Deployment shop/web"
		large     = "containers: [{name: app, resources: {requests: {cpu: '3'}}}]"
	)
	nodes := worker("n1", "8") + worker("n2", "4")
	expectImpacts(t, []impact{
		{"room elsewhere", nodes + app("", large, on, 1) + budget(1), drain, "", evicted, nil},
		{"Pods of another Node", nodes + app("", "", "nodeName: n2, ", 1) + budget(0), drain, "", "", nil},
		{"DaemonSet", nodes + pod("agent", ownedByWorkload("DaemonSet", "agent"), on), drain, "", "", nil},
		{"budget", nodes + app("", "", on, 1) + budget(0), drain, refused, evicted, nil},
		{"budget that the drain uses up", nodes + app("", "nodeSelector: {host: n1}", on, 2) + budget(1), drain, refused + "; " + nowhere, "*", nil},
		{"template that names the Node", nodes + app("", "nodeName: n1", "", 1), drain, nowhere, evicted, []string{"nodeName"}},
		{"only Pod of a Service", nodes + app("", "", on, 1) + doc("v1", "Service", "shop/web", "", "spec: {selector: {app: web}}"), drain, "", evicted, []string{"until a new one is ready"}},
		{"webhook that refuses its own Pod", nodes + app("", "", on, 1) + doc("v1", "Service", "shop/guard", "", "spec: {selector: {app: web}}") +
			strings.Replace(webhook(rule("", "v1", "pods", "CREATE"), ""), "hooks, name", "shop, name", 1), drain,
			"wouldBreak Deployment shop/web" + lockedOut + "; wouldBreak Service shop/guard" + lockedOut + "; wouldBreak ValidatingWebhookConfiguration guard" + lockedOut, evicted, nil},
		{"deletion of a Node with a local volume", nodes + doc("v1", "PersistentVolumeClaim", "shop/data", "", "") + doc("v1", "PersistentVolume", "disk", "",
			"spec: {claimRef: {namespace: shop, name: data}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [n1]}]}]}}}"),
			"Node n1", "", "!Node n1", []string{"no other Node can mount"}},
		{"workload that already lacks a place", nodes + app("", "nodeSelector: {host: n1}", on, 1) + doc("v1", "Pod", "shop/web-1-9", ownedByWorkload("ReplicaSet", "web-1"),
			"spec: {nodeSelector: {host: n3}}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False'}]}"), drain, nowhere, evicted, nil},
		{"room for one of two", nodes + app("", large, on, 2), drain, nowhere, "*", nil},
		{"backend of a webhook", nodes + app("", "nodeSelector: {host: n1}", on, 1) + doc("v1", "Service", "shop/guard", "", "spec: {selector: {app: web}}") +
			strings.Replace(webhook(updatesDatabases, ""), "hooks, name", "shop, name", 1), drain, nowhere + "; wouldBreak Service shop/guard: Unschedulable Deployment shop/web; " +
			"wouldBreak ValidatingWebhookConfiguration guard: WebhookUnavailable ValidatingWebhookConfiguration guard", evicted, []string{"!Remove"}},
		{"bare Pod", nodes + pod("debug", "", on), drain, "wouldBeRefused Pod shop/debug: DrainBlocked Pod shop/debug", "Pod shop/debug", nil},
		{"emptyDir", nodes + app("", "volumes: [{name: cache, emptyDir: {}}]", on, 1), drain, "", evicted, []string{"--delete-emptydir-data"}},
		{"hostPath", nodes + app("", "volumes: [{name: logs, hostPath: {path: /var/log}}]", on, 1), drain, "", evicted, []string{"hostPath"}},
		{"Node that is down", node("n1", "Unknown") + worker("n2", "4") + app("", "", on, 1), drain, "wouldHang Pod shop/web-1-0: NodeUnreachable Node n1", evicted, nil},
		{"deletion of the Node", nodes + app("", "nodeSelector: {host: n1}", on, 1) + budget(0), "Node n1", nowhere, evicted, nil},
	})
}

// The garbage collector deletes an object once none of its owners is left.
func TestTheCascadeIsWhatTheCollectorDeletes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const size = 7
		owners, objects := make([][]int, size), ""
		for i := range owners {
			owners[i] = rapid.SliceOfNDistinct(rapid.IntRange(0, size-1), 0, 2, rapid.ID).Draw(rt, "owners")
			names := make([]string, len(owners[i]))
			for at, owner := range owners[i] {
				names[at] = member(owner)
			}
			objects += configMap(member(i), ownedBy("ConfigMap", names...))
		}
		gone := map[int]bool{0: true}
		for range size {
			for i, own := range owners {
				gone[i] = gone[i] || len(own) > 0 && !slices.ContainsFunc(own, func(owner int) bool { return !gone[owner] })
			}
		}
		listed := stage(t, objects).Ask(preflightOf("ConfigMap shop/" + member(0))).Impact.WouldDelete
		for i := range size {
			if slices.ContainsFunc(listed, func(deleted answer.Deleted) bool { return deleted.Object.Name == member(i) }) != gone[i] {
				rt.Fatalf("%s goes: %t, but the list is %v", member(i), gone[i], listed)
			}
		}
	})
}

// BenchmarkPreflight deletes a namespace that holds a tenth of the cluster, and an operator that serves another tenth.
func BenchmarkPreflight(b *testing.B) {
	for _, size := range []int{10_000, 50_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			g := newGenerator(b)
			g.Put("", operator{name: "mail", namespace: "shop", group: "mail.example.org"}.String())
			g.populate(size * 8 / 10)
			for i := range size / 10 {
				name := "object-" + strconv.Itoa(i)
				g.put("mail.example.org/v1", "Mailbox", "team-"+strconv.Itoa(i%10), name, `,"finalizers":["mail.example.org/cleanup"]`, "")
				g.put("v1", []string{"ConfigMap", "Secret", "Pod", "Service"}[i%4], "shop", name, "", "")
			}
			question := preflightOf("Namespace shop")
			if d := g.Ask(question); len(d.Preflight) != size/10 || len(d.Impact.WouldDelete) < size/10 {
				b.Fatalf("%d items and %d deleted", len(d.Preflight), len(d.Impact.WouldDelete))
			}
			for b.Loop() {
				g.Diagnose(question, g.Now)
			}
		})
	}
}

func TestImpactAcrossSeveralRelations(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io/v1"
	workers := doc("v1", "Node", "n1", "", "status: {allocatable: {pods: '9'}, conditions: [{type: Ready, status: 'True'}]}")
	workers += strings.Replace(workers, "n1", "n2", 1)
	statefulSet := doc("apps/v1", "StatefulSet", "shop/db", "", "") + pod("db-0", ownedByWorkload("StatefulSet", "db"), "nodeName: n1, "+mountsData)
	protected := strings.NewReplacer("name: data, }", "name: data, finalizers: [kubernetes.io/pvc-protection]}", "name: disk, }", "name: disk, finalizers: [kubernetes.io/pv-protection]}").Replace(boundClaim("Delete"))
	child := func(name, resources string) string {
		return doc(argo, "Application", "argocd/"+name, "finalizers: [resources-finalizer.argocd.argoproj.io]", "status: {resources: [{"+resources+"}]}")
	}
	parameters := func(action string) string {
		return configMap("limits", "") + doc(admissionV1, "ValidatingAdmissionPolicy", "cap", "", "spec: {paramKind: {apiVersion: v1, kind: ConfigMap}}") +
			doc(admissionV1, "ValidatingAdmissionPolicyBinding", "cap", "", "spec: {policyName: cap, validationActions: [Deny], paramRef: {namespace: shop, name: limits, parameterNotFoundAction: "+action+"}}")
	}
	expectImpacts(t, []impact{
		{"claim of a StatefulSet", workers + statefulSet + protected, "PersistentVolumeClaim shop/data",
			"wouldHang PersistentVolumeClaim shop/data: InUse Pod shop/db-0; wouldHang PersistentVolume disk: InUse Pod shop/db-0; wouldBreak StatefulSet shop/db: PrerequisiteMissing PersistentVolumeClaim shop/data", "!PersistentVolume disk", nil},
		{"bound volume", protected, "PersistentVolume disk",
			"wouldHang PersistentVolume disk: InUse PersistentVolumeClaim shop/data; wouldBreak PersistentVolumeClaim shop/data: PrerequisiteMissing PersistentVolume disk", "!PersistentVolume disk", nil},
		{"Application of Applications", child("root", "group: argoproj.io, kind: Application, namespace: argocd, name: shop") + child("shop", "kind: Namespace, name: shop") + boundClaim("Delete") +
			operator{name: "argocd-application-controller", namespace: "argocd", group: "argoproj.io"}.String(), "Application.argoproj.io argocd/root", "", "*", []string{"DATA IS LOST with PersistentVolume disk"}},
		{"owner of a Secret in use", configMap("source", "") + doc("v1", "Secret", "shop/key", ownedBy("ConfigMap", "source"), "") + app("", "volumes: [{name: key, secret: {secretName: key}}]", "", 1),
			"ConfigMap shop/source", "wouldBreak Deployment shop/web: PrerequisiteMissing Secret shop/key", "Secret shop/key", nil},
		{"machines of a cluster", doc("cluster.x-k8s.io/v1", "Cluster", "shop/edge", "finalizers: [cluster.cluster.x-k8s.io]", "") +
			doc("cluster.x-k8s.io/v1", "Machine", "shop/m", "finalizers: [machine.cluster.x-k8s.io], labels: {cluster.x-k8s.io/cluster-name: edge}", "") +
			operator{name: "capi-controller-manager", group: "cluster.x-k8s.io"}.String(), "Cluster.cluster.x-k8s.io shop/edge", "", "!Cluster shop/edge; !Machine shop/m", nil},
		{"operator's account", doc("v1", "ServiceAccount", "ops/db", "", "") + database("finalizers: ["+cleanup+"]", "") + operator{name: "db"}.String(), "ServiceAccount ops/db",
			"wouldBreak Database shop/main: ControllerForbidden Deployment ops/db; wouldBreak Deployment ops/db: PrerequisiteMissing ServiceAccount ops/db", "", nil},
		{"ingress controller", doc("networking.k8s.io/v1", "Ingress", "shop/front", "", "") +
			strings.Replace(operator{name: "ingress-nginx-controller", group: "networking.k8s.io"}.String(), "resources: ['*']", "resources: [ingresses, ingresses/status]", 1),
			"Namespace ops", "wouldBreak Ingress shop/front: ControllerMissing Ingress shop/front", "*", []string{"!Delete this object first"}},
		{"parameters of a policy", parameters("Deny"), "ConfigMap shop/limits", "wouldBreak ValidatingAdmissionPolicyBinding cap: PrerequisiteMissing ConfigMap shop/limits", "", nil},
		{"role of a plain workload", doc(rbac, "Role", "shop/reader", "", "") + doc(rbac, "RoleBinding", "shop/reader", "", "roleRef: {kind: Role, name: reader}, subjects: [{kind: ServiceAccount, name: web}]"),
			"Role.rbac.authorization.k8s.io shop/reader", "", "", []string{"ServiceAccount web"}},
		{"scratch space in memory", workers + app("", "volumes: [{name: run, emptyDir: {medium: Memory}}]", "nodeName: n1, ", 1), "drain Node n1", "", "Pod shop/web-1-0", []string{"--delete-emptydir-data"}},
		{"ephemeral volume", workers + app("", "", "nodeName: n1, ", 1) + strings.Replace(boundClaim("Delete"), "name: data, }", "name: data, "+ownedBy("Pod", "web-1-0")+"}", 1),
			"drain Node n1", "", "!PersistentVolume disk; PersistentVolumeClaim shop/data; Pod shop/web-1-0", nil},
		{"release that Flux manages", configMap("a", ofCart+"}, labels: {helm.toolkit.fluxcd.io/name: cart, helm.toolkit.fluxcd.io/namespace: shop}") + doc("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop/cart", "", ""),
			"helm shop/cart", "", "ConfigMap shop/a", []string{"managed by Flux"}},
		{"built-in namespace with an operator", namespace("kube-system", "", "") + database("finalizers: ["+cleanup+"]", "") + operator{name: "db", namespace: "kube-system"}.String(), "Namespace kube-system",
			"wouldBeRefused Namespace kube-system: AdmissionDenied Namespace kube-system; wouldBreak Database shop/main: ControllerMissing Database shop/main", "*", []string{"!Delete"}},
	})
	t.Run("owner that cannot be read", func(t *testing.T) {
		cluster := stage(t, workers+doc("v1", "Service", "shop/web", "", "spec: {selector: {app: web}}")+pod("web", "labels: {app: web}, "+ownedByWorkload("ReplicaSet", "web"), "nodeName: n1"))
		cluster.Forbid("apps/v1", "ReplicaSet", true)
		impact{target: "drain Node n1", deletes: "Pod shop/web"}.check(t, cluster)
	})
}

func TestDrainOfAPool(t *testing.T) {
	var nodes string
	for _, name := range []string{"n1", "n2"} {
		nodes += doc("v1", "Node", name, "labels: {pool: old}", "status: {allocatable: {cpu: '4', pods: '10'}, conditions: [{type: Ready, status: 'True'}]}")
	}
	web := app("", "", "nodeName: n2, ", 1)
	strict := doc("policy/v1", "PodDisruptionBudget", "shop/web", "", "spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0}")
	for name, c := range map[string]struct {
		objects  string
		together bool
		want     string
	}{
		"in turn, each Node takes the Pods of the other": {nodes + web, false, "clear "},
		"at once, none is left":                          {nodes + web, true, "notSafe "},
		"a budget stops it at the second":                {nodes + web + strict, false, "notSafe n2"},
	} {
		d := stage(t, c.objects).Ask(answer.Question{Pool: labels.SelectorFromSet(labels.Set{"pool": "old"}), Drain: true, Together: c.together})
		if got := string(d.Verdict()) + " " + d.Impact.StopsAt.Name; got != c.want || len(d.Impact.Nodes) != 2 {
			t.Errorf("%s: got %q for %d Nodes, want %q", name, got, len(d.Impact.Nodes), c.want)
		}
	}
}
