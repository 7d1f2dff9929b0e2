package medik8s

import (
	"slices"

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

func selfNodeCleanup(c *engine.Case) {
	config := c.Object.Peer(object.Kind{Group: selfNode.Group, Name: "SelfNodeRemediationConfig"}, c.Object.Namespace, "self-node-remediation-config")
	if operator := c.Controller.Workload; operator != nil {
		config.Namespace = operator.Namespace
	}
	disabled := fields.Condition(c.Object, "Disabled")
	if (c.Serves(config.Cluster, config.Kind) || disabled.Status == "True") && c.Lacks(config) {
		c.Blame(c.Missing(config, "to run at all"))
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
		for _, pod := range c.PodsOn(node.Type.Cluster, node.Name) {
			if pod.Deletion != nil {
				c.Follow(pod, "the node's Pods to go")
			}
		}
	default:
		c.InProgressUntil(status.TimeAssumedRebooted.Time, "the time by which the node must have rebooted")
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
