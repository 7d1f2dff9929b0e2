package query

import (
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Readiness returns the home cluster's /readyz, or nil. A live source reads it unasked, and no answer is settled
// before that: an API server without etcd serves an old cache as if it were current.
func (r *Reader) Readiness() *object.Reading {
	reading := r.store.Reading(object.Probe{Subject: object.Readiness})
	if home := r.store.Discovery(""); reading == nil && home != nil && home.HasReadiness && Status(r.store).StaleSince.IsZero() {
		r.record(syncState{presence: answer.Pending})
	}
	return reading
}

// RecordFailure records, as a gap and a blind spot, that something other than a kind could not be read.
func (r *Reader) RecordFailure(resource string, reading *object.Reading) {
	key := object.Key{Cluster: reading.Of.Cluster, Kind: object.Kind{Name: resource}}
	r.record(r.unavailable(key, reading.Reason, reading.Message))
}

// silenceTime is how long a controller may take to write a first status.
const silenceTime = 2 * time.Minute

// RecordSilent records, as a blind spot, an object that should have a status and has none. It lowers no confidence.
func (r *Reader) RecordSilent(o *object.Object) {
	if r.Lasted(o, o.Created, silenceTime) {
		r.unavailable(o.Key(), object.NoStatus, "some have no status, so their health is not known")
	}
}
