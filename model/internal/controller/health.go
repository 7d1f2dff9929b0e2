package controller

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/advice"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/workload"
	"github.com/holdup/holdup/model/object"
)

type health struct {
	state    answer.ControllerState
	pods     []*object.Object
	evidence []string
	fault    *answer.Cause
}

type healthKey struct {
	workload *object.Object
	lease    *object.Object
}

func healthOf(r *look.Reader, commands advice.Commands, w *object.Object, leases []workload.Lease) health {
	key := healthKey{workload: w}
	if len(leases) > 0 {
		key.lease = leases[0].Object
	}
	return look.Memo(r, key, func(r *look.Reader) health {
		pods, complete := workload.Pods(r, w)
		h := health{state: answer.Running, pods: pods}
		body := object.As[workload.Body](w)
		ready := slices.ContainsFunc(pods, workload.Ready) || !complete && body.Status.ReadyReplicas+body.Status.NumberReady > 0
		current := slices.IndexFunc(leases, func(l workload.Lease) bool { return !l.Expired(r) })
		switch {
		case body.Spec.Replicas != nil && *body.Spec.Replicas == 0:
			h.down(w, "scaled to zero", w.String()+" has replicas: 0", ScaleUp(commands, w))
		case !ready && complete && (current < 0 || !onlyUnready(pods)):
			h.withoutPods(r, commands, w)
		case len(leases) > 0 && current < 0:
			h.down(w, "not leading: its Lease has run out", leases[0].Describe(r), readLogs(commands, w), answer.Step{
				Text: "Restart it, so that it takes the Lease again", OnlyIf: "its log shows no fault that a restart would repeat",
				Affects: "its Pods are replaced", Command: commands.On(w.Key(), "rollout restart"), Undo: "none needed",
			})
		case current >= 0:
			h.evidence = []string{leases[current].Describe(r)}
		case ready:
			h.evidence = []string{w.String() + " has a ready Pod"}
		default:
			h.down(w, "not ready", w.String()+" reports no ready replica", readLogs(commands, w))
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

func (h *health) down(w *object.Object, why, evidence string, next ...answer.Step) {
	h.state, h.evidence = answer.Down, []string{evidence}
	h.fault = &answer.Cause{
		Code: answer.ControllerDown, Object: answer.RefTo(w), Confidence: answer.Certain, Next: next, Detail: why,
		Title:   fmt.Sprintf("Controller %s/%s is down", w.Namespace, w.Name),
		Summary: fmt.Sprintf("The controller that has to remove the finalizer, %s, is %s.", w, why),
	}
}

func (h *health) withoutPods(r *look.Reader, commands advice.Commands, w *object.Object) {
	if namespace, _ := r.Get(w.Peer(object.Namespace, "", w.Namespace)); namespace != nil && namespace.Deletion != nil {
		h.down(w, "being deleted along with its own namespace", "No Pod can be created in "+namespace.String()+", which is terminating", answer.Step{
			Text: "Install the operator in another namespace until the cleanup is done", OnlyIf: "it is the same version, with the same credentials",
			Affects: "every object that it manages", Undo: "uninstall it afterwards",
		})
		return
	}
	if len(h.pods) == 0 {
		evidence := w.String() + " has no Pod"
		if failure := fields.Condition(w, "ReplicaFailure"); failure.Status == "True" {
			evidence += ": " + failure.Message
		}
		h.down(w, "without a Pod", evidence, answer.Step{Text: "See why no Pod is created", Command: commands.On(w.Key(), "describe")})
		return
	}
	pod := h.pods[max(0, slices.IndexFunc(h.pods, func(pod *object.Object) bool { return pod.Deletion == nil }))]
	fault, evidence := workload.Diagnose(pod)
	step := readLogs(commands, w)
	switch describe := commands.On(pod.Key(), "describe"); fault {
	case workload.OutOfMemory:
		step = answer.Step{
			Text: "Raise its memory limit", OnlyIf: "its node has the memory to spare", Affects: "its Pods are replaced",
			Command: commands.On(w.Key(), "edit"), Undo: commands.On(w.Key(), "rollout undo"),
		}
	case workload.Unschedulable:
		step = answer.Step{Text: "Make room for its Pod, or mend the constraint that the scheduler names", Command: describe}
	case workload.ImageMissing:
		step = answer.Step{Text: "Mend the image's name or its pull secret", Command: describe}
	case workload.Crashing, workload.NotReady:
	}
	h.down(w, string(fault), evidence, step)
}

func readLogs(commands advice.Commands, w *object.Object) answer.Step {
	return answer.Step{Text: "Read its last words", Command: commands.Holdup(w.Key(), "logs")}
}

// ScaleUp is the step for a workload that is scaled to zero.
func ScaleUp(commands advice.Commands, w *object.Object) answer.Step {
	return answer.Step{
		Text: "Scale it back up", OnlyIf: "it was not scaled down on purpose", Affects: "it resumes work on every object that it manages",
		Command: commands.On(w.Key(), "scale", "--replicas=1"), Undo: commands.On(w.Key(), "scale", "--replicas=0"),
	}
}

type managerKey string

// controllerManager judges kube-controller-manager by its Lease, which even managed clusters show.
func controllerManager(r *look.Reader, cluster string, commands advice.Commands) *Finding {
	const name = "kube-controller-manager"
	return look.Memo(r, managerKey(cluster), func(outer *look.Reader) *Finding {
		// Its health only adds a cause. Not seeing it takes nothing from what Kubernetes' own rules show.
		r := outer.Fresh()
		defer func() { outer.Waiting = r.Waiting }()
		leases := workload.Leases(r, cluster)
		at := slices.IndexFunc(leases, func(l workload.Lease) bool { return l.Namespace == "kube-system" && l.Name == name })
		if at < 0 {
			return external(name, answer.Likely)
		}
		lease := leases[at]
		finding := external(name, answer.Certain, lease.Describe(r))
		subject := lease.Object
		if pod, _ := r.Whole(lease.Peer(object.Pod, lease.Namespace, name+"-"+lease.Host)); pod != nil {
			subject, finding.Leader, finding.Object = pod, pod, answer.RefTo(pod)
		}
		if lease.Expired(r) {
			finding.State = answer.Down
			finding.Fault = &answer.Cause{
				Code: answer.ControllerDown, Object: answer.RefTo(subject), Confidence: answer.Certain, Evidence: finding.Evidence,
				Title: name + " is down", Detail: "its Lease has run out",
				Summary: name + " has no leader, so no built-in finalizer is removed and no namespace is emptied.",
				Next:    []answer.Step{{Text: "Bring " + name + " back, or ask the cluster's provider to", Command: commands.On(subject.Key(), "describe")}},
			}
		}
		return finding
	})
}
