package health

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

var builtInReads = reads.All(workload.Reads, workload.ProgressReads, reads.Optional(reads.Fields(fields.Budget, "status.currentHealthy,desiredHealthy")),
	reads.Fields(fields.Job, "spec.suspend"), reads.Fields(fields.CronJob, "spec.suspend"), reads.Watch(object.Service, "spec.type", "status.loadBalancer"),
	reads.Fields(fields.Ingress, "status.loadBalancer"), reads.Fields(fields.Claim, "status.phase"), reads.Fields(fields.Volume, "status.phase,message"))

// builtIn reads the kinds of Kubernetes itself that the conventions would misjudge, and reports whether this is one.
func builtIn(o *object.Object) (answer.Health, bool) {
	switch o.Type.Kind {
	case object.Pod:
		return ofPod(o), true
	case fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.ReplicaSet, fields.ReplicationController:
		return ofReplicas(o), true
	case fields.Job, fields.CronJob:
		return ofJob(o), true
	case object.Node:
		return ofNode(o), true
	case object.Service, fields.Ingress:
		return ofAddress(o), true
	case fields.Budget:
		return ofBudget(o), true
	}
	return answer.Health{}, false
}

func from(state answer.HealthState, c answer.Condition) answer.Health {
	return answer.Health{State: state, Reason: cmp.Or(c.Reason, c.Type), Message: c.Message, Since: c.Since}
}

func ofPod(o *object.Object) answer.Health {
	phase, ready := fields.Text(o, "status.phase"), fields.Condition(o, "Ready")
	switch {
	case phase == "":
		return answer.Health{State: answer.HealthUnknown}
	case phase == string(corev1.PodSucceeded) || ready.Status == "True":
		return answer.Health{State: answer.Healthy, Reason: phase, Since: ready.Since}
	case phase == string(corev1.PodFailed):
		return answer.Health{State: answer.Failing, Reason: cmp.Or(fields.Text(o, "status.reason"), phase), Message: fields.Text(o, "status.message"), Since: ready.Since}
	}
	if scheduled := fields.Condition(o, "PodScheduled"); scheduled.Status == "False" {
		return from(answer.Failing, scheduled)
	}
	health := answer.Health{State: answer.Progressing, Reason: cmp.Or(ready.Reason, phase), Message: ready.Message, Since: ready.Since}
	for _, list := range []string{"containerStatuses", "initContainerStatuses"} {
		fields.Each(fields.Get(o, "status"), list+".state", func(state gjson.Result) {
			if reason := state.Get("waiting.reason").Str; reason != "" && reason != "ContainerCreating" && reason != "PodInitializing" {
				health.State, health.Reason, health.Message = answer.Failing, reason, state.Get("waiting.message").Str
			} else if state.Get("terminated.exitCode").Int() != 0 {
				health.State, health.Reason, health.Message = answer.Failing, state.Get("terminated.reason").Str, state.Get("terminated.message").Str
			}
		})
	}
	return health
}

func ofReplicas(o *object.Object) answer.Health {
	progress, progressing := workload.ProgressOf(o), fields.Condition(o, "Progressing")
	counts := fmt.Sprintf("%d of %d Pods are ready", progress.Ready, progress.Wanted)
	switch failure := fields.Condition(o, "ReplicaFailure"); {
	case progress.Settled():
		return answer.Health{State: answer.Healthy, Reason: "Ready", Message: counts}
	case progress.Paused:
		return answer.Health{State: answer.Suspended, Reason: "Paused", Message: "spec.paused is true"}
	case !progress.Observed:
		return answer.Health{State: answer.Progressing, Reason: "NotObserved", Message: fmt.Sprintf("its controller has not seen generation %d", o.Generation)}
	case !progress.HasStatus:
		return answer.Health{State: answer.HealthUnknown}
	case failure.Status == "True":
		return from(answer.Failing, failure)
	case progressing.Status == "False":
		return from(answer.Failing, progressing)
	case progress.Updated < progress.Wanted || progress.Existing > progress.Updated:
		return answer.Health{State: answer.Progressing, Reason: "RollingOut", Message: fmt.Sprintf("%s, and %d are up to date", counts, progress.Updated)}
	}
	return answer.Health{State: answer.Progressing, Reason: "NotReady", Message: counts}
}

func ofJob(o *object.Object) answer.Health {
	for _, c := range fields.Conditions(o) {
		if c.Status == "True" && c.Type == string(batchv1.JobComplete) {
			return from(answer.Healthy, c)
		} else if c.Status == "True" && c.Type == string(batchv1.JobFailed) {
			return from(answer.Failing, c)
		}
	}
	switch {
	case fields.Get(o, "spec.suspend").Bool():
		return answer.Health{State: answer.Suspended, Reason: "Suspended", Message: "spec.suspend is true"}
	case o.Type.Kind == fields.CronJob:
		return answer.Health{State: answer.Healthy, Reason: "Scheduled"}
	}
	return answer.Health{State: answer.Progressing, Reason: "Running"}
}

func ofNode(o *object.Object) answer.Health {
	ready := fields.Condition(o, "Ready")
	if ready.Type == "" {
		return answer.Health{State: answer.HealthUnknown}
	} else if ready.Status != "True" {
		return from(answer.Failing, ready)
	}
	for _, c := range fields.Conditions(o) {
		if c.Status == "True" && (strings.HasSuffix(c.Type, "Pressure") || c.Type == string(corev1.NodeNetworkUnavailable)) {
			return from(answer.Failing, c)
		}
	}
	return from(answer.Healthy, ready)
}

// ofAddress can tell only whether a balancer has given an address. Not every Ingress controller writes one.
func ofAddress(o *object.Object) answer.Health {
	switch {
	case fields.Get(o, "status.loadBalancer.ingress.0").Exists():
		return answer.Health{State: answer.Healthy, Reason: "HasAddress"}
	case fields.Text(o, "spec.type") == string(corev1.ServiceTypeLoadBalancer):
		return answer.Health{State: answer.Progressing, Reason: "NoAddress", Message: "its load balancer has no address"}
	}
	return answer.Health{State: answer.HealthUnknown}
}

// ofBudget does not mind that it allows no disruption, which may be what its owner wants.
func ofBudget(o *object.Object) answer.Health {
	if healthy, wanted := fields.Get(o, "status.currentHealthy").Int(), fields.Get(o, "status.desiredHealthy").Int(); healthy < wanted {
		return answer.Health{State: answer.Progressing, Reason: "InsufficientPods", Message: fmt.Sprintf("%d Pods are healthy, and %d must be", healthy, wanted)}
	}
	return answer.Health{State: answer.Healthy, Reason: "SufficientPods"}
}
