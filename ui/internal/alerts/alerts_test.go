package alerts

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/answer"
)

func TestParse(t *testing.T) {
	const a, b = "map[alertname:A namespace:shop]", "map[alertname:B pod:web-0]"
	const labelsA, labelsB = `"labels": {"alertname": "A", "namespace": "shop"}`, `"labels": {"alertname": "B", "pod": "web-0"}`
	for text, want := range map[string]string{
		`{"version": "4", "alerts": [{"status": "firing", ` + labelsA + `}, {"status": "resolved", ` + labelsB + `}]}`: a,
		`[{"status": {"state": "suppressed"}, ` + labelsA + `}, {` + labelsB + `}]`:                                    a + " " + b,
		`{"status": "success", "data": {"alerts": [{"state": "pending", ` + labelsA + `}]}}`:                           a,
		`{` + labelsA + "}\n{" + labelsB + `}`:                                                                         a + " " + b,
		`[]`:                                                                                                           "",
		"alertname=A namespace=shop":                                                                                   a,
		"alertname=Watchdog":                                                                                           "",
		`ALERTS{alertname="A", namespace="shop"} 1 B{pod="web-0"}`:                                                     a + " " + b,
		"Labels:\r\n - alertname = A\r\n - namespace = shop\r\nAnnotations:\r\n - summary = x=1\r\nSource: http://p/?a=b\r\nLabels:\r\n - alertname = B\r\n - pod = web-0": a + " " + b,
		"*[FIRING:1] A*\n• *namespace:* `shop`\n[RESOLVED] B\n• *pod:* `web-0`":                                                                                            a,
		"Alerts Firing:\nLabels:\n - alertname = A\n - namespace = shop\nAlerts Resolved:\nLabels:\n - alertname = B":                                                      a,
	} {
		if list, err := Parse(text); err != nil || fmt.Sprint(list.Firing) != "["+want+"]" {
			t.Errorf("%q: got %v, %v, want %s", text, list.Firing, err, want)
		}
	}
	for text, want := range map[string]string{
		" \n": "empty", "checkout is down": "no labels", `{"alerts": [`: "no valid JSON", `{"status": "error", "error": "bad query"}`: "bad query",
		strings.Repeat("[{", 20_000): "no valid JSON", strings.Repeat("a", MaxSize+1): "larger than",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryFormGivesTheSameLabels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alert := answer.Alert(rapid.MapOfN(rapid.StringMatching(`x[a-z_]{0,8}`), rapid.StringMatching(`[a-z0-9][a-z0-9.:-]{0,12}`), 1, 6).Draw(t, "labels"))
		encoded, _ := json.Marshal([]map[string]answer.Alert{{"labels": alert}})
		var braces, pager, chat string
		for name, value := range alert {
			braces, pager, chat = braces+fmt.Sprintf("%s=%q, ", name, value), pager+" - "+name+" = "+value+"\n", chat+"• *"+name+":* `"+value+"`\n"
		}
		for _, text := range []string{string(encoded), "{" + braces + "}", "Labels:\n" + pager, chat} {
			if list, err := Parse(text); err != nil || len(list.Firing) != 1 || !maps.Equal(list.Firing[0], alert) {
				t.Fatalf("%q gives %v, %v", text, list, err)
			}
		}
	})
}
