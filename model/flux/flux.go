// Package flux foresees and explains what helm-controller and kustomize-controller do when their objects are deleted.
package flux

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

const finalizer = "finalizers.fluxcd.io"

var (
	helmRelease   = object.Kind{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}
	kustomization = object.Kind{Group: "kustomize.toolkit.fluxcd.io", Name: "Kustomization"}
	helmChart     = object.Kind{Group: "source.toolkit.fluxcd.io", Name: "HelmChart"}
	owners        = []object.Kind{helmRelease, kustomization}

	// Chart values and substitutions often hold passwords, and are not kept.
	entry = intake.Kind{Whole: true, Shape: intake.Keep(
		"spec.suspend,serviceAccountName,kubeConfig,prune,deletionPolicy,timeout,interval,uninstall",
		"status.storageNamespace,inventory,helmChart,lastReleaseRevision", "status.history.name,namespace,version,status")}
	kindRule = engine.KindRule{Preflight: preflight, Cascade: pruned}
)

// System is Flux.
var System = engine.System{
	Intake: map[object.Kind]intake.Kind{helmRelease: entry, kustomization: entry},
	Finalizers: []engine.FinalizerRule{
		{Names: []string{finalizer}, Kind: helmRelease, Check: blocked, Serves: serves},
		{Names: []string{finalizer}, Kind: kustomization, Check: blocked, Serves: serves},
	},
	Kinds: map[object.Kind]engine.KindRule{helmRelease: kindRule, kustomization: kindRule},
	Troubles: []engine.Trouble{
		{Find: departures, Applies: hasDeparted, Check: skipped},
		{Find: labelled, Applies: isLabelled, Check: orphan},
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
	*engine.Case
	*body
	controller *object.Object
	// cluster is where its objects live, and inView is false if that is a cluster that the user has not named.
	cluster string
	inView  bool
}

func open(c *engine.Case) owner {
	o := owner{Case: c, body: object.As[body](c.Object), controller: c.ControllerOf(finalizer).Workload, cluster: c.Object.Type.Cluster, inView: true}
	if o.Spec.KubeConfig != nil {
		target, _ := c.Target(o.name(), c.Object.Name, c.Object.Namespace)
		o.cluster, o.inView = cmp.Or(target, o.cluster), target != ""
	}
	return o
}

func (o owner) name() string { return o.Object.Namespace + "/" + o.Object.Name }

// serves applies a controller's sharding flags.
func serves(c *engine.Case, controller *object.Object) bool {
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
