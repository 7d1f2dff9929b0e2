package nodes

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/object"
)

// DrainReads are the fields that a drain and a budget are judged by.
var DrainReads = reads.All(Reads, drain.Reads, workload.Reads)

// drainWaits looks at a cordoned Node. Nothing in the API says that a drain is running, so only what would stop one counts.
func drainWaits(c *rule.Context) (r rule.Result) {
	node := c.Object
	if !object.As[corev1.Node](node).Spec.Unschedulable && !hasTaint(node, c.Engine.Relations().DrainTaints...) {
		return r
	}
	seen := map[*object.Object]bool{}
	for _, pod := range drain.Pods(c.Reader, node.Type.Cluster, node.Name) {
		if pod.Deletion != nil {
			r.Since = fields.Earliest(r.Since, pod.Deletion.Deadline)
			r.WaitFor(pod, "its Pods to be evicted")
			continue
		}
		budgets := drain.Refusing(c.Reader, pod)
		for _, budget := range budgets {
			if seen[budget] {
				continue
			}
			seen[budget] = true
			r.Since = fields.Earliest(r.Since, fields.Latest(cordonedAt(node), fields.Condition(budget, policyv1.DisruptionAllowedCondition).Since))
			// A budget that would refuse even with every Pod healthy is itself the cause.
			if status := object.As[policyv1.PodDisruptionBudget](budget).Status; len(budgets) == 1 && status.ExpectedPods > status.DesiredHealthy && c.Engine.IsWaiting(c, budget) {
				r.WaitFor(budget, "the eviction of "+pod.String()+", which this budget refuses")
			} else {
				r.AddCause(drain.WithOperatorsWord(c, drain.Blocked(budget, pod, len(budgets)), budget, pod))
			}
		}
	}
	return r
}

func cordonedAt(node *object.Object) time.Time {
	for _, taint := range object.As[corev1.Node](node).Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			return taint.TimeAdded.UTC()
		}
	}
	return time.Time{}
}

// BudgetUsedUp is the rule of a PodDisruptionBudget. It leads to the workloads whose unhealthy Pods use the budget up.
func BudgetUsedUp(c *rule.Context) (r rule.Result) {
	budget := c.Object
	c.EnsureBody(budget)
	status := object.As[policyv1.PodDisruptionBudget](budget).Status
	if status.DisruptionsAllowed > 0 || status.CurrentHealthy >= status.ExpectedPods {
		return r
	}
	c.EnsureTroubledPods(budget.Key())
	pods, _ := relation.Matching(c.Reader, budget.Peer(object.Pod, budget.Namespace, ""), relation.SelectorOf(budget))
	for _, w := range workload.Tops(c.Reader, pods) {
		if c.Engine.IsWaiting(c, w) {
			r.WaitFor(w, fmt.Sprintf("more healthy Pods: %d of %d are, and it must keep %d", status.CurrentHealthy, status.ExpectedPods, status.DesiredHealthy))
		}
	}
	return r
}

// ShortBudgets lists the budgets that have fewer healthy Pods than they must.
func ShortBudgets(r *query.Reader, namespace string) []*object.Object {
	if !r.Serves("", fields.Budget) {
		return nil
	}
	return store.Ordered(slices.Values(r.Select(object.Key{Kind: fields.Budget, Namespace: namespace}, func(o *object.Object) bool { return health.Of(o).State != answer.Healthy })))
}
