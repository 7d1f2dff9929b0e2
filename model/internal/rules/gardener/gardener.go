// Package gardener explains ManagedResources, Shoots and extension objects.
package gardener

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

const (
	prefix           = "resources.gardener.cloud/"
	managerFinalizer = prefix + "gardener-resource-manager"
	extensionsGroup  = "extensions.gardener.cloud"
	shootNamespaces  = "shoot--"
	lastErrorFields  = "status.lastOperation,lastErrors,lastError"
	seedClass        = "seed"
	defaultClass     = "resources"
)

var (
	managedResource = object.Kind{Group: "resources.gardener.cloud", Name: "ManagedResource"}
	project         = object.Kind{Group: "core.gardener.cloud", Name: "Project"}
	shoot           = object.Kind{Group: "core.gardener.cloud", Name: "Shoot"}
)

//go:embed finalizers.yaml
var rows []byte

// System is Gardener.
var System = rule.System{
	Reads:     shootReads,
	Catalog:   rows,
	Relations: relation.Table{Marks: []relation.Mark{{Tool: "Gardener", Manager: origin}}},
	Finalizers: []rule.Finalizer{
		{Names: []string{managerFinalizer + "*"}, Kind: managedResource, Reads: resourceReads, Check: pendingObjects, Serves: serves, ReadsErrors: true},
		{Names: []string{managerFinalizer + "*"}, Kind: object.Secret, Reads: resourceReads, Check: referencedSecret, Serves: serves},
		{Names: []string{"gardener", "gardener.cloud/reference-protection"}, Kind: shoot, Reads: lastErrorReads, Check: shootOperation},
		{Names: []string{"gardener", "gardener.cloud/reference-protection", extensionsGroup + "/*"}, Reads: lastErrorReads, Check: lastErrors},
	},
	Kinds:   kindRules(),
	Effects: effects,
	Live: []rule.Live{
		rule.ForKind(managedResource, rule.Live{Reads: resourceReads, Check: liveManagedResource, NeverFolded: true}),
		rule.ForKind(shoot, rule.Live{Reads: lastErrorReads, Check: liveShoot, NeverFolded: true}),
		{Reads: lastErrorReads, Find: extensionObjects, Applies: func(o *object.Object) bool { return o.Type.Group == extensionsGroup }, Check: failedOperation, NeverFolded: true},
	},
}

var (
	resourceReads = reads.All(reads.Annotations(prefix+"*"), workload.ReadsFlags("--namespace", "--resource-class"), reads.Watch(managedResource,
		"spec.class,keepObjects,secretRefs", "status.resources.apiVersion,kind,namespace,name", "status.conditions.lastUpdateTime"))
	lastErrorReads = reads.All(reads.Annotations(operationAnnotation), reads.FieldsOf("*.core.gardener.cloud", lastErrorFields),
		reads.FieldsOf("*."+extensionsGroup, lastErrorFields))
)

func kindRules() map[object.Kind]rule.Kind {
	all := map[object.Kind]rule.Kind{managedResource: {Reads: resourceReads, Preflight: keptObjects}}
	kinds := []object.Kind{shoot}
	for _, name := range operatedKinds {
		kinds = append(kinds, object.Kind{Group: extensionsGroup, Name: name})
	}
	for _, kind := range kinds {
		all[kind] = rule.Kind{Reads: reads.All(reads.Watch(kind), reads.Annotations(confirmation)), Preflight: unconfirmed}
	}
	all[project] = rule.Kind{Reads: reads.Annotations(confirmation), Preflight: unconfirmed}
	return all
}

// origin reads the mark "[identity:]namespace/name" that names an object's ManagedResource.
func origin(o *object.Object) object.Key {
	mark := o.Annotations.Get(prefix + "origin")
	namespace, name, _ := strings.Cut(mark[strings.LastIndex(mark, ":")+1:], "/")
	return o.Peer(managedResource, namespace, name)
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
func serves(c *rule.Context, manager *object.Object) bool {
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
func referencedSecret(c *rule.Context) (r rule.Result) {
	if manager := c.Controller.Workload; manager != nil && workload.Version(manager).AtLeast(1, 92) {
		r.AddCause(common.Leftover(c, "The finalizer on "+c.Object.String()+" is a leftover that no resource manager removes any more.",
			manager.String()+" is v1.92 or later, which has no controller for Secrets"))
		return r
	}
	resources, _ := c.ListFull(c.Object.Peer(managedResource, c.Object.Namespace, ""))
	for _, resource := range resources {
		if classOf(resource) == classOf(c.Object) && slices.Contains(object.As[resourceBody](resource).Spec.SecretRefs, secretRef{c.Object.Name}) {
			common.UsedBy(c, &r, resource, "refers to it")
		}
	}
	if !r.Decided() {
		r.Note("Resource managers from v1.92 on never remove this finalizer from a Secret")
	}
	return r
}
