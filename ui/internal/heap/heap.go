// Package heap keeps the garbage collector from running all the time while a cluster loads into a small heap.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Policy is when a collection starts: once the heap has grown by Percent, and has reached Floor bytes.
type Policy struct {
	Percent int
	Floor   uint64
}

// Go's own floor is this many bytes at 100 percent, and grows with the percentage.
const goFloor = 4 << 20

func (p Policy) percentAt(live uint64) int {
	// The percentage also applies to stacks and globals, so a tiny heap counts as Go's floor.
	return max(p.Percent, int(100*p.Floor/max(live, goFloor))-100)
}

var (
	mutex   sync.Mutex
	current Policy
	start   = sync.OnceFunc(afterEachCollection)
)

// Use applies a policy from now on, unless GOGC is set.
func Use(policy Policy) {
	if os.Getenv("GOGC") != "" {
		return
	}
	mutex.Lock()
	current = policy
	mutex.Unlock()
	adjust()
	start()
}

func adjust() {
	mutex.Lock()
	defer mutex.Unlock()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(current.percentAt(live[0].Value.Uint64()))
}

func afterEachCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		adjust()
		afterEachCollection()
	}, struct{}{})
}
