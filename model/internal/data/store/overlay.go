package store

import (
	"maps"
	"slices"

	"github.com/holdup/holdup/model/object"
)

// Overlay returns the store as it would be without some objects. It has no Events and no past, and shares all that it
// does not change, so it must not be given changes and lasts only as long as the store stays as it is.
func (s *Store) Overlay(removed map[object.Key]bool) *Store {
	o := New()
	o.base, o.removed, o.lost = s, maps.Clone(removed), map[object.Key]bool{}
	o.clusters, o.coverage = s.clusters, s.coverage
	o.objects, o.kindsIn, o.terminating, o.dependents = maps.Clone(s.objects), s.kindsIn, maps.Clone(s.terminating), maps.Clone(s.dependents)
	ownKind, ownNamespace, ownDependents := map[kindKey]bool{}, map[object.Key]bool{}, map[string]bool{}
	for key := range removed {
		gone, at := s.Get(key), kindKey{key.Cluster, key.Kind}
		if gone == nil {
			continue
		}
		if !ownKind[at] {
			ownKind[at], o.objects[at] = true, maps.Clone(s.objects[at])
		}
		if place := gone.Peer(key.Kind, key.Namespace, ""); !ownNamespace[place] {
			ownNamespace[place], o.objects[at][key.Namespace] = true, maps.Clone(s.objects[at][key.Namespace])
		}
		for _, owner := range gone.Owners {
			if !ownDependents[owner.UID] {
				ownDependents[owner.UID], o.dependents[owner.UID] = true, maps.Clone(s.dependents[owner.UID])
			}
		}
		delete(o.objects[at][key.Namespace], key.Name)
		o.unindex(gone)
		o.lost[object.Key{Kind: key.Kind}], o.lost[object.Key{Namespace: key.Namespace}] = true, true
	}
	o.byAge.arrived = slices.Collect(maps.Keys(o.terminating))
	return o
}

// Base returns the store beneath an overlay, and nil for any other.
func (s *Store) Base() *Store { return s.base }

// Removed reports whether an overlay lacks the object on purpose, and returns it if the store beneath has it.
func (s *Store) Removed(key object.Key) (*object.Object, bool) {
	if !s.removed[key] {
		return nil, false
	}
	return s.base.Get(key), true
}

// Lost reports whether an overlay lacks any object of a kind.
func (s *Store) Lost(kind object.Kind) bool { return s.lost[object.Key{Kind: kind}] }

// LostIn reports whether an overlay lacks any object of a namespace. The empty one holds the cluster-scoped.
func (s *Store) LostIn(namespace string) bool { return s.lost[object.Key{Namespace: namespace}] }
