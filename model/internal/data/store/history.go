package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

const (
	maxTransitions = 64  // of one object
	maxTombstones  = 256 // of one kind
)

// transitions is replaced, never changed, so that a diagnosis can hand it to another goroutine.
type transitions []answer.Transition

// History is an object with the transitions that it no longer records itself.
type History struct {
	subject *object.Object
	seen    *transitions
}

// History returns the history of an object in the store.
func (s *Store) History(o *object.Object) History { return History{o, s.histories[o.Key()]} }

// Object implements answer.History.
func (h History) Object() answer.Ref { return answer.RefTo(h.subject) }

// Transitions implements answer.History.
func (h History) Transitions() []answer.Transition {
	var all []answer.Transition
	if h.seen != nil {
		all = slices.Clone(*h.seen)
	}
	for _, recorded := range recordedIn(h.subject) {
		if !slices.ContainsFunc(all, func(t answer.Transition) bool { return t.Type == recorded.Type && t.To == recorded.To }) {
			all = append(all, recorded)
		}
	}
	slices.SortStableFunc(all, func(a, b answer.Transition) int { return a.At.Compare(b.At) })
	return all
}

// LastRelease is when a finalizer was last seen to go.
func (h History) LastRelease() (at time.Time) {
	if h.seen != nil {
		for _, t := range *h.seen {
			if t.Type == answer.FinalizerChange && t.To == "" {
				at = t.At
			}
		}
	}
	return at
}

// recordedIn returns what the object itself tells of its past.
func recordedIn(o *object.Object) []answer.Transition {
	var recorded []answer.Transition
	for _, f := range o.Finalizers {
		at := cmp.Or(f.AddedBefore, o.Created)
		if o.Deletion != nil && at.After(o.Deletion.Requested) { // none can be added later
			at = o.Deletion.Requested
		}
		recorded = append(recorded, added(f, at, false))
	}
	for _, c := range fields.Conditions(o) {
		recorded = append(recorded, answer.Transition{At: c.Since, Type: c.Type, To: c.Status, Reason: c.Reason, Message: c.Message})
	}
	if o.Deletion != nil {
		recorded = append(recorded, answer.Transition{At: o.Deletion.Requested, Type: answer.DeletionChange, To: "requested"})
	}
	return recorded
}

func added(f object.Finalizer, at time.Time, observed bool) answer.Transition {
	t := answer.Transition{At: at, Type: answer.FinalizerChange, To: f.Name, Reason: "Added", Observed: observed}
	if f.AddedBy != "" {
		t.Message = "by " + f.AddedBy
	}
	return t
}

func (s *Store) observe(before, after *object.Object, change object.Change) {
	if changes := differences(before, after, seconds(change.At), !change.Listed); len(changes) > 0 {
		all := append(s.History(before).Transitions(), changes...)
		bounded := transitions(slices.Clone(all[max(0, len(all)-maxTransitions):]))
		s.histories[after.Key()] = &bounded
	}
}

func differences(before, after *object.Object, now time.Time, observed bool) []answer.Transition {
	var changes []answer.Transition
	if before.Deletion == nil && after.Deletion != nil {
		changes = append(changes, answer.Transition{At: after.Deletion.Requested, Type: answer.DeletionChange, To: "requested", Observed: observed})
	}
	for _, f := range after.Finalizers {
		if !before.Holds(f.Name) {
			changes = append(changes, added(f, now, observed))
		}
	}
	for _, f := range before.Finalizers {
		if !after.Holds(f.Name) {
			changes = append(changes, answer.Transition{At: now, Type: answer.FinalizerChange, From: f.Name, Reason: "Removed", Observed: observed})
		}
	}
	if before.Body == nil || before.Body == after.Body {
		return changes
	}
	for _, c := range fields.Conditions(after) {
		was := fields.Condition(before, c.Type)
		// Some controllers move the time on every pass, so a new time alone is no transition.
		if was.Status == c.Status && was.Reason == c.Reason {
			continue
		}
		at := now
		if was.Status != c.Status && c.Since.After(was.Since) {
			at = c.Since
		}
		changes = append(changes, answer.Transition{At: at, Type: c.Type, From: was.Status, To: c.Status, Reason: c.Reason, Message: c.Message, Observed: observed})
	}
	return changes
}

// Tombstone is the last copy of an object that went while holdup watched.
type Tombstone struct {
	Last    *object.Object
	At      time.Time
	History History
}

func (s *Store) addTombstone(known, last *object.Object, change object.Change) {
	s.observe(known, last, change)
	at := seconds(change.At)
	gone := transitions(append(s.History(last).Transitions(),
		answer.Transition{At: at, Type: answer.DeletionChange, From: "requested", To: "gone", Observed: !change.Listed}))
	place := kindKey{last.Type.Cluster, last.Type.Kind}
	recent := s.tombstones[place]
	s.tombstones[place] = append(recent[max(0, len(recent)+1-maxTombstones):], Tombstone{last, at, History{last, &gone}})
}

// Tombstones returns the objects of a kind that went most recently, oldest first.
func (s *Store) Tombstones(cluster string, kind object.Kind) []Tombstone {
	return s.tombstones[kindKey{cluster, kind}]
}

// AllTombstones returns the objects of every kind of a cluster that went most recently, in no order.
func (s *Store) AllTombstones(cluster string) (all []Tombstone) {
	for at, tombstones := range s.tombstones {
		if at.cluster == cluster {
			all = append(all, tombstones...)
		}
	}
	return all
}
