package stage

import (
	"time"

	"github.com/holdup/holdup/model/answer"
)

// A namespace deletes its Pods first, so the claim is not even marked.
func namespaceBehindLostNode(k *Kit) []Expectation {
	node := k.deadNode()
	data, _ := k.BoundClaim("checkout", "postgres-data")
	k.Pod(Pod.In("checkout", "postgres-0"), PodOptions{Node: node, Claim: data})
	namespace := k.DeleteNamespace("checkout", ContentFailure)
	return []Expectation{
		{Object: namespace, Cause: Cause{answer.NodeUnreachable, node}, Actor: answer.Operator, Says: words("postgres-0")},
		{Object: data, Unlisted: true},
	}
}

func replicasOnLostNode(k *Kit) (expected []Expectation) {
	node := k.deadNode()
	k.Report(node, Event{Source: "node-controller", Reason: "NodeNotReady", Message: "Node worker-7 status is now: NodeNotReady"})
	for _, suffix := range []string{"4kx9d", "b7mqt", "r2v8n", "zp5lc"} {
		pod := k.Pod(Pod.In("storefront", "catalog-"+suffix), PodOptions{Node: node})
		k.Delete(pod)
		expected = append(expected, Expectation{
			Object: pod, State: answer.Stuck, Cause: Cause{answer.NodeUnreachable, node},
			NearMisses: not(answer.KubeletNotConfirming, answer.InProgress), Says: words("out-of-service"),
		})
	}
	return expected
}

func sandboxWillNotStop(k *Kit) []Expectation {
	pod := k.Pod(Pod.In("search", "indexer-0"), PodOptions{})
	k.Delete(pod)
	k.Report(pod, Event{Source: "kubelet", Reason: "FailedKillPod", Count: 41, Message: "error killing pod: the network plugin timed out"})
	return []Expectation{{
		Object: pod, Cause: Cause{answer.KubeletNotConfirming, k.healthyNode()},
		NearMisses: not(answer.NodeUnreachable), Says: words("the network plugin timed out"),
	}}
}

func longGracePeriod(k *Kit) []Expectation {
	pod := k.Pod(Pod.In("media", "transcoder-0"), PodOptions{Grace: 6 * time.Hour})
	k.Delete(pod)
	return []Expectation{
		{Object: pod, Unlisted: true},
		{
			Command: []string{"stuck", "--all"}, Object: pod, State: answer.Terminating,
			Cause: Cause{answer.InProgress, pod}, Actor: answer.Nobody, NearMisses: not(answer.KubeletNotConfirming),
		},
	}
}

func foregroundToLostNode(k *Kit) []Expectation {
	node := k.deadNode()
	deployment := k.Create(Deployment.In("newsletter", "sender"), `
		spec:
			selector: {matchLabels: {app: sender}}
			template:
				metadata: {labels: {app: sender}}
				spec: {nodeName: %s, terminationGracePeriodSeconds: 1, containers: [{name: app, image: example.invalid/sender}]}`, node.Name)
	pod := k.PodOf(deployment)
	k.letControllersCatchUp()
	k.DeleteInForeground(deployment)
	k.AwaitTerminating(pod)
	return []Expectation{{
		Object: deployment, Cause: Cause{answer.NodeUnreachable, node},
		NearMisses: not(answer.Cycle), Says: words("ReplicaSet", pod.Name),
	}}
}

// OwnerLoop deletes, in the foreground, two objects that own each other.
// The garbage collector would break the loop if it had to delete a member itself, so both are marked before it closes.
func (k *Kit) OwnerLoop(namespace string) [2]Ref {
	blue := k.Create(ConfigMap.In(namespace, "blue"), "{}")
	green := k.Create(ConfigMap.In(namespace, "green"), "metadata: {finalizers: [%s], ownerReferences: [%s]}", HoldFinalizer, ownedBy(blue))
	k.Delete(green)
	k.letControllersCatchUp()
	k.DeleteInForeground(blue)
	k.Patch(blue, "metadata: {ownerReferences: [%s]}", ownedBy(green))
	k.DeleteInForeground(green)
	k.SetFinalizers(green, "foregroundDeletion")
	return [2]Ref{blue, green}
}

func ownersInALoop(k *Kit) []Expectation {
	loop := k.OwnerLoop("rollout")
	blue, green := loop[0], loop[1]
	return []Expectation{
		{Object: blue, Cause: Cause{answer.Cycle, blue}},
		{Object: green, Cause: Cause{answer.Cycle, blue}},
	}
}

func budgetBlocksDrain(k *Kit) []Expectation {
	node, budget := drainingNode(k, "spot-3", "broker-0", 1)
	return []Expectation{{Object: node, Cause: Cause{answer.DrainBlocked, budget}}}
}

func budgetAllowsDrain(k *Kit) []Expectation {
	node, _ := drainingNode(k, "spot-4", "mirror-0", 0)
	return []Expectation{{Object: node, NearMisses: not(answer.DrainBlocked)}}
}

// drainingNode deletes a Node that Karpenter has to drain of one Pod, which a budget covers.
func drainingNode(k *Kit, name, pod string, minAvailable int) (node, budget Ref) {
	k.Install(Operator{
		Namespace: "karpenter", Name: "karpenter", Group: "karpenter.sh", Lease: "karpenter-leader-election",
		MoreRights: `{apiGroups: [""], resources: [nodes, pods, pods/eviction], verbs: [get, list, watch, create, update, patch, delete]}`,
	})
	node = k.Node(name, Ready)
	k.Pod(Pod.In("streaming", pod), PodOptions{Node: node})
	budget = k.Create(disruptionBudget.In("streaming", pod), "spec: {minAvailable: %d, selector: {matchLabels: {app: %s}}}", minAvailable, pod)
	k.AwaitField(budget, "status.currentHealthy", "1")
	k.SetFinalizers(node, "karpenter.sh/termination")
	k.Delete(node)
	return node, budget
}
