package digest

import (
	"slices"
	"strings"
	"testing"
)

func TestFolds(t *testing.T) {
	for _, c := range []struct {
		name, log string
		want      []string
	}{
		{"usage", "before\n" + usage + "after", []string{"before", "usage text, 7 lines", "after"}},
		{"tail that starts among the flags", "          of a wrapped row\n" + flags + "\nGlobal Flags:\n  -v int   level\nafter", []string{"usage text, 6 lines", "after"}},
		{"usage of Go's flag package", "Usage of /widgetd:\n  -addr string\n    \twhere to listen", []string{"usage text, 3 lines"}},
		{"an indented list is no usage", "problems:\n  - one\n  --two", []string{"problems:", "  - one", "  --two"}},
		{"start-up flags", "level=info msg=\"FLAG: --a=1\"\nlevel=info msg=\"FLAG: --b=2\"\nready", []string{"start-up flags, 2 lines", "ready"}},
		{"goroutines", "panic: boom\n\n" + trace + "\n" + trace + "exit status 2", []string{"panic: boom", "stack trace, 16 lines, from drop.go:41", "exit status 2"}},
		{"zap's stack", "failed\nexample.com/w.drop\n\t/src/drop.go:3\nnext", []string{"failed", "stack trace, 2 lines, from drop.go:3", "next"}},
		{"other times and ids", "level=info ts=1 msg=\"took 1.5s, id 0123456789abcdef\" reconcileID=a\nlevel=info ts=2 msg=\"took 20µs, id fedcba9876543210\" reconcileID=b",
			[]string{"1 INFO took 1.5s, id 0123456789abcdef reconcileID=a (x2)"}},
		{"other objects and codes", "web-1 got 403\nweb-2 got 403\nweb-2 got 500", []string{"web-1 got 403", "web-2 got 403", "web-2 got 500"}},
		{"objects named by ids", "drop a/0123456789abcdef\ndrop a/fedcba9876543210", []string{"drop a/0123456789abcdef", "drop a/fedcba9876543210"}},
		{"a retry loop", strings.Repeat("try\ntry\nwait\n", 5) + "done", []string{"try (x2)", "wait", "the 3 lines above, 4 more times", "done"}},
		{"a long run", strings.Repeat("try\n", 40), []string{"try (x40)"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := texts(Read(split(c.log), Subject{}, false).All); !slices.Equal(got, c.want) {
				t.Errorf("got %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestAboutGathersRepeatsUnderTheLatest(t *testing.T) {
	got := Read(split("shop/web waits\nshop/web failed\nother\nshop/web waits"), web, false).About
	if !slices.Equal(texts(got), []string{"shop/web failed", "shop/web waits (x2)"}) || got[1].Line != 4 || len(got[1].Raw) != 2 {
		t.Errorf("got %+v", got)
	}
}
