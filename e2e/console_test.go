package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
	"github.com/holdup/holdup/model/answer"
)

// copyCommand presses the key that copies, and returns what reached the clipboard.
func (s *screen) copyCommand() string {
	s.t.Helper()
	s.press("c")
	must(s.t, s.Await(func(string) error {
		if s.Clipboard() == "" {
			return errors.New("nothing was copied")
		}
		return nil
	}))
	return s.Clipboard()
}

func TestConsoleFollowsADeletion(t *testing.T) {
	b := sharedBench(t)
	console := b.watch()
	held := b.held("invoices")
	console.await(held.String(), "Why", "Timeline", "Warnings")

	b.Report(held, stage.Event{Source: "archiver", Reason: "UploadFailed", Message: "the bucket is full", Count: 7})
	console.await("* archiver reported", "(x7 over 1", "the bucket is full")

	// The mark is brief, so look for it in all that was drawn.
	drawn := len(console.Raw())
	b.SetFinalizers(held)
	must(t, console.Await(func(string) error { return holds(console.Raw()[drawn:], "gone") }))
}

func TestConsoleExtendsANodesTimeline(t *testing.T) {
	b := sharedBench(t)
	pod, node := b.podOnLostNode()
	console := b.watch()
	console.await(pod.String(), string(answer.NodeUnreachable), "NodeStatusUnknown")

	b.SetReadiness(node, stage.NotReady)
	console.await("NodeStatusUnknown", "KubeletNotReady")

	copied := console.copyCommand()
	wantText(t, copied, "# ", "kubectl", homeContext, node.Name)
	must(t, console.Resize(80, 24))
	console.await(pod.String())
	console.awaitHeader(live)
}

func TestConsoleKeys(t *testing.T) {
	b := sharedBench(t)
	first, second := b.held("apples"), b.held("pears")
	unserved := b.LoadBalancer(stage.Service.In(b.namespace, "unserved"))
	b.Report(unserved, stage.Event{Source: "cloud", Reason: "Refused", Message: "no address is free"})
	unhealthy := b.Pool(b.namespace, 2).Add(stage.Unreachable, time.Minute)
	bystander := b.Create(stage.ConfigMap.In(b.namespace, "zucchini-recipes"), "data: {course: starter}")
	console := b.watch()
	console.await("2 ConfigMaps", "service/unserved")
	console.press("1")
	console.await(first.String(), second.String())

	for _, visit := range []struct{ key, shows, back string }{
		{"2", unserved.String(), "1"},
		{"3", unhealthy.Name, "1"},
		{"4", "no address is free", "1"},
		{"y", "deletionTimestamp", terminal.Escape},
		{"f", stage.HoldFinalizer, terminal.Escape},
		{"?", "describe it", terminal.Escape},
	} {
		console.press(visit.key)
		console.await(visit.shows)
		console.press(visit.back)
		console.await(first.String(), second.String())
	}

	console.press("/", "pears", terminal.Enter)
	console.awaitNo(first.String())
	console.await(second.String())
	console.press(terminal.Escape)
	console.await(first.String())

	console.find(bystander)
	console.press("y")
	console.await("name: " + bystander.Name)
}

func TestConsoleTriesADeletionOut(t *testing.T) {
	b := sharedBench(t)
	resource, workload, _ := b.operated(stage.Operator{Health: stage.ScaledToZero})
	console := b.watch()
	console.find(resource)
	b.wantUnchanged(resource, func() {
		console.press("p")
		console.await(string(answer.ControllerDown), workload.Name)
	})
}

func TestConsoleShowsARemediationKeptAcrossASwitch(t *testing.T) {
	b := sharedBench(t)
	pool := b.Pool(b.namespace, 3)
	node := pool.Add(stage.Unreachable, time.Hour)
	pool.Remediate(node)
	console := b.watch()
	console.press("r")
	awaitState := func(state answer.RemediationState) {
		t.Helper()
		must(t, console.Await(func(text string) error {
			for line := range strings.Lines(text) {
				if holds(line, node.Name, string(state)) == nil {
					return nil
				}
			}
			return fmt.Errorf("no line says that %s is %s", node, state)
		}))
	}
	awaitState(answer.Remediating)
	b.SetReadiness(node, stage.NotReady)
	awaitState(answer.Kept)
}

func TestConsoleRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*screen) error{
		"q":       func(console *screen) error { return console.Press("q") },
		"ctrl+c":  func(console *screen) error { return console.Press(terminal.CtrlC) },
		"SIGTERM": func(console *screen) error { return console.Signal(syscall.SIGTERM) },
		"SIGHUP":  func(console *screen) error { return console.Signal(syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			held := b.held("invoices")
			console := b.watch()
			console.await(held.String())
			must(t, leave(console))
			_, err := console.Wait()
			must(t, errors.Join(err, console.Restored()))
			if name == "q" {
				console.exits(exitDone)
				wantText(t, console.Screen(), held.Name)
			}
		})
	}
}

func TestConsoleEndsOnHangUp(t *testing.T) {
	console := sharedBench(t).watch()
	must(t, console.HangUp())
	_, err := console.Wait()
	must(t, err)
}

// A program that asks such a terminal for its colours waits seconds for the answer.
func TestTerminalThatAnswersNoQuery(t *testing.T) {
	b := sharedBench(t)
	held := b.held("invoices")
	mute := roomy
	mute.Mute = true
	command := b.openOn(mute, with(stage.ListStuck, "-n", b.namespace)...)
	command.exits(exitDone)
	wantText(t, command.Screen(), held.Name)
	wantNoText(t, command.Raw(), "\x1b]11;?", "\x1b]10;?")
	b.openOn(mute, "-n", b.namespace, "--older-than", "0s").await(held.String())
}

func TestConsoleWithoutColour(t *testing.T) {
	b := sharedBench(t)
	b.env = append(b.env, "NO_COLOR=1")
	held := b.held("invoices")
	console := b.watch()
	console.await(held.String())
	if colour := regexp.MustCompile(`\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7]|10[0-7])[;m]`).FindString(console.Styled()); colour != "" {
		t.Errorf("the screen has the colour %q", colour)
	}
}
