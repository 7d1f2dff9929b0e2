package query

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Readiness returns the home cluster's /readyz, or nil. A live source reads it unasked, and no answer is settled
// before that: an API server without etcd serves an old cache as if it were current.
func (r *Reader) Readiness() *object.Reading {
	if r.Hypothetical() {
		return nil
	}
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
	if !r.Hypothetical() && r.Lasted(o, o.Created, silenceTime) {
		r.unavailable(o.Key(), object.NoStatus, "some have no status, so their health is not known")
	}
}

type request struct {
	object.Request
	// A quiet read only adds leads, so that its failure is no blind spot.
	forList, quiet bool
}

// readFew is read for a subject of which one answer asks for no more than so many.
func (r *Reader) readFew(resource string, wanted request, most int) *object.Reading {
	if _, known := r.requests[wanted.Probe]; !known {
		if r.asked[wanted.Subject]++; r.asked[wanted.Subject] > most {
			r.RecordFailure(resource, &object.Reading{Probe: wanted.Probe, Reason: object.NotRead, Message: fmt.Sprint("one answer reads no more than ", most)})
			return nil
		}
	}
	return r.read(resource, wanted)
}

// read asks for a probe. It returns nil while that is pending, and where it failed, which is a gap under the name of the resource.
func (r *Reader) read(resource string, wanted request) *object.Reading {
	reading := r.store.Reading(wanted.Probe)
	if r.Origin() != object.Recording {
		if known, asked := r.requests[wanted.Probe]; !asked || known.forList {
			r.requests[wanted.Probe] = wanted
		}
		if reading == nil {
			r.Pending, r.awaitsProbe = true, true
		}
	}
	if reading != nil && reading.Reason != "" {
		if !wanted.quiet {
			r.RecordFailure(resource, reading)
		}
		return nil
	}
	return reading
}

const (
	podLogs = "pods/log"
	// maxLogged is how many workloads' logs the lists of one diagnosis read.
	maxLogged = 32
)

// Log returns what is kept of a container's log, or nil. Run tells its runs apart. A list names the workload that it
// reads for, and gets the logs of only the first few. Quiet is for a log of which nothing suggests that it matters.
func (r *Reader) Log(from object.LogSource, run string, about, listed object.Key, quiet bool) *object.LogReport {
	if r.Hypothetical() {
		return nil
	}
	wanted := request{object.Request{Probe: object.Probe{Subject: object.Log, Of: from.Pod, Container: from.Container, About: about}, Version: run, From: from}, listed.Name != "", quiet}
	if wanted.forList && !r.logged[listed] && r.Origin() != object.Recording {
		if len(r.logged) == maxLogged {
			r.RecordFailure(podLogs, &object.Reading{Probe: wanted.Probe, Reason: object.NotRead, Message: fmt.Sprintf("a list reads the logs of %d workloads; why reads any", maxLogged)})
			return nil
		}
		r.logged[listed] = true
	}
	if reading := r.read(podLogs, wanted); reading != nil {
		return reading.Log
	}
	return nil
}

// Allow says whether Secret and Usage may ask for anything.
func (r *Reader) Allow(secrets, volumes bool) { r.readsSecrets, r.readsVolumes = secrets, volumes }

// ReadsVolumes reports whether Usage may ask for anything.
func (r *Reader) ReadsVolumes() bool { return r.readsVolumes && !r.Hypothetical() }

// Usage returns what the kubelet of a Node says of a claim, or else why that is not known.
func (r *Reader) Usage(node, claim object.Key) (usage object.Usage, whyNot string) {
	const mostNodes = 8
	probe := object.Probe{Subject: object.Volumes, Of: node}
	if r.Origin() != object.Live {
		return usage, "a file does not hold it"
	}
	reading := r.readFew("nodes/proxy", request{Request: object.Request{Probe: probe}, quiet: true}, mostNodes)
	if reading == nil {
		if failed := r.store.Reading(probe); failed != nil && failed.Reason == object.Forbidden {
			return usage, "that takes the right to get nodes/proxy"
		}
		return usage, "its kubelet did not answer"
	}
	if at := slices.IndexFunc(reading.Usage, func(u object.Usage) bool { return u.Namespace == claim.Namespace && u.Name == claim.Name }); at >= 0 {
		return reading.Usage[at], ""
	}
	return usage, "its driver reports no usage"
}

// ReadsSecrets reports whether Secret may return anything.
func (r *Reader) ReadsSecrets() bool { return r.readsSecrets && r.Origin() != object.Recording }

// Secret returns a Secret whose body holds the names and dates that were derived from its data, or nil.
func (r *Reader) Secret(o *object.Object) *object.Object {
	if !r.ReadsSecrets() || r.Hypothetical() {
		return nil
	}
	const most = 200
	reading := r.readFew("secrets", request{Request: object.Request{Probe: object.Probe{Subject: object.SecretData, Of: o.Key()}, Version: o.ResourceVersion}}, most)
	if reading == nil {
		return nil
	}
	read := *o
	read.Body = object.NewBody(string(reading.Derived), "")
	return &read
}
