package action_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

func TestCommandsPinTheirCluster(t *testing.T) {
	pod := object.Key{Kind: object.Pod, Namespace: "shop", Name: "web"}
	remote := object.Key{Cluster: "edge", Kind: object.Kind{Group: "example.com", Name: "Disk"}, Name: "d"}
	staging := action.Renderer{Context: "prod", Flags: []string{"--cluster", "staging", "--as", "on call"}}
	for _, c := range []struct {
		renderer action.Renderer
		command  action.Command
		want     string
	}{
		{action.Renderer{Context: "my prod"}, action.Kubectl(pod, "get"), `kubectl --context 'my prod' -n shop get pod/web`},
		{action.Renderer{}, action.Holdup(pod, "why"), `holdup why pod/web --context "${CONTEXT:?}" -n shop`},
		{staging, action.Kubectl(pod, "get"), `kubectl --context prod --cluster staging --as 'on call' -n shop get pod/web`},
		{staging, action.Kubectl(remote, "get"), `kubectl --context edge get disk.example.com/d`},
	} {
		if got := c.renderer.Step(action.Step{Command: c.command}).Command; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestActionsAndTheirUndo(t *testing.T) {
	of := func(kind object.Kind, body string) *object.Object {
		return &object.Object{
			Type: &object.Type{Kind: kind, Version: "v1"}, Name: "x", UID: "0123456789", Annotations: object.Pairs{{"a.io/b", "no"}}, Body: object.NewBody(body, ""),
		}
	}
	app, node := of(fields.Deployment, `{"spec":{"replicas":0,"mode":"off","list":["Deny","Audit"]}}`), of(object.Node, `{}`)
	hook := []answer.PathElement{{Field: "webhooks", Name: "h"}, {Field: "failurePolicy"}}
	saved := action.Patch(answer.RefTo(app), answer.Edit{Op: answer.Set, Path: action.Path("spec.big"), Value: []byte("1")})
	saved.Restorable = true
	for name, c := range map[string]struct {
		action        *answer.Action
		command, undo string
	}{
		"scale":              {action.Scale(app, 1), "K scale deployment/x --replicas=1", "K scale deployment/x --replicas=0"},
		"annotation is set":  {action.Annotate(app, "a.io/b", "yes"), "K annotate deployment/x a.io/b=yes --overwrite", "K annotate deployment/x a.io/b=no --overwrite"},
		"annotation is new":  {action.Annotate(app, "k", "v"), "K annotate deployment/x k=v --overwrite", "K annotate deployment/x k-"},
		"list keeps members": {action.SetField(app, "spec.list", []string{"Warn"}), `K patch deployment/x --type=merge -p '{"spec":{"list":["Warn"]}}'`, `K patch deployment/x --type=merge -p '{"spec":{"list":["Deny","Audit"]}}'`},
		"string is removed":  {action.UnsetField(app, "spec.mode"), `K patch deployment/x --type=merge -p '{"spec":{"mode":null}}'`, `K patch deployment/x --type=merge -p '{"spec":{"mode":"off"}}'`},
		"member by name": {action.Patch(answer.RefTo(app), action.Set(hook, "Ignore", "Fail")),
			`K patch deployment/x --type=strategic -p '{"webhooks":[{"name":"h","failurePolicy":"Ignore"}]}'`, `K patch deployment/x --type=strategic -p '{"webhooks":[{"name":"h","failurePolicy":"Fail"}]}'`},
		"taint": {action.Taint(node, corev1.Taint{Key: "k", Value: "v", Effect: corev1.TaintEffectNoExecute}), "K taint node x k=v:NoExecute", "K taint node x k=v:NoExecute-"},
		"previous is not kept": {saved, `(set -C; K get deployment/x -o 'jsonpath={.spec.big}' > holdup_deployment_x_01234567.json) && K patch deployment/x --type=merge -p '{"spec":{"big":1}}'`,
			`K patch deployment/x --type=merge -p '{"spec":{"big":'"$(cat holdup_deployment_x_01234567.json)"'}}'`},
		"delete": {action.Delete(answer.RefTo(app)), "K delete deployment/x --wait=false", "none"},
		"delete after saving": {&answer.Action{Verb: answer.Delete, Object: answer.RefTo(node), Restorable: true},
			"(set -C; K get node/x -o yaml > holdup_node_x_01234567.yaml) && K delete node/x --wait=false", "K create -f holdup_node_x_01234567.yaml"},
		"grant": {action.Grant("", "", "g", rbacv1.PolicyRule{APIGroups: []string{"a.io"}, Resources: []string{"bs"}, Verbs: []string{"get", "list"}}, object.Key{Namespace: "n", Name: "sa"}),
			"K create clusterrole g --verb=get,list --resource=bs.a.io && K create clusterrolebinding g --clusterrole=g --serviceaccount=n:sa", "K delete clusterrole/g clusterrolebinding/g"},
	} {
		step := (&action.Renderer{Context: "c"}).Step(action.Step{Action: c.action})
		short := strings.NewReplacer("kubectl --context c", "K").Replace
		if short(step.Command) != c.command || short(step.Undo) != c.undo {
			t.Errorf("%s: got\n%s\n%s\nwant\n%s\n%s", name, short(step.Command), short(step.Undo), c.command, c.undo)
		}
	}
}
