package store

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/holdup/holdup/model/object"
)

var (
	noon      = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	podType   = &object.Type{Kind: object.Pod, Version: "v1"}
	eventType = &object.Type{Kind: object.Event, Version: "v1"}
)

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

// version is a Pod at a resource version. Without a body it is metadata alone.
func version(number int, body string) *object.Object {
	o := &object.Object{Type: podType, Name: "web", UID: "u1", Created: noon, ResourceVersion: strconv.Itoa(number)}
	if body != "" {
		o.Body = object.NewBody(body, o.ResourceVersion)
	}
	return o
}

func storeOf(objects ...*object.Object) *Store {
	s := New()
	for _, o := range objects {
		s.Apply(object.Change{At: noon, Put: o})
	}
	return s
}

func warned(name, members string) *object.Object {
	return &object.Object{Type: eventType, Name: name, Body: object.NewBody(`{"type":"Warning",`+members+`}`, "")}
}

func TestWarningsOfAnObject(t *testing.T) {
	const about = `"involvedObject":{"kind":"Pod","name":"web","uid":"u1"},`
	const early, late = `"lastTimestamp":"2030-01-01T12:01:00Z"`, `"lastTimestamp":"2030-01-01T12:02:00Z"`
	pod, node := version(1, ""), &object.Object{Type: &object.Type{Kind: object.Node}, Name: "n1", UID: "u2"}
	for _, c := range []struct {
		name    string
		subject *object.Object
		events  [][2]string
		want    string
	}{
		{"newest first", pod, [][2]string{{"a", about + `"message":"a",` + early}, {"b", about + `"message":"b",` + late}}, "[b x1 a x1]"},
		{"new style", pod, [][2]string{{"a", `"regarding":{"kind":"Pod","name":"web","uid":"u1"},"note":"a","series":{"count":9}`}}, "[a x9]"},
		{"repeats", pod, [][2]string{{"a", about + `"message":"a","count":2`}, {"b", about + `"message":"(combined from similar events): a","count":3`}}, "[a x5]"},
		{"an earlier version comes last", pod, [][2]string{{"a", about + `"message":"a","count":3,` + late}, {"a", about + `"message":"a","count":2,` + early}}, "[a x3]"},
		{"namesake by UID", pod, [][2]string{{"a", `"involvedObject":{"kind":"Pod","name":"web","uid":"u0"},` + late}}, "[]"},
		{"namesake by time", pod, [][2]string{{"a", `"involvedObject":{"kind":"Pod","name":"web"},"lastTimestamp":"2029-01-01T00:00:00Z"`}}, "[]"},
		{"node by name", node, [][2]string{{"a", `"involvedObject":{"kind":"Node","name":"n1","uid":"n1"},"message":"a"`}}, "[a x1]"},
		{"node of another group", node, [][2]string{{"a", `"involvedObject":{"apiVersion":"disks.example.com/v1","kind":"Node","name":"n1"}`}}, "[]"},
	} {
		s, got := New(), []string{}
		for _, e := range c.events {
			s.Apply(object.Change{Put: warned(e[0], e[1])})
			s.Apply(object.Change{Gone: warned(e[0], e[1])})
		}
		for _, w := range s.Warnings(c.subject) {
			got = append(got, fmt.Sprint(w.Message, " x", w.Count))
		}
		expect(t, c.name, got, c.want)
	}
}

func TestEventsAreBounded(t *testing.T) {
	s := New()
	for i := range 2 * maxEventsPerObject {
		s.Apply(object.Change{Put: warned(strconv.Itoa(i), fmt.Sprintf(`"involvedObject":{"kind":"Pod","name":"web","uid":"u1"},"message":"%d"`, i))})
	}
	expect(t, "of one object", len(s.Warnings(version(1, ""))), strconv.Itoa(maxEventsPerObject))
	for i := range maxEvents {
		s.Apply(object.Change{Put: warned("a", fmt.Sprintf(`"involvedObject":{"name":"%d"}`, i))})
	}
	if all := len(s.AllWarnings()); all > maxEvents || all < maxEvents/2 {
		t.Errorf("%d events are kept", all)
	}
}

func ready(status string) string {
	return `{"status":{"conditions":[7,{"status":[]},{"type":"Ready","status":` + status + `,"lastTransitionTime":5}]}}`
}

func TestHistories(t *testing.T) {
	s := storeOf(version(1, ready(`true`)), version(2, ready(`"False"`)))
	s.Apply(object.Change{At: noon, Put: version(3, ready(`"Unknown"`)), Listed: true})
	var got []string
	for _, transition := range s.History(version(3, "")).Transitions() {
		got = append(got, fmt.Sprint(transition.To, ":", transition.Observed))
	}
	expect(t, "observed", got, "[True:false False:true Unknown:false]")
	for i := range 2 * maxTransitions {
		s.Apply(object.Change{At: noon, Put: version(4+i, ready(strconv.FormatBool(i%2 == 0)))})
	}
	expect(t, "bound", len(s.History(version(0, "")).Transitions()), strconv.Itoa(maxTransitions))
	for range 2 * maxTombstones {
		s.Apply(object.Change{Put: version(1, "")})
		s.Apply(object.Change{Gone: version(1, "")})
	}
	expect(t, "tombstones and histories", []int{len(s.Tombstones("", object.Pod)), len(s.histories)}, fmt.Sprint([]int{maxTombstones, 0}))
}

func TestStreamsAreMerged(t *testing.T) {
	key, namesake := version(0, "").Key(), version(3, "")
	namesake.UID, namesake.Created = "u0", noon.Add(-time.Hour)
	o := storeOf(version(10, ""), version(9, `{"a":9}`), version(8, `{"a":8}`), namesake).Get(key)
	expect(t, "newest of each", []string{o.UID, o.ResourceVersion, o.Body.JSON()}, `[u1 10 {"a":9}]`)

	s := New()
	s.Apply(object.Change{Fetched: version(1, "{}")})
	expect(t, "a body brings nothing back", s.Get(key) == nil, "true")

	first, forced := version(1, ""), version(2, "")
	first.Deletion, forced.Deletion = &object.Deletion{Requested: noon}, &object.Deletion{Requested: noon.Add(time.Hour)}
	expect(t, "a forced delete keeps the first request", storeOf(first, forced).Get(key).Deletion.Requested, noon.String())
}

func TestMirrorsCountOnce(t *testing.T) {
	deletion := &object.Deletion{}
	s := storeOf(
		&object.Object{Type: &object.Type{Kind: object.Kind{Group: "example.com", Name: "Area"}}, Name: "shop", UID: "u1", Deletion: deletion},
		&object.Object{Type: &object.Type{Kind: object.Namespace}, Name: "shop", UID: "u1", Deletion: deletion})
	expect(t, "terminating", s.Terminating(), "[Namespace shop]")
}
