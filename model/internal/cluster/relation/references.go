package relation

import (
	"slices"
	"sync"

	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Reference is a field that names another object.
type Reference struct {
	From *object.Object
	To   object.Key
	// Field is the dotted path at which it stands.
	Field string
	// Optional is set where the object works without it, so that it is no prerequisite.
	Optional bool
}

// written is a reference as the object spells it, before the cluster's kinds are consulted.
type written struct {
	field           string
	namespace, name string
	optional        bool
	// loose is set where the field may as well describe something that the controller creates.
	loose bool
	// kind has no name where only the field's name tells it. groupStated tells the core group from none.
	kind        object.Kind
	groupStated bool
}

// parsed is kept with a body, so that it is searched once and not in every diagnosis.
type parsed struct {
	once       sync.Once
	references []written
}

func (*parsed) UnmarshalJSON([]byte) error { return nil }

func writtenIn(o *object.Object) []written {
	if o.Body == nil {
		return nil
	}
	p := object.As[parsed](o)
	p.once.Do(func() {
		if rows, listed := table[o.Type.Kind]; listed || o.Type.BuiltIn() {
			p.references = fromTable(o, rows)
		} else {
			p.references = byConvention(o)
		}
		if e, encoded := encodings[o.Type.Kind]; encoded {
			p.references = append(p.references, e.find(o)...)
		}
	})
	return p.references
}

// References returns what an object names. The object must have its body. A name whose kind cannot be told is left out.
func References(r *query.Reader, o *object.Object) []Reference { return resolved(r, o, false) }

// LooseReferences returns what fields such as "serviceAccount: {name: x}" or "cluster: {kind: Cluster, name: x}" name.
// They are too weak for more than a guess.
func LooseReferences(r *query.Reader, o *object.Object) []Reference { return resolved(r, o, true) }

func resolved(r *query.Reader, o *object.Object, loose bool) (references []Reference) {
	for _, w := range writtenIn(o) {
		if w.loose != loose {
			continue
		}
		kind, known := resolveKind(r, o, w)
		if to := o.Peer(kind, w.namespace, w.name); known {
			if to.Namespace == "" && !clusterScoped[kind] {
				to.Namespace = o.Namespace
			}
			references = append(references, Reference{o, r.Scoped(to), w.field, w.optional})
		}
	}
	return references
}

type referrersKey object.Key

// Referrers returns the objects that name the target, among those of one kind in one namespace or in all.
// Callers must not change the result.
func Referrers(r *query.Reader, target, within object.Key) []*object.Object {
	return query.Memo(r, referrersKey(within), func(r *query.Reader) map[object.Key][]*object.Object {
		index := map[object.Key][]*object.Object{}
		all, _ := r.ListFull(within)
		for _, o := range all {
			for _, reference := range References(r, o) {
				if referrers := index[reference.To]; !slices.Contains(referrers[max(0, len(referrers)-1):], o) {
					index[reference.To] = append(referrers, o)
				}
			}
		}
		return index
	})[target]
}
