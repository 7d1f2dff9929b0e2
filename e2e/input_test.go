package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/terminal"
)

// saysOneLine demands a single line on stderr that holds the given words, in any letter case, and no other output.
func (j *job) saysOneLine(words ...string) {
	j.t.Helper()
	line := strings.TrimSpace(j.stderr.String())
	if line == "" || strings.Contains(line, "\n") || j.stdout.String() != "" {
		j.t.Errorf("%s: want one line on stderr alone, got:\n%s", j.call, j.output())
	}
	wantText(j.t, strings.ToLower(line), words...)
}

func TestBadConnection(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*bench){
		"no kubeconfig": func(b *bench) {
			newUser(b.t).start("stuck").exits(exitFailed).saysOneLine("kubeconfig")
		},
		"unknown context": func(b *bench) {
			b.start("stuck", "--context", "atlantis").exits(exitFailed, exitWrongCall).saysOneLine("atlantis")
		},
		"server drops every request": func(b *bench) {
			b.throughProxy().Inject(proxy.Drop())
			b.start("stuck").exits(exitFailed).saysOneLine("127.0.0.1")
		},
		"server never answers": func(b *bench) {
			b.throughProxy().Inject(proxy.Delay(time.Hour))
			b.start("stuck").exits(exitFailed).saysOneLine("127.0.0.1")
		},
		"rejected token": func(b *bench) {
			access := b.cluster.Admin()
			access.Token = "not-a-token"
			b.connect(access)
			failed := b.start("stuck").exits(exitFailed)
			failed.saysOneLine()
			if !regexp.MustCompile(`(?i)unauthorized|credential|token`).MatchString(failed.output()) {
				b.t.Errorf("the cause is not named: %s", failed.output())
			}
		},
	} {
		t.Run(name, func(t *testing.T) { test(sharedBench(t)) })
	}
}

func TestBadNames(t *testing.T) {
	b := sharedBench(t)
	b.held("quarterly-figures")
	b.start("why", "gizmo/one").exits(exitFailed, exitWrongCall).saysOneLine("gizmo")
	b.start("why", "configmap/quarterly-figuers", "-n", b.namespace).exits(exitFailed).saysOneLine("quarterly-figures")
	b.start("why", "configmap/quarterly-figures", "-n", "default").exits(exitFailed).saysOneLine(b.namespace)
	b.start("stuck", "--from", b.write("notes.txt", "\x00\x01 not a recording")).exits(exitFailed).saysOneLine("notes.txt")
	b.start("stuck", "--from", "absent.json").exits(exitFailed).saysOneLine("absent.json")
}

func TestWaysToNameAnObject(t *testing.T) {
	b := sharedBench(t)
	held := b.held("settings")
	access := b.cluster.Admin()
	access.Namespace = b.namespace
	b.connect(access)
	for _, address := range [][]string{{"cm/settings"}, {"ConfigMaps", "settings"}, {"configmap", b.namespace + "/settings"}} {
		b.expect(stage.Expectation{Command: with([]string{"why"}, address...), Object: held})
	}

	north, south := stage.Kind{APIVersion: "north.example.com/v1", Name: "Gate"}, stage.Kind{APIVersion: "south.example.com/v1", Name: "Gate"}
	b.Managed(north, b.namespace, "both")
	b.Managed(south, b.namespace, "both")
	only := b.Managed(south, b.namespace, "only")
	b.expect(stage.Expectation{Command: []string{"why", "gate/only"}, Object: only, Says: []string{south.APIVersion}})
	wantText(t, b.start("why", "gate/both").exits(exitFailed, exitWrongCall).output(), north.Group(), south.Group())
	wantText(t, b.run("why", "gates.north.example.com/both", "-o", "json"), north.APIVersion)
}

func TestWrongCalls(t *testing.T) {
	b := sharedBench(t)
	for _, call := range [][]string{
		{"unstick"}, {"stuck", "--sideways"}, {"stuck", "-o", "xml"}, {"stuck", "--older-than", "soon"},
		{"stuck", "--actor", "intern"}, {"stuck", "--cause", "Gremlins"}, {"why"}, {"record"},
	} {
		complaint := b.start(call...).exits(exitWrongCall).stderr.String()
		wantText(t, complaint, "--help")
		if strings.Count(complaint, "\n") > 2 {
			t.Errorf("%v: want one line and a pointer, got:\n%s", call, complaint)
		}
	}
}

func TestTerminalTooSmall(t *testing.T) {
	sharedBench(t).openOn(terminal.Options{Width: 50, Height: 10}).await("too small")
}
