package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/object"
)

// Get returns the object, or nil. Whether nil means absent is a matter of coverage.
func (s *Store) Get(key object.Key) *object.Object {
	return s.objects[kindKey{key.Cluster, key.Kind}][key.Namespace][key.Name]
}

// Reading returns the last result of a probe, or nil.
func (s *Store) Reading(probe object.Probe) *object.Reading { return s.readings[probe] }

// Current reports whether this very version of an object is in the store.
func (s *Store) Current(o *object.Object) bool {
	if o.Deletion != nil {
		_, current := s.terminating[o]
		return current
	}
	return s.Get(o.Key()) == o
}

// Within yields the objects of the key's kind in its namespace, or in all namespaces if it has none, in no order.
func (s *Store) Within(key object.Key) iter.Seq[*object.Object] {
	namespaces := s.objects[kindKey{key.Cluster, key.Kind}]
	if key.Namespace != "" {
		return maps.Values(namespaces[key.Namespace])
	}
	return func(yield func(*object.Object) bool) {
		for _, objects := range namespaces {
			for _, o := range objects {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// InNamespace yields the objects of every kind in a namespace, in no order. The empty one holds the cluster-scoped.
func (s *Store) InNamespace(cluster, namespace string) iter.Seq[*object.Object] {
	return func(yield func(*object.Object) bool) {
		for _, kind := range s.kindsIn[namespaceKey{cluster, namespace}] {
			for _, o := range s.objects[kindKey{cluster, kind}][namespace] {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// All yields the objects of a cluster, in no order.
func (s *Store) All(cluster string) iter.Seq[*object.Object] {
	return func(yield func(*object.Object) bool) {
		for at := range s.objects {
			if at.cluster != cluster {
				continue
			}
			for o := range s.Within(object.Key{Cluster: cluster, Kind: at.kind}) {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// Terminating returns every object that is being deleted, the oldest request first. Callers must not change the result.
// It sorts only what has arrived since the last call, because thousands may be stuck while a few change.
func (s *Store) Terminating() []*object.Object {
	if s.byAge.current {
		return s.byAge.distinct
	}
	left := func(o *object.Object) bool {
		_, current := s.terminating[o]
		return !current
	}
	known, arrived := slices.DeleteFunc(s.byAge.sorted, left), slices.DeleteFunc(s.byAge.arrived, left)
	slices.SortFunc(arrived, compareAges)
	sorted := make([]*object.Object, 0, len(known)+len(arrived))
	for _, o := range arrived {
		at, _ := slices.BinarySearchFunc(known, o, compareAges)
		sorted, known = append(append(sorted, known[:at]...), o), known[at:]
	}
	sorted = slices.Compact(append(sorted, known...))
	s.byAge = ageOrder{sorted: sorted, distinct: Distinct(slices.Clone(sorted)), current: true}
	return s.byAge.distinct
}

// ageOrder is the terminating objects as they were last sorted, and those that have arrived since.
type ageOrder struct {
	sorted, distinct, arrived []*object.Object
	current                   bool
}

func compareAges(a, b *object.Object) int {
	if order := a.Deletion.Requested.Compare(b.Deletion.Requested); order != 0 {
		return order
	}
	return compareKeys(a, b)
}

// Dependents returns the objects that name this UID as an owner.
func (s *Store) Dependents(uid string) []*object.Object { return Ordered(maps.Keys(s.dependents[uid])) }

// Labelled returns the objects that carry a label. The index of a label is built when it is first asked for.
func (s *Store) Labelled(label string) []*object.Object {
	if s.labelled[label] == nil {
		members := set{}
		for at := range s.objects {
			for o := range s.Within(object.Key{Cluster: at.cluster, Kind: at.kind}) {
				if o.Labels.Has(label) {
					members[o] = struct{}{}
				}
			}
		}
		s.labelled[label] = members
	}
	return Ordered(maps.Keys(s.labelled[label]))
}

// Ordered sorts objects by key, so that no answer depends on the order of arrival, and lists each once.
func Ordered(objects iter.Seq[*object.Object]) []*object.Object {
	return Distinct(slices.SortedFunc(objects, compareKeys))
}

func compareKeys(a, b *object.Object) int {
	if a.Type != b.Type {
		if order := strings.Compare(a.Type.Name, b.Type.Name); order != 0 {
			return order
		}
		return a.Key().Compare(b.Key())
	}
	if a.Namespace != b.Namespace {
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return strings.Compare(a.Name, b.Name)
}

// Distinct drops the mirrors of objects that two API groups serve. The built-in group's copy stays.
func Distinct(objects []*object.Object) []*object.Object {
	if !slices.ContainsFunc(objects, func(o *object.Object) bool { return o.Type.Group != objects[0].Type.Group }) {
		return objects
	}
	preferred := make(map[string]*object.Object, len(objects))
	for _, o := range objects {
		if rival := preferred[o.UID]; rival == nil || compareMirrors(o, rival) < 0 {
			preferred[o.UID] = o
		}
	}
	return slices.DeleteFunc(objects, func(o *object.Object) bool {
		best := preferred[o.UID]
		return o.UID != "" && best.Type.Group != o.Type.Group && best.Type.Cluster == o.Type.Cluster
	})
}

func compareMirrors(a, b *object.Object) int {
	rank := func(o *object.Object) int {
		if o.Type.BuiltIn() {
			return 0
		}
		return 1
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(a.Type.Group, b.Type.Group))
}
