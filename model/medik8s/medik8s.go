// Package medik8s evaluates NodeHealthChecks as their controller does, and explains the remediations that they make.
package medik8s

import (
	"cmp"

	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/object"
)

const (
	prefix       = "remediation.medik8s.io/"
	timedOutMark = prefix + "nhc-timed-out"
	excludeLabel = prefix + "exclude-from-remediation"
)

var (
	checkKind       = object.Kind{Group: "remediation.medik8s.io", Name: "NodeHealthCheck"}
	selfNode        = object.Kind{Group: "self-node-remediation.medik8s.io", Name: "SelfNodeRemediation"}
	selfNodeConfig  = object.Kind{Group: selfNode.Group, Name: "SelfNodeRemediationConfig"}
	fenceAgents     = object.Kind{Group: "fence-agents-remediation.medik8s.io", Name: "FenceAgentsRemediation"}
	machineDeletion = object.Kind{Group: "machine-deletion-remediation.medik8s.io", Name: "MachineDeletionRemediation"}
)

// System is medik8s.
var System = engine.System{
	Intake: map[object.Kind]intake.Kind{
		checkKind:       {Whole: true, Shape: intake.Keep("spec", "status.phase,reason,observedNodes,healthyNodes,unhealthyNodes")},
		selfNode:        {Whole: true, Shape: intake.Keep("spec.remediationStrategy", "status.phase,timeAssumedRebooted,lastError")},
		fenceAgents:     {Whole: true, Shape: intake.Keep("spec.agent,remediationStrategy")},
		machineDeletion: {Whole: true, Shape: intake.Keep()},
	},
	SecretFields: []string{"sharedparameters", "nodeparameters"},
	Finalizers: []engine.FinalizerRule{
		{Names: []string{selfNode.Group + "/snr-finalizer"}, Check: selfNodeCleanup},
		{Names: []string{fenceAgents.Group + "/far-finalizer"}, Check: func(c *engine.Case) { nodeOrBlame(c) }},
	},
	Kinds:        map[object.Kind]engine.KindRule{checkKind: {Preflight: stillRemediating}},
	Remediations: remediations,
}

// nodeOf names a remediation's node. Its own name has a random suffix under most templates.
func nodeOf(remediation *object.Object) string {
	return cmp.Or(remediation.Annotations.Get(prefix+"node-name"), remediation.Name)
}
