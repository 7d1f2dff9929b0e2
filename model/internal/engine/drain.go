package engine

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

// Drain finds what keeps the object's Node from being emptied. The object is the Node, or a machine that names it.
func (c *Case) Drain() {
	o := c.Object
	node := cmp.Or(fields.Text(o, "status.nodeRef.name"), fields.Text(o, "status.nodeName"), o.Labels.Get("node"))
	if o.Type.Kind == object.Node {
		node = o.Name
	}
	if node == "" {
		return
	}
	for _, pod := range c.PodsOn(o.Type.Cluster, node) {
		stays := pod.Annotations.Has(corev1.MirrorPodAnnotationKey) || workload.Finished(pod) ||
			slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool { return owner.Kind == fields.DaemonSet })
		switch {
		case stays:
		case pod.Deletion != nil:
			c.Follow(pod, "its Pods to be evicted")
		case c.Finalizer == "karpenter.sh/termination" && pod.Annotations.Get("karpenter.sh/do-not-disrupt") == "true":
			c.UsedBy(pod, "runs on it and asks not to be disrupted")
		default:
			c.evict(pod)
		}
	}
}

// evict applies the eviction API's rules to one Pod.
func (c *Case) evict(pod *object.Object) {
	if object.As[corev1.Pod](pod).Status.Phase == corev1.PodPending {
		return
	}
	budgets, _ := c.ListWhole(pod.Peer(fields.Budget, pod.Namespace, ""))
	budgets = slices.DeleteFunc(slices.Clone(budgets), func(o *object.Object) bool {
		return !workload.Selector(object.As[policyv1.PodDisruptionBudget](o).Spec.Selector).Matches(pod.Labels)
	})
	for _, o := range budgets {
		budget := object.As[policyv1.PodDisruptionBudget](o)
		status, policy := budget.Status, budget.Spec.UnhealthyPodEvictionPolicy
		unreadyMayGo := policy != nil && *policy == policyv1.AlwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
		evidence := fmt.Sprintf("It allows %d disruptions: %d Pods are healthy and %d must be", status.DisruptionsAllowed, status.CurrentHealthy, status.DesiredHealthy)
		if len(budgets) > 1 {
			evidence = fmt.Sprintf("%d budgets select the Pod, and the eviction API refuses any Pod that has more than one", len(budgets))
		} else if status.DisruptionsAllowed > 0 || !workload.Ready(pod) && unreadyMayGo {
			continue
		}
		c.WaitingFor("the eviction of " + pod.String())
		c.causes = appendOnce(c.causes, answer.Cause{
			Code: answer.DrainBlocked, Object: answer.RefTo(o), Confidence: answer.Certain, Evidence: []string{evidence, "It selects " + pod.String()},
			Title: "Budget " + o.Namespace + "/" + o.Name + " blocks a drain", Detail: "refuses the eviction",
			Summary: fmt.Sprintf("%s refuses the eviction of %s, so the node is not drained.", o, pod),
			Next: []answer.Step{
				{Text: "Have its owner add a healthy replica on another node, or loosen the budget", Command: c.Commands.On(o.Key(), "describe")},
				{
					Text: "Delete the Pod, which the budget does not prevent", OnlyIf: "its owner accepts the downtime",
					Affects: "the workload falls below its budget", Command: c.Commands.On(pod.Key(), "delete", "--wait=false"), Undo: "none; its workload replaces it",
				},
			},
		})
	}
}
