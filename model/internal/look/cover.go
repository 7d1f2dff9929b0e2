package look

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// cover says whether the store has all of a scope. Found means that it has.
type cover struct {
	presence answer.Presence
	gap      *object.Coverage
}

func (r *Reader) heed(c cover) answer.Presence {
	switch c.presence {
	case answer.Pending:
		r.Waiting, r.anyPending = true, true
	case answer.Unreadable:
		r.miss(c.gap)
	case answer.Found, answer.Absent:
	}
	return c.presence
}

// covered asks for the narrowest stream that would hold the key, unless a wider one does.
func (r *Reader) covered(key object.Key) answer.Presence {
	if key.Namespace != "" {
		key.Name = ""
	}
	c, known := r.covers[key]
	if !known {
		c = r.findCover(key)
		r.covers[key] = c
	}
	return r.heed(c)
}

func (r *Reader) findCover(key object.Key) cover {
	if r.store.Type(key.Cluster, key.Kind) == nil {
		return r.unserved(key)
	}
	// Whatever a broken document held, a dump that has one cannot show that something is absent.
	if discovery := r.store.Discovery(key.Cluster); discovery.Origin == object.Dump && len(discovery.Failed) > 0 && discovery.Failed[0].Reason == object.BrokenDocument {
		return cover{answer.Unreadable, &discovery.Failed[0]}
	}
	var refused *object.Coverage
	loading := false
	for _, coverage := range r.store.Covering(key) {
		switch coverage.State {
		case object.Synced, object.Stale:
			return cover{presence: answer.Found}
		case object.Loading:
			loading = true
		case object.Unreadable:
			refused = coverage
		}
	}
	// Rights that end at a namespace still reach into it, and to the Namespace itself.
	narrower := refused != nil && refused.Reason == object.Forbidden && refused.Key != key && (key.Namespace != "" || key.Kind == object.Namespace)
	if refused != nil && r.Origin() == object.Live && r.loadsPartOf(key) {
		return cover{presence: answer.Pending}
	}
	if refused != nil && !loading && (!narrower || r.Origin() != object.Live) {
		return cover{answer.Unreadable, refused}
	}
	return r.request(object.Scope{Key: key}, nil)
}

// loadsPartOf reports whether the source is still fetching the one namespace of a kind that it may not list at large.
func (r *Reader) loadsPartOf(key object.Key) bool {
	if key.Namespace != "" || key.Name != "" {
		return false
	}
	for c := range r.store.Coverages() {
		if c.State == object.Loading && c.Select == object.ByName && c.Cluster == key.Cluster && c.Kind == key.Kind {
			return true
		}
	}
	return false
}

// unserved covers a kind that discovery does not list.
func (r *Reader) unserved(key object.Key) cover {
	discovery := r.store.Discovery(key.Cluster)
	if discovery == nil {
		return r.request(object.Scope{Key: object.Key{Cluster: key.Cluster}}, nil)
	}
	for i, failed := range discovery.Failed {
		switch {
		case failed.Reason == object.PartialDump:
			return r.lack(key, object.NotInDump, "the dump holds no "+key.Kind.Name)
		case failed.Group == key.Group && key.Group != "", failed.Group == "":
			return cover{answer.Unreadable, &discovery.Failed[i]}
		}
	}
	return cover{presence: answer.Found}
}

func (r *Reader) request(scope object.Scope, lacking *object.Object) cover {
	switch r.Origin() {
	case object.Recording:
		return r.lack(scope.Key, object.NotRecorded, "the recording does not hold all that was asked of it")
	case object.Dump:
		return r.lack(scope.Key, object.NotInDump, "the dump does not hold it")
	case object.Live:
	}
	r.needs[scope] = lacking
	return cover{presence: answer.Pending}
}

func (r *Reader) lack(key object.Key, reason object.Reason, message string) cover {
	scope := object.Scope{Key: object.Key{Cluster: key.Cluster, Kind: key.Kind}}
	if r.unseen[scope] == nil {
		r.unseen[scope] = &object.Coverage{Scope: scope, State: object.Unreadable, Reason: reason, Message: message}
	}
	return cover{answer.Unreadable, r.unseen[scope]}
}

// Broke records, as a blind spot, that a rule could not finish.
func (r *Reader) Broke(message string) { r.lack(object.Key{}, object.RuleFailed, message) }

// selected covers a scope that has a stream of its own.
func (r *Reader) selected(scope object.Scope) {
	switch coverage := r.store.Coverage(scope); {
	case r.Origin() == object.Dump:
		r.covered(object.Key{Cluster: scope.Cluster, Kind: scope.Kind, Namespace: scope.Namespace})
	case r.store.Type(scope.Cluster, scope.Kind) == nil:
		r.heed(r.unserved(scope.Key))
	case coverage == nil || coverage.State == object.Loading:
		r.heed(r.request(scope, nil))
	default:
		r.needs[scope] = nil
		if coverage.State == object.Unreadable {
			r.miss(coverage)
		}
	}
}

// Origin is the sort of source behind the store.
func (r *Reader) Origin() object.Origin {
	if home := r.store.Discovery(""); home != nil {
		return home.Origin
	}
	return object.Live
}

// Resource is the plural name of the key's kind, guessed where the cluster does not serve it.
func (r *Reader) Resource(key object.Key) string {
	if t := r.store.Type(key.Cluster, key.Kind); t != nil {
		return t.Resource
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: key.Kind.Name})
	return plural.Resource
}
