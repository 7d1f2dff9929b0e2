// Package flux foresees and explains what helm-controller and kustomize-controller do when their objects are deleted.
package flux

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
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
	owners        = []object.Kind{helmRelease, kustomization}

	// Chart values and substitutions often hold passwords, and are not kept.
	entry = intake.Kind{Whole: true, Shape: intake.Keep(
		"spec.suspend,serviceAccountName,kubeConfig,prune,deletionPolicy,timeout,interval,uninstall,releaseName,targetNamespace",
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
		{Find: labelled, Applies: func(o *object.Object) bool { return o.Deletion == nil && ownerOf(o).Name != "" }, Check: orphan},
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
		StorageNamespace    string
		LastReleaseRevision int
		History             []snapshot
		Inventory           struct{ Entries []struct{ ID, V string } }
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

// parseEntry reads an inventory ID, "namespace_name_group_kind". RBAC names write ":" as "__".
func parseEntry(id, version string) (answer.Ref, bool) {
	parts := strings.Split(id, "_")
	n := len(parts)
	if n < 4 {
		return answer.Ref{}, false
	}
	ref := answer.Ref{
		Namespace: parts[0], Name: strings.ReplaceAll(strings.Join(parts[1:n-2], "_"), "__", ":"),
		APIVersion: strings.TrimPrefix(parts[n-2]+"/"+cmp.Or(version, "v1"), "/"), Kind: parts[n-1],
	}
	return ref, ref.Name != "" && ref.Kind != ""
}

// inventory returns what the owner has applied. Before helm-controller 1.5 only the objects' labels tell.
func (o owner) inventory() []answer.Ref {
	var refs []answer.Ref
	for _, e := range o.Status.Inventory.Entries {
		if ref, ok := parseEntry(e.ID, e.V); ok {
			ref.Cluster = o.cluster
			refs = append(refs, ref)
		}
	}
	if len(refs) > 0 || !o.inView || o.Object.Type.Kind != helmRelease {
		return refs
	}
	namespace := "" // only what the chain needs is fetched from a target
	if o.cluster != "" {
		namespace = o.release().Namespace
	}
	o.Fresh().Survey(o.cluster, namespace)
	for _, member := range o.Store().Labelled(helmRelease.Group + "/name") {
		if owner := ownerOf(member); member.Type.Cluster == o.cluster && owner.Name == o.Object.Name && owner.Namespace == o.Object.Namespace && !derived(member) {
			refs = append(refs, answer.RefTo(member))
		}
	}
	return refs
}

// applied returns the objects of the inventory that are in view, and that an uninstall or prune would delete.
func (o owner) applied() (objects []*object.Object) {
	for _, ref := range o.inventory() {
		if !o.inView {
			break
		}
		if member, _ := o.Get(ref.Key()); member != nil && !keptOnPurpose(member, o.Object.Type.Kind) {
			objects = append(objects, member)
		}
	}
	return objects
}

func (o owner) release() snapshot {
	if len(o.Status.History) == 0 {
		return snapshot{}
	}
	return slices.MaxFunc(o.Status.History, func(a, b snapshot) int { return a.Version - b.Version })
}
