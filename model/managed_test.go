package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
)

func TestAdviceCanBeCarriedOut(t *testing.T) {
	killed := func(kind, meta string) []string {
		return []string{
			`{apiVersion: ` + kind + `, metadata: {name: web, namespace: shop, uid: w, ` + meta + `}, status: {replicas: 1, active: 1}}`,
			`{apiVersion: v1, kind: Pod, metadata: {name: web-0, namespace: shop, ownerReferences: [{apiVersion: ` + kind + `, name: web, uid: w}]}, spec: {nodeName: n1},
			  status: {phase: Running, containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}}`,
		}
	}
	tainted := func(key string) []string {
		return []string{
			`{apiVersion: v1, kind: Node, metadata: {name: n1}, spec: {taints: [{key: ` + key + `, effect: NoSchedule}]}, status: {allocatable: {pods: 9}, conditions: [{type: Ready, status: 'True'}]}}`,
			`{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: untolerated taint}]}}`,
		}
	}
	const set = "apps/v1, kind: StatefulSet"
	const byHelm = `annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: shop}, managedFields: [{manager: helm, operation: %s, time: '@-1h', fieldsV1: {f:spec: {}}}]`
	paused := func(meta string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, ` + meta + `}, spec: {paused: true, replicas: 2}, status: {replicas: 1, readyReplicas: 1}}`
	}
	const byArgo, app = `annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:shop/web"}`, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, spec: {syncPolicy: {automated: {selfHeal: %t}}}}`
	for name, test := range map[string]struct {
		objects            []string
		first, says, never string
	}{
		"a reserved Node":            {tainted("dedicated"), "Add a toleration", "", "agent"},
		"a Node that leaves":         {tainted("karpenter.sh/disrupted"), "Add another Node", "", "Add a toleration"},
		"a Node that is new":         {tainted("node.cloudprovider.kubernetes.io/uninitialized"), "Check the agent", "", "Add a toleration"},
		"a Job":                      {killed("batch/v1, kind: Job", ""), "create it again", "", " edit "},
		"a workload of Helm":         {killed(set, fmt.Sprintf(byHelm, "Update")), "helm upgrade", "", " edit "},
		"a direct edit, Helm 3":      {[]string{paused(fmt.Sprintf(byHelm, "Update"))}, "helm upgrade", "stays until the next Helm upgrade", "conflict"},
		"a direct edit, Helm 4":      {[]string{paused(fmt.Sprintf(byHelm, "Apply"))}, "helm upgrade", "--force-conflicts", "stays until"},
		"Argo CD that heals":         {[]string{paused(byArgo), fmt.Sprintf(app, true)}, "Argo CD", "at once", "OutOfSync"},
		"Argo CD that does not heal": {[]string{paused(byArgo), fmt.Sprintf(app, false)}, "Argo CD", "next sync", "at once"},
		"an operator's budget": {[]string{
			`{apiVersion: v1, kind: Node, metadata: {name: n1}, spec: {unschedulable: true}, status: {conditions: [{type: Ready, status: 'True'}]}}`,
			`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: disk, namespace: shop}, spec: {selector: {}}, status: {currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}`,
			`{apiVersion: v1, kind: Pod, metadata: {name: disk, namespace: shop, ownerReferences: [{apiVersion: example.com/v1, kind: Disk, name: d, uid: d}]}, spec: {nodeName: n1},
			  status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}`,
		}, "Leave the budget", "", "loosen"},
	} {
		t.Run(name, func(t *testing.T) {
			steps := fixture.New(t, model.Settings{}, test.objects...).Ask(answer.Question{Problems: true}).Problems[0].Causes[0].Next
			if all := fmt.Sprint(steps); !strings.Contains(steps[0].Text, test.first) || !strings.Contains(all, test.says) || strings.Contains(all, test.never) {
				t.Errorf("the steps are %s", all)
			}
		})
	}
}
