// Package query is how rules read the store. Every lookup has four answers: found, absent, unreadable or pending.
// The Reader records what it could not read and what it waits for, so that no rule can forget to say so.
package query

import (
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// pass is what the readers of one diagnosis share.
type pass struct {
	now          time.Time
	readsSecrets bool
	readsVolumes bool
	// asked counts by subject the probes of which there is a limit.
	asked map[object.Subject]int

	needs map[object.Scope]*object.Object
	// listedFull are the kinds of which a rule reads every body, in a namespace or in all.
	listedFull map[object.Key]bool
	// unreported are the gaps that lookups found, and that no source reports by itself.
	unreported map[object.Scope]*object.Coverage
	anyPending bool
	// requests are the probes that were asked for. logged are the workloads whose logs the lists have read.
	requests map[object.Probe]request
	logged   map[object.Key]bool
	// awaitsProbe is anyPending for probes.
	awaitsProbe bool
	validUntil  time.Time
	// lastKeptOpen spares a run of like objects from hashing the same need again.
	lastKeptOpen object.Scope
}

// Reader looks things up for one rule, and collects the gaps in what it read.
type Reader struct {
	*pass
	*snapshot
	Gaps
}

// snapshot is the cluster as it is, or as it would be during a simulated deletion.
type snapshot struct {
	store       *store.Store
	wouldDelete map[object.Key]bool
	memos       map[any]memo
	syncStates  map[object.Key]syncState
}

// New begins a diagnosis of the store at one moment.
func New(s *store.Store, now time.Time) *Reader {
	r := &Reader{pass: &pass{
		now: now, needs: map[object.Scope]*object.Object{}, listedFull: map[object.Key]bool{}, unreported: map[object.Scope]*object.Coverage{},
		requests: map[object.Probe]request{}, logged: map[object.Key]bool{}, asked: map[object.Subject]int{},
	}}
	return r.Over(s)
}

// Over returns a reader of another store, whose needs count as this one's.
func (r *Reader) Over(s *store.Store) *Reader {
	return &Reader{pass: r.pass, snapshot: &snapshot{s, nil, map[any]memo{}, map[object.Key]syncState{}}}
}

// Hypothetical reports whether this is the cluster as it would be after a request. There every Pod counts as
// restarted, every threshold as passed, and every call that is declared as needed.
func (r *Reader) Hypothetical() bool { return r.store.Base() != nil }

// Removed reports whether the request takes the object away.
func (r *Reader) Removed(key object.Key) bool {
	_, removed := r.store.Removed(key)
	return removed
}

// Fork returns a reader of the same snapshot with no gaps yet.
func (r *Reader) Fork() *Reader { return &Reader{pass: r.pass, snapshot: r.snapshot} }

// Aside runs lookups that only add to an answer. What they cannot read takes nothing from it, and what is pending still counts.
func (r *Reader) Aside(look func(*Reader)) {
	own := r.Fork()
	look(own)
	r.Pending = r.Pending || own.Pending
}

// Simulate returns a reader for which these objects count as being deleted.
func (r *Reader) Simulate(wouldDelete map[object.Key]bool) *Reader {
	simulated := r.Over(r.store)
	simulated.wouldDelete = wouldDelete
	return simulated
}

// Simulated reports whether this is a preflight.
func (r *Reader) Simulated() bool { return r.wouldDelete != nil }

// WouldDelete reports whether the simulated deletion takes the object.
func (r *Reader) WouldDelete(key object.Key) bool { return r.wouldDelete[key] }

// Deleting reports whether the object is being deleted, or would be.
func (r *Reader) Deleting(o *object.Object) bool { return o.Deletion != nil || r.wouldDelete[o.Key()] }

// Store gives access to histories and tombstones, which have no coverage.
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

// PassedFor is Passed for a deadline that a change to the object would have moved. For a stale object the clock stops,
// since a Lease or a grace period would otherwise seem to expire for that reason alone.
func (r *Reader) PassedFor(o *object.Object, moment time.Time) bool {
	if stale := r.recordIfStale(o); stale != nil {
		return stale.Since.After(moment)
	}
	if o.Deletion != nil && !o.Deletion.Seen.IsZero() {
		return o.Deletion.Seen.After(moment)
	}
	return r.Passed(moment)
}

// Lasted reports whether a state of the object that began at since has gone on for at least the threshold.
// An age that is only a lower bound is never too short.
func (r *Reader) Lasted(o *object.Object, since time.Time, threshold time.Duration) bool {
	return threshold <= 0 || r.Hypothetical() || r.PassedFor(o, since.Add(threshold-1)) || r.Undated()
}

// Undated reports whether the clock is only a lower bound, so that a moment which has not passed by it may well have.
func (r *Reader) Undated() bool {
	home := r.store.Discovery("")
	return home != nil && home.Undated
}

// AgeIsLowerBound reports whether the object may have been read later than the clock says.
func (r *Reader) AgeIsLowerBound(o *object.Object) bool {
	return r.Undated() || o.Deletion != nil && o.Deletion.Seen.After(r.now)
}

// Close writes down what the diagnosis needs and how long it holds. Any later lookup panics, because the store moves on.
func (r *Reader) Close(d *answer.Diagnosis) {
	d.Pending, d.ValidUntil = r.anyPending || r.awaitsProbe, r.validUntil
	d.Needs = make([]object.Need, 0, len(r.needs))
	for scope, lacking := range r.needs {
		d.Needs = append(d.Needs, object.Need{Scope: scope, Lacking: lacking, Bodies: scope.Select == object.ByName && r.listedFull[scope.Key]})
	}
	for _, asked := range r.requests {
		// Which workloads fail is known only once all has loaded, and a list must not read more logs than its share.
		if !asked.forList || !r.anyPending {
			d.Needs = append(d.Needs, object.Need{Read: &asked.Request})
		}
	}
	*r.pass, *r.snapshot = pass{}, snapshot{}
}

type memo struct {
	value any
	gaps  Gaps
}

// Memo computes a value once in a diagnosis, and passes its gaps on to every reader that uses it.
func Memo[K comparable, V any](r *Reader, key K, compute func(*Reader) V) V {
	m, known := r.memos[key]
	if !known {
		inner := r.Fork()
		m.value = compute(inner)
		m.gaps = inner.Gaps
		r.memos[key] = m
	}
	r.AddGaps(m.gaps)
	return m.value.(V)
}
