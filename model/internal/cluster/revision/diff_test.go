package revision_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

func replicaSet(t rapid.TB, template string) *object.Object {
	o, err := model.NewIntake(nil).Decode(&object.Type{Kind: fields.ReplicaSet}, `{"metadata":{"name":"web"},"spec":{"template":`+template+`}}`)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestDiffNamesWhatChanged(t *testing.T) {
	before := replicaSet(t, `{"metadata":{"labels":{"pod-template-hash":"a"},"annotations":{"checksum/config":"1"}},"spec":{"containers":[
		{"name":"app","image":"web:1","args":["a"],"env":[{"name":"A","value":"1"},{"name":"B","value":"1"}],"readinessProbe":{
			"tcpSocket":{"port":1}},"resources":{"limits":{"memory":"1Gi"}}}]}}`)
	after := replicaSet(t, `{"metadata":{"labels":{"pod-template-hash":"b"},"annotations":{"checksum/config":"2"}},"spec":{"hostNetwork":true,"containers":[{"name":"proxy"},
		{"name":"app","image":"web:2","args":["b"],"env":[{"name":"B","value":"2"},{"name":"C"}],"readinessProbe":{"tcpSocket":{"port":1}}}]}}`)
	const want = "[container app: image web:1 -> web:2 container app: env A removed container app: env B changed container app: env C added " +
		"container app: limits.memory 1Gi -> none container app: args changed container proxy added hostNetwork added annotation checksum/config changed]"
	if got := fmt.Sprint(revision.Diff(before, after)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestValuesAreComparedAndNotKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.StringMatching(`secret-[ab]{2}`)
		template := func(value string) *object.Object {
			return replicaSet(t, fmt.Sprintf(`{"spec":{"containers":[{"name":"app","args":[%[1]q],"env":[{"name":"A","value":%[1]q},{"name":"B","value":%[1]q}]}]}}`, value))
		}
		was, is := values.Draw(t, "was"), values.Draw(t, "is")
		before := template(was)
		if changes := revision.Diff(before, template(is)); (len(changes) == 0) != (was == is) {
			t.Errorf("got %v", changes)
		}
		env := gjson.Get(before.Body.JSON(), "spec.template.spec.containers.0.env").Array()
		if strings.Contains(before.Body.JSON(), was) || env[0].Map()["#"].Raw == env[1].Map()["#"].Raw {
			t.Errorf("the body shows the value, or that two variables share it: %s", before.Body.JSON())
		}
	})
}
