// Package changes tells what changed in a cluster, and who changed it. It needs no audit log and no earlier run:
// managedFields keep each manager's last write, and old ReplicaSets and ControllerRevisions keep what was there before.
// The store's journal adds what happens while holdup watches. No value is told but those of store.Switches and Pod templates.
package changes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields that changes are told from.
var Reads = reads.All(reads.Fields(object.Node, "spec.unschedulable,taints"), reads.FieldsOf(reads.AnyKind, "spec.replicas,suspend,paused"), revision.Reads)

const (
	// maxMembers bounds the dependents whose changes are listed under one owner.
	maxMembers = 30
	// maxFetched bounds the objects whose bodies are fetched to read their conditions. The newest go first.
	maxFetched = 50
	// maxInChain bounds the changes that are told of one chain.
	maxInChain = 30
)

// TopOwner follows the first owner reference for as long as it leads to an object that exists or has just gone.
func TopOwner(s *store.Store, o *object.Object) *object.Object {
	return relation.Top(o, func(of *object.Object, owner object.Owner) *object.Object {
		if owner != of.Owners[0] {
			return nil
		}
		return cmp.Or(Recall(s, of.Peer(owner.Kind, of.Namespace, owner.Name)), Recall(s, of.Peer(owner.Kind, "", owner.Name)))
	})
}

// Recall returns the object, or its last copy if it has just gone, or nil.
func Recall(s *store.Store, key object.Key) *object.Object {
	if o := s.Get(key); o != nil {
		return o
	}
	for _, tombstone := range slices.Backward(s.Tombstones(key.Cluster, key.Kind)) {
		if tombstone.Last.Name == key.Name && tombstone.Last.Namespace == key.Namespace {
			return tombstone.Last
		}
	}
	return nil
}

// routine reports whether an object is only bookkeeping of a controller, or is told of as a revision.
func routine(o *object.Object) bool {
	switch o.Type.Name {
	case "Lease", "Event", "Endpoints", "EndpointSlice", "IPAddress", "CSINode", "CSIStorageCapacity", "CiliumEndpoint", "CiliumIdentity", "CiliumEndpointSlice":
		return true
	case "ReplicaSet", "ControllerRevision":
		return len(o.Owners) > 0
	case "ConfigMap":
		return o.Key().InEveryNamespace()
	case "ServiceAccount":
		return o.Key().InEveryNamespace() && len(o.Writes) == 0
	}
	return o.Type.Group == "metrics.k8s.io"
}

// candidate is an object that may have changed, with the time of its last write of any sort.
type candidate struct {
	*object.Object
	last int64
	// history is set for an object that has gone.
	history answer.History
}

func lastTouched(s *store.Store, o *object.Object) time.Time {
	last := fields.Latest(o.Created, s.LastSeenChange(o))
	for _, w := range o.Writes {
		last = fields.Latest(last, w.At())
	}
	if o.Deletion != nil {
		last = fields.Latest(last, o.Deletion.Requested)
	}
	// Without managedFields, as in most dumps, only the conditions themselves tell.
	if len(o.Writes) == 0 && o.Body != nil {
		for _, c := range fields.Conditions(o) {
			last = fields.Latest(last, c.Since)
		}
	}
	return last
}

// candidates are newest first.
func candidates(s *store.Store, namespace string, since time.Time) (all []candidate) {
	within := func(o *object.Object) bool {
		return (namespace == "" || o.Namespace == namespace || o.Type.Kind == object.Namespace && o.Name == namespace) && !routine(o)
	}
	for o := range s.All("") {
		if !within(o) {
			continue
		}
		if last := lastTouched(s, o); !last.Before(since) {
			all = append(all, candidate{Object: o, last: last.Unix()})
		}
	}
	for _, tombstone := range s.AllTombstones("") {
		if within(tombstone.Last) && !tombstone.At.Before(since) {
			all = append(all, candidate{tombstone.Last, tombstone.At.Unix(), tombstone.History})
		}
	}
	slices.SortFunc(all, func(a, b candidate) int {
		if a.last != b.last {
			return cmp.Compare(b.last, a.last)
		}
		if order := strings.Compare(a.Name, b.Name); order != 0 {
			return order
		}
		return cmp.Or(a.Key().Compare(b.Key()), strings.Compare(a.UID, b.UID))
	})
	return all
}

