package stage

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// HoldFinalizer is a finalizer that nothing ever removes.
const HoldFinalizer = "example.com/hold"

const balancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// Held makes an object of a kind that needs no fields, and deletes it under HoldFinalizer.
func (k *Kit) Held(ref Ref) Ref {
	ref = k.Create(ref, "metadata: {finalizers: [%s]}", HoldFinalizer)
	k.Delete(ref)
	return ref
}

// Readiness is the status of a Node's Ready condition.
type Readiness string

// The states of a Node.
const (
	Ready       Readiness = "True"
	NotReady    Readiness = "False"
	Unreachable Readiness = "Unknown"
)

func (r Readiness) condition(age time.Duration) Condition {
	switch r {
	case NotReady:
		return Condition{"Ready", string(r), "KubeletNotReady", "container runtime is down", age}
	case Unreachable:
		return Condition{"Ready", string(r), "NodeStatusUnknown", "Kubelet stopped posting node status.", age}
	default:
		return Condition{"Ready", string(r), "KubeletReady", "kubelet is posting ready status", age}
	}
}

// Node makes a Node that has been in its state for four hours, unless it was made before.
func (k *Kit) Node(name string, readiness Readiness) Ref {
	ref := Node.Named(name)
	k.once(ref.String(), func() { k.Create(ref, "status: {conditions: [%s]}", readiness.condition(4*time.Hour)) })
	return ref
}

// SetReadiness changes a Node's state as of now.
func (k *Kit) SetReadiness(node Ref, readiness Readiness) {
	k.SetStatus(node, "conditions: [%s]", readiness.condition(0))
}

func (k *Kit) healthyNode() Ref { return k.Node("worker-1", Ready) }

func (k *Kit) deadNode() Ref { return k.Node("worker-7", Unreachable) }

// PodOptions are what tells staged Pods apart.
type PodOptions struct {
	// Node is a healthy one by default.
	Node  Ref
	Claim Ref
	// Grace is a second by default, so that a deleted Pod is soon overdue.
	Grace    time.Duration
	Finished bool
}

// Pod makes a Pod that is ready, or has finished. It is labelled with its name as "app".
func (k *Kit) Pod(ref Ref, options PodOptions) Ref {
	if options.Node.Name == "" {
		options.Node = k.healthyNode()
	}
	volumes, phase, ready := "[]", "Running", "True"
	if options.Claim.Name != "" {
		volumes = fmt.Sprintf("[{name: store, persistentVolumeClaim: {claimName: %s}}]", options.Claim.Name)
	}
	if options.Finished {
		phase, ready = "Succeeded", "False"
	}
	return k.Create(ref, `
		metadata: {labels: {app: %s}}
		spec:
			nodeName: %s
			terminationGracePeriodSeconds: %.0f
			volumes: %s
			containers: [{name: app, image: "example.invalid/app:2.4"}]
		status: {phase: %s, conditions: [%s]}`,
		ref.Name, options.Node.Name, cmp.Or(options.Grace, time.Second).Seconds(), volumes,
		phase, Condition{Type: "Ready", Status: ready, Age: time.Hour})
}

// PodOf waits for the one Pod of a Deployment.
func (k *Kit) PodOf(deployment Ref) Ref {
	var found Ref
	k.Await("a Pod of "+deployment.String(), func() bool {
		pods, err := send(k.request(http.MethodGet, Pod.In(deployment.Namespace, "")), nil)
		k.must(err)
		list, err := pods.ToList()
		k.must(err)
		for _, pod := range list.Items {
			if strings.HasPrefix(pod.GetName(), deployment.Name+"-") {
				found = Pod.In(deployment.Namespace, pod.GetName())
			}
		}
		return found.Name != ""
	})
	return found
}

