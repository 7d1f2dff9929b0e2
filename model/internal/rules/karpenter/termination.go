package karpenter

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

const (
	terminationFinalizer = "karpenter.sh/termination"
	// terminationDeadline is set on a NodeClaim that has a terminationGracePeriod. From then on no Pod holds the Node.
	terminationDeadline = "karpenter.sh/nodeclaim-termination-timestamp"
	// overdueAfter is how long past its deadline a terminating Pod still holds the drain.
	overdueAfter = time.Minute
)

var (
	nodeClaim = object.Kind{Group: "karpenter.sh", Name: "NodeClaim"}
	// drainReads refine the rule, which also runs on recordings that lack them.
	drainReads = reads.All(reads.Annotations(terminationDeadline), reads.Fields(object.Pod, "spec.tolerations", "status.startTime"))
)

// termination follows the order of Karpenter's work: the Node of a NodeClaim, the drain, and then the volumes.
func termination(c *rule.Context) (r rule.Result) {
	name := drain.NodeOf(c.Object)
	if node, _ := c.Get(c.Object.Peer(object.Node, "", name)); node != nil && node != c.Object && node.Deletion != nil && node.Holds(terminationFinalizer) {
		r.WaitFor(node, "its Node")
		return r
	}
	deadline := deadlineOf(c)
	if name == "" || !deadline.IsZero() && c.PassedFor(c.Object, deadline) {
		return r
	}
	for _, pod := range relation.PodsOn(c.Reader, c.Object.Type.Cluster, name) {
		switch {
		case !holdsDrain(c, pod):
		case pod.Deletion == nil && asksToStay(c, pod):
			common.UsedBy(c, &r, pod, "runs on it and asks not to be disrupted ("+doNotDisrupt+")")
		default:
			r.Merge(drain.Evict(c, pod))
		}
	}
	if !r.Decided() {
		r = drain.Detach(c, name)
	}
	if r.Decided() && !deadline.IsZero() {
		r.Note("Karpenter stops waiting at %s, when the terminationGracePeriod ends", fields.Stamp(deadline))
	}
	return r
}

func deadlineOf(c *rule.Context) time.Time {
	claim := c.Object
	for _, owner := range c.Object.Owners {
		if owner.Kind == nodeClaim {
			if found, _ := relation.Owner(c.Reader, c.Object, owner); found != nil {
				claim = found
			}
		}
	}
	return fields.ParseTime(claim.Annotations.Get(terminationDeadline))
}

// holdsDrain differs from kubectl's drain in that it evicts a DaemonSet's Pods too, unless they tolerate the taint.
func holdsDrain(c *rule.Context, pod *object.Object) bool {
	tolerates := slices.ContainsFunc(object.As[corev1.Pod](pod).Spec.Tolerations, func(t corev1.Toleration) bool {
		named := slices.Contains(drainTaints, t.Key) || t.Key == "" && t.Operator == corev1.TolerationOpExists
		return named && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
	overdue := pod.Deletion != nil && c.PassedFor(pod, pod.Deletion.Deadline.Add(overdueAfter))
	return !tolerates && !overdue && !workload.Finished(pod) && !pod.Annotations.Has(corev1.MirrorPodAnnotationKey)
}

// asksToStay reads the annotation, which is "true" or a duration that counts from the Pod's start.
func asksToStay(c *rule.Context, pod *object.Object) bool {
	value := pod.Annotations.Get(doNotDisrupt)
	lasts, err := time.ParseDuration(value)
	if err != nil || lasts <= 0 {
		return value == "true"
	}
	started := object.As[corev1.Pod](pod).Status.StartTime
	return started == nil || !c.PassedFor(pod, started.Add(lasts))
}
