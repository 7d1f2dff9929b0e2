package store

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Events outlive the cluster's copies, up to these bounds.
const (
	maxEventsPerObject = 50
	maxEvents          = 20_000
	maxEventText       = 8 << 10
)

const warning = "Warning"

// Reads are the fields of the Events that the store keeps a log of.
var Reads = reads.Watch(object.Event,
	"involvedObject,regarding,type,reason,message,note,source,deprecatedSource,reportingComponent,reportingController",
	"count,deprecatedCount,firstTimestamp,deprecatedFirstTimestamp,lastTimestamp,deprecatedLastTimestamp,eventTime,series")

type event struct {
	answer.Event
	// name is that of the Event object, whose later versions replace this one.
	name string
}

type eventLog struct {
	about map[object.Key][]*event
	count int
	// stream caches the merged warnings, and everything all merged events, until the next event arrives.
	stream, everything []answer.Event
}

// eventBody holds both the core and the events.k8s.io spelling, since dumps may have either.
type eventBody struct {
	InvolvedObject, Regarding                fields.Reference
	Type, Reason, Message, Note              string
	Source, DeprecatedSource                 struct{ Component string }
	ReportingComponent, ReportingController  string
	Count, DeprecatedCount                   int
	FirstTimestamp, DeprecatedFirstTimestamp fields.Time
	LastTimestamp, DeprecatedLastTimestamp   fields.Time
	EventTime                                fields.Time
	Series                                   struct {
		Count            int
		LastObservedTime fields.Time
	}
}

func readEvent(o *object.Object) *event {
	e := object.As[eventBody](o)
	last := cmp.Or(e.Series.LastObservedTime.Time, e.LastTimestamp.Time, e.DeprecatedLastTimestamp.Time, e.EventTime.Time, o.Created)
	message := strings.TrimPrefix(cmp.Or(e.Message, e.Note), "(combined from similar events): ")
	return &event{name: o.Name, Event: answer.Event{
		Object: cmp.Or(e.InvolvedObject, e.Regarding).In(o.Type.Cluster), Type: e.Type, Reason: e.Reason,
		Source:    cmp.Or(e.Source.Component, e.DeprecatedSource.Component, e.ReportingComponent, e.ReportingController),
		Message:   strings.Clone(strings.ToValidUTF8(message[:min(len(message), maxEventText)], "")),
		Count:     cmp.Or(e.Series.Count, e.Count, e.DeprecatedCount, 1),
		FirstSeen: cmp.Or(e.FirstTimestamp.Time, e.DeprecatedFirstTimestamp.Time, e.EventTime.Time, last), LastSeen: last,
	}}
}

// eventKey leaves out the group, which emitters often omit, and a Node's namespace, which some invent.
func eventKey(key object.Key) object.Key {
	if key.Group = ""; key.Kind == object.Node || key.Kind == object.Namespace {
		key.Namespace = ""
	}
	return key
}

func (l *eventLog) add(o *object.Object) {
	arrived := readEvent(o)
	key := eventKey(arrived.Object.Key())
	// Two streams carry an event, and the slower may bring an earlier version last.
	if slices.ContainsFunc(l.about[key], func(e *event) bool { return e.name == arrived.name && e.LastSeen.After(arrived.LastSeen) }) {
		return
	}
	l.count -= len(l.about[key])
	events := append(slices.DeleteFunc(l.about[key], func(e *event) bool { return e.name == arrived.name }), arrived)
	if len(events) > maxEventsPerObject {
		// Normal events give way first.
		expendable := slices.MinFunc(events, func(a, b *event) int { return cmp.Or(strings.Compare(a.Type, b.Type), a.LastSeen.Compare(b.LastSeen)) })
		events = slices.DeleteFunc(events, func(e *event) bool { return e == expendable })
	}
	l.about[key], l.stream, l.everything = events, nil, nil
	if l.count += len(events); l.count > maxEvents {
		l.dropOldest(maxEvents / 10)
	}
}

