package changes_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
	"github.com/holdup/holdup/model/object"
)

// wrote is an entry of managedFields. Each path is dotted, and "status" as the only one stands for that subresource.
func wrote(manager, at string, paths ...string) string {
	if slices.Equal(paths, []string{"status"}) {
		return fmt.Sprintf(`{manager: %s, time: "@%s", subresource: status}`, manager, at)
	}
	root := map[string]any{}
	for _, path := range paths {
		node := root
		for part := range strings.SplitSeq(path, ".") {
			if node["f:"+part] == nil {
				node["f:"+part] = map[string]any{}
			}
			node = node["f:"+part].(map[string]any)
		}
	}
	fields, _ := json.Marshal(root)
	return fmt.Sprintf(`{manager: %s, time: "@%s", fieldsV1: %s}`, manager, at, fields)
}

const scaledByKubectl = "{manager: kubectl, subresource: scale}"

func document(kind, name, metadata, body string, writes ...string) string {
	version := map[bool]string{true: "apps/v1", false: "v1"}[kind == "Deployment" || strings.HasSuffix(kind, "Set") || kind == "ControllerRevision"]
	if kind != "Node" {
		metadata += ", namespace: shop"
	}
	if !strings.Contains(metadata, "creationTimestamp") {
		metadata += `, creationTimestamp: "@-9h"`
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s%s, managedFields: [%s]}, %s}", version, kind, name, metadata, strings.Join(writes, ", "), body)
}

func template(image, token string) string {
	return fmt.Sprintf("template: {spec: {containers: [{name: app, image: '%s', env: [{name: TOKEN, value: %s}]}]}}", image, token)
}

const ownedByWeb = ", ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: Deployment-web}]"

func replicaSet(number int, created, written, template string) string {
	metadata := fmt.Sprintf(`%s, creationTimestamp: "@%s", annotations: {deployment.kubernetes.io/revision: "%d"}`, ownedByWeb, created, number)
	return document("ReplicaSet", fmt.Sprint("web-", number), metadata, "spec: {"+template+"}", wrote("kcm", written, "spec.replicas"))
}

func web(generation, replicas int, writes ...string) string {
	return document("Deployment", "web", fmt.Sprint(", generation: ", generation), fmt.Sprintf("spec: {replicas: %d}", replicas), append(writes, wrote("kcm", "-1m", "status"))...)
}

func outline(c *fixture.Cluster, timelines []answer.Timeline) (lines []string) {
	for _, timeline := range timelines {
		lines = append(lines, told(c, timeline.Object.Name, timeline.Transitions)...)
	}
	return lines
}

