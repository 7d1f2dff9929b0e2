package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/e2e/internal/proxy"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// These tests hand actions to package kube, to reach every shape of action whether or not a rule suggests it today.
// Each undo is made by the binary, which has only the record to go by.

func (b *bench) plan(action answer.Action) (*kube.Plan, error) {
	b.t.Helper()
	flags := &kube.Flags{}
	flags.Kubeconfig = b.path("kubeconfig")
	cluster, err := kube.Connect(b.t.Context(), kube.Options{Flags: flags, AllowWrites: true, StateDir: b.path("state/holdup")})
	must(b.t, err)
	return cluster.PlanFix(b.t.Context(), &answer.Cause{}, answer.Step{Text: "Change it", Action: &action}, nil)
}

// apply plans again where a controller has touched the object in the meantime.
func (b *bench) apply(action answer.Action) (plan *kube.Plan, outcome kube.Outcome) {
	b.t.Helper()
	err := kube.ErrChanged
	for attempt := 0; attempt < 20 && errors.Is(err, kube.ErrChanged); attempt++ {
		if plan, err = b.plan(action); err == nil {
			outcome, err = plan.Apply(b.t.Context(), kube.Consent{Yes: true, Force: true})
		}
	}
	must(b.t, err)
	return plan, outcome
}

func undoUnasked(id string, flags ...string) []string {
	return with([]string{"undo", id, "--allow-writes", "--yes"}, flags...)
}

// succeed runs a write again where a controller has touched the object in the meantime, as a user would.
func (b *bench) succeed(call ...string) string {
	b.t.Helper()
	for range 20 {
		ended := b.start(call...).exits(exitDone, exitFailed)
		if !strings.Contains(ended.stderr.String(), "has changed since it was shown") {
			return ended.exits(exitDone).output()
		}
	}
	b.t.Fatalf("%v never met an unchanged object", call)
	return ""
}

func (b *bench) standingFixes() []kube.Fix { return ask[kube.Fix](b.user, "undo").Items }

// content is an object without what the server and controllers write.
func (b *bench) content(ref stage.Ref) string {
	b.t.Helper()
	o := b.Get(ref)
	if o == nil {
		return "absent"
	}
	delete(o.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "deployment.kubernetes.io/revision")
	// That annotation may be the only one, and its controller may not have written it yet.
	if len(o.GetAnnotations()) == 0 {
		o.SetAnnotations(nil)
	}
	text, err := yaml.Marshal(o.Object)
	must(b.t, err)
	return string(text)
}

func (b *bench) wantContent(ref stage.Ref, want string) {
	b.t.Helper()
	if got := b.content(ref); got != want {
		b.t.Errorf("%s is now\n%s\nand was\n%s", ref, got, want)
	}
}

// savedState is every file that holdup has left.
func (b *bench) savedState() (all string) {
	b.t.Helper()
	must(b.t, filepath.WalkDir(b.path("state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, _ := entry.Info(); info.Mode().Perm() != 0o600 {
			b.t.Errorf("%s has the mode %s", path, info.Mode())
		}
		text, err := os.ReadFile(path)
		all += string(text)
		return err
	}))
	return all
}

// edit takes a path such as "webhooks=NAME/failurePolicy".
func edit(ref stage.Ref, op answer.Op, path, value string) answer.Action {
	change := answer.Edit{Op: op, Value: json.RawMessage(value)}
	for element := range strings.SplitSeq(path, "/") {
		field, name, _ := strings.Cut(element, "=")
		change.Path = append(change.Path, answer.PathElement{Field: field, Name: name})
	}
	return answer.Action{Verb: answer.Patch, Object: ref, Edits: []answer.Edit{change}}
}

