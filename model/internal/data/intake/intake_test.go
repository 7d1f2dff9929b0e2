package intake_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/intake"
	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/object"
)

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	redacted    = "[redacted]"
)

var shipped = intake.New(rules.Reads(nil))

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

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`a --password=x1 --ip=b`:                     `a --password=[redacted] --ip=b`,
		`--db-passwd x1`:                             `--db-passwd [redacted]`,
		`--password="x 1" b`:                         `--password="[redacted]" b`,
		`--password 'x 1'`:                           `--password '[redacted]'`,
		`{\"--password\":\"x1\"}`:                    `{\"--password\":\"[redacted]\"}`,
		`["--password", "x1", "-v"]`:                 `["--password", "[redacted]", "-v"]`,
		`map[--password:x1]`:                         `map[--password:[redacted]]`,
		`amqp://u:p@ss@mq:5672/v x@y`:                `amqp://u:[redacted]@mq:5672/v x@y`,
		`redis://:x1@cache`:                          `redis://:[redacted]@cache`,
		`https://ghp_0123456789abcdefgh@git/a`:       `https://[redacted]@git/a`,
		`https://h/p?a=1&access_token=x1&b=2`:        `https://h/p?a=1&access_token=[redacted]&b=2`,
		`ssh://git@host:22/a and https://h:8443/a@b`: `ssh://git@host:22/a and https://h:8443/a@b`,
		`{"user":"u","dbPassword": "x 1"}`:           `{"user":"u","dbPassword": "[redacted]"}`,
		`the password is wrong`:                      `the password is wrong`,
	} {
		if got := intake.Redact(text); got != want || intake.Redact(got) != got {
			t.Errorf("%s becomes %s and then %s, want %s", text, got, intake.Redact(got), want)
		}
	}
}

func TestScrub(t *testing.T) {
	for kind, document := range map[object.Kind]string{
		object.Secret:  `{"metadata":{"name":"kept","annotations":{"a":"canary"}},"stringData":{"a":"canary"}}`,
		object.Pod:     `{"metadata":{"name":"kept","managedFields":["canary"],"annotations":{"` + lastApplied + `":"canary"}},"spec":[{"login":"canary"}]}`,
		{Name: "Env"}:  `{"env":[{"name":"DB_PASSWORD","value":"canary"},{"name":"github.token","value":"canary"},{"name":"TOKEN_URL","value":"kept"}]}`,
		{Name: "Spec"}: `{"spec":{"rootPassword":"canary","password":{"secretKeyRef":{"name":"kept"}}}}`,
	} {
		if got, err := shipped.Scrub(kind, []byte(document), []string{"login"}); err != nil || strings.Contains(string(got), "canary") || !strings.Contains(string(got), "kept") {
			t.Errorf("%s is scrubbed to %s (%v)", kind.Name, got, err)
		}
	}
}