func told(c *fixture.Cluster, name string, transitions []answer.Transition) (lines []string) {
	for _, t := range transitions {
		about := name
		if t.Object != nil {
			about += "/" + t.Object.Name
		}
		line := fmt.Sprintln(about, c.Now.Sub(t.At), t.Type, t.Reason, t.From+">"+t.To, "by:"+t.By, strings.Join(t.Fields.List(), ","), t.Message)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func wantChanges(t *testing.T, c *fixture.Cluster, want ...string) {
	t.Helper()
	changes := c.Ask(answer.Question{ChangesSince: time.Hour}).Changes
	if got := outline(c, changes); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if data, _ := json.Marshal(changes); strings.Contains(string(data), "canary") {
		t.Errorf("a value is told: %s", data)
	}
}

func TestFromAColdStart(t *testing.T) {
	for name, c := range map[string]struct{ documents, want []string }{
		"an edit names its fields and no value, newest first": {
			[]string{
				document("ConfigMap", "settings", "", "data: {mode: canary}", wrote("helm", "-9h", "data.other"), wrote("kubectl-edit", "-5m", "data.mode")),
				document("Secret", "db", "", "data: {password: canary}", wrote("vault", "-2m", "data.password", "type")),
				document("ConfigMap", "old", "", "", wrote("kubectl-edit", "-2h", "data.mode")),
			},
			[]string{"db 2m0s changed EditedSomeOf > by:vault data.password,type", "settings 5m0s changed Edited > by:kubectl-edit data.mode"},
		},
		"an edit in the second of the creation": {
			[]string{document("ConfigMap", "new", `, creationTimestamp: "@-5m"`, "", wrote("kubectl-create", "-5m", "data"), wrote("kubectl-edit", "-5m", "data.mode"))},
			[]string{"new 5m0s changed Edited > by:kubectl-edit data.mode", "new 5m0s created > by:kubectl-create"},
		},
		"many fields are told by their parent": {
			[]string{document("ConfigMap", "big", "", "", wrote("helm", "-5m", strings.Fields("data.a data.b data.c data.d data.e data.f data.g data.h data.i")...))},
			[]string{"big 5m0s changed Edited > by:helm data"},
		},
		"a cordon and a condition": {
			[]string{document("Node", "a", "", `spec: {unschedulable: true}, status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "@-3m"}]}`,
				wrote("upgrader", "-8m", "spec.unschedulable"), wrote("kcm", "-3m", "status"))},
			[]string{"a 3m0s Ready >Unknown by:kcm", "a 8m0s changed Cordoned >true by:upgrader spec.unschedulable"},
		},
		"heartbeats, status and finalizers are left out": {
			[]string{
				document("Node", "a", "", `status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "@-8h"}]}`, wrote("kubelet", "-1s", "status")),
				document("ConfigMap", "lock", "", "", wrote("app", "-1s", "metadata.annotations.leader", "data.x")),
				document("Service", "held", "", "", wrote("cloud", "-1s", "metadata.finalizers", "status.phase")),
				`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a, namespace: shop, creationTimestamp: "@-1m"}}`,
			},
			nil,
		},
		"a revision has its difference, its author and its Pods": {
			[]string{
				web(2, 1, wrote("bot", "-10m", "spec.template.spec.containers")),
				replicaSet(1, "-9h", "-9m", template("web:1", "canary1")), replicaSet(2, "-10m", "-9m", template("web:2", "canary2")),
				document("Pod", "web-x", `, creationTimestamp: "@-9m", ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-2, uid: ReplicaSet-web-2}]`, "", wrote("kcm", "-9m", "spec")),
			},
			[]string{
				"web/web-x 9m0s created > by:kcm",
				"web 10m0s revision 1>2 by:bot spec.template.spec.containers container app: image web:1 -> web:2; container app: env TOKEN changed",
			},
		},
		"a rollback": {
			[]string{
				web(3, 1, wrote("kubectl", "-4m", "spec.template.spec.containers")),
				replicaSet(3, "-9h", "-3m", template("web:1", "x")), replicaSet(2, "-10m", "-3m", template("web:2", "x")),
			},
			[]string{
				"web 4m0s revision Rollback 2>3 by:kubectl spec.template.spec.containers container app: image web:2 -> web:1",
				"web 10m0s revision 1>2 by: container app: image web:1 -> web:2",
			},
		},
		"scaling is dated by its ReplicaSet": {
			[]string{web(2, 3, scaledByKubectl), replicaSet(1, "-9h", "-7m", "")},
			[]string{"web 7m0s changed Scaled >3 by:kubectl spec.replicas"},
		},
		"scaling to zero leaves no manager": {
			[]string{web(2, 0), replicaSet(1, "-9h", "-7m", "")},
			[]string{"web 7m0s changed Scaled >0 by: spec.replicas"},
		},
		"a write that scales is told once": {
			[]string{web(2, 3, wrote("helm", "-7m", "spec.replicas")), replicaSet(1, "-9h", "-7m", "")},
			[]string{"web 7m0s changed Scaled >3 by:helm spec.replicas"},
		},
	} {
		t.Run(name, func(t *testing.T) { wantChanges(t, fixture.New(t, model.Settings{}, c.documents...), c.want...) })
	}
}

func TestWhileWatching(t *testing.T) {
	settings := func(at string) string {
		return document("ConfigMap", "settings", "", "", wrote("kubectl-edit", at, "data.mode"))
	}
	c := fixture.New(t, model.Settings{}, settings("-5m"), document("Node", "a", "", "spec: {}"))
	c.Put("", settings("+0s"), document("Node", "a", "", "spec: {unschedulable: true}", wrote("upgrader", "+0s", "spec.unschedulable")))
	c.Now = c.Now.Add(time.Minute)
	c.Put("", document("Node", "a", "", "spec: {}"))
	c.Now = c.Now.Add(time.Minute)
	c.Remove("", settings("+0s"))
	wantChanges(t, c,
		"settings 0s deletion requested>gone by:",
		"settings 2m0s changed Edited > by:kubectl-edit data.mode", "settings 7m0s changed Edited > by:kubectl-edit data.mode",
		"a 1m0s changed Uncordoned true>false by: spec.unschedulable", "a 2m0s changed Cordoned false>true by:upgrader spec.unschedulable")
}

func TestTheJournalIsBounded(t *testing.T) {
	const objects = 2100
	edited := func(number, second int) string {
		return document("ConfigMap", fmt.Sprint("c", number), "", "", wrote("app", fmt.Sprintf("-%ds", second), "data.x"))
	}
	c := fixture.New(t, model.Settings{})
	for number := range objects {
		c.Put("", edited(number, 100), edited(number, 99))
	}
	for second := 98; second > 0; second-- {
		c.Put("", edited(objects-1, second))
	}
	counts := map[int]int{}
	for _, timeline := range c.Ask(answer.Question{ChangesSince: time.Hour}).Changes {
		counts[len(timeline.Transitions)]++
	}
	if counts[1] != 100 || counts[2] != 1999 || counts[16] != 1 {
		t.Errorf("objects by their number of edits: %v", counts)
	}
	if d := c.Ask(answer.Question{ChangesSince: time.Hour, MaxChanged: 5}); len(d.Changes) != 5 || !d.MoreChanges || d.Changes[0].Object.Name != fmt.Sprint("c", objects-1) {
		t.Errorf("got %v", outline(c, d.Changes))
	}
}

func TestAChainHasTheEditsOfItsConfiguration(t *testing.T) {
	c := fixture.New(t, model.Settings{},
		document("Pod", "app", "", "spec: {containers: [{name: app, envFrom: [{configMapRef: {name: settings}}]}]}"),
		document("ConfigMap", "settings", "", "", wrote("kubectl-edit", "-5m", "data.mode")),
		document("ConfigMap", "other", "", "", wrote("kubectl-edit", "-5m", "data.mode")))
	item := c.Ask(answer.Question{Focus: []object.Key{{Kind: object.Pod, Namespace: "shop", Name: "app"}}}).Focus[0].Item
	want := []string{"app 9h0m0s created > by:", "app/settings 9h0m0s created > by:", "app/settings 5m0s changed Edited > by:kubectl-edit data.mode"}
	if got := told(c, "app", item.Changes); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
