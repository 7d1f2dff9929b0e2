// Package poll waits for a condition, so that no test has to guess how long something takes.
package poll

import (
	"fmt"
	"time"
)

// Patience is how long any wait may last. It covers the longest backoff of holdup and of
// the controllers, a minute, on a machine that is busy with other work.
const Patience = 2 * time.Minute

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

type finalError struct{ error }

// Final marks an error that waiting cannot fix.
func Final(err error) error { return finalError{err} }

// Until calls check until it returns nil. It gives up with the last error after Patience, or at once on a Final one.
func Until(check func() error) error {
	deadline := time.Now().Add(Patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check()
		if _, final := err.(finalError); final || err == nil { //nolint:errorlint // Only the check itself may end the wait.
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("still after %s: %w", Patience, err)
		}
		time.Sleep(pause)
	}
}

// Past returns once the clock has passed a moment. Timestamps count whole seconds, so it waits for the next.
func Past(moment time.Time) { time.Sleep(time.Until(moment.Truncate(time.Second).Add(time.Second))) }
