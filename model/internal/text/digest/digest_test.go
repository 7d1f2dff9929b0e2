package digest

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests. The command line can still set another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var web = Subject{Kind: "Widget", Namespace: "shop", Name: "web"}

const (
	working = `{"level":"info","ts":"2030-01-02T03:04:05Z","msg":"synced"}` + "\n"
	retried = `{"level":"error","msg":"Reconciler error","reconcileID":"1","error":"backend refused"}` + "\n"
	flags   = "      --grace duration   fatal error: after this, leader election lost\n  -h, --help             help for widgetd\n"
	usage   = "Usage:\n  widgetd [flags]\n\nFlags:\n" + flags + "\n"
	trace   = "goroutine 7 [running]:\npanic({0x1, 0x2})\n\t/go/src/runtime/panic.go:9 +0x1\nexample.com/w.(*Loop).drop(0x0)\n\t/src/drop.go:41 +0x2c\n" +
		"created by example.com/w.Start in goroutine 1\n\t/src/start.go:8 +0x3\n"
)

func split(log string) []string { return strings.Split(strings.TrimSuffix(log, "\n"), "\n") }

func texts(entries []Entry) []string {
	var all []string
	for _, entry := range entries {
		all = append(all, entry.Text)
	}
	return all
}

func Example() {
	log := `E0102 03:04:05.000001       1 le.go:3] error retrieving resource lock ops/widgetd: no route to host
E0102 03:04:07.000001       1 le.go:3] error retrieving resource lock ops/widgetd: no route to host
I0102 03:04:09.000001       1 le.go:7] failed to renew lease ops/widgetd: timed out
Error: leader election lost
Usage:
  widgetd [flags]`
	for _, entry := range Read(strings.Split(log, "\n"), Subject{}, false).Fatal {
		fmt.Println(entry.Line, entry.Text)
	}
	// Output:
	// 4 Error: leader election lost
	// 2 01-02 03:04:07.000001 ERROR error retrieving resource lock ops/widgetd: no route to host caller=le.go:3 (x2)
	// 3 01-02 03:04:09.000001 INFO failed to renew lease ops/widgetd: timed out caller=le.go:7
}

// checkInvariants holds for any input.
func checkInvariants(t rapid.TB, lines []string, subject Subject) {
	digest := Read(lines, subject, len(lines)%2 == 0)
	var joined []string
	for _, entry := range digest.All {
		if entry.Line != len(joined)+1 || len(entry.Raw) == 0 || len(entry.Raw) > 1 && !entry.Folded {
			t.Fatalf("after %d lines comes %+v", len(joined), entry)
		}
		joined = append(joined, entry.Raw...)
	}
	if !slices.Equal(joined, lines) {
		t.Fatalf("Raw gives %q, want %q", joined, lines)
	}
	for _, entry := range slices.Concat(digest.Fatal, digest.About, digest.All) {
		if strings.ContainsFunc(entry.Text, unicode.IsControl) || !slices.Contains(entry.Raw, lines[entry.Line-1]) {
			t.Fatalf("%+v holds a control character, or is not at its line", entry)
		}
	}
	if len(digest.Fatal) > 0 && digest.Basis == MarkedFatal && digest.Fatal[0].Level != Fatal {
		t.Fatalf("the fatal line has level %d", digest.Fatal[0].Level)
	}
}

var samples = split(working + retried + usage + trace + javaFrames + pythonFrames + sigterm + `Caused by:
During handling of the above exception
thread 'main' panicked at a.rs:1:
panic: boom
Error: no config
I0102 03:04:05.000001 1 a.go:1] FLAG: --v="2"
E0102 03:04:05.000001 1 a.go:1] "lost" widget="shop/web" ref={"name":"web"} err=<
 > more=<
2030-01-02T03:04:05Z	WARN	setup	slow\u001b	{"name": "web", "note": "a\nb\u001b"}
level=fatal msg="gave \"up\"" path=/namespaces/shop/widgets/web`)

func TestNothingIsLost(t *testing.T) {
	cut := rapid.Custom(func(t *rapid.T) string {
		line := rapid.SampledFrom(samples).Draw(t, "line")
		return line[:rapid.IntRange(0, len(line)).Draw(t, "length")]
	})
	round := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(samples), cut, rapid.String()), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for _, part := range rapid.SliceOfN(round, 0, 8).Draw(t, "rounds") {
			lines = append(lines, slices.Repeat(part, rapid.IntRange(1, 4).Draw(t, "times"))...)
		}
		checkInvariants(t, lines, web)
	})
}

func FuzzRead(f *testing.F) {
	f.Add(strings.Join(samples, "\n"), "Widget", "shop", "web")
	for _, line := range samples {
		f.Add(line, "Namespace", "", "shop")
	}
	f.Fuzz(func(t *testing.T, log, kind, namespace, name string) {
		checkInvariants(t, split(log), Subject{kind, namespace, name})
	})
}

func BenchmarkRead(b *testing.B) {
	formats := []string{
		`{"level":"error","ts":"2030-01-02T03:04:05.678Z","msg":"Reconciler error","controller":"widget","controllerGroup":"example.com",` +
			`"controllerKind":"Widget","Widget":{"name":"web-%[1]d","namespace":"shop"},"namespace":"shop","name":"web-%[1]d",` +
			`"reconcileID":"0a1b2c3d-0000-4000-8000-%012[1]d","error":"deleting \"disk\": backend refused"}`,
		`I0102 03:04:05.678901       1 loop.go:88] "Waiting for dependents" widget="shop/web" remaining=%d elapsed="1.5s"`,
		"2030-01-02T03:04:05.678Z\tINFO\tcontrollers.Widget\tpass finished\t{\"widget\": \"depot/crate-%d\", \"requeue\": false}",
		`time="2030-01-02T03:04:05Z" level=info msg="refreshed the state of crate-%d in 12ms" namespace=depot`,
	}
	lines := make([]string, 20_000)
	for i := range lines {
		lines[i] = fmt.Sprintf(formats[i%len(formats)], i)
	}
	b.ReportAllocs()
	for b.Loop() {
		Read(lines, web, false)
	}
}
