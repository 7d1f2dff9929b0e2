package impact

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/anew"
	"github.com/holdup/holdup/model/object"
)

// Change is how the cluster would differ once the request is done, and Kubernetes has reacted.
type Change struct {
	// Removed are gone, and nothing makes them again.
	Removed map[object.Key]bool
	// Assumed are the reasons why the new Pods of a workload would not start.
	Assumed map[*object.Object][]finding.Finding
}

// Change must be called after Breaks.
func (a *Analysis) Change() Change {
	change := Change{map[object.Key]bool{}, a.assumed}
	for _, m := range a.members {
		again := (m.Type.Kind == object.Pod || m.Type.Kind == fields.ReplicaSet) && !a.lost[m.Object] && a.replaced(m.Object)
		if !again && a.remade(m.Key()) == "" && m.Type.Cluster == a.cluster() && m.Type.Kind != object.Event {
			change.Removed[m.Key()] = true
		}
	}
	return change
}

// onlyNamedNearby are the kinds that nothing can name from another namespace.
var onlyNamedNearby = []object.Kind{
	fields.ConfigMap, fields.ServiceAccount, fields.Claim, fields.Volume, object.Pod, fields.ReplicaSet, fields.Deployment, fields.StatefulSet, fields.Job, fields.CronJob,
	fields.ControllerRevision, fields.Budget, fields.Role, fields.RoleBinding, fields.Ingress, fields.Autoscaler, object.Lease, object.Namespace, object.Node,
}

// Namespaces returns where the change is felt first. The empty one stands for all.
func (c Change) Namespaces() (namespaces []string) {
	for key := range c.Removed {
		if !slices.Contains(onlyNamedNearby, key.Kind) {
			return []string{""}
		}
		if key.Namespace != "" || key.Kind == fields.Volume && len(c.Removed) == 1 { // the claim of a volume may be anywhere
			namespaces = append(namespaces, key.Namespace)
		}
	}
	for w := range c.Assumed {
		namespaces = append(namespaces, w.Namespace)
	}
	const few = 8
	if slices.Sort(namespaces); len(slices.Compact(slices.Clone(namespaces))) > few {
		return []string{""}
	}
	return slices.Compact(namespaces)
}

// remade returns who creates an object again, if that is known.
func (a *Analysis) remade(key object.Key) string {
	if a.goes(object.Key{Cluster: key.Cluster, Kind: object.Namespace, Name: key.Namespace}) {
		return ""
	}
	if key.InEveryNamespace() {
		return "Kubernetes"
	}
	for _, maker := range a.now.Context(nil).Engine.Relations().MakersOf(a.reader, key) {
		if !a.goes(maker.Key()) {
			return maker.String()
		}
	}
	return ""
}

// NoteReferences tells of the objects that name something which goes, and that the diagnosis did not find broken.
func (a *Analysis) NoteReferences(examined []*object.Object, broken []answer.Item) {
	isBroken := map[*object.Object]bool{}
	for _, item := range broken {
		isBroken[item.Subject] = true
	}
	for _, o := range slices.Compact(store.Ordered(slices.Values(examined))) {
		if a.goes(o.Key()) || isBroken[o] || a.byObject[o] != nil || o.Type.Kind == fields.Volume || anew.Finished(o) {
			continue
		}
		for _, reference := range slices.Concat(relation.References(a.reader, o), relation.LooseReferences(a.reader, o)) {
			switch to := reference.To.String(); {
			case !a.goes(reference.To):
			case o.Type.Kind == fields.Claim:
				a.note(o, "is bound, and keeps working without "+to)
			case reference.Optional && o.Type.BuiltIn():
				a.note(o, "names "+to+" as optional, and would run without it")
			default:
				a.note(o, "names "+to+" in "+reference.Field+", and may need it")
			}
		}
	}
	for _, m := range a.members {
		if maker := a.remade(m.Key()); maker != "" {
			a.note(m.Object, "is created again by "+maker)
		}
	}
}
