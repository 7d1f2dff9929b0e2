package builtin

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

var (
	kubeletReads = reads.All(reads.Optional(reads.Fields(object.Pod, "spec.containers.lifecycle.preStop.none")), reads.Fields(object.Pod, "spec.nodeName", "status.phase"), reads.Watch(object.Node, "spec.taints"))
	jobReads     = reads.All(kubeletReads, reads.Fields(fields.Job, "spec.managedBy,podReplacementPolicy,podFailurePolicy,backoffLimitPerIndex"))
)

// kubelet is the wait of a Pod with a grace period: the deadline removes nothing, only the kubelet's last delete does.
func kubelet(c *rule.Context) (r rule.Result) {
	pod := c.Object
	if hooked := fields.Text(pod, "spec.containers.#(lifecycle.preStop).name"); hooked != "" && workload.OverstaysGrace(c.Reader, pod) && !c.PassedFor(pod, pod.Deletion.Deadline) {
		if r = nodeOf(c, true); !r.Decided() {
			r.WaitsFor = "its preStop hook"
			r.AddCause(heldByHook(c, hooked))
		}
		return r
	}
	if deletion := pod.Deletion; deletion == nil && workload.Finished(pod) ||
		deletion != nil && (!deletion.Graceful || common.InProgressUntil(c, &r, deletion.Deadline, "its grace period to end")) {
		return r
	}
	if pod.Deletion != nil {
		if r.AddCause(gates.Check(c.Reader, pod, gates.Delete, "").Blocks...); r.Decided() {
			r.Note("The kubelet's last delete is refused")
		}
	}
	r.Merge(nodeOf(c, r.Decided()))
	return r
}

func heldByHook(c *rule.Context, container string) finding.Finding {
	pod := c.Object
	return finding.Finding{
		Code: answer.UserActionRequired, Object: c.Self(), Confidence: answer.Likely, HealsAlone: true, Title: "A preStop hook does not end", Detail: "runs its preStop hook",
		Log: answer.LogSource{Pod: pod.Key(), Container: container},
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("Container %s of %s has a preStop hook and has not stopped. The kubelet waits for it until %s.", container, pod, fields.Stamp(pod.Deletion.Deadline)),
				Evidence: []string{"Its deletion was requested at " + fields.Stamp(pod.Deletion.Requested)},
				Next: []action.Step{
					{Text: "Read the hook, and give it what it waits for", Command: action.Kubectl(pod.Key(), "get", "-o", "yaml")},
					{
						Text: "Shorten its grace period", OnlyIf: "what the hook protects, such as data that is not yet copied, may be lost",
						Affects: "the container is killed", Command: action.Kubectl(pod.Key(), "delete", "--grace-period=1"),
					},
				},
			}
		},
	}
}

// nodeOf looks at the Pod's Node. Where the wait is already explained, a Ready one is no cause.
func nodeOf(c *rule.Context, explained bool) (r rule.Result) {
	pod := c.Object
	key := relation.NodeOf(pod)
	if key.Name == "" {
		return r
	}
	r.WaitsFor = "its kubelet"
	node, presence := c.GetFull(key)
	switch ready := nodes.Readiness(node); {
	case presence == answer.Absent:
		r.AddCause(nodeGone(c, key))
	case node == nil:
		warnings := c.Warnings(pod)
		r.AddCause(finding.Finding{
			Code: answer.Unknown, Object: c.Self(), Discriminator: "kubelet", Confidence: answer.Possible,
			Title: "Waits for the kubelet of " + key.Name,
			Text: func() finding.Text {
				return finding.Text{
					Summary:  fmt.Sprintf("%s waits for the kubelet of %s, whose state cannot be read.", pod, key),
					Evidence: kubeletEvidence(warnings),
					Next:     []action.Step{{Text: "Ask someone who may read Nodes whether it is Ready", Command: action.Kubectl(key, "get")}, common.LogStep(c.Object)},
				}
			},
		})
	case ready.Status != "True":
		r.AddCause(query.Memo(c.Reader, unreachableKey{node}, func(*query.Reader) finding.Finding { return unreachable(node, ready) }))
	case !explained:
		r.AddCause(notConfirming(c, node))
	}
	return r
}

// unreachableKey lets the Pods of a Node share one cause.
type unreachableKey struct{ node *object.Object }

