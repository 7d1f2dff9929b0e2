package medik8s

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

// stopped says why the whole check does nothing: it neither creates, escalates nor deletes.
func (c *check) stopped() (answer.WithheldReason, string) {
	switch disabled := fields.Condition(c.object, "Disabled"); {
	case disabled.Status == "True":
		return answer.ByDisabled, "the check is disabled: " + disabled.Message
	case c.Status.Phase == "Disabled":
		return answer.ByDisabled, "the check is disabled: " + c.Status.Reason
	case c.upgrading():
		return answer.ByUpgrade, "the cluster is being upgraded"
	case len(c.Spec.PauseRequests) > 0:
		return answer.ByPause, "the check is paused (" + strings.Join(c.Spec.PauseRequests, "; ") + ")"
	}
	return "", ""
}

func (c *check) upgrading() bool {
	clusterVersion := object.Kind{Group: "config.openshift.io", Name: "ClusterVersion"}
	if !c.Serves("", clusterVersion) { // only OpenShift has this check
		return false
	}
	versions, _ := c.ListFull(object.Key{Kind: clusterVersion})
	return slices.ContainsFunc(versions, func(o *object.Object) bool { return fields.Condition(o, "Progressing").Status == "True" }) ||
		slices.ContainsFunc(c.nodes, func(node *object.Object) bool {
			desired := node.Annotations.Get("machineconfiguration.openshift.io/desiredConfig")
			return desired != "" && desired != node.Annotations.Get("machineconfiguration.openshift.io/currentConfig") && c.classify(node).matching
		})
}

// heldBack says why the check creates and escalates nothing for any node.
func (c *check) heldBack() (answer.WithheldReason, string) {
	if reason, why := c.stopped(); reason != "" {
		return reason, why
	}
	if healthy, selected := c.census(); selected > 0 && healthy < c.required(selected) {
		return answer.ByMinHealthy, fmt.Sprintf("only %d of %d nodes count as healthy, and %d must; nodes that only soon match count against it", healthy, selected, c.required(selected))
	}
	if cooldown := c.Spec.StormCooldownDuration.Duration; cooldown > 0 && fields.Condition(c.object, "StormActive").Status == "True" {
		cooling := fields.Condition(c.object, "StormCooldownActive")
		if cooling.Status != "True" {
			return answer.ByStorm, "too many nodes failed at once, and the cooldown has yet to begin"
		}
		if ends := cooling.Since.Add(cooldown); !c.Passed(ends) {
			return answer.ByStorm, "too many nodes failed at once, and the cooldown lasts until " + fields.Stamp(ends)
		}
	}
	return "", ""
}

// withheld says why a node gets no remediation once it matches, in the order of the controller's pass.
// The reason is empty if nothing visible holds it back.
func (c *check) withheld(node *object.Object) (answer.WithheldReason, string) {
	if reason, why := c.heldBack(); reason != "" {
		return reason, why
	}
	// Older controllers honour the label whatever its value, which only their event shows.
	if value, set := node.Labels.Lookup(excludeLabel); value == "true" || set && c.warned("on node "+node.Name+": node has Exclude") {
		return answer.ByExclusion, "it has the label " + excludeLabel
	}
	if len(c.made[node.Name]) > 0 {
		return answer.ByUnknown, "its last remediation is still terminating, and counts as existing until its finalizer is removed"
	}
	if why := c.endangersControlPlane(node); why != "" {
		return answer.ByControlPlane, why
	}
	for _, lease := range workload.Leases(c.Reader, "") {
		if lease.Name != "node-"+node.Name {
			continue
		}
		if holder := fields.Text(lease.Object, "spec.holderIdentity"); holder != "" && holder != checkKind.Name+"-"+c.object.Name && !lease.Expired(c.Reader) {
			return answer.ByLease, lease.String() + " is held by " + holder
		}
	}
	for _, other := range c.existing {
		if nodeOf(other) == node.Name {
			return answer.ByUnknown, other.String() + " is not this check's, and the controller leaves it alone without an event"
		}
	}
	return "", ""
}

// endangersControlPlane counts the remediations of every check, and terminating ones too.
func (c *check) endangersControlPlane(node *object.Object) string {
	if !inControlPlane(node) {
		return ""
	}
	for _, made := range c.existing {
		name := nodeOf(made)
		other, _ := c.Get(object.Key{Kind: object.Node, Name: name})
		if name != node.Name && (made.Labels.Has(prefix+"isControlPlaneNode") || other != nil && inControlPlane(other)) {
			return "control-plane nodes are remediated one at a time, and " + name + " still has a remediation"
		}
	}
	if c.warned("Skipping remediation of " + node.Name + " for preventing control plane") {
		return "the controller reports that it would endanger the control plane's quorum"
	}
	return ""
}

// warned lets the controller's own event stand in for what is not visible.
func (c *check) warned(text string) bool {
	return slices.ContainsFunc(c.Warnings(c.object), func(e answer.Event) bool { return strings.Contains(e.Message, text) })
}

func inControlPlane(node *object.Object) bool {
	return node.Labels.Has("node-role.kubernetes.io/control-plane") || node.Labels.Has("node-role.kubernetes.io/master")
}
