// Package noquery stops Bubble Tea v1 from asking the terminal for its background colour, which it does as it is
// initialised and which takes five seconds where no answer comes. holdup uses the terminal's own palette instead.
//
// The query is skipped on a dumb terminal, so this package poses as one until Restore. Go initialises the first
// package, in import path order, whose imports are ready. This one imports only os, and so runs before the
// golang.org/x and os/… packages that Bubble Tea has to wait for. It must import nothing else.
package noquery

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore gives TERM its value back.
func Restore() {
	if wasSet {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
