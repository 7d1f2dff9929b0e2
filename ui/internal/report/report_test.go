package report

import (
	"strings"
	"testing"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
)

func TestTextStaysText(t *testing.T) {
	for value, want := range map[string]string{
		"a|b": `a\|b`, "<img src=x>": `\<img src=x\>`, "[x](https://example.com)": `\[x\](https\://example.com)`, "@team #12": `\@team \#12`,
		"one\n# two": `one \# two`, "1. item": `1\. item`, "- item": `\- item`, "`code`": "\\`code\\`", "\x1b[0m": `\\x1b\[0m`, "2030-01-01": "2030-01-01",
	} {
		if got := escape(value); got != want {
			t.Errorf("%q gives %q, want %q", value, got, want)
		}
	}
}

func TestACommandCannotCloseItsFence(t *testing.T) {
	got := Markdown(Content{Items: []answer.Item{{Causes: []answer.Cause{{Next: []answer.Step{{Command: "kubectl get 'x/```'"}}}}}}})
	if !strings.Contains(got, "   ````sh\n   kubectl get 'x/```'\n   ````\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestAReportTellsImpactCausesWritesAndWhatIsOpen(t *testing.T) {
	stuck := func(kind, title string) answer.Item {
		fix := answer.Step{Text: "Fix " + title, OnlyIf: "it is safe"}
		return answer.Item{Object: answer.Ref{Kind: kind, Name: "a"}, State: answer.Stuck, Causes: []answer.Cause{{Title: title, Actor: answer.Operator, Next: []answer.Step{fix}}}}
	}
	writes := []kube.AuditLine{{Event: "released", User: "me", Object: answer.Ref{Kind: "Topic", Name: "b"}, Finalizer: "x/y"}}
	summary := Markdown(Content{Items: []answer.Item{stuck("Topic", "small"), stuck("Namespace", "large")}, Writes: writes})
	for _, want := range []string{"2 stuck deletions and 0 other problems, with 2 root causes", "| 1 | large | namespace/a |", "- Cause 2 (admin): Fix small, only if it is safe.", "| me | Topic b | Remove the finalizer x/y | released |"} {
		if !strings.Contains(summary, want) {
			t.Errorf("%q is missing from\n%s", want, summary)
		}
	}
}
