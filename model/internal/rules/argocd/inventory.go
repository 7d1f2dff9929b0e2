package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

const (
	cascadeFinalizer = "resources-finalizer.argocd.argoproj.io"
	syncOptions      = "argocd.argoproj.io/sync-options"
	resourcePolicy   = "helm.sh/resource-policy"
	approval         = "argocd.argoproj.io/deletion-approved"
)

var effects = []rule.Effect{{
	Applies: rule.Is(application), How: "is deployed by", Delete: deployed,
	Reads: reads.All(reads.Annotations(syncOptions, resourcePolicy), reads.Optional(reads.Annotations(approval), reads.Fields(application, "spec.syncPolicy.syncOptions")),
		reads.Fields(application, "spec.destination.server,name", "status.resources.group,version,kind,namespace,name")),
}}

type inventoryBody struct {
	Spec struct {
		Destination struct{ Server, Name string }
	}
	Status struct {
		Resources []struct{ Group, Version, Kind, Namespace, Name string }
	}
}

func cascades(app *object.Object) bool {
	return slices.ContainsFunc(app.Finalizers, func(f object.Finalizer) bool { return strings.HasPrefix(f.Name, cascadeFinalizer) })
}

// destinationOf returns the cluster to which an Application deploys, and whether that is visible.
func destinationOf(c *rule.Context) (cluster string, visible bool) {
	to := object.As[inventoryBody](c.Object).Spec.Destination
	if strings.HasPrefix(to.Server, "https://kubernetes.default.svc") || to.Server == "" && (to.Name == "" || to.Name == "in-cluster") {
		return c.Object.Type.Cluster, true
	}
	cluster, _ = c.Target(c.Object.Namespace+"/"+c.Object.Name, c.Object.Name, to.Name)
	return cluster, cluster != ""
}

// inventory returns what an Application lists as deployed. Without such a list, the tracking marks tell.
func inventory(c *rule.Context) (refs []answer.Ref) {
	app := c.Object
	cluster, visible := destinationOf(c)
	for _, r := range object.As[inventoryBody](app).Status.Resources {
		version := strings.TrimPrefix(r.Group+"/"+cmp.Or(r.Version, "v1"), "/")
		refs = append(refs, answer.Ref{Cluster: cluster, APIVersion: version, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
	}
	if len(refs) > 0 || !visible {
		return refs
	}
	c.EnsureAllKinds(cluster, "")
	for _, key := range []object.Key{app.Key(), app.Peer(application, "", app.Name)} {
		for _, member := range c.Engine.Relations().Managed(c.Reader, cluster, key) {
			refs = append(refs, answer.RefTo(member))
		}
	}
	return refs
}

func deployed(c *rule.Context) (result rule.Consequence) {
	if !cascades(c.Object) || c.EnsureBody(c.Object) != answer.Found {
		return result
	}
	if _, visible := destinationOf(c); !visible {
		return rule.Consequence{Elsewhere: inventory(c)}
	}
	for _, ref := range inventory(c) {
		member, _ := c.Get(ref.Key())
		if why := whyKept(c, member); why != "" {
			result.Keeps = append(result.Keeps, rule.Kept{Object: member, Why: why})
		} else {
			result.Deletes = append(result.Deletes, ref.Key())
		}
	}
	if appOption(c.Object) == "false" && !releaseOf(c).Known() {
		result.Unchecked = []string{"whether Argo CD is 3.4 or later; an earlier one ignores Delete=false on " + c.Object.String() + ", and deletes all that it deployed"}
	}
	return result
}

// whyKept is empty for a member that a cascading delete takes along, and for one that is not visible.
func whyKept(c *rule.Context, member *object.Object) string {
	app := c.Object
	if member == nil {
		return ""
	}

	switch tracked := tracker(member); {
	case member.Type.Kind == object.CRD:
		return "Argo CD deletes no CRD with an Application"
	case deleteOption(c, member) == "false":
		return "of the sync option Delete=false"
	case member.Annotations.Get(resourcePolicy) == "keep":
		return "of the annotation " + resourcePolicy
	case tracked.Name != "" && tracked.Name != app.Name:
		return "the Application " + tracked.Name + " has taken it over"
	}
	return ""
}

func releaseOf(c *rule.Context) workload.Release {
	return workload.Version(cmp.Or(c.Engine.ControllerOf(c, object.Finalizer{Name: cascadeFinalizer}).Workload, &object.Object{}))
}

func optionIn(options string) string {
	_, value, _ := strings.Cut(","+strings.NewReplacer(" ", "", `"`, ",").Replace(options), ",Delete=")
	value, _, _ = strings.Cut(value, ",")
	return value
}

func appOption(app *object.Object) string {
	return optionIn(fields.Text(app, "spec.syncPolicy.syncOptions"))
}

// deleteOption is the value of the sync option Delete. From Argo CD 3.4, the Application's is the default.
func deleteOption(c *rule.Context, member *object.Object) string {
	own, inherited := optionIn(member.Annotations.Get(syncOptions)), appOption(c.Object)
	if own != "" || inherited == "" || releaseOf(c).Known() && !releaseOf(c).AtLeast(3, 4) {
		return own
	}
	return inherited
}

// leftRunning foresees that an Application without the finalizer goes alone.
func leftRunning(c *rule.Context) (r rule.Result) {
	if cascades(c.Object) {
		return r
	}
	_, visible := destinationOf(c)
	if left := slices.DeleteFunc(inventory(c), func(ref answer.Ref) bool { return visible && c.WouldDelete(ref.Key()) }); len(left) > 0 {
		r.Orphan(common.KeptOnPurpose(c, "it lacks the finalizer "+cascadeFinalizer+", which \"argocd app delete\" would add", left))
	}
	return r
}
