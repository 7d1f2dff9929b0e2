// Package console is the terminal console. The root routes messages and draws the frame; screens decide.
package console

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/heap"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// The smallest terminal in which the panes can be read.
const (
	minWidth  = 60
	minHeight = 15
	// framesPerSecond is also how often an idle console wakes up.
	framesPerSecond = 20
)

// Heap trades a little CPU for a smaller heap, since a console stays open for hours on a shared jump host.
var Heap = heap.Policy{Percent: 60, Floor: 32 << 20}

// Options are what a console runs on.
type Options struct {
	// Either Session or Fleet is set.
	Session *session.Session
	Fleet   *fleet.Fleet
	// Pattern names the fleet, and stays set while one cluster of it is shown. Contexts are all that the kubeconfig has.
	Pattern  string
	Contexts []string
	// Question has the namespace and the threshold to begin with.
	Question answer.Question
	Keys     keymap.Map
	Painter  *text.Painter
	// Replay is set for a recording, and Cluster for a live cluster.
	Replay  *kube.Replay
	Cluster *kube.Cluster
	Writes  Writes
	// StateDir keeps what is acknowledged. Without one, that ends with the console.
	StateDir string
	// Notice is shown at first.
	Notice string
	// In is nil where standard input is no terminal, and the console has to open one.
	In  io.Reader
	Out io.Writer
}

// Result is how a console ended.
type Result struct {
	// Parting is the selected answer, for the scrollback.
	Parting []text.Line
	// SwitchTo is the context that the user picked. It is reached with the screen closed, since a login may prompt.
	SwitchTo string
	// Writes is the mode that it ended in.
	Writes Writes
}

// Fits says why a terminal is too small, if it is.
func Fits(width, height int) error {
	if width < minWidth || height < minHeight {
		return fmt.Errorf("the terminal is too small: %dx%d, and the console needs %dx%d", width, height, minWidth, minHeight)
	}
	return nil
}

// Run shows the console until the user quits or the context ends, and restores the terminal either way.
func Run(ctx context.Context, options Options) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	root := newApp(ctx, options)
	defer root.running.Wait()
	defer cancel()
	// A hang-up ends the input and the context at about the same time, and is no failure.
	if _, err := start(ctx, root).Run(); err != nil && ctx.Err() == nil {
		return Result{}, err
	}
	if root.switchTo != "" {
		return Result{SwitchTo: root.switchTo, Writes: root.Writes}, nil
	}
	return Result{Parting: root.browser.parting()}, nil
}

func start(ctx context.Context, root *app) *tea.Program {
	input := tea.WithInput(root.In)
	if root.In == nil {
		input = tea.WithInputTTY()
	}
	program := tea.NewProgram(starting{root, time.Now()}, input, tea.WithOutput(root.Out), tea.WithAltScreen(), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	go relay(ctx, root.Options, program)
	return program
}

// starting draws the frames that come before Bubble Tea's first flush, which would else double the wait for the first row.
type starting struct {
	*app
	since time.Time
}

func (s starting) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, command := s.app.Update(msg)
	if frame := s.View(); time.Since(s.since) < time.Second/framesPerSecond {
		_, _ = io.WriteString(s.Out, ansi.CursorHomePosition+ansi.EraseScreenBelow+strings.ReplaceAll(frame, "\n", "\r\n"))
		return s, command
	}
	return s.app, command
}

type tickMsg struct{}

// feeds returns the channel of the one session, or else that of the fleet.
func (o *Options) feeds() (views <-chan session.View, changed <-chan struct{}) {
	if o.Fleet != nil {
		return nil, o.Fleet.Changed()
	}
	return o.Session.Views(), nil
}

// relay is the one way by which background data enters.
func relay(ctx context.Context, options Options, program *tea.Program) {
	views, changed := options.feeds()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			program.Quit()
			return
		case view := <-views:
			program.Send(view)
		case <-changed:
			program.Send(fleetMsg(options.Fleet.Members()))
		case <-ticker.C:
			program.Send(tickMsg{})
		}
	}
}
