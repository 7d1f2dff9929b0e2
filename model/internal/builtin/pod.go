package builtin

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/admission"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

// kubelet is the wait of a Pod with a grace period: the deadline removes nothing, only the kubelet's last delete does.
func kubelet(c *engine.Case) {
	pod := c.Object
	if deletion := pod.Deletion; deletion == nil && workload.Finished(pod) ||
		deletion != nil && (!deletion.Graceful || c.InProgressUntil(deletion.Deadline, "its grace period to end")) {
		return
	}
	if pod.Deletion != nil {
		if c.Blame(c.Gate().Check(pod, admission.Delete, "").Blocks...); c.Decided() {
			c.Note("The kubelet's last delete is refused")
		}
	}
	blameNode(c)
}

func blameNode(c *engine.Case) {
	pod := c.Object
	key := pod.Peer(object.Node, "", object.As[corev1.Pod](pod).Spec.NodeName)
	if key.Name == "" {
		return
	}
	c.WaitingFor("its kubelet")
	node, presence := c.Whole(key)
	switch ready := readiness(node); {
	case presence == answer.Absent:
		c.Blame(nodeGone(c, key))
	case node == nil:
		c.Blame(answer.Cause{
			Code: answer.Unknown, Object: c.Self(), Confidence: answer.Possible, Title: "Waits for the kubelet of " + key.Name,
			Summary:  fmt.Sprintf("%s waits for the kubelet of %s, whose state cannot be read.", pod, key),
			Evidence: kubeletWarnings(c),
			Next:     []answer.Step{{Text: "Ask someone who may read Nodes whether it is Ready", Command: c.Commands.On(key, "get")}, c.LogStep()},
		})
	case ready.Status != "True":
		c.Blame(look.Memo(c.Reader, unreachableKey{node}, func(*look.Reader) answer.Cause { return unreachable(c, node, ready) }))
	case !c.Decided():
		c.Blame(notConfirming(c, node))
	}
}

func readiness(node *object.Object) answer.Condition {
	if node == nil {
		return answer.Condition{}
	}
	if ready := fields.Condition(node, "Ready"); ready.Type != "" {
		return ready
	}
	return answer.Condition{Type: "Ready", Status: "Unknown", Message: "the node has never reported"}
}

// unreachableKey lets the Pods of a Node share one cause.
type unreachableKey struct{ node *object.Object }

func unreachable(c *engine.Case, node *object.Object, ready answer.Condition) answer.Cause {
	const taint = corev1.TaintNodeOutOfService + "=nodeshutdown:NoExecute"
	cause := answer.Cause{
		Code: answer.NodeUnreachable, Object: answer.RefTo(node), Confidence: answer.Certain, Evidence: []string{fields.Describe(ready)},
		Title: "Node " + node.Name + " is unreachable", Detail: "Ready=" + ready.Status,
		Summary: node.String() + " is not Ready, so no kubelet confirms that its Pods have stopped.",
		Next: []answer.Step{
			{Text: "Bring the node or its kubelet back; its Pods then finish by themselves"},
			{
				Text: "Mark it out-of-service, so that its Pods are removed", OnlyIf: "the machine is powered off; else two writers may share a volume",
				Affects: "every Pod on it is evicted, and its volumes are detached",
				Command: c.Commands.Kubectl(node.Key(), "taint", "node", node.Name, taint), Undo: c.Commands.Kubectl(node.Key(), "taint", "node", node.Name, taint+"-"),
			},
		},
	}
	if slices.ContainsFunc(object.As[corev1.Node](node).Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService }) {
		cause.HealsAlone, cause.Next = true, []answer.Step{{Text: "Wait: the Pod garbage collector runs every 20 seconds"}}
		cause.Evidence = append(cause.Evidence, "It is already tainted out-of-service")
	}
	return cause
}

func forceDelete(c *engine.Case, onlyIf string) answer.Step {
	return answer.Step{
		Text: "Remove the Pod without the kubelet's word", OnlyIf: onlyIf, Affects: "a replacement may start while the old containers still run",
		Command: c.Commands.On(c.Object.Key(), "delete", "--force", "--grace-period=0", "--wait=false"), Undo: "none",
	}
}

