package kube

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdup/holdup/kube/internal/conn"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

const (
	// probeTimeout keeps a kubelet that does not answer from holding up the rest of the answer.
	probeTimeout = 2 * time.Second
	// probeTTL is how long a reading stands before the same thing is read again.
	probeTTL = time.Minute
	// probeBatch is how long a reading waits for others that are under way, so that one diagnosis takes them all.
	probeBatch = 100 * time.Millisecond
	// probedLines is how much of a log is read for a rule.
	probedLines = 500
)

// prober reads what a diagnosis needs beside objects, and hands on only what the model derives from that.
type prober struct {
	read func(context.Context, object.Request) (*object.Reading, error)
	now  func() time.Time

	wanted chan []object.Request
}

func newProber(now func() time.Time, read func(context.Context, object.Request) (*object.Reading, error)) *prober {
	return &prober{read: read, now: now, wanted: make(chan []object.Request, 1)}
}

// want returns the needs that are for objects.
func (p *prober) want(needs []object.Need) (rest []object.Need) {
	var requests []object.Request
	for _, need := range needs {
		if need.Read != nil {
			requests = append(requests, *need.Read)
		} else {
			rest = append(rest, need)
		}
	}
	select {
	case <-p.wanted:
	default:
	}
	p.wanted <- requests
	return rest
}

// probed is the last read of one probe.
type probed struct {
	version string
	began   time.Time
	reading *object.Reading
}

func (p *prober) run(ctx context.Context, send func([]object.Change)) {
	var requests []object.Request
	known, done, due := map[object.Probe]*probed{}, make(chan *object.Reading), time.NewTicker(probeTTL/4)
	defer due.Stop()
	var batch []object.Change
	var batchEnd <-chan time.Time
	underWay := 0
	flush := func() {
		send(batch)
		batch, batchEnd = nil, nil
	}
	for {
		select {
		case <-batchEnd:
			flush()
			continue
		case <-ctx.Done():
			return
		case requests = <-p.wanted:
		case <-due.C:
			// A later question then waits for a new read, and is not answered from an old one.
			for probe, last := range known {
				if time.Since(last.began) > probeTTL && !slices.ContainsFunc(requests, func(r object.Request) bool { return r.Probe == probe }) {
					delete(known, probe)
					send([]object.Change{{At: p.now(), Expired: &probe}})
				}
			}
		case reading := <-done:
			// A report stands where its next read fails, so that causes do not flap.
			last := known[reading.Probe]
			if last != nil && (last.reading == nil || (reading.Reason == "" || last.reading.Reason != "") && !reflect.DeepEqual(reading, last.reading)) {
				last.reading = reading
				if batch = append(batch, object.Change{At: p.now(), Reading: reading}); batchEnd == nil {
					batchEnd = time.After(probeBatch)
				}
			}
			if underWay--; underWay == 0 && len(batch) > 0 {
				flush()
			}
			continue
		}
		for _, request := range requests {
			last := cmp.Or(known[request.Probe], &probed{})
			if known[request.Probe] = last; last.version != request.Version || time.Since(last.began) > probeTTL {
				last.version, last.began = request.Version, time.Now()
				underWay++
				go p.carryOut(ctx, request, done)
			}
		}
	}
}

func (p *prober) carryOut(ctx context.Context, request object.Request, done chan<- *object.Reading) {
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	reading, err := p.read(limited, request)
	if err != nil {
		reading = &object.Reading{Reason: object.NotRead, Message: model.Redact(conn.Brief(err))}
		if apierrors.IsForbidden(err) {
			reading.Reason = object.Forbidden
		}
	}
	reading.Probe = request.Probe
	select {
	case done <- reading:
	case <-ctx.Done():
	}
}

// deriveLog reads a log with one of a source's own methods.
func deriveLog(request object.Request, now time.Time, read func(from object.LogSource, deliver func(Log)) error) (*object.Reading, error) {
	var log Log
	if err := withFallback(request.From, read, func(whole Log) { log = whole }); err != nil {
		return nil, err
	}
	return &object.Reading{Log: model.DeriveLog(log.Lines, request.About, request.From.ShowsFailure(log.Previous), now)}, nil
}

// withFallback reads the present log where the previous one is lost. While a container waits to restart, that is the crashed run's.
func withFallback(from object.LogSource, read func(object.LogSource, func(Log)) error, deliver func(Log)) error {
	var lost *Log
	err := read(from, func(log Log) {
		if log.Previous && model.LogIsLost(log.Lines) {
			lost = &log
		} else {
			deliver(log)
		}
	})
	if from.Previous = false; lost != nil && read(from, deliver) != nil {
		deliver(*lost)
	}
	return err
}

func derivedFrom(secret *object.Object, err error) (*object.Reading, error) {
	if err != nil {
		return nil, err
	}
	return &object.Reading{Derived: []byte(secret.Body.JSON())}, nil
}
