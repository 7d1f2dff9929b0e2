// Package flux foresees and explains what helm-controller and kustomize-controller do when their objects are deleted.
package flux

import (
	"cmp"
	_ "embed"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

const finalizer = "finalizers.fluxcd.io"

var (
	helmRelease   = object.Kind{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}
	kustomization = object.Kind{Group: "kustomize.toolkit.fluxcd.io", Name: "Kustomization"}
	helmChart     = object.Kind{Group: "source.toolkit.fluxcd.io", Name: "HelmChart"}
	owners        = []object.Kind{helmRelease, kustomization}
)

// Chart values and substitutions often hold passwords, and are not kept.
var (
	ownerFields = []string{
		"spec.suspend,serviceAccountName,kubeConfig,prune,deletionPolicy,timeout,interval,uninstall",
		"status.storageNamespace,inventory,helmChart,lastReleaseRevision", "status.history.name,namespace,version,status",
	}
	ownerReads = reads.All(reads.Watch(helmRelease, ownerFields...), reads.Watch(kustomization, ownerFields...),
		workload.ReadsFlags("--default-service-account", "--watch-label-selector", "--watch-all-namespaces"),
		reads.Annotations("helm.sh/resource-policy", "helm.sh/hook", kustomization.Group+"/prune", kustomization.Group+"/reconcile", kustomization.Group+"/ssa"))
	kindRule = rule.Kind{Reads: ownerReads, Preflight: preflight}
)

//go:embed finalizers.yaml
var rows []byte

// System is Flux.
var System = rule.System{
	Catalog:  rows,
	Effects:  effects,
	Reads:    adviceReads,
	Managers: map[object.Kind]rule.Manager{helmRelease: advise, kustomization: advise},
	Relations: relation.Table{Marks: []relation.Mark{
		{Tool: "Flux", Manager: func(o *object.Object) object.Key { return labelledOwner(o, helmRelease) }},
		{Tool: "Flux", Manager: func(o *object.Object) object.Key { return labelledOwner(o, kustomization) }},
	}},
	Finalizers: []rule.Finalizer{
		{Names: []string{finalizer}, Kind: helmRelease, Reads: ownerReads, Check: blocked, Serves: serves, KnowsWaits: true},
		{Names: []string{finalizer}, Kind: kustomization, Reads: ownerReads, Check: blocked, Serves: serves, KnowsWaits: true},
	},
	Kinds: map[object.Kind]rule.Kind{helmRelease: kindRule, kustomization: kindRule},
	Live: []rule.Live{
		rule.ForKind(helmRelease, rule.Live{Reads: liveReads, Check: notReady}),
		rule.ForKind(kustomization, rule.Live{Reads: liveReads, Check: notReady}),
		{Reads: ownerReads, Find: tombstones, Applies: isTombstone, Check: skipped, NeverFolded: true},
		{Reads: ownerReads, Find: labelled, Applies: isLabelled, Check: orphan, NeverFolded: true},
	},
}

type snapshot struct {
	Name, Namespace, Status string
	Version                 int
}

type body struct {
	Spec struct {
		Suspend, Prune                     bool
		ServiceAccountName, DeletionPolicy string
		Timeout, Interval                  fields.Duration
		KubeConfig                         *struct{ SecretRef, ConfigMapRef *struct{ Name string } }
		Uninstall                          struct {
			Timeout     fields.Duration
			DisableWait bool
		}
	}
	Status struct {
		StorageNamespace, HelmChart string
		LastReleaseRevision         int
		History                     []snapshot
		Inventory                   struct{ Entries []struct{ ID, V string } }
	}
}

// owner is a HelmRelease or a Kustomization, with its controller.
type owner struct {
	*rule.Context
	*body
	controller *object.Object
	// cluster is where its objects live, and visible is false if that is a cluster that the user has not named.
	cluster string
	visible bool
}

func open(c *rule.Context) owner {
	o := owner{Context: c, body: object.As[body](c.Object), controller: c.Engine.ControllerOf(c, object.Finalizer{Name: finalizer}).Workload, cluster: c.Object.Type.Cluster, visible: true}
	if o.Spec.KubeConfig != nil {
		target, _ := c.Target(o.name(), c.Object.Name, c.Object.Namespace)
		o.cluster, o.visible = cmp.Or(target, o.cluster), target != ""
	}
	return o
}

func (o owner) name() string { return o.Object.Namespace + "/" + o.Object.Name }

// serves applies a controller's sharding flags.
func serves(c *rule.Context, controller *object.Object) bool {
	if all, _ := workload.Flag(controller, "--watch-all-namespaces"); all == "false" && controller.Namespace != c.Object.Namespace {
		return false
	}
	text, _ := workload.Flag(controller, "--watch-label-selector")
	selector, err := labels.Parse(text)
	return err != nil || selector.Matches(c.Object.Labels)
}

func (o owner) release() snapshot {
	if len(o.Status.History) == 0 {
		return snapshot{}
	}
	return slices.MaxFunc(o.Status.History, func(a, b snapshot) int { return a.Version - b.Version })
}
