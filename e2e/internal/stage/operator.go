package stage

import (
	"cmp"
	"fmt"
	"time"
)

// Health is the state of a staged operator.
type Health int

// The states of an operator.
const (
	Healthy Health = iota
	ScaledToZero
	Crashing
	// LeaseRunOut has a Pod that looks ready, and has stopped renewing its Lease.
	LeaseRunOut
	// ReadOnly runs, and may only read its kinds.
	ReadOnly
)

// Operator describes a controller's workload. Nothing runs: its Pod and its Lease only look the part.
type Operator struct {
	Namespace, Name string
	// Group is the API group over which it has rights.
	Group  string
	Health Health

	// The rest has defaults that fit an operator nobody knows.
	Lease, Version string
	Labels         map[string]string
	Node           Ref
	// MoreRights is a further RBAC rule in YAML.
	MoreRights string
}

// Install makes an operator's Deployment, account, rights, Pod and Lease, unless they were made before.
func (k *Kit) Install(operator Operator) Ref {
	ref := Deployment.In(operator.Namespace, operator.Name)
	k.once(ref.String(), func() {
		k.authorize(operator)
		k.deploy(ref, operator)
		leader := operator.Name + "-6b8f5d7c49-q7wzn"
		if operator.Health != ScaledToZero {
			leader = k.runPod(ref, operator.Health != Crashing).Name
		}
		// Nothing renews a Lease, so one that is held has to outlast any test or playback.
		duration, renewed := 365*24*time.Hour, time.Duration(0)
		if operator.Health != Healthy && operator.Health != ReadOnly {
			duration, renewed = 15*time.Second, 40*time.Minute
		}
		k.Create(lease.In(operator.Namespace, cmp.Or(operator.Lease, "5d1c90ae."+operator.Group)),
			"spec: {holderIdentity: %s_0b9f6c1e-52d4-4a7e-9c33-7e1a8d2f4b60, leaseDurationSeconds: %.0f, renewTime: %s}",
			leader, duration.Seconds(), agoMicro(renewed))
	})
	return ref
}

func (k *Kit) authorize(operator Operator) {
	verbs := "[get, list, watch, create, update, patch, delete]"
	if operator.Health == ReadOnly {
		verbs = "[get, list, watch]"
	}
	k.Create(ServiceAccount.In(operator.Namespace, operator.Name), "{}")
	k.grant(operator.Namespace+"-"+operator.Name, "",
		fmt.Sprintf("{kind: ServiceAccount, namespace: %s, name: %s}", operator.Namespace, operator.Name),
		fmt.Sprintf(`[{apiGroups: [%q], resources: ["*"], verbs: %s}, %s]`, operator.Group, verbs, operator.MoreRights))
}

func (k *Kit) deploy(ref Ref, operator Operator) {
	replicas := 1
	if operator.Health == ScaledToZero {
		replicas = 0
	}
	if operator.Labels == nil {
		operator.Labels = map[string]string{"app.kubernetes.io/name": operator.Name}
	}
	if operator.Node.Name == "" {
		operator.Node = k.healthyNode()
	}
	// With no grace period its Pod can go without a kubelet.
	k.Create(ref, `
		metadata: {labels: %s}
		spec:
			replicas: %d
			selector: {matchLabels: %[1]s}
			template:
				metadata: {labels: %[1]s}
				spec:
					nodeName: %[3]s
					serviceAccountName: %[4]s
					terminationGracePeriodSeconds: 0
					containers: [{name: manager, image: "example.invalid/%[4]s:%[5]s"}]`,
		inline(operator.Labels), replicas, operator.Node.Name, operator.Name, cmp.Or(operator.Version, "v0.9.2"))
}

// runPod does the kubelet's part for an operator's Pod, and waits until the Deployment reflects it.
func (k *Kit) runPod(deployment Ref, up bool) Ref {
	pod := k.PodOf(deployment)
	ready, state := "True", fmt.Sprintf("ready: true, restartCount: 0, state: {running: {startedAt: %s}}", ago(26*time.Hour))
	if !up {
		ready, state = "False", fmt.Sprintf(`ready: false, restartCount: 23, state: {waiting: {reason: CrashLoopBackOff}},
			lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: %s}}`, ago(2*time.Minute))
	}
	k.SetStatus(pod, "{phase: Running, conditions: [%s], containerStatuses: [{name: manager, %s}]}",
		Condition{Type: "Ready", Status: ready, Age: time.Hour}, state)
	if up {
		k.AwaitField(deployment, "status.readyReplicas", "1")
	} else {
		k.AwaitField(deployment, "status.replicas", "1")
	}
	return pod
}

// Managed makes a custom resource, and its CRD if need be, that carries its operator's finalizer.
func (k *Kit) Managed(kind Kind, namespace, name string) Ref {
	k.Define(kind, Namespaced)
	ref := k.Create(kind.In(namespace, name), "spec: {tier: standard}")
	k.SetFinalizers(ref, FinalizerOf(kind))
	return ref
}

// FinalizerOf is the finalizer that Managed puts on objects of a kind.
func FinalizerOf(kind Kind) string { return kind.Group() + "/teardown" }

// FailCleanup has an object's controller report, as of now, that it cannot clean up.
func (k *Kit) FailCleanup(ref Ref, message string) {
	k.SetStatus(ref, "conditions: [%s]", Condition{Type: "Ready", Status: "False", Reason: "DeleteFailed", Message: message})
}