// BoundClaim makes a claim and the volume that it is bound to.
func (k *Kit) BoundClaim(namespace, name string) (boundClaim, boundVolume Ref) {
	boundVolume = k.Create(volume.Named(namespace+"-"+name), `
		spec:
			accessModes: [ReadWriteOnce]
			capacity: {storage: 20Gi}
			claimRef: {namespace: %s, name: %s}
			csi: {driver: block.example.com, volumeHandle: %[1]s-%[2]s}`, namespace, name)
	boundClaim = k.Create(claim.In(namespace, name), `
		spec: {accessModes: [ReadWriteOnce], storageClassName: "", volumeName: %s, resources: {requests: {storage: 20Gi}}}`,
		boundVolume.Name)
	k.AwaitField(boundClaim, "status.phase", "Bound")
	return boundClaim, boundVolume
}

// LoadBalancer makes a Service that the cloud has taken on, and given no address.
func (k *Kit) LoadBalancer(ref Ref) Ref {
	return k.Create(ref, "{metadata: {finalizers: [%s]}, spec: {type: LoadBalancer, ports: [{port: 443}]}}", balancerFinalizer)
}

// FailBalancerCleanup deletes a LoadBalancer, and has the cloud refuse with the given words.
func (k *Kit) FailBalancerCleanup(service Ref, refusal string) {
	k.Delete(service)
	k.Report(service, Event{
		Source: "service-controller", Reason: "SyncLoadBalancerFailed", Count: 7,
		Message: "Error syncing load balancer: failed to delete load balancer: " + refusal,
	})
}

// Event is something that a component says about an object.
type Event struct {
	Source, Reason, Message string
	// Count is 1 by default. Repeats are spread over the last 18 minutes.
	Count int
	// Normal makes it other than a warning.
	Normal bool
}

// Report records an event that was last seen now.
func (k *Kit) Report(subject Ref, report Event) Ref {
	eventType, first := "Warning", time.Duration(0)
	if report.Normal {
		eventType = "Normal"
	}
	if report.Count > 1 {
		first = 18 * time.Minute
	}
	return k.Create(event.In(cmp.Or(subject.Namespace, "default"), "event."+strings.ToLower(rand.Text())), `
		{involvedObject: %s, type: %s, source: {component: %q}, reason: %q, message: %q,
			count: %d, firstTimestamp: %s, lastTimestamp: %s}`,
		inline(subject), eventType, report.Source, report.Reason, report.Message, max(report.Count, 1), ago(first), ago(0))
}

// Grant gives a user rights, which are RBAC rules in YAML, in a namespace or, if that is empty, everywhere.
// Deleting the returned role takes them away.
func (k *Kit) Grant(user, namespace, rules string) Ref {
	return k.grant(user, namespace, fmt.Sprintf("{kind: User, name: %s}", user), rules)
}

func (k *Kit) grant(name, namespace, subject, rules string) Ref {
	rights, binding := Role.In(namespace, name), roleBinding.In(namespace, name)
	if namespace == "" {
		rights, binding = clusterRole.Named(name), clusterRoleBinding.Named(name)
	}
	k.Create(rights, "rules: %s", rules)
	k.Create(binding, "{subjects: [%s], roleRef: {kind: %s, name: %s}}", subject, rights.Kind, name)
	return rights
}

// DeleteNamespace deletes a namespace, and waits until its controller has reported the given condition.
func (k *Kit) DeleteNamespace(name string, reported NamespaceCondition) Ref {
	namespace := Namespace.Named(name)
	k.Delete(namespace)
	k.AwaitCondition(namespace, string(reported))
	return namespace
}

// NamespaceCondition is how the namespace controller says that it cannot finish.
type NamespaceCondition string

// The conditions that incidents wait for.
const (
	ContentRemaining NamespaceCondition = "NamespaceContentRemaining"
	ContentFailure   NamespaceCondition = "NamespaceDeletionContentFailure"
	DiscoveryFailure NamespaceCondition = "NamespaceDeletionDiscoveryFailure"
)

// serviceWithoutBackend makes a Service that selects no Pod.
func (k *Kit) serviceWithoutBackend(ref Ref) Ref {
	return k.Create(ref, "spec: {selector: {app: %s}, ports: [{port: 443}]}", ref.Name)
}