func create(ref stage.Ref, more ...string) answer.Action {
	action := answer.Action{Verb: answer.Create, Object: ref}
	first := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"namespace":%q,"name":%q}}`, ref.APIVersion, ref.Kind, ref.Namespace, ref.Name)
	for _, manifest := range append([]string{first}, more...) {
		action.Manifests = append(action.Manifests, json.RawMessage(manifest))
	}
	return action
}

const (
	outOfService = `{"key":"node.kubernetes.io/out-of-service","value":"nodeshutdown","effect":"NoExecute"}`
	password     = "correct-horse"
)

// rolledOut makes a workload with two revisions, whose templates hold a password, and returns the way back to the first.
func (b *bench) rolledOut(kind, revisions string) answer.Action {
	const template = `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "example.invalid/web:%d", args: ["--password=%s"]}]}}`
	workload := b.Create(stage.Kind{APIVersion: "apps/v1", Name: kind}.In(b.namespace, "web"), "spec: {replicas: 0, selector: {matchLabels: {app: web}}, "+template+"}", 1, password)
	await := func(count int) (names []string) {
		b.Await("its revisions", func() bool {
			names = strings.Fields(b.shell(fmt.Sprintf("kubectl -n %s get %s -o jsonpath='{.items[*].metadata.name}'", b.namespace, revisions)).exits(0).stdout.String())
			return len(names) == count
		})
		return names
	}
	first := stage.Kind{APIVersion: "apps/v1", Name: revisions}.In(b.namespace, await(1)[0])
	b.Patch(workload, "spec: {"+template+"}", 2, password)
	await(2)
	return answer.Action{Verb: answer.Patch, Object: workload, Rollback: &answer.Rollback{Source: first, Revision: 1}}
}

func TestUndoRestoresTheObject(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		action func(*bench) answer.Action
		diff   string
	}{
		"a field of a named member": {func(b *bench) answer.Action {
			webhook := b.DeadWebhook(b.namespace, b.Create(stage.ConfigMap.In(b.namespace, "guarded"), "{}"), stage.Remove)
			return edit(webhook, answer.Set, "webhooks="+b.namespace+".example.com/failurePolicy", `"Ignore"`)
		}, "failurePolicy\n-Fail\n+Ignore"},
		"a list that is replaced": {func(b *bench) answer.Action {
			binding := stage.Kind{APIVersion: "admissionregistration.k8s.io/v1", Name: "ValidatingAdmissionPolicyBinding"}.Named(b.namespace)
			return edit(b.Create(binding, "spec: {policyName: none, validationActions: [Deny, Audit]}"), answer.Set, "spec/validationActions", `["Warn"]`)
		}, "-- Deny\n-- Audit\n+- Warn"},
		"a member that is added": {func(b *bench) answer.Action {
			node := b.Node(b.namespace, stage.Ready)
			b.Await("the annotation that a controller gives every Node", func() bool { return b.Get(node).GetAnnotations()["node.alpha.kubernetes.io/ttl"] != "" })
			return edit(node, answer.AddItem, "spec/taints", outOfService)
		}, "out-of-service"},
		"a member that is removed": {func(b *bench) answer.Action {
			held := b.Create(stage.ConfigMap.In(b.namespace, "three"), "metadata: {finalizers: [a.example/a, b.example/b, c.example/c]}")
			return edit(held, answer.RemoveItem, "metadata/finalizers", `"b.example/b"`)
		}, "-- b.example/b"},
		"a field whose parents are new": {func(b *bench) answer.Action {
			resource, _, _ := b.operated(stage.Operator{Health: stage.ScaledToZero})
			return edit(resource, answer.Set, "spec/policy/deletion/paused", "false")
		}, "paused: false"},
		"an annotation that is removed": {func(b *bench) answer.Action {
			return edit(b.Create(stage.ConfigMap.In(b.namespace, "paused"), "metadata: {annotations: {paused: 'yes'}}"), answer.Unset, "metadata/annotations/paused", "")
		}, "-paused"},
		"a label of a Secret": {func(b *bench) answer.Action {
			return edit(b.Create(stage.Secret.In(b.namespace, "login"), "stringData: {password: %s}", password), answer.Set, "metadata/labels/tier", `"gold"`)
		}, "+tier: gold"},
		"a rollback of a Deployment":  {func(b *bench) answer.Action { return b.rolledOut("Deployment", "ReplicaSet") }, "web:2\n+example.invalid/web:1"},
		"a rollback of a StatefulSet": {func(b *bench) answer.Action { return b.rolledOut("StatefulSet", "ControllerRevision") }, "web:2\n+example.invalid/web:1"},
		"a create of two objects": {func(b *bench) answer.Action {
			return create(stage.Role.In(b.namespace, "cleanup"), `{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"name":"cleanup"},
				"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"Role","name":"cleanup"}}`)
		}, "+kind: RoleBinding"},
		"a delete that can be restored": {func(b *bench) answer.Action {
			return answer.Action{Verb: answer.Delete, Object: b.Create(stage.ConfigMap.In(b.namespace, "settings"), "data: {size: '3'}"), Restorable: true}
		}, "-ConfigMap"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			action := c.action(b)
			before, between := b.content(action.Object), b.throughProxy()
			plan, outcome := b.apply(action)
			var diff string
			for _, line := range plan.Diff {
				diff += fmt.Sprintf("%c%s\n", line.Mark, line.Text)
			}
			wantText(t, diff, c.diff)
			after := b.content(action.Object)
			if after == before || outcome.Fix == nil || plan.NeedsName() {
				t.Fatalf("the fix is %+v, its plan %+v, and the object\n%s", outcome.Fix, plan, after)
			}

			b.succeed(undoUnasked(outcome.Fix.ID, "--dry-run")...)
			b.wantContent(action.Object, after)
			output := b.succeed(undoUnasked(outcome.Fix.ID)...)
			b.wantContent(action.Object, before)
			wantText(t, b.start(undoUnasked(outcome.Fix.ID)...).exits(exitFailed).output(), "already been undone")
			if left := b.standingFixes(); len(left) > 0 {
				t.Errorf("still listed: %+v", left)
			}
			wantText(t, b.read(auditLog), `"event":"fixed"`, `"event":"undone"`, outcome.Fix.ID)
			wantNoText(t, diff+output+b.savedState(), password)
			if action.Object.Kind == stage.Secret.Name {
				wantOnlyMetadataOfSecrets(t, between.Requests())
			}
		})
	}
}

