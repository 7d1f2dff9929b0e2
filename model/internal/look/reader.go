// Package look is how rules read the store. Every lookup has four answers, and the Reader remembers what it could not
// see and what it is waiting for, so that no rule can forget to say so.
package look

import (
	"maps"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/store"
	"github.com/holdup/holdup/model/object"
)

// round is what the readers of one diagnosis share.
type round struct {
	store *store.Store
	now   time.Time

	needs      map[object.Scope]*object.Object
	unseen     map[object.Scope]*object.Coverage
	anyPending bool
	validUntil time.Time
	// lastKeptOpen spares a run of like objects from hashing the same need again.
	lastKeptOpen object.Scope
}

// Reader looks things up for one line of reasoning.
type Reader struct {
	*round
	*world
	Doubt
}

// world is the present, or the present with a deletion that is only imagined.
type world struct {
	doomed map[object.Key]bool
	memos  map[any]memo
	covers map[object.Key]cover
}

// New begins a diagnosis of the store at one moment.
func New(s *store.Store, now time.Time) *Reader {
	r := &Reader{round: &round{store: s, now: now, needs: map[object.Scope]*object.Object{}, unseen: map[object.Scope]*object.Coverage{}}}
	return r.Imagine(nil)
}

// Fresh returns a reader of the same moment with no doubts yet.
func (r *Reader) Fresh() *Reader { return &Reader{round: r.round, world: r.world} }

// Imagine returns a reader for which the doomed objects count as being deleted.
func (r *Reader) Imagine(doomed map[object.Key]bool) *Reader {
	return &Reader{round: r.round, world: &world{doomed, map[any]memo{}, map[object.Key]cover{}}}
}

// Imagined reports whether this is a preflight.
func (r *Reader) Imagined() bool { return r.doomed != nil }

// Doomed reports whether the object would go in the imagined deletion.
func (r *Reader) Doomed(key object.Key) bool { return r.doomed[key] }

// Deleting reports whether the object is being deleted, or would be.
func (r *Reader) Deleting(o *object.Object) bool { return o.Deletion != nil || r.doomed[o.Key()] }

// Store gives access to histories and departures, which have no coverage.
func (r *Reader) Store() *store.Store { return r.store }

// Passed reports whether a moment lies behind. Rules read the clock only this way, which tells when to diagnose again.
func (r *Reader) Passed(moment time.Time) bool {
	if r.now.After(moment) {
		return true
	}
	if r.validUntil.IsZero() || moment.Before(r.validUntil) {
		r.validUntil = moment
	}
	return false
}

// Lasted reports whether something that began at since has gone on for at least the threshold.
func (r *Reader) Lasted(since time.Time, threshold time.Duration) bool {
	return threshold <= 0 || r.Passed(since.Add(threshold-1))
}

// Conclude writes down what the diagnosis needs, lacks and depends on.
func (r *Reader) Conclude(d *answer.Diagnosis) {
	d.Pending, d.ValidUntil = r.anyPending, r.validUntil
	d.Needs = make([]object.Need, 0, len(r.needs))
	for scope, lacking := range r.needs {
		d.Needs = append(d.Needs, object.Need{Scope: scope, Lacking: lacking})
	}
}

// Unseen returns the gaps that lookups ran into, and that no source reported by itself.
func (r *Reader) Unseen() []*object.Coverage { return slices.Collect(maps.Values(r.unseen)) }

type memo struct {
	value any
	doubt Doubt
}

// Memo computes a value once in a diagnosis, and passes its doubts on to every reader that uses it.
func Memo[K comparable, V any](r *Reader, key K, compute func(*Reader) V) V {
	m, known := r.memos[key]
	if !known {
		inner := r.Fresh()
		m.value = compute(inner)
		m.doubt = inner.Doubt
		r.memos[key] = m
	}
	r.Share(m.doubt)
	return m.value.(V)
}
