package changes_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

// BenchmarkChanges asks as the console does, of 50,000 objects that were all created and edited within the hour.
func BenchmarkChanges(b *testing.B) {
	for _, managers := range []int{0, 3} {
		b.Run(fmt.Sprint(managers, " managers"), func(b *testing.B) {
			c := fixture.New(b, model.Settings{})
			kind := c.Serve("", "example.com/v1", "Widget", true)
			for i := range 50_000 {
				created := metav1.NewTime(c.Now.Add(-time.Duration(100+i%3000) * time.Second))
				later, name := metav1.NewTime(created.Add(time.Minute)), fmt.Sprint("widget-", i)
				meta := &metav1.ObjectMeta{Namespace: fmt.Sprint("team-", i%100), Name: name, UID: types.UID(name), CreationTimestamp: created}
				meta.ManagedFields = []metav1.ManagedFieldsEntry{
					{Manager: "helm", Time: &created},
					{Manager: "kubectl-edit", Time: &later, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:size":{}}}`)},
					{Manager: "operator", Time: &later, Subresource: "status"},
				}[:managers]
				c.Apply(object.Change{Put: model.NewIntake(nil).FromMetadata(kind, meta)})
			}
			for b.Loop() {
				c.Diagnose(answer.Question{ChangesSince: time.Hour, MaxChanged: 500}, c.Now)
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "live-MiB")
			runtime.KeepAlive(c)
		})
	}
}