func TestIrreversibleActionsNeedTheName(t *testing.T) {
	t.Parallel()
	pod := func(b *bench) stage.Ref { return b.Pod(stage.Pod.In(b.namespace, "api"), stage.PodOptions{}) }
	for name, c := range map[string]struct {
		action func(*bench) answer.Action
		after  string
	}{
		"delete": {func(b *bench) answer.Action { return answer.Action{Verb: answer.Delete, Object: pod(b)} }, "deletionTimestamp"},
		"evict":  {func(b *bench) answer.Action { return answer.Action{Verb: answer.Evict, Object: pod(b)} }, "deletionTimestamp"},
		"force":  {func(b *bench) answer.Action { return answer.Action{Verb: answer.Delete, Object: pod(b), Force: true} }, "absent"},
		"a Secret": {func(b *bench) answer.Action {
			return answer.Action{Verb: answer.Delete, Object: b.Create(stage.Secret.In(b.namespace, "login"), "stringData: {password: %s}", password), Restorable: true}
		}, "absent"},
		"a secret value": {func(b *bench) answer.Action {
			return edit(b.Create(stage.ConfigMap.In(b.namespace, "flags"), "data: {args: --password=%s}", password), answer.Set, "data/args", `"none"`)
		}, "args: none"},
		"a trigger": {func(b *bench) answer.Action {
			action := edit(b.Create(stage.ConfigMap.In(b.namespace, "flow"), "{}"), answer.Set, "metadata/annotations/operation", `"retry"`)
			action.Trigger = true
			return action
		}, "operation: retry"},
		"restart": {func(b *bench) answer.Action {
			_, workload, _ := b.operated(stage.Operator{Health: stage.ScaledToZero})
			b.AwaitField(workload, "status.observedGeneration", "1")
			return answer.Action{Verb: answer.Patch, Object: workload, Restart: true}
		}, "restartedAt"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			action := c.action(b)
			before := b.content(action.Object)
			var plan *kube.Plan
			b.Await("a plan", func() bool {
				var err error
				if plan, err = b.plan(action); !errors.Is(err, kube.ErrChanged) {
					must(t, err)
				}
				return err == nil
			})
			for _, consent := range []kube.Consent{{}, {Yes: true}, {Force: true}, {Typed: "another"}} {
				if _, err := plan.Apply(t.Context(), consent); err == nil {
					t.Errorf("%+v was enough", consent)
				}
			}
			b.wantContent(action.Object, before)
			if _, outcome := b.apply(action); outcome.Fix != nil || outcome.Backup == "" {
				t.Errorf("got %+v", outcome)
			}
			wantText(t, b.content(action.Object), c.after)
			wantNoText(t, b.savedState(), password)
		})
	}
}

