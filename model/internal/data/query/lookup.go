package query

import (
	"cmp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// Get looks up an object's metadata. A namespace on a cluster-scoped kind is ignored.
func (r *Reader) Get(key object.Key) (*object.Object, answer.Presence) {
	key = r.Scoped(key)
	if o := r.store.Get(key); o != nil {
		r.recordIfStale(o)
		return o, answer.Found
	}
	if key.Name == "" || r.Removed(key) {
		return nil, answer.Absent
	}
	if presence := r.ensureSynced(key); presence != answer.Found {
		return nil, presence
	}
	return nil, answer.Absent
}

// Scoped drops the namespace from the key of a kind that is known to have none.
func (r *Reader) Scoped(key object.Key) object.Key {
	if key.Namespace != "" {
		if t := r.store.Type(key.Cluster, key.Kind); t != nil && !t.Namespaced {
			key.Namespace = ""
		}
	}
	return key
}

// GetFull looks up an object with its body.
func (r *Reader) GetFull(key object.Key) (*object.Object, answer.Presence) {
	o, presence := r.Get(key)
	if presence == answer.Found {
		presence = r.EnsureBody(o)
	}
	if presence != answer.Found {
		return nil, presence
	}
	return o, presence
}

// EnsureBody asks for the body of an object, and keeps it fresh. It answers Found if there is one to read.
func (r *Reader) EnsureBody(o *object.Object) answer.Presence {
	if r.recordIfStale(o); o.Type.Kind == object.Secret {
		return answer.Found
	}
	scope := object.Scope{Key: o.Key(), Select: object.BodyOf}
	if o.Body != nil {
		if o.Body.ResourceVersion != o.ResourceVersion {
			r.needs[scope] = o
			r.record(syncState{answer.Found, r.store.Coverage(scope)}) // a gap, if the newer body cannot be fetched
		} else {
			// One entry stands for every current body of the kind in the namespace, and keeps their shared watch open.
			if scope.Name = ""; scope != r.lastKeptOpen {
				r.needs[scope], r.lastKeptOpen = nil, scope
			}
		}
		return answer.Found
	}
	if refused := r.store.Coverage(scope); refused != nil {
		r.needs[scope] = o
		return r.record(syncState{answer.Unreadable, refused})
	}
	return r.record(r.request(scope, o))
}

type (
	listKey     object.Key
	fullListKey object.Key
	contentKey  object.Key
	unsyncedKey string
)

type listing struct {
	objects  []*object.Object
	complete bool
}

// List returns the visible objects of the key's kind in its namespace, or in all, and whether that is every one.
// Callers must not change the result.
func (r *Reader) List(within object.Key) (objects []*object.Object, complete bool) {
	within.Name = ""
	l := Memo(r, listKey(r.Scoped(within)), func(r *Reader) listing {
		return listing{store.Ordered(r.store.Within(r.Scoped(within))), r.ensureSynced(r.Scoped(within)) == answer.Found}
	})
	return l.objects, l.complete
}

// ListFull is List for objects with their bodies.
func (r *Reader) ListFull(within object.Key) (objects []*object.Object, complete bool) {
	within.Name = ""
	l := Memo(r, fullListKey(within), func(r *Reader) listing {
		r.listedFull[r.Scoped(within)] = true
		all, complete := r.List(within)
		whole := r.WithBodies(all)
		return listing{whole, complete && len(whole) == len(all)}
	})
	return l.objects, l.complete
}

// Select returns those of ListFull's objects for which keep holds, in no order. It costs little for the others.
func (r *Reader) Select(within object.Key, keep func(*object.Object) bool) (objects []*object.Object) {
	within = r.Scoped(within)
	r.listedFull[within] = true
	r.ensureSynced(within)
	for o := range r.store.Within(within) {
		current := o.Body != nil && o.Body.ResourceVersion == o.ResourceVersion
		if (current || r.EnsureBody(o) == answer.Found) && keep(o) {
			objects = append(objects, o)
		}
	}
	r.needs[object.Scope{Key: within, Select: object.BodyOf}] = nil // keeps a shared watch open
	return objects
}

type indexKey struct {
	within object.Key
	name   string
}

// Indexed returns those of ListFull's objects for which entries yields the wanted value. The index is built once
// under its name, so that thousands of objects can ask without reading the list each. Callers must not change the result.
func (r *Reader) Indexed(within object.Key, name, wanted string, entries func(*object.Object) []string) []*object.Object {
	return Memo(r, indexKey{within, name}, func(r *Reader) map[string][]*object.Object {
		index := map[string][]*object.Object{}
		all, _ := r.ListFull(within)
		for _, o := range all {
			for _, entry := range entries(o) {
				index[entry] = append(index[entry], o)
			}
		}
		return index
	})[wanted]
}

// Naming is Indexed for the objects that hold a name at a dotted path.
func (r *Reader) Naming(within object.Key, path, name string) []*object.Object {
	return r.Indexed(within, path, name, func(o *object.Object) []string { return []string{fields.Text(o, path)} })
}

// WithBodies returns those of the objects whose bodies can be read.
func (r *Reader) WithBodies(objects []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return r.EnsureBody(o) != answer.Found })
}

// Types returns the kinds that a cluster is known to serve.
func (r *Reader) Types(cluster string) []*object.Type {
	discovery := r.store.Discovery(cluster)
	if discovery == nil {
		r.record(r.unserved(object.Key{Cluster: cluster}))
		return nil
	}
	return discovery.Types
}

