package terminal

import (
	"encoding/base64"
	"fmt"
	"regexp"

	"github.com/holdup/holdup/e2e/internal/poll"
)

var clipboardWrite = regexp.MustCompile(`\x1b\]52;[a-z]*;([A-Za-z0-9+/=]*)(?:\x07|\x1b\\)`)

// Screen returns the visible text.
func (t *Terminal) Screen() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.emulator.String()
}

// Styled returns the visible cells, with their colours and attributes as ANSI sequences.
func (t *Terminal) Styled() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.emulator.Render()
}

// Raw returns every byte that the program has written.
func (t *Terminal) Raw() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.raw.String()
}

// Clipboard returns what the program last copied by OSC 52.
func (t *Terminal) Clipboard() string {
	var copied []byte
	for _, match := range clipboardWrite.FindAllStringSubmatch(t.Raw(), -1) {
		copied, _ = base64.StdEncoding.DecodeString(match[1]) // A real terminal ignores a bad payload too.
	}
	return string(copied)
}

// Await waits until check accepts the screen. It gives up early if the program ends.
func (t *Terminal) Await(check func(screen string) error) error {
	return poll.Until(func() error {
		ended := false
		select {
		case <-t.exited:
			ended = true
		default:
		}
		screen := t.Screen()
		err := check(screen)
		switch {
		case err == nil:
			return nil
		case ended:
			return poll.Final(fmt.Errorf("%w, and the program ended (%s):\n%s", err, t.command.ProcessState, screen))
		}
		return fmt.Errorf("%w:\n%s", err, screen)
	})
}
