// Package child runs programs that cannot outlive their parent, however it ends.
package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/holdup/holdup/e2e/internal/poll"
)

// tether leaves a subshell reading a pipe from the parent, and becomes the program. When the pipe
// closes the subshell kills its own process group. Unlike Pdeathsig, this works beyond Linux.
const tether = `(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// Process is a running program.
type Process struct {
	command *exec.Cmd
	exited  chan struct{}
}

// Start runs the command, which it takes over, in a process group of its own.
func Start(command *exec.Cmd) (*Process, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()

	program := command.Path
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", tether, "sh", program}, command.Args[1:]...)
	command.ExtraFiles = []*os.File{theirs}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", program, err), ours.Close())
	}
	process := &Process{command, make(chan struct{})}
	go func() {
		_ = command.Wait() // The exit code tells the rest.
		_ = ours.Close()
		close(process.exited)
	}()
	return process, nil
}

// Signal sends a signal to the program alone.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, which is -1 after a fatal signal. It kills a program that outlasts poll.Patience.
func (p *Process) Wait() (int, error) {
	select {
	case <-p.exited:
		return p.command.ProcessState.ExitCode(), nil
	case <-time.After(poll.Patience):
		p.Kill()
		return -1, fmt.Errorf("still running after %s", poll.Patience)
	}
}

// Kill ends the program, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // It fails only if the program has ended.
	<-p.exited
}