// Serves reports whether a kind is installed. It records no gap, so that a system that is not there costs nothing.
func (r *Reader) Serves(cluster string, kind object.Kind) bool {
	return r.store.Type(cluster, kind) != nil
}

// EnsureAllKinds asks for every kind in a namespace, or in the whole cluster, and reports whether all are visible.
func (r *Reader) EnsureAllKinds(cluster, namespace string) (complete bool) {
	return Memo(r, contentKey{Cluster: cluster, Namespace: namespace}, func(r *Reader) bool {
		for _, t := range r.unsynced(cluster) {
			key := object.Key{Cluster: cluster, Kind: t.Kind, Namespace: namespace}
			if (t.Namespaced || namespace == "") && r.ensureSynced(key) != answer.Unreadable && t.Kind == object.Event {
				r.ensureSelected(key, object.Held) // the usual stream has only the warnings
			}
		}
		if discovery := r.store.Discovery(cluster); discovery != nil {
			for i := range discovery.Failed {
				r.recordGap(&discovery.Failed[i])
			}
		}
		return !r.HasGaps() && !r.Pending
	})
}

// unsynced returns the kinds that are not followed in all namespaces, so that each namespace has to ask for them.
// Events are always among them, since their usual stream has only the warnings.
func (r *Reader) unsynced(cluster string) []*object.Type {
	return Memo(r, unsyncedKey(cluster), func(r *Reader) []*object.Type {
		return slices.DeleteFunc(slices.Clone(r.Types(cluster)), func(t *object.Type) bool {
			wide := r.store.Coverage(object.Scope{Key: object.Key{Cluster: cluster, Kind: t.Kind}})
			return wide != nil && wide.State == object.Synced && t.Kind != object.Event
		})
	})
}

// ensureSelected asks for a selection of the key's kind in its namespace, unless a stream for the whole cluster serves it.
func (r *Reader) ensureSelected(key object.Key, selection object.Selection) {
	scope := object.Scope{Key: object.Key{Cluster: key.Cluster, Kind: key.Kind}, Select: selection}
	_, asked := r.needs[scope]
	if wide := r.store.Coverage(scope); wide == nil && !asked || wide != nil && wide.State == object.Unreadable {
		scope.Namespace = key.Namespace
	}
	r.ensureScope(scope)
}

// Content returns the visible objects in a namespace.
func (r *Reader) Content(cluster, namespace string) (objects []*object.Object, complete bool) {
	complete = r.EnsureAllKinds(cluster, namespace)
	return store.Ordered(r.store.InNamespace(cluster, namespace)), complete
}

// EnsurePodsOn asks for the bodies of a Node's Pods, which the server selects.
func (r *Reader) EnsurePodsOn(cluster, node string) {
	r.ensureScope(object.Scope{Key: object.Key{Cluster: cluster, Kind: object.Pod, Name: node}, Select: object.OnNode})
}

// NamespaceTerminating reports whether the key's namespace is being deleted, and so refuses every new object.
// It records no gap, since it decides only which fix is offered.
func (r *Reader) NamespaceTerminating(key object.Key) bool {
	fork := r.Fork()
	namespace, _ := fork.Get(object.Key{Cluster: key.Cluster, Kind: object.Namespace, Name: key.Namespace})
	r.Pending = r.Pending || fork.Pending
	return namespace != nil && namespace.Deletion != nil
}

// eventNamespaces is where an object's events may be kept.
func eventNamespaces(o *object.Object) []string {
	if o.Namespace == "" {
		return []string{"default", "kube-system"}
	}
	return []string{o.Namespace}
}

// Warnings returns the warnings about an object, newest first.
func (r *Reader) Warnings(o *object.Object) []answer.Event {
	if r.Hypothetical() {
		return nil
	}
	for _, namespace := range eventNamespaces(o) {
		r.ensureSynced(o.Peer(object.Event, namespace, ""))
	}
	return r.store.Warnings(o)
}

// Events returns an object's events of every type, newest first.
func (r *Reader) Events(o *object.Object) []answer.Event {
	if r.Hypothetical() {
		return nil
	}
	for _, namespace := range eventNamespaces(o) {
		r.ensureScope(object.Scope{Key: o.Peer(object.Event, namespace, o.Name), Select: object.About})
	}
	return r.store.Events(o)
}

// EnsureNormalEvents asks for the Events that are no warnings, in a namespace or in all.
func (r *Reader) EnsureNormalEvents(namespace string) {
	r.ensureScope(object.Scope{Key: object.Key{Kind: object.Event, Namespace: cmp.Or(namespace, Status(r.store).Confined)}, Select: object.Normal})
}

// Ref refers to an object that may not be in the store.
func (r *Reader) Ref(key object.Key) answer.Ref {
	key = r.Scoped(key)
	removed, _ := r.store.Removed(key)
	if o := cmp.Or(r.store.Get(key), removed); o != nil {
		return answer.RefTo(o)
	}
	t := r.store.Type(key.Cluster, key.Kind)
	if t == nil {
		t = &object.Type{Kind: key.Kind, Version: "v1"}
	}
	return answer.Ref{Cluster: key.Cluster, APIVersion: t.APIVersion(), Kind: key.Kind.Name, Namespace: key.Namespace, Name: key.Name}
}