func TestActionGuards(t *testing.T) {
	t.Parallel()
	resize := func(ref stage.Ref) answer.Action { return edit(ref, answer.Set, "data/size", `"5"`) }
	wantChanged := func(b *bench, err error) {
		b.t.Helper()
		if !errors.Is(err, kube.ErrChanged) {
			b.t.Errorf("got %v", err)
		}
	}
	for name, test := range map[string]func(b *bench, settings stage.Ref){
		"a change after the plan": func(b *bench, settings stage.Ref) {
			for _, action := range []answer.Action{resize(settings), {Verb: answer.Delete, Object: settings}} {
				plan, err := b.plan(action)
				must(b.t, err)
				b.Patch(settings, "metadata: {labels: {touched: %s}}", action.Verb)
				b.wantUnchanged(settings, func() { _, err = plan.Apply(b.t.Context(), kube.Consent{Typed: settings.Name}) })
				wantChanged(b, err)
			}
			if left := b.standingFixes(); len(left) > 0 {
				b.t.Errorf("a write that failed is listed: %+v", left)
			}
		},
		"a change after the diagnosis": func(b *bench, settings stage.Ref) {
			action := resize(settings)
			action.Edits[0].Previous = json.RawMessage(`"2"`)
			_, err := b.plan(action)
			wantChanged(b, err)
		},
		"a namesake": func(b *bench, settings stage.Ref) {
			_, outcome := b.apply(resize(settings))
			b.Delete(settings)
			namesake := b.Create(settings, "data: {size: '5'}")
			_, err := b.plan(resize(settings))
			wantChanged(b, err)
			b.wantRefusal(namesake, undoUnasked(outcome.Fix.ID), "another object")
		},
		"a write that changes nothing": func(b *bench, settings stage.Ref) {
			_, err := b.plan(edit(settings, answer.Set, "data/size", `"3"`))
			wantText(b.t, fmt.Sprint(err), "would not change")
		},
		"no record means no write": func(b *bench, settings stage.Ref) {
			b.write("state/holdup/fixes", "a file is in the way")
			plan, err := b.plan(resize(settings))
			must(b.t, err)
			b.wantUnchanged(settings, func() { _, err = plan.Apply(b.t.Context(), kube.Consent{Yes: true}) })
			wantText(b.t, fmt.Sprint(err), "nothing was written")
		},
		"undo refuses a field that someone changed": func(b *bench, settings stage.Ref) {
			_, outcome := b.apply(resize(settings))
			b.Patch(settings, "data: {size: '7'}")
			b.wantRefusal(settings, undoUnasked(outcome.Fix.ID, "--force"), "someone has changed data.size")
		},
		"undo keeps what others added": func(b *bench, _ stage.Ref) {
			node := b.Node(b.namespace, stage.Ready)
			_, outcome := b.apply(edit(node, answer.AddItem, "spec/taints", outOfService))
			b.shell("kubectl taint node " + node.Name + " team=db:NoSchedule").exits(0)
			b.succeed(undoUnasked(outcome.Fix.ID)...)
			wantText(b.t, b.content(node), "key: team")
			wantNoText(b.t, b.content(node), "out-of-service")
		},
		"undo of what was undone by hand": func(b *bench, settings stage.Ref) {
			_, outcome := b.apply(resize(settings))
			b.Patch(settings, "data: {size: '3'}")
			b.wantUnchanged(settings, func() { wantText(b.t, b.run(undoUnasked(outcome.Fix.ID)...), "nothing to undo") })
			if left := b.standingFixes(); len(left) > 0 {
				b.t.Errorf("still listed: %+v", left)
			}
		},
		"undo knows its cluster at another address": func(b *bench, settings stage.Ref) {
			before := b.content(settings)
			_, outcome := b.apply(answer.Action{Verb: answer.Delete, Object: settings, Restorable: true})
			b.throughProxy()
			b.run(undoUnasked(outcome.Fix.ID)...)
			b.wantContent(settings, before)
		},
		"undo does not empty a namespace unasked": func(b *bench, _ stage.Ref) {
			namespace := stage.Namespace.Named(b.namespace + "-again")
			_, outcome := b.apply(create(namespace))
			b.run(undoUnasked(outcome.Fix.ID, "--dry-run")...)
			b.Create(stage.ConfigMap.In(namespace.Name, "precious"), "{}")
			b.wantRefusal(namespace, undoUnasked(outcome.Fix.ID), "--force", "precious")
		},
		"a create that is refused halfway can be undone": func(b *bench, _ stage.Ref) {
			account := stage.ServiceAccount.In(b.namespace, "first")
			plan, err := b.plan(create(account, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"second"}}`))
			must(b.t, err)
			theirs := b.Create(stage.ConfigMap.In(b.namespace, "second"), "{}")
			outcome, err := plan.Apply(b.t.Context(), kube.Consent{Yes: true})
			wantText(b.t, fmt.Sprint(err), "after 1 of 2")
			b.wantUnchanged(theirs, func() { b.run(undoUnasked(outcome.Fix.ID)...) })
			b.wantContent(account, "absent")
		},
		"a write that is not confirmed keeps its record": func(b *bench, settings stage.Ref) {
			between := b.throughProxy()
			plan, err := b.plan(resize(settings))
			must(b.t, err)
			between.Inject(proxy.Refuse(http.StatusGatewayTimeout).When(isWrite))
			outcome, err := plan.Apply(b.t.Context(), kube.Consent{Yes: true})
			wantText(b.t, fmt.Sprint(err), "unknown", "may still arrive")
			wantText(b.t, b.run("undo"), "unconfirmed")
			between.Inject(nil)
			b.Patch(settings, "data: {size: '5'}") // it arrives
			b.run(undoUnasked(outcome.Fix.ID)...)
			wantText(b.t, b.content(settings), `size: "3"`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sharedBench(t)
			test(b, b.Create(stage.ConfigMap.In(b.namespace, "settings"), "data: {size: '3'}"))
		})
	}
}

func TestFixInATargetClusterGoesThereAndIsUndoneThere(t *testing.T) {
	b := sharedBench(t)
	settings := b.Create(stage.ConfigMap.In(b.namespace, "settings"), "data: {size: '3'}")
	before, between := b.content(settings), b.throughProxy()
	far := between.Access()
	far.Context = "far"
	b.connect(b.cluster.Admin(), far)
	flags := &kube.Flags{}
	flags.Kubeconfig = b.path("kubeconfig")
	cluster, err := kube.Connect(t.Context(), kube.Options{Flags: flags, Targets: map[string]string{"": "far"}, AllowWrites: true, StateDir: b.path("state/holdup")})
	must(t, err)
	go cluster.Run(t.Context(), func([]object.Change) {})
	cluster.Want([]object.Need{{Scope: object.Scope{Key: object.Key{Cluster: "far"}}}})

	action := edit(settings, answer.Set, "data/size", `"5"`)
	action.Object.Cluster = "far"
	var plan *kube.Plan
	b.Await("the target's discovery", func() bool {
		plan, err = cluster.PlanFix(t.Context(), &answer.Cause{}, answer.Step{Action: &action}, nil)
		return err == nil
	})
	outcome, err := plan.Apply(t.Context(), kube.Consent{Yes: true})
	must(t, err)
	if !slices.ContainsFunc(between.Requests(), func(r proxy.Request) bool { return r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun") }) {
		t.Error("the write did not go to the target")
	}
	wantText(t, b.read(auditLog), `"context":"far"`)

	b.run(undoUnasked(outcome.Fix.ID, "--context", "far")...)
	b.wantContent(settings, before)
}
