package look

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/store"
	"github.com/holdup/holdup/model/object"
)

// Get looks up an object's metadata. A namespace on a cluster-scoped kind is ignored.
func (r *Reader) Get(key object.Key) (*object.Object, answer.Presence) {
	key = r.Scoped(key)
	if o := r.store.Get(key); o != nil {
		return o, answer.Found
	}
	if key.Name == "" {
		return nil, answer.Absent
	}
	if presence := r.covered(key); presence != answer.Found {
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

// Whole looks up an object with its body.
func (r *Reader) Whole(key object.Key) (*object.Object, answer.Presence) {
	o, presence := r.Get(key)
	if presence == answer.Found {
		presence = r.Fill(o)
	}
	if presence != answer.Found {
		return nil, presence
	}
	return o, presence
}

// Fill asks for the body of an object, and keeps it fresh. It answers Found if there is one to read.
func (r *Reader) Fill(o *object.Object) answer.Presence {
	if o.Type.Kind == object.Secret {
		return answer.Found
	}
	scope := object.Scope{Key: o.Key(), Select: object.BodyOf}
	if o.Body != nil {
		if o.Body.ResourceVersion != o.ResourceVersion {
			r.needs[scope] = o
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
		return r.heed(cover{answer.Unreadable, refused})
	}
	return r.heed(r.request(scope, o))
}

type (
	listKey      object.Key
	wholeListKey object.Key
	contentKey   object.Key
	nodeIndexKey string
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
		return listing{store.Ordered(r.store.Within(r.Scoped(within))), r.covered(r.Scoped(within)) == answer.Found}
	})
	return l.objects, l.complete
}

// ListWhole is List for objects with their bodies.
func (r *Reader) ListWhole(within object.Key) (objects []*object.Object, complete bool) {
	within.Name = ""
	l := Memo(r, wholeListKey(within), func(r *Reader) listing {
		all, complete := r.List(within)
		whole := r.Filled(all)
		return listing{whole, complete && len(whole) == len(all)}
	})
	return l.objects, l.complete
}

type indexKey struct {
	within object.Key
	name   string
}

// Indexed returns those of ListWhole's objects for which entries yields the wanted value. The index is built once
// under its name, so that thousands of objects can ask without reading the list each. Callers must not change the result.
func (r *Reader) Indexed(within object.Key, name, wanted string, entries func(*object.Object) []string) []*object.Object {
	return Memo(r, indexKey{within, name}, func(r *Reader) map[string][]*object.Object {
		index := map[string][]*object.Object{}
		all, _ := r.ListWhole(within)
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

// Filled returns those of the objects whose bodies can be read.
func (r *Reader) Filled(objects []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return r.Fill(o) != answer.Found })
}

// Types returns the kinds that a cluster is known to serve.
func (r *Reader) Types(cluster string) []*object.Type {
	discovery := r.store.Discovery(cluster)
	if discovery == nil {
		r.heed(r.unserved(object.Key{Cluster: cluster}))
		return nil
	}
	return discovery.Types
}

// Serves reports whether a kind is installed. It leaves no doubt behind: a system that is not there costs nothing.
func (r *Reader) Serves(cluster string, kind object.Kind) bool {
	return r.store.Type(cluster, kind) != nil
}

// Survey asks for every kind in a namespace, or in the whole cluster, and reports whether all of them are in view.
func (r *Reader) Survey(cluster, namespace string) (complete bool) {
	return Memo(r, contentKey{Cluster: cluster, Namespace: namespace}, func(r *Reader) bool {
		for _, t := range r.Types(cluster) {
			key := object.Key{Cluster: cluster, Kind: t.Kind, Namespace: namespace}
			if (t.Namespaced || namespace == "") && r.covered(key) != answer.Unreadable && t.Kind == object.Event {
				r.heldEvents(key)
			}
		}
		if discovery := r.store.Discovery(cluster); discovery != nil {
			for i := range discovery.Failed {
				r.miss(&discovery.Failed[i])
			}
		}
		return !r.Blind() && !r.Waiting
	})
}

// heldEvents asks for the rest of the Events, of which the usual stream has only the warnings.
func (r *Reader) heldEvents(key object.Key) {
	scope := object.Scope{Key: object.Key{Cluster: key.Cluster, Kind: key.Kind}, Select: object.Held}
	_, asked := r.needs[scope]
	if wide := r.store.Coverage(scope); wide == nil && !asked || wide != nil && wide.State == object.Unreadable {
		scope.Namespace = key.Namespace
	}
	r.selected(scope)
}

// Content returns the visible objects in a namespace.
func (r *Reader) Content(cluster, namespace string) (objects []*object.Object, complete bool) {
	complete = r.Survey(cluster, namespace)
	return store.Ordered(func(yield func(*object.Object) bool) {
		for _, t := range r.Types(cluster) {
			for o := range r.store.Within(object.Key{Cluster: cluster, Kind: t.Kind, Namespace: namespace}) {
				if !yield(o) {
					return
				}
			}
		}
	}), complete
}

// Dependents returns the objects that name the owner by its UID. One in another namespace does not count.
func (r *Reader) Dependents(owner *object.Object) []*object.Object {
	r.Survey(owner.Type.Cluster, owner.Namespace)
	return slices.DeleteFunc(r.store.Dependents(owner.UID), func(o *object.Object) bool {
		return o.Type.Cluster != owner.Type.Cluster || owner.Namespace != "" && o.Namespace != owner.Namespace
	})
}

// PodsOn returns the Pods of a Node, with their bodies.
func (r *Reader) PodsOn(cluster, node string) []*object.Object {
	pods := object.Key{Cluster: cluster, Kind: object.Pod}
	r.covered(pods)
	r.selected(object.Scope{Key: object.Key{Cluster: cluster, Kind: object.Pod, Name: node}, Select: object.OnNode})
	return Memo(r, nodeIndexKey(cluster), func(r *Reader) map[string][]*object.Object {
		byNode := map[string][]*object.Object{}
		all, _ := r.List(pods)
		for _, pod := range all {
			if pod.Body != nil {
				name := object.As[corev1.Pod](pod).Spec.NodeName
				byNode[name] = append(byNode[name], pod)
			}
		}
		return byNode
	})[node]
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
	for _, namespace := range eventNamespaces(o) {
		r.covered(o.Peer(object.Event, namespace, ""))
	}
	return r.store.Warnings(o)
}

// Events returns an object's events of every type, newest first.
func (r *Reader) Events(o *object.Object) []answer.Event {
	for _, namespace := range eventNamespaces(o) {
		r.selected(object.Scope{Key: o.Peer(object.Event, namespace, o.Name), Select: object.About})
	}
	return r.store.Events(o)
}

// Ref refers to an object that may not be in the store.
func (r *Reader) Ref(key object.Key) answer.Ref {
	key = r.Scoped(key)
	if o := r.store.Get(key); o != nil {
		return answer.RefTo(o)
	}
	t := r.store.Type(key.Cluster, key.Kind)
	if t == nil {
		t = &object.Type{Kind: key.Kind, Version: "v1"}
	}
	return answer.Ref{Cluster: key.Cluster, APIVersion: t.APIVersion(), Kind: key.Kind.Name, Namespace: key.Namespace, Name: key.Name}
}
