package digest

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestEachFormatReadsAlike(t *testing.T) {
	for _, c := range []struct {
		name, log string
		level     Level
		text      string
	}{
		{"klog", `W0102 03:04:05.000001      12 a.go:1] slow [really]`, Warning, `01-02 03:04:05.000001 WARN slow [really] caller=a.go:1`},
		{"structured klog", `E0102 03:04:05.000001 1 a.go:1] "Drop failed" tags=["a b","]"] err="no \"disk\""`, Error,
			`01-02 03:04:05.000001 ERROR Drop failed: no "disk" tags=["a b","]"] caller=a.go:1`},
		{"klog that only starts with a quote", `I0102 03:04:05.000001 1 a.go:1] "web" is gone`, Info, `01-02 03:04:05.000001 INFO "web" is gone caller=a.go:1`},
		{"klog with a long value", "E0102 03:04:05.000001 1 a.go:1] \"Drop failed\" err=<\n\tone\n\ttwo\n > try=2", Error,
			`01-02 03:04:05.000001 ERROR Drop failed: one two try=2 caller=a.go:1`},
		{"zap JSON", `{"level":"error","ts":"2030-01-02T03:04:05Z","try":2,"msg":"a\nb","error":"c","stacktrace":"f\n\tf.go:1"}`, Error,
			`2030-01-02T03:04:05Z ERROR a b: c try=2 (with stack trace)`},
		{"zap JSON in seconds", `{"level":"warn","ts":1000000000.5,"msg":"a"}`, Warning, `2001-09-09T01:46:40.500Z WARN a`},
		{"Kubernetes JSON", `{"ts":1000000000500.1,"msg":"a","err":"b"}`, Error, `2001-09-09T01:46:40.500Z ERROR a: b`},
		{"zap console", "2030-01-02T03:04:05Z\tERROR\tloop\tw/a.go:1\tdrop failed\t{\"why\": \"too late\", \"error\": \"b\"}", Error,
			`2030-01-02T03:04:05Z ERROR drop failed: b why="too late" logger=loop caller=w/a.go:1`},
		{"zap console without tabs", `1.0000000005e+09 INFO done {"error": null}`, Info, `2001-09-09T01:46:40.500Z INFO done`},
		{"logfmt", `time=2030-01-02T03:04:05Z level=warning app=web msg="a b" error=c`, Warning, `2030-01-02T03:04:05Z WARN a b: c app=web`},
		{"Go's log", `2030/01/02 03:04:05 listening`, Info, `2030/01/02 03:04:05 listening`},
		{"bare", `retries=3 is the default`, Info, `retries=3 is the default`},
		{"cut JSON", `{"level":"error","msg":"a`, Info, `{"level":"error","msg":"a`},
	} {
		t.Run(c.name, func(t *testing.T) {
			all := Read(split(c.log), Subject{}, false).All
			if len(all) != 1 || all[0].Level != c.level || all[0].Text != c.text {
				t.Errorf("got %+v\nwant level %d, %s", all, c.level, c.text)
			}
		})
	}
}

func TestMessagesSurviveQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message, cause := rapid.StringN(1, 30, -1).Draw(t, "message"), rapid.String().Draw(t, "cause")
		asJSON, err := json.Marshal(map[string]string{"level": "error", "msg": message, "error": cause})
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range []string{
			string(asJSON),
			fmt.Sprintf("level=error msg=%q error=%q", message, cause),
			fmt.Sprintf("E0102 03:04:05.000001 1 a.go:1] %q err=%q", message, cause),
		} {
			var r record
			if r.parse(line); r.level != Error || r.message != message || r.err != cause {
				t.Fatalf("%s gave %+v", line, r)
			}
		}
	})
}
