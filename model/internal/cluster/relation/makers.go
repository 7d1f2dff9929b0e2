package relation

import (
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Maker is a kind whose controller creates an object of another kind, in the same namespace.
type Maker struct {
	Kind, Makes object.Kind
	// Name returns the name of what a maker makes. The maker has its body.
	Name func(*object.Object) string
}

// MakersOf returns the objects that are meant to create the one with this key, whether or not it exists.
func (t *Table) MakersOf(r *query.Reader, key object.Key) (makers []*object.Object) {
	for _, m := range t.Makers {
		if m.Makes == key.Kind && r.Serves(key.Cluster, m.Kind) {
			within := object.Key{Cluster: key.Cluster, Kind: m.Kind, Namespace: key.Namespace}
			makers = append(makers, r.Indexed(within, "makes "+m.Makes.Name, key.Name, func(o *object.Object) []string { return []string{m.Name(o)} })...)
		}
	}
	return makers
}

// Made returns what an object is meant to create.
func (t *Table) Made(maker *object.Object) (keys []object.Key) {
	for _, m := range t.Makers {
		if m.Kind == maker.Type.Kind && m.Name(maker) != "" {
			keys = append(keys, maker.Peer(m.Makes, maker.Namespace, m.Name(maker)))
		}
	}
	return keys
}
