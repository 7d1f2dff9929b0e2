package rollout

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
)

const misplacedCount = "status.numberMisscheduled"

var strategyReads = reads.Optional(reads.Fields(fields.DaemonSet, misplacedCount))

// misplaced finds the Pods of a DaemonSet on Nodes where it would no longer put one. Its controller leaves them there.
func misplaced(c *rule.Context) (r rule.Result) {
	w := c.Object
	if w.Type.Kind != fields.DaemonSet || fields.Get(w, misplacedCount).Int() == 0 {
		return r
	}
	var where []string
	for _, pod := range c.WithBodies(workload.Owned(c.Reader, w)) {
		// A Node that an autoscaler takes away is tainted for some minutes first.
		if node, _ := c.GetFull(relation.NodeOf(pod)); node != nil {
			if why := scheduling.KeepsOff(c.Reader, w, node); why != "" {
				where, r.Since = append(where, node.String()+", where "+why), fields.Earliest(r.Since, fields.LastEdit(node))
			}
		}
	}
	if len(where) == 0 {
		return r
	}
	r.AddCause(finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: c.Self(), Actor: answer.User, Confidence: answer.Certain, Title: w.String() + " runs on Nodes that it is not meant for", Detail: "is misplaced",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s has a Pod on %s. That Pod gets no update, and no successor.", w, fields.Some(where, 2)),
				Evidence: []string{misplacedCount + " is " + fields.Text(w, misplacedCount)},
				Next:     []action.Step{action.Edit(w.Key(), "Add a toleration if it belongs on that Node; else delete the Pod")},
			}
		},
	})
	return r
}

// HeldByStrategy finds old Pods that a workload's own update strategy keeps. That is often meant, so only an alert asks.
func HeldByStrategy(c *rule.Context) (r rule.Result) {
	w := c.Object
	status := fields.Get(w, "status")
	updated, all := status.Get("updatedReplicas").Int()+status.Get("updatedNumberScheduled").Int(), int64(workload.ProgressOf(w).Existing)
	setting, fix := "the update strategy OnDelete", "Delete the old Pods one at a time, or use the strategy RollingUpdate"
	if partition := fields.Get(w, "spec.updateStrategy.rollingUpdate.partition").Int(); partition > 0 {
		setting, fix = fmt.Sprint("a partition of ", partition), "Lower the partition to 0, once the updated Pods have proved themselves"
	} else if fields.Text(w, "spec.updateStrategy.type") != string(appsv1.OnDeleteStatefulSetStrategyType) {
		return r
	}
	if updated < all {
		r.AddCause(finding.Finding{
			Code: answer.UserActionRequired, Object: c.Self(), Confidence: answer.Certain, Title: w.String() + " is held by " + setting, Detail: "has " + setting,
			Text: func() finding.Text {
				return finding.Text{
					Summary:  fmt.Sprintf("%s has %s, which keeps %d of its %d Pods on an old revision.", w, setting, all-updated, all),
					Evidence: []string{"spec.updateStrategy says so"}, Next: []action.Step{action.Edit(w.Key(), fix)},
				}
			},
		})
	}
	return r
}
