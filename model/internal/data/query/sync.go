package query

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// syncState says whether the store has all of a scope. Found means that it has, though with a gap it is stale.
type syncState struct {
	presence answer.Presence
	gap      *object.Coverage
}

func (r *Reader) record(c syncState) answer.Presence {
	switch c.presence {
	case answer.Pending:
		r.Pending, r.anyPending = true, true
	case answer.Unreadable, answer.Found, answer.Absent:
		if c.gap != nil {
			r.recordGap(c.gap)
		}
	}
	return c.presence
}

// ensureSynced asks for the narrowest stream that would hold the key, unless a wider one does.
func (r *Reader) ensureSynced(key object.Key) answer.Presence {
	if key.Namespace != "" {
		key.Name = ""
	}
	c, known := r.syncStates[key]
	if !known {
		c = r.findSyncState(key)
		r.syncStates[key] = c
	}
	return r.record(c)
}

func (r *Reader) findSyncState(key object.Key) syncState {
	if r.store.Type(key.Cluster, key.Kind) == nil {
		return r.unserved(key)
	}
	// Whatever a broken document held, a dump that has one cannot show that something is absent.
	if discovery := r.store.Discovery(key.Cluster); discovery.Origin == object.Dump && len(discovery.Failed) > 0 && discovery.Failed[0].Reason == object.BrokenDocument {
		return syncState{answer.Unreadable, &discovery.Failed[0]}
	}
	var refused *object.Coverage
	loading := false
	for _, coverage := range r.store.Covering(key) {
		switch coverage.State {
		case object.Synced, object.Stale:
			return syncState{answer.Found, r.store.Stale(key)}
		case object.Loading:
			loading = true
		case object.Unreadable:
			refused = coverage
		}
	}
	// Rights that end at a namespace still reach into it, and to the Namespace itself. A kind that fails to convert can
	// be listed in a namespace that has none of its objects.
	narrower := refused != nil && (refused.Reason == object.Forbidden || FailsToConvert(refused)) && refused.Key != key && (key.Namespace != "" || key.Kind == object.Namespace)
	if refused != nil && r.Origin() == object.Live && r.loadsPartOf(key) {
		return syncState{presence: answer.Pending}
	}
	if refused != nil && !loading && (!narrower || r.Origin() != object.Live) {
		return syncState{answer.Unreadable, refused}
	}
	return r.request(object.Scope{Key: key}, nil)
}

// FailsToConvert reports whether a list failed because of a conversion webhook.
func FailsToConvert(c *object.Coverage) bool {
	return strings.Contains(c.Message, "conversion webhook")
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

// unserved is the state of a kind that discovery does not list.
func (r *Reader) unserved(key object.Key) syncState {
	discovery := r.store.Discovery(key.Cluster)
	if discovery == nil {
		return r.request(object.Scope{Key: object.Key{Cluster: key.Cluster}}, nil)
	}
	for i, failed := range discovery.Failed {
		switch {
		case failed.Reason == object.PartialDump:
			return r.unavailable(key, object.NotInDump, "the dump holds no "+key.Kind.Name)
		case failed.Group == key.Group && key.Group != "", failed.Group == "":
			return syncState{answer.Unreadable, &discovery.Failed[i]}
		}
	}
	return syncState{presence: answer.Found}
}

func (r *Reader) request(scope object.Scope, lacking *object.Object) syncState {
	switch r.Origin() {
	case object.Recording:
		return r.unavailable(scope.Key, object.NotRecorded, "the recording does not hold all that was asked of it")
	case object.Dump:
		return r.unavailable(scope.Key, object.NotInDump, "the dump does not hold it")
	case object.Live:
	}
	r.needs[scope] = lacking
	return syncState{presence: answer.Pending}
}

func (r *Reader) unavailable(key object.Key, reason object.Reason, message string) syncState {
	scope := object.Scope{Key: object.Key{Cluster: key.Cluster, Kind: key.Kind}}
	if r.unreported[scope] == nil {
		r.unreported[scope] = &object.Coverage{Scope: scope, State: object.Unreadable, Reason: reason, Message: message}
	}
	return syncState{answer.Unreadable, r.unreported[scope]}
}

// RecordFault records, as a blind spot, that a rule could not finish.
func (r *Reader) RecordFault(message string) { r.unavailable(object.Key{}, object.RuleFailed, message) }

// ensureScope asks for a scope that has a stream of its own.
func (r *Reader) ensureScope(scope object.Scope) {
	switch coverage := r.store.Coverage(scope); {
	case r.Origin() == object.Dump:
		r.ensureSynced(object.Key{Cluster: scope.Cluster, Kind: scope.Kind, Namespace: scope.Namespace})
	case r.store.Type(scope.Cluster, scope.Kind) == nil:
		r.record(r.unserved(scope.Key))
	case coverage == nil || coverage.State == object.Loading:
		r.record(r.request(scope, nil))
	default:
		r.needs[scope] = nil
		if coverage.State != object.Synced {
			r.recordGap(coverage)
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
	if strings.Contains(key.Kind.Name, "/") { // a subresource or a path, from RecordFailure
		return key.Kind.Name
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: key.Kind.Name})
	return plural.Resource
}