func notConfirming(c *engine.Case, node *object.Object) answer.Cause {
	return answer.Cause{
		Code: answer.KubeletNotConfirming, Object: answer.RefTo(node), Confidence: answer.Certain,
		Title: "Kubelet of " + node.Name + " does not confirm", Detail: "is Ready, yet does not finish",
		Summary:  node.String() + " is Ready, but its kubelet has not finished tearing the Pod down.",
		Evidence: append(kubeletWarnings(c), fields.Describe(readiness(node))),
		Next: []answer.Step{
			{Text: "Read the kubelet's journal on the node, and mend the runtime, network or volume plugin that it names", Command: c.Commands.On(c.Object.Key(), "describe")},
			forceDelete(c, "you have seen on the node that its containers have stopped"),
		},
	}
}

func kubeletWarnings(c *engine.Case) (evidence []string) {
	for _, warning := range c.Warnings(c.Object) {
		if len(evidence) < 3 && fields.Mentions(warning.Reason, "kill", "stop", "unmount", "sandbox", "teardown") {
			evidence = append(evidence, engine.Reported(warning))
		}
	}
	return evidence
}

func nodeGone(c *engine.Case, key object.Key) answer.Cause {
	cause := c.Missing(key, "for its kubelet's last word")
	cause.HealsAlone = true
	cause.Next = []answer.Step{
		{Text: "Wait: the Pod garbage collector takes such Pods after about a minute, if kube-controller-manager runs"},
		forceDelete(c, "the machine no longer exists"),
	}
	return cause
}

// jobTracking waits for the Job to count the Pod, which some Jobs do only once the Pod has finished.
func jobTracking(c *engine.Case) {
	pod := c.Object
	at := slices.IndexFunc(pod.Owners, func(owner object.Owner) bool { return owner.Kind == fields.Job })
	if at < 0 {
		c.Note("No Job owns the Pod; the Job controller should have released it")
		return
	}
	key := pod.Peer(fields.Job, pod.Namespace, pod.Owners[at].Name)
	job, presence := c.Whole(key)
	if job == nil {
		if presence == answer.Absent {
			c.Note("%s is gone; the Job controller should have released its Pods", key)
		}
		return
	}
	spec := object.As[batchv1.Job](job).Spec
	if spec.ManagedBy != nil && *spec.ManagedBy != batchv1.JobControllerName {
		c.Note("%s is managed by %s, which has to release its Pods", job, *spec.ManagedBy)
	}
	if spec.BackoffLimitPerIndex != nil {
		c.Note("%s has backoffLimitPerIndex, so it keeps the Pod until its replacement exists", job)
	}
	waitsForEnd := spec.PodFailurePolicy != nil || spec.PodReplacementPolicy != nil && *spec.PodReplacementPolicy == batchv1.Failed
	if waitsForEnd && !workload.Finished(pod) && pod.Deletion != nil && !pod.Deletion.Graceful {
		c.Note("%s counts a Pod only once it has finished, which its kubelet has to report", job)
		blameNode(c)
	}
}

func podGroupMembers(c *engine.Case) {
	for _, pod := range c.Naming(c.Object.Peer(object.Pod, c.Object.Namespace, ""), "spec.schedulingGroup.podGroupName", c.Object.Name) {
		if !workload.Finished(pod) {
			c.UsedBy(pod, "belongs to it")
		}
	}
}

type resourceClaimBody struct {
	Status struct {
		ReservedFor []struct{ APIGroup, Resource, Name, UID string }
	}
}

// claimConsumers follows a ResourceClaim's reservations. The controller prunes those of Pods that are done, and no others.
func claimConsumers(c *engine.Case) {
	o := c.Object
	for _, entry := range object.As[resourceClaimBody](o).Status.ReservedFor {
		types := c.Types(o.Type.Cluster)
		at := slices.IndexFunc(types, func(t *object.Type) bool { return t.Group == entry.APIGroup && t.Resource == entry.Resource })
		var consumer *object.Object
		if at >= 0 {
			consumer, _ = c.Whole(o.Peer(types[at].Kind, o.Namespace, entry.Name))
		}
		if consumer != nil && consumer.UID == entry.UID && (consumer.Type.Kind != object.Pod || !workload.Finished(consumer)) {
			c.UsedBy(consumer, "has reserved it")
		} else {
			c.Note("status.reservedFor names %s %s, which is done or not in view; only entries of Pods are pruned", entry.Resource, entry.Name)
		}
	}
}
