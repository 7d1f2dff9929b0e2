// Package memo remembers what a pure function gave for the short texts that thousands of objects repeat.
package memo

import (
	"strings"
	"sync"
)

// The limits keep a cluster's texts from filling the memory.
const longest, most = 64, 4096

// Of returns a function that gives what compute gives. It is safe for concurrent use.
func Of[T any](compute func(string) T) func(string) T {
	var mutex sync.RWMutex
	known := map[string]T{}
	return func(text string) T {
		if len(text) > longest {
			return compute(text)
		}
		mutex.RLock()
		value, found := known[text]
		mutex.RUnlock()
		if found {
			return value
		}
		value = compute(text)
		mutex.Lock()
		defer mutex.Unlock()
		if len(known) == most {
			clear(known)
		}
		known[strings.Clone(text)] = value // the text may be a part of a large body
		return value
	}
}
