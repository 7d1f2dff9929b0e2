package report

import (
	"strings"
	"testing"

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
