package medik8s

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

type remediationBody struct {
	Spec struct {
		Agent, RemediationStrategy string
	}
	Status struct {
		Phase, LastError    string
		TimeAssumedRebooted fields.Time
	}
}

// remediatedNode also knows the remediations of a MachineHealthCheck, which are named after their Machine.
func remediatedNode(c *rule.Context) object.Key {
	o, name := c.Object, nodeOf(c.Object)
	byCheck := slices.ContainsFunc(o.Owners, func(owner object.Owner) bool { return owner.Kind == checkKind })
	if at := slices.IndexFunc(o.Owners, func(owner object.Owner) bool { return owner.Kind.Name == "Machine" }); at >= 0 && !byCheck {
		if machine, _ := c.GetFull(o.Peer(o.Owners[at].Kind, o.Namespace, o.Owners[at].Name)); machine != nil {
			name = cmp.Or(drain.NodeOf(machine), name)
		}
	}
	return o.Peer(object.Node, "", name)
}

// missingNode looks for the Node, without which neither remediator gets as far as releasing its finalizer.
func missingNode(c *rule.Context) (r rule.Result) {
	if key := remediatedNode(c); common.Lacks(c, key) {
		r.AddCause(common.Missing(c, key, "to lift its taints").WithSteps(action.Step{
			Text: "If the machine is to come back, let it register under the same name; the remediation then finishes by itself",
		}))
	}
	return r
}

// drainWait is how long Self Node Remediation gives a rebooted node's Pods and volumes to go.
const drainWait = time.Minute

// lacksConfig looks for the configuration without which Self Node Remediation does nothing. It lives beside the operator.
func lacksConfig(c *rule.Context, r *rule.Result) bool {
	key := c.Object.Peer(selfNodeConfig, c.Object.Namespace, "self-node-remediation-config")
	if !c.Serves(key.Cluster, key.Kind) && fields.Condition(c.Object, "Disabled").Status != "True" {
		return false
	}
	if operator := c.Controller.Workload; operator != nil {
		key.Namespace = operator.Namespace
	} else if anywhere, _ := c.List(c.Object.Peer(selfNodeConfig, "", "")); len(anywhere) > 0 {
		key.Namespace = anywhere[0].Namespace
	}
	if !common.Lacks(c, key) {
		return false
	}
	r.AddCause(common.Missing(c, key, "to run at all"))
	return true
}

func selfNodeCleanup(c *rule.Context) (r rule.Result) {
	if lacksConfig(c, &r) {
		return r
	}
	if c.Object.Annotations.Has(timedOutMark) { // it then releases at once, whatever became of the node
		return r
	}
	r = missingNode(c)
	node, _ := c.Get(remediatedNode(c))
	if node == nil || common.PausedBy(c, &r, node, catalog.Mark{Label: excludeLabel, Value: "true"}) {
		return r
	}
	// A deleted remediation still runs through every phase.
	switch status := object.As[remediationBody](c.Object).Status; status.Phase {
	case "Fencing-Completed":
	case "Reboot-Completed":
		if !common.InProgressUntil(c, &r, status.TimeAssumedRebooted.Add(drainWait), "the node's Pods and volumes to go") {
			r.Merge(followWorkloads(c, node))
		}
	default:
		common.InProgressUntil(c, &r, status.TimeAssumedRebooted.Time, "the time by which the node must have rebooted")
	}
	return r
}

func followWorkloads(c *rule.Context, node *object.Object) (r rule.Result) {
	for _, pod := range relation.PodsOn(c.Reader, node.Type.Cluster, node.Name) {
		if pod.Deletion != nil {
			r.WaitFor(pod, "the node's Pods to go")
		}
	}
	for _, attachment := range relation.Referrers(c.Reader, node.Key(), node.Peer(fields.VolumeAttachment, "", "")) {
		if attachment.Deletion != nil {
			r.WaitFor(attachment, "the node's volumes to detach")
		}
	}
	return r
}

func stillRemediating(c *rule.Context) (r rule.Result) {
	if slices.ContainsFunc(object.As[checkBody](c.Object).Status.UnhealthyNodes, func(e entry) bool { return len(e.Remediations) > 0 }) {
		r.Refuse(finding.Finding{
			Code: answer.AdmissionDenied, Object: c.Self(), Confidence: answer.Likely,
			Title: "Check is still remediating", Detail: "lists a remediation",
			Text: func() finding.Text {
				return finding.Text{
					Summary: "The operator's webhook refuses to delete a NodeHealthCheck while its status lists a remediation.",
					Next:    []action.Step{{Text: "Wait until its nodes are healthy and their remediations are gone", Command: action.Kubectl(c.Object.Key(), "describe")}},
				}
			},
		})
	}
	return r
}
