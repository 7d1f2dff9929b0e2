package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rules/helm"
	"github.com/holdup/holdup/model/object"
)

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

// inventory returns what the owner has applied.
func (o owner) inventory() []answer.Ref {
	var refs []answer.Ref
	for _, e := range o.Status.Inventory.Entries {
		if ref, ok := parseEntry(e.ID, e.V); ok {
			ref.Cluster = o.cluster
			refs = append(refs, ref)
		}
	}
	if len(refs) == 0 && o.visible && o.Object.Type.Kind == helmRelease {
		return o.labelledMembers()
	}
	return refs
}

// labelledMembers stands in for the inventory, which helm-controller writes only from version 1.5.
func (o owner) labelledMembers() (refs []answer.Ref) {
	namespace := "" // only what the chain needs is fetched from a target
	if o.cluster != "" {
		namespace = o.release().Namespace
	}
	o.Fork().EnsureAllKinds(o.cluster, namespace)
	for _, member := range o.Engine.Relations().Managed(o.Reader, o.cluster, o.Object.Key()) {
		// The release's HelmChart has the same labels, but is the controller's own.
		ownChart := member.Type.Kind == helmChart && member.Namespace+"/"+member.Name == o.Status.HelmChart
		if !derived(member) && !ownChart {
			refs = append(refs, answer.RefTo(member))
		}
	}
	return refs
}

// labelledOwner reads the labels by which Flux marks what it applies. The name is empty without them.
func labelledOwner(o *object.Object, kind object.Kind) object.Key {
	namespace, name := o.Labels.Get(kind.Group+"/namespace"), o.Labels.Get(kind.Group+"/name")
	if namespace == "" {
		name = ""
	}
	return o.Peer(kind, namespace, name)
}

func (o owner) isNamedBy(member *object.Object) bool {
	named := labelledOwner(member, o.Object.Type.Kind)
	return named.Namespace == o.Object.Namespace && named.Name == o.Object.Name
}

// spares reports whether even a successful cleanup leaves the member. A prune skips what has moved to another Kustomization.
func (o owner) spares(member *object.Object) bool {
	kind := o.Object.Type.Kind
	moved := kind == kustomization && labelledOwner(member, kind).Name != "" && !o.isNamedBy(member)
	// Earlier releases ignore such an object when they apply, and still delete it.
	if release := workload.Version(cmp.Or(o.controller, &object.Object{})); kind == kustomization && release.Known() && !release.AtLeast(1, 9) {
		return moved || marked(member, "prune", "disabled") || marked(member, "reconcile", "disabled")
	}
	return moved || keptOnPurpose(member, kind)
}

// toDelete returns the entries of the inventory that a cleanup would try to delete.
func (o owner) toDelete() []answer.Ref {
	return slices.DeleteFunc(o.inventory(), func(ref answer.Ref) bool {
		member, _ := o.Get(ref.Key())
		return member != nil && o.spares(member)
	})
}

// applied returns those of them that exist and are visible.
func (o owner) applied() (objects []*object.Object) {
	if !o.visible {
		return nil
	}
	for _, ref := range o.toDelete() {
		if member, _ := o.Get(ref.Key()); member != nil {
			objects = append(objects, member)
		}
	}
	return objects
}

// derived objects copy the labels of an applied one, and go with it.
func derived(o *object.Object) bool { return len(o.Owners) > 0 || o.Type.Kind == fields.Endpoints }

// keptOnPurpose reports whether even a successful cleanup leaves the object.
func keptOnPurpose(o *object.Object, owner object.Kind) bool {
	if owner == helmRelease {
		return helm.Keeps(o)
	}
	return marked(o, "prune", "disabled") || marked(o, "reconcile", "disabled") || marked(o, "ssa", "ignore")
}

func marked(o *object.Object, name, value string) bool {
	name = kustomization.Group + "/" + name
	return strings.EqualFold(o.Labels.Get(name), value) || strings.EqualFold(o.Annotations.Get(name), value)
}
