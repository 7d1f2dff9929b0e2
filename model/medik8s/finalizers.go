package medik8s

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/catalog"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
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

// nodeOrBlame returns the Node, without which neither remediator gets as far as releasing its finalizer.
func nodeOrBlame(c *engine.Case) *object.Object {
	key := c.Object.Peer(object.Node, "", nodeOf(c.Object))
	if c.Lacks(key) {
		cause := c.Missing(key, "to lift its taints")
		cause.Next = []answer.Step{{Text: "If the machine is to come back, let it register under the same name; the remediation then finishes by itself"}}
		c.Blame(cause)
	}
	node, _ := c.Get(key)
	return node
}

// drainWait is how long Self Node Remediation gives a rebooted node's Pods and volumes to go.
const drainWait = time.Minute

// lacksConfig blames the configuration without which Self Node Remediation does nothing. It lives beside the operator.
func lacksConfig(c *engine.Case) bool {
	key := c.Object.Peer(selfNodeConfig, c.Object.Namespace, "self-node-remediation-config")
	if !c.Serves(key.Cluster, key.Kind) && fields.Condition(c.Object, "Disabled").Status != "True" {
		return false
	}
	if operator := c.Controller.Workload; operator != nil {
		key.Namespace = operator.Namespace
	} else if anywhere, _ := c.List(c.Object.Peer(selfNodeConfig, "", "")); len(anywhere) > 0 {
		key.Namespace = anywhere[0].Namespace
	}
	if !c.Lacks(key) {
		return false
	}
	c.Blame(c.Missing(key, "to run at all"))
	return true
}

func selfNodeCleanup(c *engine.Case) {
	if lacksConfig(c) {
		return
	}
	if c.Object.Annotations.Has(timedOutMark) { // it then releases at once, whatever became of the node
		return
	}
	node := nodeOrBlame(c)
	if node == nil || c.PausedBy(node, catalog.Mark{Label: excludeLabel, Value: "true"}) {
		return
	}
	// A deleted remediation still runs through every phase.
	switch status := object.As[remediationBody](c.Object).Status; status.Phase {
	case "Fencing-Completed":
	case "Reboot-Completed":
		if !c.InProgressUntil(status.TimeAssumedRebooted.Add(drainWait), "the node's Pods and volumes to go") {
			followWorkloads(c, node)
		}
	default:
		c.InProgressUntil(status.TimeAssumedRebooted.Time, "the time by which the node must have rebooted")
	}
}

func followWorkloads(c *engine.Case, node *object.Object) {
	for _, pod := range c.PodsOn(node.Type.Cluster, node.Name) {
		if pod.Deletion != nil {
			c.Follow(pod, "the node's Pods to go")
		}
	}
	attachments, _ := c.ListWhole(node.Peer(fields.Attachment, "", ""))
	for _, attachment := range attachments {
		if attachment.Deletion != nil && fields.Text(attachment, "spec.nodeName") == node.Name {
			c.Follow(attachment, "the node's volumes to detach")
		}
	}
}

func stillRemediating(c *engine.Case) {
	if slices.ContainsFunc(object.As[checkBody](c.Object).Status.UnhealthyNodes, func(e entry) bool { return len(e.Remediations) > 0 }) {
		c.Refuse(answer.Cause{
			Code: answer.AdmissionDenied, Object: c.Self(), Confidence: answer.Likely, Title: "Check is still remediating", Detail: "lists a remediation",
			Summary: "The operator's webhook refuses to delete a NodeHealthCheck while its status lists a remediation.",
			Next:    []answer.Step{{Text: "Wait until its nodes are healthy and their remediations are gone", Command: c.Commands.On(c.Object.Key(), "describe")}},
		})
	}
}
