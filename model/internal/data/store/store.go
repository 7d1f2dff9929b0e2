// Package store holds what sources have sent, with the indexes that diagnosis reads.
// One goroutine owns a Store: between two changes it is the snapshot that a diagnosis is a function of.
package store

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

type set = map[*object.Object]struct{}

// kindKey is one kind in one cluster.
type kindKey struct {
	cluster string
	kind    object.Kind
}

// kindStore holds the objects of one kind, by namespace and name.
type kindStore map[string]map[string]*object.Object

type namespaceKey struct{ cluster, namespace string }

// Store is the state of every connected cluster.
type Store struct {
	objects map[kindKey]kindStore
	// kindsIn lists the kinds that have objects in each namespace.
	kindsIn     map[namespaceKey][]object.Kind
	terminating set
	byAge       ageOrder
	dependents  map[string]set
	labelled    map[string]set

	clusters map[string]*cluster
	coverage map[object.Scope]*object.Coverage
	// anyStale is false while no scope is stale, which spares most lookups a check. It is nil until it is asked for.
	anyStale *bool

	readings map[object.Probe]*object.Reading

	histories  map[object.Key]*transitions
	tombstones map[kindKey][]Tombstone
	events     eventLog
	journal    journal

	// These are set in an overlay. The keys of lost have only a kind, or only a namespace.
	base          *Store
	removed, lost map[object.Key]bool
}

// New returns an empty store.
func New() *Store {
	return &Store{
		objects: map[kindKey]kindStore{}, kindsIn: map[namespaceKey][]object.Kind{}, terminating: set{},
		dependents: map[string]set{}, labelled: map[string]set{},
		clusters: map[string]*cluster{}, coverage: map[object.Scope]*object.Coverage{}, readings: map[object.Probe]*object.Reading{},
		histories: map[object.Key]*transitions{}, tombstones: map[kindKey][]Tombstone{},
		events: eventLog{about: map[object.Key][]*event{}},
	}
}

// Apply takes in one change. It reports false for routine ones, such as heartbeats, that need no prompt diagnosis.
func (s *Store) Apply(change object.Change) (notable bool) {
	switch {
	case change.Put != nil:
		return s.put(change.Put, change)
	case change.Fetched != nil:
		// A body can overtake the removal of its object, which it must not bring back.
		if known := s.Get(change.Fetched.Key()); known != nil && known.UID == change.Fetched.UID {
			return s.put(change.Fetched, change)
		}
	case change.Gone != nil:
		return s.remove(change.Gone, change)
	case change.Coverage != nil:
		s.cover(change.Coverage)
	case change.Discovery != nil:
		s.discover(change.Discovery)
	case change.Reading != nil:
		s.readings[change.Reading.Probe] = change.Reading
	case change.Expired != nil:
		delete(s.readings, *change.Expired)
	}
	return true
}

func (s *Store) put(arrived *object.Object, change object.Change) bool {
	key := arrived.Key()
	if key.Kind == object.Event && arrived.Body != nil {
		s.events.add(arrived)
		if arrived.Deletion == nil {
			return true
		}
	}
	known := s.Get(key)
	if known != nil && known.UID != arrived.UID {
		if arrived.Created.Before(known.Created) && older(arrived.ResourceVersion, known.ResourceVersion) {
			return false // a slower stream still speaks of the earlier namesake
		}
		s.remove(known, change)
		known = nil
	}
	if arrived.Body != nil {
		delete(s.coverage, object.Scope{Key: key, Select: object.BodyOf})
	}
	if known == nil {
		s.index(arrived)
		return true
	}
	merged := merge(known, arrived)
	s.observe(known, merged, change)
	edited := s.recordEdits(known, merged, change)
	s.unindex(known)
	s.index(merged)
	return edited || !routine(known, merged)
}