func unreachable(node *object.Object, ready answer.Condition) finding.Finding {
	tainted := slices.ContainsFunc(object.As[corev1.Node](node).Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
	return finding.Finding{
		Code: answer.NodeUnreachable, Object: answer.RefTo(node), Confidence: answer.Certain, HealsAlone: tainted,
		Title: "Node " + node.Name + " is unreachable", Detail: "Ready=" + ready.Status,
		Text: func() finding.Text {
			text := finding.Text{
				Summary: node.String() + " is not Ready, so no kubelet confirms that its Pods have stopped.", Evidence: []string{fields.Describe(ready)},
				Next: []action.Step{
					{Text: "Bring the node or its kubelet back; its Pods then finish by themselves"},
					nodes.OutOfService(node),
				},
			}
			if tainted {
				text.Evidence, text.Next = append(text.Evidence, "It is already tainted out-of-service"), []action.Step{{Text: "Wait: the Pod garbage collector runs every 20 seconds"}}
			}
			return text
		},
	}
}

func forceDelete(c *rule.Context, onlyIf string) action.Step {
	return action.Step{
		Text: "Force-delete the Pod", OnlyIf: onlyIf, Affects: c.Object.String() + " is removed, and a replacement may start while the old containers still run",
		Action: &answer.Action{Verb: answer.Delete, Object: c.Self(), Force: true},
	}
}

func notConfirming(c *rule.Context, node *object.Object) finding.Finding {
	warnings := c.Warnings(c.Object)
	return finding.Finding{
		Code: answer.KubeletNotConfirming, Object: answer.RefTo(node), Confidence: answer.Certain,
		Title: "Kubelet of " + node.Name + " does not confirm", Detail: "is Ready, yet does not finish",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  node.String() + " is Ready, but its kubelet has not finished tearing the Pod down.",
				Evidence: append(kubeletEvidence(warnings), fields.Describe(nodes.Readiness(node))),
				Next: []action.Step{
					{Text: "Read the kubelet's journal on the node, and fix the runtime, network or volume plugin that it names", Command: action.Kubectl(c.Object.Key(), "describe")},
					forceDelete(c, "you have seen on the node that its containers have stopped"),
				},
			}
		},
	}
}

func kubeletEvidence(warnings []answer.Event) (evidence []string) {
	for _, warning := range warnings {
		if len(evidence) < 3 && fields.Mentions(warning.Reason, "kill", "stop", "unmount", "sandbox", "teardown") {
			evidence = append(evidence, fields.DescribeEvent(warning))
		}
	}
	return evidence
}

func nodeGone(c *rule.Context, key object.Key) finding.Finding {
	cause := common.Missing(c, key, "for its kubelet to confirm the deletion")
	cause.HealsAlone = true
	return cause.Amend(func(text *finding.Text) {
		text.Next = []action.Step{
			{Text: "Wait: the Pod garbage collector takes such Pods after about a minute, if kube-controller-manager runs"},
			forceDelete(c, "the machine no longer exists"),
		}
	})
}

// jobTracking waits for the Job to count the Pod, which some Jobs do only once the Pod has finished.
func jobTracking(c *rule.Context) (r rule.Result) {
	pod := c.Object
	at := slices.IndexFunc(pod.Owners, func(owner object.Owner) bool { return owner.Kind == fields.Job })
	if at < 0 {
		r.Note("No Job owns the Pod; the Job controller should have released it")
		return r
	}
	key := pod.Peer(fields.Job, pod.Namespace, pod.Owners[at].Name)
	job, presence := c.GetFull(key)
	if job == nil {
		if presence == answer.Absent {
			r.Note("%s is gone; the Job controller should have released its Pods", key)
		}
		return r
	}
	spec := object.As[batchv1.Job](job).Spec
	if spec.ManagedBy != nil && *spec.ManagedBy != batchv1.JobControllerName {
		r.Note("%s is managed by %s, which has to release its Pods", job, *spec.ManagedBy)
	}
	if spec.BackoffLimitPerIndex != nil {
		r.Note("%s has backoffLimitPerIndex, so it keeps the Pod until its replacement exists", job)
	}
	waitsForEnd := spec.PodFailurePolicy != nil || spec.PodReplacementPolicy != nil && *spec.PodReplacementPolicy == batchv1.Failed
	if waitsForEnd && !workload.Finished(pod) && pod.Deletion != nil && !pod.Deletion.Graceful {
		r.Note("%s counts a Pod only once it has finished, which its kubelet has to report", job)
		r.Merge(nodeOf(c, r.Decided()))
	}
	return r
}

func podGroupMembers(c *rule.Context) (r rule.Result) {
	for _, pod := range relation.Referrers(c.Reader, c.Object.Key(), c.Object.Peer(object.Pod, c.Object.Namespace, "")) {
		if !workload.Finished(pod) {
			common.UsedBy(c, &r, pod, "belongs to it")
		}
	}
	return r
}

type resourceClaimBody struct {
	Status struct {
		ReservedFor []struct{ APIGroup, Resource, Name, UID string }
	}
}

// claimConsumers follows a ResourceClaim's reservations. The controller prunes those of Pods that are done, and no others.
func claimConsumers(c *rule.Context) (r rule.Result) {
	o := c.Object
	for _, entry := range object.As[resourceClaimBody](o).Status.ReservedFor {
		types := c.Types(o.Type.Cluster)
		at := slices.IndexFunc(types, func(t *object.Type) bool { return t.Group == entry.APIGroup && t.Resource == entry.Resource })
		var consumer *object.Object
		if at >= 0 {
			consumer, _ = c.GetFull(o.Peer(types[at].Kind, o.Namespace, entry.Name))
		}
		if consumer != nil && consumer.UID == entry.UID && (consumer.Type.Kind != object.Pod || !workload.Finished(consumer)) {
			common.UsedBy(c, &r, consumer, "has reserved it")
		} else {
			r.Note("status.reservedFor names %s %s, which is done or not visible; only entries of Pods are pruned", entry.Resource, entry.Name)
		}
	}
	return r
}
