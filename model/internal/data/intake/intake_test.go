package intake_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/intake"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/object"
)

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	redacted    = "[redacted]"
)

var shipped = intake.New(reads.All(engine.Reads, rules.Reads(nil)), mask.Text)

func TestWhatEnters(t *testing.T) {
	for _, c := range []struct {
		name                  string
		kind                  object.Kind
		metadata, body, keeps string
	}{
		{"secret", object.Secret, `,"annotations":{"note":"canary","helm.sh/hook":"test"}`, `,"data":{"a":"canary"},"status":{"conditions":["canary"]}`, "helm.sh/hook"},
		{"last applied", object.Service, `,"annotations":{"` + lastApplied + `":"canary","helm.sh/hook":"kept"}`, "", "kept"},
		{"copy of a manifest", object.Service, `,"annotations":{"original":"{\"apiVersion\":\"canary\"}"}`, "", `"name":"x"`},
		{"password in an annotation", object.Service, `,"annotations":{"helm.sh/hook":"agent --password=canary"}`, "", redacted},
		{"annotations that nothing reads", object.Pod, `,"annotations":{"dsn":"canary","ad.example.com/instances":"[{\"password\":\"canary\"}]"}`, "", `"name":"x"`},
		{"credentials in a URL", object.Node, "", `,"status":{"conditions":[{"message":"dial postgres://u:canary@db/shop"}]}`, "postgres://u:[redacted]@db/shop"},
		{"references at any depth", object.Kind{Group: "example.com", Name: "App"}, "", `,"spec":{"a":[{"token":"canary"},{"b":{"secretRef":{"name":"s","value":"canary"}}}],"c":{"d":"canary"}}`,
			`{"spec":{"a":[{"b":{"secretRef":{"name":"s"}}}]}}`},
		{"other status fields", object.Kind{Group: "example.com", Name: "App"}, "", `,"spec":{"keyRef":"k"},"status":{"token":"canary","list":[{"a":"canary"}]}`,
			`{"spec":{"keyRef":"k"},"status":{}}`},
		{"environment values", object.Pod, "", `,"spec":{"containers":[{"env":[{"name":"A","value":"canary"},{"valueFrom":{"secretKeyRef":{"name":"s","key":"k"}}}]}]}`, `{"name":"s","key":"k"}`},
		{"password in a condition", object.Node, "", `,"status":{"conditions":[{"message":"agent --password canary"}]}`, redacted},
		{"arguments", fields.Deployment, "", `,"spec":{"template":{"spec":{"containers":[{"env":["canary"],"args":["--token=canary","--namespace","shop"]}]}}}`, `["--namespace=shop"]`},
		{"a budget", fields.Budget, "", `,"status":{"disruptionsAllowed":1}`, "disruptionsAllowed"},
		{"managed fields", object.Pod, `,"managedFields":[{"manager":"helm","fieldsV1":{"f:spec":{"f:hosts":{"v:canary":{}}}}}],"uid":"u1"`, "", "u1"},
		{"grace period", object.Pod, `,"deletionTimestamp":"2030-01-01T00:01:00Z","deletionGracePeriodSeconds":60`, "", `"requested":"2030-01-01T00:00:00Z"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			o, err := shipped.Decode(&object.Type{Kind: c.kind}, gjson.Parse(`{"kind":"K","metadata":{"name":"x"`+c.metadata+`}`+c.body+`}`))
			if err != nil {
				t.Fatal(err)
			}
			if kept, err := json.Marshal(o); err != nil || strings.Contains(string(kept), "canary") || !strings.Contains(string(kept), c.keeps) {
				t.Errorf("kept %s (%v), want %s and no canary", kept, err, c.keeps)
			}
		})
	}
}
