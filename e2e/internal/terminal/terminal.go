// Package terminal runs a program on a pseudo-terminal, and shows what a person would see there.
package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/holdup/holdup/e2e/internal/poll"
)

// Keys that have no letter.
const (
	Enter  = "\r"
	Escape = "\x1b"
	Down   = "\x1b[B"
	CtrlC  = "\x03"
	CtrlP  = "\x10"
)

// keyPause keeps two keys from arriving in one read, where they would pass for pasted text or a key with Alt.
const keyPause = 150 * time.Millisecond

// Options describe a terminal.
type Options struct {
	Width, Height int
	// Mute answers no query, such as for the background colour or the cursor's position.
	Mute bool
}

// Terminal is a program on a terminal.
type Terminal struct {
	command         *exec.Cmd
	master, device  *os.File
	modesAtStart    *term.State
	modesAtExit     *term.State
	drained, exited chan struct{}

	mutex    sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
}

// Start runs the command as the leader of a session on a new terminal.
func Start(command *exec.Cmd, options Options) (*Terminal, error) {
	master, device, err := open()
	if err != nil {
		return nil, err
	}
	t := &Terminal{
		command: command, master: master, device: device,
		drained: make(chan struct{}), exited: make(chan struct{}),
		emulator: vt.NewEmulator(options.Width, options.Height),
	}
	command.Stdin, command.Stdout, command.Stderr = device, device, device
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if t.modesAtStart, err = term.GetState(int(device.Fd())); err == nil {
		err = t.Resize(options.Width, options.Height)
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, master.Close(), device.Close())
	}

	var replies io.Writer = master
	if options.Mute {
		replies = io.Discard
	}
	go func() {
		_, _ = io.Copy(replies, t.emulator)
		_, _ = io.Copy(io.Discard, t.emulator) // After a hang-up, a reply that nobody reads would block the emulator.
	}()
	go t.display()
	go t.reap()
	return t, nil
}

// open returns a pseudo-terminal whose master can be closed during a read, which a hang-up needs.
func open() (master, device *os.File, err error) {
	blocking, device, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = blocking.Close() }()
	// A child forked in between would inherit the master, and keep the line open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	descriptor, err := syscall.Dup(int(blocking.Fd()))
	if err != nil {
		return nil, nil, errors.Join(err, device.Close())
	}
	syscall.CloseOnExec(descriptor)
	err = syscall.SetNonblock(descriptor, true)
	return os.NewFile(uintptr(descriptor), blocking.Name()), device, err
}

func (t *Terminal) display() {
	defer close(t.drained)
	data := make([]byte, 1<<16)
	for {
		count, err := t.master.Read(data)
		t.mutex.Lock()
		t.raw.Write(data[:count])
		_, _ = t.emulator.Write(data[:count])
		t.mutex.Unlock()
		if err != nil {
			return
		}
	}
}

func (t *Terminal) reap() {
	_ = t.command.Wait()                                 // The exit code tells the rest.
	t.modesAtExit, _ = term.GetState(int(t.device.Fd())) // After a hang-up there are none.
	_ = t.device.Close()
	<-t.drained
	// Emulator.Close is not safe during a read; closing its pipe is.
	if pipe, ok := t.emulator.InputPipe().(io.Closer); ok {
		_ = pipe.Close()
	}
	close(t.exited)
}

// Press sends keys, or runs of typed text, one after the other.
func (t *Terminal) Press(keys ...string) error {
	for _, key := range keys {
		if _, err := t.master.WriteString(key); err != nil {
			return err
		}
		time.Sleep(keyPause)
	}
	return nil
}

// Resize changes the size of the window.
func (t *Terminal) Resize(width, height int) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.emulator.Resize(width, height)
	return pty.Setsize(t.device, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Signal sends the program a signal.
func (t *Terminal) Signal(signal os.Signal) error { return t.command.Process.Signal(signal) }

// HangUp drops the line, as a lost SSH connection does.
func (t *Terminal) HangUp() error { return t.master.Close() }

// Close ends the program, if it still runs, and frees the terminal.
func (t *Terminal) Close() {
	_ = t.command.Process.Kill()
	_ = t.master.Close()
	<-t.exited
}

// Wait returns the exit code once all output is on the screen. It is -1 after a fatal signal.
func (t *Terminal) Wait() (int, error) {
	select {
	case <-t.exited:
		return t.command.ProcessState.ExitCode(), nil
	case <-time.After(poll.Patience):
		return -1, fmt.Errorf("still running after %s:\n%s", poll.Patience, t.Screen())
	}
}

// Restored says what, if anything, the program left changed. Call it after Wait.
func (t *Terminal) Restored() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case t.emulator.IsAltScreen():
		return errors.New("the alternate screen is still on")
	case t.emulator.CursorHidden():
		return errors.New("the cursor is still hidden")
	case !reflect.DeepEqual(t.modesAtStart, t.modesAtExit):
		return errors.New("the terminal's modes were not put back")
	}
	return nil
}
