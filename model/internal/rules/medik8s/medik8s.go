// Package medik8s evaluates NodeHealthChecks as their controller does, and explains the remediations that they make.
package medik8s

import (
	"cmp"
	_ "embed"

	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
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

var (
	checkReads       = reads.Watch(checkKind, "spec", "status.phase,reason,observedNodes,healthyNodes,unhealthyNodes")
	remediationReads = reads.All(reads.Annotations(prefix+"*"), reads.Watch(machineDeletion), reads.Watch(fenceAgents, "spec.agent,remediationStrategy"),
		reads.Watch(selfNode, "spec.remediationStrategy", "status.phase,timeAssumedRebooted,lastError"))
)

//go:embed finalizers.yaml
var rows []byte

// System is medik8s.
var System = rule.System{
	Catalog: rows,
	Reads: reads.All(checkReads, remediationReads, reads.Watch(object.Node, "spec.taints"),
		reads.Annotations(machineDeletion.Group+"/machine*", "machineconfiguration.openshift.io/desiredConfig", "machineconfiguration.openshift.io/currentConfig")),
	SecretFields: []string{"sharedparameters", "nodeparameters"},
	Finalizers: []rule.Finalizer{
		{Names: []string{selfNode.Group + "/snr-finalizer"}, Reads: remediationReads, Check: selfNodeCleanup},
		{Names: []string{fenceAgents.Group + "/far-finalizer"}, Reads: remediationReads, Check: missingNode},
	},
	Kinds:        map[object.Kind]rule.Kind{checkKind: {Reads: checkReads, Preflight: stillRemediating}},
	Remediations: remediations,
}

// nodeOf names a remediation's node. Its own name has a random suffix under most templates.
func nodeOf(remediation *object.Object) string {
	return cmp.Or(remediation.Annotations.Get(prefix+"node-name"), remediation.Name)
}
