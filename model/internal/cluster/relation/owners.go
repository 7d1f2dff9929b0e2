// Package relation finds the way from one object to another, forwards and backwards.
//
//	Relation   Forwards               Backwards
//	owns       Dependents, Managed    Owners, Managers
//	refers to  References             Referrers
//	selects    Selected               Selecting
//	runs on    NodeOf                 PodsOn
//	is made by MakersOf               Made
//
// Each index is built once in a diagnosis, when it is first asked for. The two relations that need more than an index
// have packages of their own: controller for "is controlled by", and admission for "is guarded by".
package relation

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// Dependents returns the objects of any kind that name the owner by its UID. One in another namespace does not count.
func Dependents(r *query.Reader, owner *object.Object) []*object.Object {
	r.EnsureAllKinds(owner.Type.Cluster, owner.Namespace)
	return loadedDependents(r, owner)
}

// DependentsOfKind is Dependents for one kind, and lists no other.
func DependentsOfKind(r *query.Reader, owner *object.Object, kind object.Kind) []*object.Object {
	r.EnsureListed(owner.Peer(kind, owner.Namespace, ""))
	return slices.DeleteFunc(loadedDependents(r, owner), func(o *object.Object) bool { return o.Type.Kind != kind })
}

func loadedDependents(r *query.Reader, owner *object.Object) []*object.Object {
	return slices.DeleteFunc(r.Store().Dependents(owner.UID), func(o *object.Object) bool {
		return o.Type.Cluster != owner.Type.Cluster || owner.Namespace != "" && o.Namespace != owner.Namespace
	})
}

// Owner looks up one owner of an object. Another object of the same name is not it.
func Owner(r *query.Reader, o *object.Object, owner object.Owner) (*object.Object, answer.Presence) {
	found, presence := r.Get(o.Peer(owner.Kind, o.Namespace, owner.Name))
	if found != nil && found.UID != owner.UID {
		return nil, answer.Absent
	}
	return found, presence
}

// Owners returns the owners of an object that exist.
func Owners(r *query.Reader, o *object.Object) (owners []*object.Object) {
	for _, owner := range o.Owners {
		if found, _ := Owner(r, o, owner); found != nil {
			owners = append(owners, found)
		}
	}
	return owners
}

// Mark is how a deployment tool marks the objects that it applies.
type Mark struct {
	// Tool is a name for people, such as "Flux".
	Tool string
	// Manager reads the mark. It returns a key with no name where there is none. The key need not name an API object.
	Manager func(*object.Object) object.Key
}

// Manager is what a mark names.
type Manager struct {
	Tool string
	Key  object.Key
}

// Table holds the relations that operators add.
type Table struct {
	Marks  []Mark
	Makers []Maker
	// DrainTaints mark a Node that an autoscaler is emptying.
	DrainTaints []string
}

// Managers returns what an object's marks name.
func (t *Table) Managers(o *object.Object) (managers []Manager) {
	for _, mark := range t.Marks {
		if key := mark.Manager(o); key.Name != "" {
			managers = append(managers, Manager{mark.Tool, key})
		}
	}
	return managers
}

type managedKey string

// Managed returns the objects of a cluster whose marks name the manager. The manager may be in another cluster.
func (t *Table) Managed(r *query.Reader, cluster string, manager object.Key) []*object.Object {
	manager.Cluster = cluster
	return store.Ordered(slices.Values(query.Memo(r, managedKey(cluster), func(r *query.Reader) map[object.Key][]*object.Object {
		index := map[object.Key][]*object.Object{}
		for o := range r.Store().All(cluster) {
			for _, m := range t.Managers(o) {
				index[m.Key] = append(index[m.Key], o)
			}
		}
		return index
	})[manager]))
}

// Above returns an object's owners and theirs, the nearest first. Lookup finds one owner, or returns nil to leave it out.
func Above(o *object.Object, lookup func(of *object.Object, owner object.Owner) *object.Object) []*object.Object {
	if len(o.Owners) == 0 {
		return nil
	}
	const most = 32
	queue := []*object.Object{o}
	for i := 0; i < len(queue) && i < most; i++ {
		for _, reference := range queue[i].Owners {
			if owner := lookup(queue[i], reference); owner != nil && (owner.UID == reference.UID || reference.UID == "") && !slices.Contains(queue, owner) {
				queue = append(queue, owner)
			}
		}
	}
	return queue[1:]
}

// Top is the last of Above, or the object itself.
func Top(o *object.Object, lookup func(of *object.Object, owner object.Owner) *object.Object) *object.Object {
	if above := Above(o, lookup); len(above) > 0 {
		return above[len(above)-1]
	}
	return o
}

// IsAbove reports whether one object owns another, at any depth.
func IsAbove(r *query.Reader, top, o *object.Object) bool {
	return slices.Contains(Above(o, func(of *object.Object, owner object.Owner) *object.Object {
		found, _ := Owner(r, of, owner)
		return found
	}), top)
}
