package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// repeated joins n copies of a piece of JSON, with each # replaced by the number of the copy.
func repeated(n int, piece string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(piece, "#", fmt.Sprint(i))
	}
	return strings.Join(pieces, ",")
}

const readyCondition = `"conditions":[{"type":"Ready","status":"True"}]`

// largeBodies are healthy, and have 30 to 60 KB each.
var largeBodies = []struct{ name, apiVersion, kind, body string }{
	{"plain values", "example.com/v1", "Dashboard", `"spec":{` + repeated(800, `"field#":"a value that no rule reads, number #"`) + `},"status":{` + readyCondition + `}`},
	{"references", "example.com/v1", "Pipeline", `"spec":{"steps":[` + repeated(300, `{"name":"step-#","env":[{"name":"TOKEN_#","valueFrom":{"secretKeyRef":{"name":"login-#","key":"token"}}}]}`) + `]},"status":{` + readyCondition + `}`},
	{"parts with conditions", "example.com/v1", "Ring", `"status":{` + readyCondition + `,"members":[` +
		repeated(200, `{"name":"member-#","phase":"Running","conditions":[{"type":"Ready","status":"True","reason":"Serving","message":"member # serves requests","lastTransitionTime":`+longAgo+`}]}`) + `]}`},
	{"parts by name", "example.com/v1", "Workflow", `"status":{"phase":"Succeeded","nodes":{` + repeated(300, `"step-#":{"name":"step-#","phase":"Succeeded","message":"step # has finished without errors","type":"Pod"}`) + `}}`},
	{"a long message", "example.com/v1", "Plan", `"status":{"message":"` + repeated(1500, "resource # is unchanged") + `",` + readyCondition + `}`},
	{"an inventory", "argoproj.io/v1alpha1", "Application", `"status":{"health":{"status":"Healthy"},"sync":{"status":"Synced"},"resources":[` +
		repeated(300, `{"group":"apps","version":"v1","kind":"Deployment","namespace":"shop","name":"service-#","status":"Synced","health":{"status":"Healthy"}}`) + `]}`},
}

// BenchmarkLargeBodies reports the heap that custom resources take once their problems have been listed.
func BenchmarkLargeBodies(b *testing.B) {
	for _, large := range largeBodies {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", large.name, n), func(b *testing.B) {
				before, intake := liveHeap(), model.NewIntake(nil)
				var g *generator
				for b.Loop() {
					g = newGenerator(b)
					t := g.Serve("", large.apiVersion, large.kind, true)
					for i := range n {
						o, err := intake.Decode(t, fmt.Sprintf(`{"metadata":{"namespace":"shop","name":"n%d","uid":"%[1]d"},%s}`, i, large.body))
						if err != nil {
							b.Fatal(err)
						}
						g.Apply(object.Change{At: g.Now, Put: o, Listed: true})
					}
					if listed := len(g.Ask(listProblems).Problems); listed > 2 {
						b.Fatalf("%d problems are listed", listed)
					}
				}
				b.ReportMetric(liveHeap()-before, "live-MiB")
				loaded := b.Elapsed()
				b.StartTimer()
				g.Diagnose(listProblems, g.Now)
				b.StopTimer()
				b.ReportMetric(float64((b.Elapsed() - loaded).Milliseconds()), "ms/later-diagnosis")
			})
		}
	}
}
