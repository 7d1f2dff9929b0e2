// Package drain finds what keeps a Node from being emptied.
package drain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields that a drain is judged by.
var Reads = reads.All(relation.PodReads,
	reads.FieldsOf(reads.CustomKinds, "status.nodeRef.name", "status.nodeName"), reads.Annotations(corev1.MirrorPodAnnotationKey),
	reads.Fields(object.Pod, "status.phase"),
	reads.Fields(fields.Budget, "spec.unhealthyPodEvictionPolicy,minAvailable,maxUnavailable", "status.disruptionsAllowed,currentHealthy,desiredHealthy,expectedPods"))

// NodeOf names the Node that an object stands for. The object is the Node, or a machine that names it.
func NodeOf(o *object.Object) string {
	if o.Type.Kind == object.Node {
		return o.Name
	}
	return cmp.Or(fields.Text(o, "status.nodeRef.name"), fields.Text(o, "status.nodeName"))
}

// Pods returns the Pods that a drain has to remove.
func Pods(r *query.Reader, cluster, node string) []*object.Object {
	if node == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(relation.PodsOn(r, cluster, node)), Stays)
}

// Stays reports whether a drain need not move a Pod.
func Stays(pod *object.Object) bool {
	return pod.Annotations.Has(corev1.MirrorPodAnnotationKey) || workload.Finished(pod) ||
		slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool { return owner.Kind == fields.DaemonSet })
}

// Check is the rule for a finalizer that drains its object's Node.
func Check(c *rule.Context) (r rule.Result) {
	for _, pod := range Pods(c.Reader, c.Object.Type.Cluster, cmp.Or(NodeOf(c.Object), c.Object.Labels.Get(c.Entry.NodeLabel))) {
		r.Merge(Evict(c, pod))
	}
	return r
}

// Evict says what the eviction of one Pod waits for.
func Evict(c *rule.Context, pod *object.Object) (r rule.Result) {
	if pod.Deletion != nil {
		r.WaitFor(pod, "its Pods to be evicted")
		return r
	}
	budgets := Refusing(c.Reader, pod)
	for _, budget := range budgets {
		r.WaitsFor = "the eviction of " + pod.String()
		r.AddCause(WithOperatorsWord(c, Blocked(budget, pod, len(budgets)), budget, pod))
	}
	return r
}

// Refusing returns the budgets for which the eviction API refuses to evict a Pod.
func Refusing(r *query.Reader, pod *object.Object) []*object.Object {
	if object.As[corev1.Pod](pod).Status.Phase == corev1.PodPending {
		return nil
	}
	budgets := relation.Selecting(r, pod, fields.Budget)
	if len(budgets) != 1 {
		return budgets
	}
	budget := object.As[policyv1.PodDisruptionBudget](budgets[0])
	status, policy := budget.Status, budget.Spec.UnhealthyPodEvictionPolicy
	unreadyMayGo := policy != nil && *policy == policyv1.AlwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	if status.DisruptionsAllowed > 0 || !workload.Ready(pod) && unreadyMayGo {
		return nil
	}
	return budgets
}

// Blocked is the finding for a budget that refuses an eviction. Budgets is how many select the Pod.
func Blocked(budget, pod *object.Object, budgets int) finding.Finding {
	cause := finding.Finding{
		Code: answer.DrainBlocked, Object: answer.RefTo(budget), Confidence: answer.Certain,
		Title: "Budget " + budget.Namespace + "/" + budget.Name + " blocks a drain", Detail: "refuses the eviction",
		Text: func() finding.Text {
			status := object.As[policyv1.PodDisruptionBudget](budget).Status
			evidence := fmt.Sprintf("It allows %d disruptions: %d Pods are healthy and %d must be", status.DisruptionsAllowed, status.CurrentHealthy, status.DesiredHealthy)
			fix := "Have its owner add a healthy replica on another node, or loosen the budget"
			if budgets > 1 {
				fix = "Have its owner delete a budget or narrow its selector, so that only one selects the Pod"
				evidence = fmt.Sprintf("%d budgets select the Pod, and the eviction API refuses any Pod that has more than one", budgets)
			}
			return finding.Text{
				Summary:  fmt.Sprintf("%s refuses the eviction of %s, so the node is not drained.", budget, pod),
				Evidence: []string{evidence, "It selects " + pod.String()},
				Next: []action.Step{
					{Text: fix, Command: action.Kubectl(budget.Key(), "describe")},
					{
						Text: "Delete the Pod, which the budget does not prevent", OnlyIf: "its owner accepts the downtime",
						Affects: pod.String() + " stops, and its workload falls below its budget", Action: action.Delete(answer.RefTo(pod)), Undo: "none; its workload replaces it",
					},
				},
			}
		},
	}
	if budgets > 1 || !KeptByOperator(budget, pod) {
		return cause
	}
	return cause.WithEvidence("An operator keeps this budget, often for the last copy of some data, and removes it itself once the Pod may go").WithSteps(action.Step{
		Text:    "Leave the budget and the Pod as they are. Find out what the operator waits for, such as another replica of a volume, and give it that",
		Command: action.Holdup(budget.Key(), "logs"),
	})
}

// KeptByOperator reports whether a custom resource owns the budget or its Pod.
func KeptByOperator(budget, pod *object.Object) bool {
	custom := func(owner object.Owner) bool { return !owner.BuiltIn() }
	return slices.ContainsFunc(budget.Owners, custom) || slices.ContainsFunc(pod.Owners, custom)
}

// operatorOf returns the Pod of the operator that keeps a budget, the one on the Node of the budget's Pod if there is one.
func operatorOf(c *rule.Context, budget, pod *object.Object) (operator *object.Object) {
	c.Aside(func(c *rule.Context) {
		for _, owner := range slices.Concat(relation.Owners(c.Reader, budget), relation.Owners(c.Reader, pod)) {
			if !owner.Type.BuiltIn() && operator == nil {
				found := c.Engine.ReconcilerOf(c.About(owner))
				beside := slices.DeleteFunc(slices.Clone(found.Pods), func(own *object.Object) bool {
					return found.Workload.Type.Kind != fields.DaemonSet || relation.NodeOf(own) != relation.NodeOf(pod)
				})
				operator = cmp.Or(append(beside, found.Leader)...)
			}
		}
	})
	return operator
}

// WithOperatorsWord adds what the operator that keeps a budget last logged about it.
func WithOperatorsWord(c *rule.Context, cause finding.Finding, budget, pod *object.Object) finding.Finding {
	if !KeptByOperator(budget, pod) || !c.Engine.Thorough() {
		return cause
	}
	if lines := c.About(budget).ReadLogAbout(operatorOf(c, budget, pod), ""); len(lines) > 0 {
		return cause.Amend(func(text *finding.Text) { text.Summary += " Its operator logs: " + report.Summary(lines[0].Text) })
	}
	return cause
}

// Keeper returns the Pod of the operator that keeps a budget, or nil.
func Keeper(c *rule.Context) *object.Object {
	if selected, _ := relation.Selected(c.Reader, c.Object); len(selected) > 0 {
		return operatorOf(c, c.Object, selected[0])
	}
	return nil
}
