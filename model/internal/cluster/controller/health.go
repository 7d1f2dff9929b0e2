package controller

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Trouble is a way in which a controller cannot work.
type Trouble int

// The troubles.
const (
	ScaledToZero Trouble = iota
	NotLeading
	NamespaceGoing
	NoPod
	PodFails
	NotReady
	// NoLeader is kube-controller-manager's.
	NoLeader
	Forbidden
)

// Fault is why a controller cannot work.
type Fault struct {
	Trouble
	// Of is its workload, or for NoLeader its Lease. Pod is set for PodFails, and Access for Forbidden.
	Of, Pod *object.Object
	Access  rbac.Access
}

type health struct {
	pods     []*object.Object
	evidence []string
	fault    *Fault
}

type healthKey struct{ candidate *candidate }

func (s *search) healthOf(r *query.Reader, c *candidate) health {
	w := c.workload
	return query.Memo(r, healthKey{c}, func(r *query.Reader) health {
		pods, complete := workload.Pods(r, w)
		// Another Lease, which a Pod that has gone held last, may have been a lock for one task.
		leases := slices.DeleteFunc(slices.Clone(c.leases), func(l workload.Lease) bool {
			return !s.namedLease(l) && l.Expired(r) && !slices.ContainsFunc(pods, l.HeldByPod)
		})
		h := health{pods: pods}
		body := object.As[workload.Body](w)
		ready := slices.ContainsFunc(pods, workload.Ready) || !complete && body.Status.ReadyReplicas+body.Status.NumberReady > 0
		current := slices.IndexFunc(leases, func(l workload.Lease) bool { return !l.Expired(r) })
		switch {
		case scaledToZero(w):
			h.down(w, ScaledToZero, w.String()+" has replicas: 0")
		case !ready && complete && (current < 0 || !onlyUnready(pods)):
			h.withoutPods(r, w)
		case len(leases) > 0 && current < 0:
			h.down(w, NotLeading, leases[0].Describe(r))
		case current >= 0:
			h.evidence = []string{leases[current].Describe(r)}
		case ready:
			h.evidence = []string{w.String() + " has a ready Pod"}
		default:
			h.down(w, NotReady, w.String()+" reports no ready replica")
		}
		return h
	})
}

func (h health) result(w *object.Object, leases []workload.Lease, confidence answer.Confidence, evidence []string) *Result {
	result := &Result{Workload: w, Pods: h.pods, Leader: workload.Leader(h.pods, leases), Fault: h.fault, Controller: answer.Controller{
		Object: answer.RefTo(w), State: answer.Running, Confidence: confidence, Evidence: slices.Concat(h.evidence, evidence),
	}}
	if h.fault != nil {
		result.State = answer.Down
	}
	return result
}

// onlyUnready reports whether a Pod runs and merely fails its probe, which does not stop a leader from working.
func onlyUnready(pods []*object.Object) bool {
	return slices.ContainsFunc(pods, func(pod *object.Object) bool {
		fault, _ := workload.Diagnose(pod)
		return fault == workload.NotReady && pod.Deletion == nil && fields.Text(pod, "status.phase") == "Running"
	})
}

func (h *health) down(w *object.Object, trouble Trouble, evidence string) {
	h.evidence, h.fault = []string{evidence}, &Fault{Trouble: trouble, Of: w}
}

func (h *health) withoutPods(r *query.Reader, w *object.Object) {
	if namespace, _ := r.Get(w.Peer(object.Namespace, "", w.Namespace)); namespace != nil && namespace.Deletion != nil {
		h.down(w, NamespaceGoing, "No Pod can be created in "+namespace.String()+", which is terminating")
		return
	}
	if len(h.pods) == 0 {
		evidence := w.String() + " has no Pod"
		if failure := fields.Condition(w, "ReplicaFailure"); failure.Status == "True" {
			evidence += ": " + failure.Message
		}
		h.down(w, NoPod, evidence)
		return
	}
	pod := h.pods[max(0, slices.IndexFunc(h.pods, func(pod *object.Object) bool { return pod.Deletion == nil }))]
	_, evidence := workload.Diagnose(pod)
	h.down(w, PodFails, evidence)
	h.fault.Pod = pod
}

type managerKey string

// Manager judges kube-controller-manager by its Lease, which even managed clusters show.
func Manager(r *query.Reader, cluster string) *Result {
	const name = "kube-controller-manager"
	return query.Memo(r, managerKey(cluster), func(outer *query.Reader) *Result {
		// Its health only adds a cause. Not seeing it takes nothing from what Kubernetes' own rules show.
		r := outer.Fork()
		defer func() { outer.Pending = r.Pending }()
		leases := workload.Leases(r, cluster)
		at := slices.IndexFunc(leases, func(l workload.Lease) bool { return l.Namespace == "kube-system" && l.Name == name })
		if at < 0 {
			return external(name, answer.Likely)
		}
		lease := leases[at]
		result := external(name, answer.Certain, lease.Describe(r))
		if pod, _ := r.GetFull(lease.Peer(object.Pod, lease.Namespace, name+"-"+lease.Host)); pod != nil {
			result.Leader, result.Object = pod, answer.RefTo(pod)
		}
		if result.Confidence = result.Confidence.AtMost(r.Limit()); lease.Expired(r) {
			outer.AddGaps(r.Gaps)
			result.State, result.Fault = answer.Down, &Fault{Trouble: NoLeader, Of: lease.Object}
		}
		return result
	})
}
