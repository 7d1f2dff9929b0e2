package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/child"
	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/poll"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/e2e/internal/tools"
	"github.com/holdup/holdup/model/answer"
)

const (
	exitDone = iota
	exitFailed
	exitWrongCall
	exitFindings
	exitBlind
)

// user runs programs with a home and a kubeconfig of the test's own, and inherits nothing but PATH.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T, contexts ...controlplane.Access) *user {
	t.Helper()
	kubectl, err := tools.Kubernetes("kubectl")
	must(t, err)
	// With no kubeconfig, client-go falls back to this address, or else to a port that may be anybody's.
	fallback := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("%s went to a server that no kubeconfig names", request.URL)
	}))
	t.Cleanup(fallback.Close)

	u := &user{t: t, home: t.TempDir()}
	u.env = []string{
		"PATH=" + strings.Join([]string{filepath.Dir(binary), filepath.Dir(kubectl), os.Getenv("PATH")}, string(os.PathListSeparator)),
		"HOME=" + u.home, "XDG_STATE_HOME=" + u.path("state"), "XDG_CONFIG_HOME=" + u.path("config"), "XDG_CACHE_HOME=" + u.path("cache"),
		"KUBECONFIG=" + u.path("kubeconfig"), "KUBERNETES_MASTER=" + fallback.URL,
		"TERM=xterm-256color", "LANG=C.UTF-8", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	if len(contexts) > 0 {
		u.connect(contexts[0], contexts[1:]...)
	}
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) connect(current controlplane.Access, others ...controlplane.Access) {
	u.t.Helper()
	must(u.t, controlplane.WriteKubeconfig(u.path("kubeconfig"), current, others...))
}

func (u *user) write(name, content string) string {
	u.t.Helper()
	must(u.t, os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	must(u.t, os.WriteFile(u.path(name), []byte(content), 0o600))
	return u.path(name)
}

// read returns a file's content, which is empty if there is no such file.
func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	if !os.IsNotExist(err) {
		must(u.t, err)
	}
	return string(content)
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = u.home, u.env
	return command
}

// job is a program that was started without a terminal.
type job struct {
	*child.Process
	t              *testing.T
	call           string
	stdout, stderr child.Buffer
}

func (u *user) spawn(program string, args ...string) *job {
	u.t.Helper()
	started := &job{t: u.t, call: filepath.Base(program) + " " + strings.Join(args, " ")}
	command := u.command(program, args...)
	command.Stdout, command.Stderr = &started.stdout, &started.stderr
	var err error
	started.Process, err = child.Start(command)
	must(u.t, err)
	u.t.Cleanup(started.Kill)
	return started
}

// start runs holdup.
func (u *user) start(args ...string) *job {
	u.t.Helper()
	return u.spawn(binary, args...)
}

// run runs holdup, which must succeed, and returns its standard output.
func (u *user) run(args ...string) string {
	u.t.Helper()
	return u.start(args...).exits(exitDone).stdout.String()
}

func (u *user) shell(script string) *job {
	u.t.Helper()
	return u.spawn("/bin/sh", "-ec", script)
}

func (j *job) output() string { return j.stdout.String() + j.stderr.String() }

// exits waits for the end, and demands one of the codes.
func (j *job) exits(codes ...int) *job {
	j.t.Helper()
	code, err := j.Wait()
	if err != nil || !slices.Contains(codes, code) {
		j.t.Fatalf("%s: exit code %d, want %v (%v)\n%s", j.call, code, codes, err, j.output())
	}
	return j
}

// await waits, while the program runs, until check passes.
func (j *job) await(check func() error) {
	j.t.Helper()
	if err := poll.Until(func() error {
		ended := j.Exited()
		err := check()
		if err != nil && ended {
			return poll.Final(fmt.Errorf("it ended: %w", err))
		}
		return err
	}); err != nil {
		j.t.Fatalf("%s: %v\n%s", j.call, err, j.output())
	}
}

// document is what a command prints as JSON.
type document[Item any] struct {
	Schema     string
	BlindSpots []answer.BlindSpot
	Items      []Item
}

func ask[Item any](u *user, args ...string) (parsed document[Item]) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.run(with(args, "-o", "json")...)), &parsed))
	if parsed.Schema != "holdup/v1" {
		u.t.Errorf("%v: the schema is %q", args, parsed.Schema)
	}
	return parsed
}

// why returns the answer about one object.
func (u *user) why(ref stage.Ref, flags ...string) answer.Item {
	u.t.Helper()
	items := ask[answer.Item](u, with(stage.Why(ref), flags...)...).Items
	if len(items) != 1 {
		u.t.Fatalf("why %s has %d items", ref, len(items))
	}
	return items[0]
}

func (u *user) expect(expectations ...stage.Expectation) {
	u.t.Helper()
	for _, expected := range expectations {
		if err := expected.Check(u.run(expected.Arguments()...)); err != nil {
			u.t.Error(err)
		}
	}
}

// with extends a command line, and leaves the original alone.
func with(command []string, more ...string) []string { return slices.Concat(command, more) }

func holds(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is missing", part)
		}
	}
	return nil
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	if err := holds(text, parts...); err != nil {
		t.Errorf("%v from:\n%s", err, text)
	}
}

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q appears in %q", part, text[max(0, at-300):min(len(text), at+300)])
		}
	}
}
