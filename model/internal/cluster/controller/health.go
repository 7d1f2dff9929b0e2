package controller

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

type health struct {
	state    answer.ControllerState
	pods     []*object.Object
	evidence []string
	fault    *finding.Finding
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
		h := health{state: answer.Running, pods: pods}
		body := object.As[workload.Body](w)
		ready := slices.ContainsFunc(pods, workload.Ready) || !complete && body.Status.ReadyReplicas+body.Status.NumberReady > 0
		current := slices.IndexFunc(leases, func(l workload.Lease) bool { return !l.Expired(r) })
		switch {
		case scaledToZero(w):
			h.down(w, "scaled to zero", w.String()+" has replicas: 0", ScaleUp(r, w))
		case !ready && complete && (current < 0 || !onlyUnready(pods)):
			h.withoutPods(r, w)
		case len(leases) > 0 && current < 0:
			h.down(w, "not leading: its Lease has expired", leases[0].Describe(r), readLogs(w), action.Step{
				Text: "Restart it, so that it takes the Lease again", OnlyIf: "its log shows no fault that a restart would repeat",
				Affects: "its Pods are replaced", Action: action.Restart(w), Undo: "none needed",
			})
		case current >= 0:
			h.evidence = []string{leases[current].Describe(r)}
		case ready:
			h.evidence = []string{w.String() + " has a ready Pod"}
		default:
			h.down(w, "not ready", w.String()+" reports no ready replica", readLogs(w))
		}
		return h
	})
}

// onlyUnready reports whether a Pod runs and merely fails its probe, which does not stop a leader from working.
func onlyUnready(pods []*object.Object) bool {
	return slices.ContainsFunc(pods, func(pod *object.Object) bool {
		fault, _ := workload.Diagnose(pod)
		return fault == workload.NotReady && pod.Deletion == nil && fields.Text(pod, "status.phase") == "Running"
	})
}

func (h *health) down(w *object.Object, why, evidence string, next ...action.Step) {
	h.state, h.evidence = answer.Down, []string{evidence}
	h.fault = &finding.Finding{
		Code: answer.ControllerDown, Object: answer.RefTo(w), Confidence: answer.Certain, Detail: why,
		Title: fmt.Sprintf("Controller %s/%s is down", w.Namespace, w.Name),
		Text: func() finding.Text {
			return finding.Text{Summary: fmt.Sprintf("Its controller, %s, is %s.", w, why), Next: next}
		},
	}
}

// installElsewhere is the step for a workload whose namespace is terminating, and so takes no new Pods.
var installElsewhere = action.Step{
	Text: "Install it in another namespace until the cleanup is done", OnlyIf: "it is the same version, with the same credentials",
	Affects: "every object that it manages", Undo: "uninstall it afterwards",
}

func (h *health) withoutPods(r *query.Reader, w *object.Object) {
	if namespace, _ := r.Get(w.Peer(object.Namespace, "", w.Namespace)); namespace != nil && namespace.Deletion != nil {
		h.down(w, "being deleted along with its own namespace", "No Pod can be created in "+namespace.String()+", which is terminating", installElsewhere)
		return
	}
	if len(h.pods) == 0 {
		evidence := w.String() + " has no Pod"
		if failure := fields.Condition(w, "ReplicaFailure"); failure.Status == "True" {
			evidence += ": " + failure.Message
		}
		h.down(w, "without a Pod", evidence, action.Step{Text: "See why no Pod is created", Command: action.Kubectl(w.Key(), "describe")})
		return
	}
	pod := h.pods[max(0, slices.IndexFunc(h.pods, func(pod *object.Object) bool { return pod.Deletion == nil }))]
	fault, evidence := workload.Diagnose(pod)
	step := readLogs(w)
	switch describe := action.Kubectl(pod.Key(), "describe"); fault {
	case workload.OutOfMemory:
		step = action.Step{
			Text: "Raise its memory limit", OnlyIf: "its node has the memory to spare", Affects: "its Pods are replaced",
			Command: action.Kubectl(w.Key(), "edit"), Undo: "set the limit back",
		}
	case workload.Unschedulable:
		step = action.Step{Text: "Make room for its Pod, or fix the constraint that the scheduler names", Command: describe}
	case workload.ImageMissing:
		step = action.Step{Text: "Fix the image's name or its pull secret", Command: describe}
	case workload.Crashing, workload.NotReady:
	}
	h.down(w, string(fault), evidence, step)
}

func readLogs(w *object.Object) action.Step {
	return action.Step{Text: "Check its logs", Command: action.Holdup(w.Key(), "logs")}
}

// ScaleUp is the step for a workload that is scaled to zero.
func ScaleUp(r *query.Reader, w *object.Object) action.Step {
	if r.NamespaceTerminating(w.Key()) {
		return installElsewhere
	}
	return action.Step{
		Text: "Scale it back up", OnlyIf: "it was not scaled down on purpose", Affects: "it resumes work on every object that it manages", Action: action.Scale(w, 1),
	}
}

type managerKey string

// controllerManager judges kube-controller-manager by its Lease, which even managed clusters show.
func controllerManager(r *query.Reader, cluster string) *Result {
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
		subject := lease.Object
		if pod, _ := r.GetFull(lease.Peer(object.Pod, lease.Namespace, name+"-"+lease.Host)); pod != nil {
			subject, result.Leader, result.Object = pod, pod, answer.RefTo(pod)
		}
		if result.Confidence = result.Confidence.AtMost(r.Limit()); lease.Expired(r) {
			outer.AddGaps(r.Gaps)
			result.State = answer.Down
			result.Fault = &finding.Finding{
				Code: answer.ControllerDown, Object: answer.RefTo(subject), Confidence: answer.Certain, Title: name + " is down", Detail: "its Lease has expired",
				Text: func() finding.Text {
					return finding.Text{
						Summary: name + " has no leader, so no built-in finalizer is removed and no namespace is emptied.", Evidence: result.Evidence,
						Next: []action.Step{{Text: "Bring " + name + " back, or ask the cluster's provider to", Command: action.Kubectl(subject.Key(), "describe")}},
					}
				},
			}
		}
		return result
	})
}
