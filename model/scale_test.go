package model_test

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

const mebibyte = 1 << 20

// generator fills a cluster faster than YAML would, through the same intake and store.
type generator struct {
	*fixture.Cluster
	tb     testing.TB
	serial int
}

func newGenerator(tb testing.TB) *generator {
	return &generator{tb: tb, Cluster: fixture.New(tb, model.Settings{},
		node("dead", "Unknown"), operator{name: "db", replicas: "0"}.String())}
}

func (g *generator) decode(apiVersion, kind, namespace, name, metadata, body string) *object.Object {
	g.serial++
	o, err := model.NewIntake(nil).Decode(g.Serve("", apiVersion, kind, namespace != ""), fmt.Sprintf(
		`{"metadata":{"namespace":%q,"name":%q,"uid":"%s-%[1]s-%[2]s","resourceVersion":"%[4]d","labels":{"app":"shop"}%[5]s}%[6]s}`,
		namespace, name, kind, g.serial, metadata, body))
	if err != nil {
		g.tb.Fatal(err)
	}
	return o
}

func (g *generator) put(apiVersion, kind, namespace, name, metadata, body string) {
	g.Apply(object.Change{At: g.Now, Put: g.decode(apiVersion, kind, namespace, name, metadata, body)})
}

const deletedLongAgo = `,"deletionTimestamp":"2030-01-01T11:00:00Z"`

// incidents each add one or two objects that are stuck on one shared cause.
var incidents = []struct {
	name    string
	objects int
	add     func(g *generator, namespace, name string)
}{
	{"dead node", 1, (*generator).strandedPod},
	{"operator down", 1, func(g *generator, namespace, name string) {
		g.put("db.example.com/v1", "Database", namespace, name, deletedLongAgo+`,"finalizers":["db.example.com/cleanup"]`, "")
	}},
	{"no controller", 1, func(g *generator, namespace, name string) {
		g.put("v1", "ConfigMap", namespace, name, deletedLongAgo+`,"finalizers":["example.org/hold"]`, "")
	}},
	{"claims of stranded pods", 2, func(g *generator, namespace, name string) {
		g.strandedPod(namespace, name)
		g.put("v1", "PersistentVolumeClaim", namespace, name, deletedLongAgo+`,"finalizers":["kubernetes.io/pvc-protection"]`, "")
	}},
}

func (g *generator) strandedPod(namespace, name string) {
	g.put("v1", "Pod", namespace, name, deletedLongAgo+`,"deletionGracePeriodSeconds":30`,
		`,"spec":{"nodeName":"dead","volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"`+name+`"}}]}`)
}

// populate makes namespaces of 500 objects, in which every fifth is stuck.
func (g *generator) populate(objects int) {
	for i := range objects {
		namespace, name := "team-"+strconv.Itoa(i/500), "object-"+strconv.Itoa(i)
		if i%500 == 0 {
			g.put("v1", "Namespace", "", namespace, "", "")
		}
		if i%5 == 0 {
			incidents[i/5%3].add(g, namespace, name)
			continue
		}
		o := g.decode("v1", []string{"ConfigMap", "Secret", "Pod", "ServiceAccount"}[i%5-1], namespace, name, "", "")
		o.Body = nil
		g.Apply(object.Change{Put: o, Listed: true})
	}
}

func stuckNamespace(tb testing.TB, incident, objects int) *generator {
	g := newGenerator(tb)
	g.put("v1", "Namespace", "", "shop", deletedLongAgo, `,"spec":{"finalizers":["kubernetes"]}`)
	for i := range objects / incidents[incident].objects {
		incidents[incident].add(g, "shop", "object-"+strconv.Itoa(i))
	}
	return g
}

func expectOneGroup(tb testing.TB, d *answer.Diagnosis, items int) {
	tb.Helper()
	titles := map[string]bool{}
	for _, item := range d.Deletions {
		for _, cause := range item.Causes {
			titles[cause.Title] = true
		}
	}
	if len(d.Deletions) != items || len(titles) != 1 {
		tb.Fatalf("got %d items under %d titles, want %d under one", len(d.Deletions), len(titles), items)
	}
}

func TestNamespaceOnOneCauseIsOneGroup(t *testing.T) {
	for i, incident := range incidents {
		t.Run(incident.name, func(t *testing.T) { expectOneGroup(t, stuckNamespace(t, i, 5000).Ask(overdue), 5001) })
	}
}

func BenchmarkNamespaceOf5000(b *testing.B) {
	for i, incident := range incidents {
		b.Run(incident.name, func(b *testing.B) {
			g := stuckNamespace(b, i, 5000)
			expectOneGroup(b, g.Ask(overdue), 5001)
			b.ReportAllocs()
			for b.Loop() {
				g.Diagnose(overdue, g.Now)
			}
		})
	}
}

func BenchmarkDiagnose10000StuckOf50000(b *testing.B) {
	g := newGenerator(b)
	g.populate(50_000)
	if stuck := len(g.Ask(overdue).Deletions); stuck != 10_000 {
		b.Fatalf("%d objects are stuck", stuck)
	}
	b.ReportAllocs()
	for b.Loop() {
		g.Diagnose(brief, g.Now)
	}
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // interned strings go one cycle later
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / mebibyte
}

func BenchmarkLoadAndDiagnose(b *testing.B) {
	for _, objects := range []int{50_000, 500_000} {
		b.Run(strconv.Itoa(objects), func(b *testing.B) {
			before := liveHeap()
			var g *generator
			var d *answer.Diagnosis
			for b.Loop() {
				g = newGenerator(b)
				g.populate(objects)
				d = g.Ask(overdue)
			}
			b.ReportMetric(liveHeap()-before, "live-MiB")
			runtime.KeepAlive(g)
			runtime.KeepAlive(d)
		})
	}
}

// churn sends a Pod's whole life, a warning about it, and a Node's flapping, all under names that never come back.
func (g *generator) churn(changes int) {
	for range changes / 5 {
		name := "run-" + strconv.Itoa(g.serial)
		g.Now = g.Now.Add(time.Second)
		owned := `,"ownerReferences":[{"apiVersion":"batch/v1","kind":"Job","name":"` + name + `","uid":"` + name + `"}]`
		g.put("v1", "Pod", name, name, owned, "")
		last := g.decode("v1", "Pod", name, name, owned+deletedLongAgo, "")
		g.Apply(object.Change{At: g.Now, Put: last})
		g.Apply(object.Change{At: g.Now, Gone: last})
		g.put("v1", "Event", name, name, "", fmt.Sprintf(
			`,"type":"Warning","lastTimestamp":%q,"involvedObject":{"kind":"Pod","namespace":%[2]q,"name":%[2]q}`, g.Now.Format(time.RFC3339), name))
		g.put("v1", "Node", "", "flapping", "", `,"status":{"conditions":[{"type":"Ready","status":"False","reason":"`+name+`"}]}`)
	}
}

func BenchmarkMillionChanges(b *testing.B) {
	g := newGenerator(b)
	g.populate(50_000)
	g.churn(200_000) // fills every bounded history
	before := liveHeap()
	for b.Loop() {
		g.churn(1_000_000)
	}
	b.ReportMetric(before, "MiB-before")
	b.ReportMetric(liveHeap(), "MiB-after")
	runtime.KeepAlive(g)
}