// Since returns what changed since a moment, by top owner. Both the owners and their changes are newest first.
// With most above zero it stops at so many owners, and reports whether there may be more.
func Since(r *query.Reader, namespace string, since time.Time, most int) (timelines []answer.Timeline, more bool) {
	s := r.Store()
	if r.EnsureAllKinds("", namespace); namespace != "" {
		r.Get(object.Key{Kind: object.Namespace, Name: namespace})
	}
	type group struct{ at, members int }
	groups, seen, fetched := map[*object.Object]*group{}, map[string]bool{}, 0
	for _, c := range candidates(s, namespace, since) {
		owner := TopOwner(s, c.Object)
		g := groups[owner]
		switch {
		case g == nil && most > 0 && len(timelines) == most:
			more = true
			continue
		case g != nil && owner != c.Object && g.members == maxMembers:
			timelines[g.at].Omitted++
			continue
		case c.UID != "" && seen[c.UID]: // two API groups serve it
			continue
		}
		if owner == c.Object && c.Type.Kind != object.Pod && fetched < maxFetched && !lastWrite(c.Object, object.StatusReport).Before(since) {
			fetched++
			hasBody(r, c.Object)
		}
		if c.history == nil {
			c.history = s.History(c.Object)
		}
		own := slices.Concat(Of(r, c.Object, since), notable(c.Object, c.history, since))
		if len(own) == 0 {
			continue
		}
		if seen[c.UID] = true; g == nil {
			g = &group{at: len(timelines)}
			groups[owner], timelines = g, append(timelines, answer.Timeline{Object: answer.RefTo(owner), Subject: owner})
		}
		if owner != c.Object {
			g.members++
			about(own, c.Object)
		}
		timelines[g.at].Transitions = append(timelines[g.at].Transitions, own...)
	}
	for i := range timelines {
		all := timelines[i].Transitions
		slices.Reverse(all)
		slices.SortStableFunc(all, func(a, b answer.Transition) int { return b.At.Compare(a.At) })
	}
	slices.SortStableFunc(timelines, func(a, b answer.Timeline) int { return b.Headline().At.Compare(a.Headline().At) })
	return timelines, more
}

func about(transitions []answer.Transition, o *object.Object) {
	ref := answer.RefTo(o)
	for i := range transitions {
		transitions[i].Object = &ref
	}
}

// InChain returns the latest changes, oldest first, to an item's object, to those of its chains, to their owners, and
// to what they refer to. It reads references only from bodies that are already loaded.
func InChain(r *query.Reader, subject *object.Object, causes []answer.Cause) (all []answer.Transition) {
	const maxObjects = 24
	s, objects := r.Store(), []*object.Object{subject}
	include := func(o *object.Object) {
		if o != nil && len(objects) < maxObjects && !routine(o) && !slices.Contains(objects, o) {
			objects = append(objects, o)
		}
	}
	for _, cause := range causes[:min(len(causes), maxObjects)] {
		include(s.Get(cause.Object.Key()))
		for _, link := range cause.Chain {
			include(s.Get(link.Object.Key()))
		}
	}
	for _, o := range objects {
		include(TopOwner(s, o))
		for _, reference := range relation.References(r, o) {
			if kind := reference.To.Kind; kind == fields.ConfigMap || kind == object.Secret {
				// That these cannot be read takes nothing from the answer.
				include(s.Get(reference.To))
			}
		}
	}
	for _, o := range objects {
		own := Of(r, o, time.Time{})
		if o != subject {
			about(own, o)
		}
		all = append(all, own...)
	}
	slices.SortStableFunc(all, func(a, b answer.Transition) int { return a.At.Compare(b.At) })
	return all[max(0, len(all)-maxInChain):]
}