// routine reports whether a change can wait: a Lease was renewed, or nothing changed that a rule has read.
func routine(before, after *object.Object) bool {
	sameMetadata := after.Deletion == nil && slices.Equal(before.Labels, after.Labels) && slices.Equal(before.Annotations, after.Annotations) &&
		slices.Equal(before.Owners, after.Owners) && slices.Equal(before.Finalizers, after.Finalizers)
	switch {
	case !sameMetadata:
		return false
	case after.Type.Kind == object.Lease:
		return fields.Text(before, "spec.holderIdentity") == fields.Text(after, "spec.holderIdentity")
	case before.Body == nil || after.Body == nil:
		return after.Body == nil
	}
	return after.Body.ResourceVersion == after.ResourceVersion && before.Body.ResourceVersion == before.ResourceVersion && before.Body.JSON() == after.Body.JSON()
}

// merge takes the newer metadata and the newer body, since the two travel on separate streams.
func merge(known, arrived *object.Object) *object.Object {
	merged := *arrived
	if older(arrived.ResourceVersion, known.ResourceVersion) {
		merged = *known
	}
	merged.Body = arrived.Body
	if arrived.Body == nil || known.Body != nil && older(arrived.Body.ResourceVersion, known.Body.ResourceVersion) {
		merged.Body = known.Body
	}
	// A forced delete resets a Pod's timestamp, after which one that has hung for days would look fresh.
	if known.Deletion != nil && merged.Deletion != nil && known.Deletion.Requested.Before(merged.Deletion.Requested) {
		deletion := *merged.Deletion
		deletion.Requested = known.Deletion.Requested
		merged.Deletion = &deletion
	}
	return &merged
}

// older orders resource versions. Those of some aggregated servers are no numbers, and have no order.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

func (s *Store) remove(last *object.Object, change object.Change) bool {
	key := last.Key()
	known := s.Get(key)
	if known == nil || known.UID != last.UID {
		return false
	}
	s.addTombstone(known, merge(known, last), change)
	s.forget(known)
	return true
}

func (s *Store) forget(o *object.Object) {
	key := o.Key()
	s.unindex(o)
	namespaces := s.objects[kindKey{key.Cluster, key.Kind}]
	if delete(namespaces[o.Namespace], o.Name); len(namespaces[o.Namespace]) == 0 {
		delete(namespaces, o.Namespace)
		at := namespaceKey{key.Cluster, o.Namespace}
		if s.kindsIn[at] = slices.DeleteFunc(s.kindsIn[at], func(kind object.Kind) bool { return kind == key.Kind }); len(s.kindsIn[at]) == 0 {
			delete(s.kindsIn, at)
		}
	}
	delete(s.histories, key)
	delete(s.coverage, object.Scope{Key: key, Select: object.BodyOf})
}

func (s *Store) index(o *object.Object) {
	at := kindKey{o.Type.Cluster, o.Type.Kind}
	namespaces := s.objects[at]
	if namespaces == nil {
		namespaces = kindStore{}
		s.objects[at] = namespaces
	}
	if namespaces[o.Namespace] == nil {
		namespaces[o.Namespace] = map[string]*object.Object{}
		in := namespaceKey{at.cluster, o.Namespace}
		s.kindsIn[in] = append(s.kindsIn[in], at.kind)
	}
	namespaces[o.Namespace][o.Name] = o
	if o.Deletion != nil {
		s.terminating[o] = struct{}{}
		s.byAge.arrived, s.byAge.current = append(s.byAge.arrived, o), false
		if len(s.byAge.arrived) > 2*len(s.terminating)+1024 { // nobody asks, so the versions that were replaced would pile up
			s.Terminating()
		}
	}
	for _, owner := range o.Owners {
		if s.dependents[owner.UID] == nil {
			s.dependents[owner.UID] = set{}
		}
		s.dependents[owner.UID][o] = struct{}{}
	}
	for label, members := range s.labelled {
		if o.Labels.Has(label) {
			members[o] = struct{}{}
		}
	}
}

func (s *Store) unindex(o *object.Object) {
	if o.Deletion != nil {
		delete(s.terminating, o)
		s.byAge.current = false
	}
	for _, owner := range o.Owners {
		if delete(s.dependents[owner.UID], o); len(s.dependents[owner.UID]) == 0 {
			delete(s.dependents, owner.UID)
		}
	}
	for _, members := range s.labelled {
		delete(members, o)
	}
}

// seconds is the precision of every time that answers show.
func seconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
