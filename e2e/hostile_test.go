package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

const (
	// hostileText would retitle the window, fill the clipboard, clear the screen and break out of Markdown.
	hostileText = "before\x1b]0;retitled\a\x1b]52;c;c3RvbGVu\a\x1b[2J\u009b31m | `tick` <script>\n# injected heading\n```\nafter"
	// hostileName makes a file in the working folder if a shell interprets any part of it. RBAC objects may be named so.
	hostileName = "a'b\"c $(touch escaped) `touch escaped`|touch escaped;\ntouch escaped"
)

var hostileSequences = []string{"\x1b]0;retitled", "\x1b]52;c;c3RvbGVu", "\u009b"}

func TestHostileMessagesStayText(t *testing.T) {
	b := sharedBench(t)
	resource, _, _ := b.operated(stage.Operator{})
	b.Delete(resource)
	b.FailCleanup(resource, hostileText)
	b.Report(resource, stage.Event{Source: "widget-operator", Reason: "Failed", Message: hostileText})

	report := with([]string{"report", "--older-than", "0s"}, stage.Address(resource)...)
	for _, command := range [][]string{stage.Why(resource), with([]string{"timeline"}, stage.Address(resource)...), report} {
		output := b.run(command...)
		wantText(t, output, "before", "after")
		wantNoText(t, output, with(hostileSequences, "\x1b", "\a")...)
	}
	wantNoText(t, outsideCode(b.run(report...)), "\n# injected heading", " <script>")

	console := b.watch()
	console.await(resource.String(), "before")
	wantNoText(t, console.Raw(), hostileSequences...)
	console.awaitHeader(live)
}

// outsideCode drops the fenced blocks and code spans of Markdown, in which any text is harmless.
func outsideCode(markdown string) string {
	var prose strings.Builder
	opening := ""
	for _, token := range regexp.MustCompile("(?s)\\\\.|`+|[^`\\\\]+").FindAllString(markdown, -1) {
		switch {
		case opening == "" && token[0] == '`':
			opening = token
		case opening == "":
			prose.WriteString(token)
		case token == opening:
			opening = ""
		}
	}
	return prose.String()
}

func TestHostileNamesStayOneArgument(t *testing.T) {
	b := sharedBench(t)
	held := b.Held(stage.Role.In(b.namespace, hostileName))
	items := ask[answer.Item](b.user, with(stage.ListStuck, "-n", b.namespace)...).Items
	if len(items) != 1 || len(items[0].Causes) == 0 {
		t.Fatalf("want %s alone, got %+v", held, items)
	}
	console := b.watch()
	console.await("$(touch escaped)")
	scripts := []string{console.copyCommand()}
	for _, step := range items[0].Causes[0].Next {
		scripts = append(scripts, step.Command)
	}

	// The stand-ins only print their arguments.
	const standIns = `kubectl() { printf '<%s>' "$@"; }; holdup() { kubectl "$@"; }` + "\n"
	printed := b.shell(standIns + strings.Join(scripts, "\n")).exits(0).output()
	wantText(t, printed, "a'b\"c $(touch escaped) `touch escaped`|touch escaped;")
	if _, err := os.Stat(b.path("escaped")); err == nil {
		t.Errorf("the shell ran part of a name in:\n%s", strings.Join(scripts, "\n"))
	}
}
