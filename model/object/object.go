package object

import (
	"slices"
	"time"
)

// Object is what holdup keeps of a Kubernetes object. It is never changed once a source has sent it.
type Object struct {
	Type            *Type       `json:"-"`
	Namespace       string      `json:"namespace,omitempty"`
	Name            string      `json:"name"`
	UID             string      `json:"uid,omitempty"`
	ResourceVersion string      `json:"resourceVersion,omitempty"`
	Generation      int64       `json:"generation,omitempty"`
	Created         time.Time   `json:"created,omitzero"`
	Labels          Pairs       `json:"labels,omitempty"`
	Annotations     Pairs       `json:"annotations,omitempty"`
	Owners          []Owner     `json:"owners,omitempty"`
	Finalizers      []Finalizer `json:"finalizers,omitempty"`
	Deletion        *Deletion   `json:"deletion,omitempty"`
	Writes          []Write     `json:"writes,omitempty"`
	// Body is nil while only the metadata is known.
	Body *Body `json:"body,omitempty"`
}

// Owner is an owner reference.
type Owner struct {
	Kind
	Name   string `json:"name"`
	UID    string `json:"uid"`
	Blocks bool   `json:"blocks,omitempty"`
	// Secondary is set for an owner that is not the object's controller.
	Secondary bool `json:"secondary,omitempty"`
}

// Finalizer is a finalizer with what managedFields tells of its origin.
type Finalizer struct {
	Name    string `json:"name"`
	AddedBy string `json:"addedBy,omitempty"`
	// AddedBefore is the manager's last write to any field, so it only bounds when the finalizer came.
	AddedBefore time.Time `json:"addedBefore,omitzero"`
}

// Deletion is a requested deletion. Only a Pod has a grace period, and so a deadline later than the request.
type Deletion struct {
	Requested time.Time `json:"requested"`
	Deadline  time.Time `json:"deadline"`
	Graceful  bool      `json:"graceful,omitempty"`
	// Seen is when a gathering, which takes minutes, read the object. It is zero where the source's clock tells.
	Seen time.Time `json:"-"`
}

// Key names the object.
func (o *Object) Key() Key { return Key{o.Type.Cluster, o.Type.Kind, o.Namespace, o.Name} }

// Peer names another object in the same cluster.
func (o *Object) Peer(kind Kind, namespace, name string) Key {
	return Key{o.Type.Cluster, kind, namespace, name}
}

// String names the object for people.
func (o *Object) String() string { return o.Key().String() }

// Holds reports whether the object carries the finalizer in its metadata.
func (o *Object) Holds(finalizer string) bool {
	return slices.ContainsFunc(o.Finalizers, func(f Finalizer) bool { return f.Name == finalizer })
}

// Pairs are labels or annotations, sorted by key. They take a fraction of a map's memory.
type Pairs [][2]string

// Lookup returns the value under key, and whether there is one.
func (p Pairs) Lookup(key string) (string, bool) {
	for _, pair := range p {
		if pair[0] == key {
			return pair[1], true
		}
	}
	return "", false
}

// Get returns the value under key, or the empty string.
func (p Pairs) Get(key string) string {
	value, _ := p.Lookup(key)
	return value
}

// Map returns the pairs as a new map.
func (p Pairs) Map() map[string]string {
	all := make(map[string]string, len(p))
	for _, pair := range p {
		all[pair[0]] = pair[1]
	}
	return all
}

// Has reports whether key is present, with any value.
func (p Pairs) Has(key string) bool {
	_, found := p.Lookup(key)
	return found
}
