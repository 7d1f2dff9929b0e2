// Package gardener explains ManagedResources, Shoots and extension objects.
package gardener

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

const (
	prefix           = "resources.gardener.cloud/"
	managerFinalizer = prefix + "gardener-resource-manager"
	extensionsGroup  = "extensions.gardener.cloud"
	shootNamespaces  = "shoot--"
	seedClass        = "seed"
	defaultClass     = "resources"
)

var (
	managedResource = object.Kind{Group: "resources.gardener.cloud", Name: "ManagedResource"}
	shoot           = object.Kind{Group: "core.gardener.cloud", Name: "Shoot"}
)

// System is Gardener.
var System = engine.System{
	Intake: intakes(),
	Finalizers: []engine.FinalizerRule{
		{Names: []string{managerFinalizer + "*"}, Kind: managedResource, Check: pendingObjects, Serves: serves, ReadsErrors: true},
		{Names: []string{managerFinalizer + "*"}, Kind: object.Secret, Check: referencedSecret, Serves: serves},
		{Names: []string{"gardener", "gardener.cloud/reference-protection", extensionsGroup + "/*"}, Check: lastErrors},
	},
	Kinds: kindRules(),
	Troubles: []engine.Trouble{
		engine.TroubleOf(managedResource, liveManagedResource),
		engine.TroubleOf(shoot, failedOperation),
		{Find: extensionObjects, Applies: func(o *object.Object) bool { return o.Type.Group == extensionsGroup }, Check: failedOperation},
	},
}

func intakes() map[object.Kind]intake.Kind {
	operated := intake.Kind{Whole: true, Shape: intake.Keep("status.lastOperation,lastErrors,lastError")}
	all := map[object.Kind]intake.Kind{
		managedResource: {Whole: true, Shape: intake.Keep("spec.class,keepObjects,secretRefs", "status.resources.apiVersion,kind,namespace,name")},
		shoot:           operated,
	}
	for _, name := range operatedKinds {
		all[object.Kind{Group: extensionsGroup, Name: name}] = operated
	}
	return all
}

func kindRules() map[object.Kind]engine.KindRule {
	all := map[object.Kind]engine.KindRule{
		managedResource: {Cascade: managedObjects, Preflight: keptObjects},
		shoot:           {Preflight: unconfirmed},
	}
	for _, name := range operatedKinds {
		all[object.Kind{Group: extensionsGroup, Name: name}] = all[shoot]
	}
	return all
}

func truthy(o *object.Object, annotation string) bool {
	value, _ := strconv.ParseBool(o.Annotations.Get(annotation))
	return value
}

// classOf reads the class from the finalizer, which after a change of spec.class still names who has to act.
func classOf(o *object.Object) string {
	at := slices.IndexFunc(o.Finalizers, func(f object.Finalizer) bool { return strings.HasPrefix(f.Name, managerFinalizer) })
	if at >= 0 {
		return cmp.Or(strings.TrimPrefix(o.Finalizers[at].Name[len(managerFinalizer):], "-"), defaultClass)
	}
	return cmp.Or(object.As[resourceBody](o).Spec.Class, defaultClass)
}

// serves tells a seed's many resource managers apart. Each Shoot has its own, beside its ManagedResources.
func serves(c *engine.Case, manager *object.Object) bool {
	class, namespace := classOf(c.Object), c.Object.Namespace
	if only, set := workload.Flag(manager, "--namespace"); set && only != "" && only != namespace {
		return false
	}
	if served, set := workload.Flag(manager, "--resource-class"); set {
		return served == "*" || cmp.Or(served, defaultClass) == class
	}
	dedicated := strings.HasPrefix(manager.Namespace, shootNamespaces) || strings.HasPrefix(manager.Name, "virtual-garden-")
	if dedicated || class == defaultClass && strings.HasPrefix(namespace, shootNamespaces) {
		return class == defaultClass && manager.Namespace == namespace
	}
	return true
}

// referencedSecret is the finalizer that resource managers before v1.92 kept on the Secrets of a ManagedResource.
func referencedSecret(c *engine.Case) {
	if manager := c.Controller.Workload; manager != nil && workload.Version(manager).AtLeast(1, 92) {
		c.Blame(answer.Cause{
			Code: answer.ControllerMissing, Object: c.Self(), Confidence: answer.Likely, Title: "No controller for " + c.Finalizer,
			Summary:  "The finalizer on " + c.Object.String() + " is a leftover that no resource manager removes any more.",
			Evidence: []string{manager.String() + " is v1.92 or later, which has no controller for Secrets"},
		})
		return
	}
	resources, _ := c.ListWhole(c.Object.Peer(managedResource, c.Object.Namespace, ""))
	for _, resource := range resources {
		if classOf(resource) == classOf(c.Object) && slices.Contains(object.As[resourceBody](resource).Spec.SecretRefs, secretRef{c.Object.Name}) {
			c.UsedBy(resource, "refers to it")
		}
	}
	if !c.Decided() {
		c.Note("Resource managers from v1.92 on never remove this finalizer from a Secret")
	}
}