func (l *eventLog) dropOldest(n int) {
	all := make([]*event, 0, l.count)
	for _, events := range l.about {
		all = append(all, events...)
	}
	slices.SortFunc(all, func(a, b *event) int { return a.LastSeen.Compare(b.LastSeen) })
	for _, old := range all[:n] {
		key := eventKey(old.Object.Key())
		if l.about[key] = slices.DeleteFunc(l.about[key], func(e *event) bool { return e == old }); len(l.about[key]) == 0 {
			delete(l.about, key)
		}
	}
	l.count -= n
}

// Events returns the events of every type about an object, newest first.
func (s *Store) Events(o *object.Object) []answer.Event {
	var found []answer.Event
	for _, e := range s.events.about[eventKey(o.Key())] {
		if concerns(e, o) {
			own := e.Event
			own.Object = answer.RefTo(o)
			found = append(found, own)
		}
	}
	return Merged(found)
}

// concerns keeps out the events of an earlier namesake. Node events have no dependable UID, so the name decides.
func concerns(e *event, o *object.Object) bool {
	switch {
	case o.Type.Kind == object.Node:
		return e.Object.Key().Group == "" // other groups have a kind named Node too
	case e.Object.UID != "" && o.UID != "":
		return e.Object.UID == o.UID
	}
	sameGroup := e.Object.APIVersion == "" || e.Object.Key().Group == o.Type.Group
	return sameGroup && !e.LastSeen.Before(o.Created.Add(-time.Minute))
}

// Warnings returns the warnings about an object, newest first.
func (s *Store) Warnings(o *object.Object) []answer.Event { return warningsAmong(s.Events(o)) }

// AllWarnings returns every warning, newest first. Callers must not change the result.
func (s *Store) AllWarnings() []answer.Event {
	if s.events.stream == nil {
		s.events.stream = Merged(warningsAmong(s.events.all()))
	}
	return s.events.stream
}

// AllEvents is AllWarnings for events of every type.
func (s *Store) AllEvents() []answer.Event {
	if s.events.everything == nil {
		s.events.everything = Merged(s.events.all())
	}
	return s.events.everything
}

func (l *eventLog) all() []answer.Event {
	all := make([]answer.Event, 0, l.count)
	for _, events := range l.about {
		for _, e := range events {
			all = append(all, e.Event)
		}
	}
	return all
}

func warningsAmong(events []answer.Event) []answer.Event {
	events = slices.DeleteFunc(events, func(e answer.Event) bool { return e.Type != warning })
	for i := range events {
		events[i].Type = ""
	}
	return events
}

// Merged folds repeats into one event, and sorts the result newest first. It reuses the slice.
func Merged(events []answer.Event) []answer.Event {
	if len(events) < 2 {
		return events
	}
	type identity struct {
		object                        answer.Ref
		kind, source, reason, message string
	}
	first, merged := make(map[identity]int, len(events)), events[:0]
	for _, e := range events {
		id := identity{e.Object, e.Type, e.Source, e.Reason, e.Message}
		i, repeat := first[id]
		if !repeat {
			first[id], merged = len(merged), append(merged, e)
			continue
		}
		merged[i].Count += e.Count
		merged[i].LastSeen = fields.Latest(merged[i].LastSeen, e.LastSeen)
		if e.FirstSeen.Before(merged[i].FirstSeen) {
			merged[i].FirstSeen = e.FirstSeen
		}
	}
	slices.SortFunc(merged, func(a, b answer.Event) int {
		if order := b.LastSeen.Compare(a.LastSeen); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Object.Name, b.Object.Name), a.Object.Key().Compare(b.Object.Key()),
			strings.Compare(a.Object.UID, b.Object.UID), strings.Compare(a.Type, b.Type),
			strings.Compare(a.Source, b.Source), strings.Compare(a.Reason, b.Reason), strings.Compare(a.Message, b.Message))
	})
	return merged
}
