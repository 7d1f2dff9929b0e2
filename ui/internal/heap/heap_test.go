package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheFloorHoldsOnlyWhileTheHeapIsSmall(t *testing.T) {
	t.Setenv("GOGC", "")
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	if Use(Policy{Percent: 60, Floor: 32 << 20}); percent() != 700 {
		t.Errorf("a small heap may grow by %d%%", percent())
	}
	held := make([]byte, 40<<20)
	for deadline := time.Now().Add(time.Minute); percent() != 60; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("a large heap may grow by %d%%", percent())
		}
	}
	runtime.KeepAlive(held)
}
