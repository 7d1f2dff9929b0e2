package stage

import (
	"fmt"
	"time"
)

// How long a Node must be in a state to match. Both are long, so that answers hold still.
const (
	unreachableLimit = 25 * time.Minute
	notReadyLimit    = 40 * time.Minute
)

const (
	remediatorHome = "workload-availability"
	rebootGroup    = "self-node-remediation.medik8s.io"
)

var (
	healthCheck    = Kind{"remediation.medik8s.io/v1alpha1", "NodeHealthCheck"}
	reboot         = Kind{rebootGroup + "/v1alpha1", "SelfNodeRemediation"}
	rebootTemplate = Kind{rebootGroup + "/v1alpha1", "SelfNodeRemediationTemplate"}
)

// Pool is a set of Nodes under a NodeHealthCheck of its own, which demands that most of them are healthy.
type Pool struct {
	kit   *Kit
	check Ref
	size  int
}

// Pool makes a NodeHealthCheck over some healthy Nodes.
func (k *Kit) Pool(name string, healthy int) *Pool {
	template := rebootTemplate.In(remediatorHome, "automatic")
	k.once("medik8s", func() {
		k.Define(healthCheck, ClusterWide)
		k.Define(reboot, Namespaced)
		k.Define(rebootTemplate, Namespaced)
		k.Install(Operator{Namespace: remediatorHome, Name: "node-healthcheck-controller-manager", Group: healthCheck.Group(), Lease: "e1f13584.medik8s.io"})
		k.Install(Operator{Namespace: remediatorHome, Name: "self-node-remediation-controller-manager", Group: rebootGroup, Lease: "547f6cb6.medik8s.io"})
		k.Create(template, "spec: {template: {spec: {remediationStrategy: Automatic}}}")
	})
	pool := &Pool{kit: k, check: k.Create(healthCheck.Named(name), `
		spec:
			selector: {matchLabels: {example.com/pool: %s}}
			minHealthy: "51%%"
			remediationTemplate: %s
			unhealthyConditions: [{type: Ready, status: Unknown, duration: %s}, {type: Ready, status: "False", duration: %s}]
		status: {phase: Enabled}`, name, inline(template), unreachableLimit, notReadyLimit)}
	for range healthy {
		pool.Add(Ready, 48*time.Hour)
	}
	return pool
}

// Add makes one more Node, which has been in its state for the given time.
func (p *Pool) Add(readiness Readiness, age time.Duration) Ref {
	p.size++
	return p.kit.Create(Node.Named(fmt.Sprintf("%s-%d", p.check.Name, p.size)),
		"{metadata: {labels: {example.com/pool: %s}}, status: {conditions: [%s]}}", p.check.Name, readiness.condition(age))
}

// Remediate makes a remediation of a Node, and lists it as the check's only one.
func (p *Pool) Remediate(node Ref) Ref {
	remediation := p.kit.Create(reboot.In(remediatorHome, node.Name+"-h6d4s"), `
		metadata:
			finalizers: [%s/snr-finalizer]
			annotations: {remediation.medik8s.io/node-name: %s, remediation.medik8s.io/template-name: automatic}
			ownerReferences: [%s]
		spec: {remediationStrategy: Automatic}
		status: {phase: Reboot-Completed}`, rebootGroup, node.Name, inline(p.check))
	p.list(node, remediation, "")
	return remediation
}

func (p *Pool) list(node, remediation Ref, more string) {
	p.kit.SetStatus(p.check, "{phase: Remediating, unhealthyNodes: [{name: %s, remediations: [{resource: %s, started: %s, %s}]}]}",
		node.Name, inline(remediation), ago(0), more)
}

// deadline is when a Node will have been in its state for the given time.
func (p *Pool) deadline(node Ref, limit time.Duration) time.Time {
	var status struct {
		Conditions []struct{ LastTransitionTime time.Time }
	}
	p.kit.readStatus(node, &status)
	return status.Conditions[0].LastTransitionTime.Add(limit)
}
