package builtin_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRollouts(t *testing.T) {
	const item, crash = "Deployment shop/api", "ContainerCrashing Deployment shop/api"
	deployment := func(meta, progressing string) string {
		return doc("apps/v1", "Deployment", "api", meta, "spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 2, readyReplicas: 1, updatedReplicas: 1, "+
			"conditions: [{type: Progressing, "+progressing+"}]}")
	}
	revision := func(number int, status string) string {
		name := fmt.Sprint("api-", number)
		text := doc("apps/v1", "ReplicaSet", name, fmt.Sprintf("annotations: {deployment.kubernetes.io/revision: '%d'}, %s", number, ownedBy("apps/v1", "Deployment", "api")),
			fmt.Sprintf("spec: {template: {spec: {containers: [{name: app, env: [{name: MODE, value: v%d}]}]}}}", number))
		if status == "" {
			return text
		}
		return text + podOf(ownedBy("apps/v1", "ReplicaSet", name), name+"-x", "nodeName: n1, containers: [{name: app, readinessProbe: {}}]", status)
	}
	const under, over = "status: 'True', reason: ReplicaSetUpdated", "status: 'False', reason: ProgressDeadlineExceeded"
	warming, broken := state("False", "state: {running: {startedAt: '@-7m'}}"), crashing(1)
	hung := n1 + revision(1, serving) + revision(2, "") + revision(3, broken)
	evicted := func(name, created, ended string) string {
		return strings.Replace(podOf(ownedBy("apps/v1", "StatefulSet", "web"), name, "nodeName: n1",
			"phase: Failed, reason: Evicted, message: too large, conditions: [{type: Ready, status: 'False', lastTransitionTime: '@-"+ended+"'}]"), "@-2h", "@-"+created, 1)
	}
	up := set("replicas: 1, readyReplicas: 1") + n1 + pod("nodeName: n1", serving)
	run(t, []liveCase{
		{name: "within its deadline", cluster: deployment("", under) + n1 + revision(1, serving) + revision(2, warming)},
		{name: "past its deadline", cluster: deployment("", over) + n1 + revision(1, serving) + revision(2, warming), causes: "ProbeFailing " + item, item: item},
		{name: "the way back skips a revision that does not serve", cluster: deployment("", under) + hung, causes: crash, says: "--to-revision=1", item: item},
		{name: "a variable is named", cluster: deployment("", under) + hung, causes: crash, says: "env MODE changed. Revision 1 still serves", item: item},
		{name: "the old one fails too", cluster: deployment("", over) + n1 + revision(1, broken) + revision(2, broken), causes: crash, says: "restarted 9 times.\"", item: item},
		{name: "Flux manages it", cluster: deployment("labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop}", under) + hung +
			doc("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "", ""), causes: crash, says: "the source of Flux", item: item},
		{name: "evicted again and again", cluster: up + evicted("a", "9m", "6m") + evicted("b", "6m", "3m"), causes: "Evicted" + itself},
		{name: "evicted long ago", cluster: up + evicted("a", "50m", "45m") + evicted("b", "45m", "40m")},
	})
}
