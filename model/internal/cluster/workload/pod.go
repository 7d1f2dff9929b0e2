package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Finished reports whether all of a Pod's containers have ended and will not restart.
func Finished(pod *object.Object) bool {
	phase := object.As[corev1.Pod](pod).Status.Phase
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// Ready reports whether a Pod serves.
func Ready(pod *object.Object) bool {
	return pod.Deletion == nil && fields.Condition(pod, "Ready").Status == "True"
}

// Fault is why a Pod does not run.
type Fault string

// The faults, worded to follow "is".
const (
	Crashing      Fault = "crashing"
	OutOfMemory   Fault = "OOM-killed"
	Unschedulable Fault = "unschedulable"
	ImageMissing  Fault = "missing its image"
	NotReady      Fault = "not ready"
)

// Diagnose says why a Pod is not ready, with the evidence.
func Diagnose(pod *object.Object) (Fault, string) {
	status := object.As[corev1.Pod](pod).Status
	if scheduled := fields.Condition(pod, "PodScheduled"); scheduled.Status == "False" {
		return Unschedulable, pod.String() + ": " + fields.Describe(scheduled)
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		waiting, ended := container.State.Waiting, lastFailure(container)
		evidence := fmt.Sprintf("%s: container %s", pod, container.Name)
		if waiting != nil {
			evidence += " is in " + strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
		}
		switch {
		case container.Ready:
		case waiting != nil && strings.Contains(waiting.Reason, "Image"):
			return ImageMissing, evidence
		case ended != nil:
			evidence += fmt.Sprintf("; it last ended with %s (exit code %d), after %d restarts", ended.Reason, ended.ExitCode, container.RestartCount)
			if ended.Reason == "OOMKilled" {
				return OutOfMemory, evidence
			}
			return Crashing, evidence
		case waiting != nil && waiting.Reason == "CrashLoopBackOff":
			return Crashing, evidence
		case waiting != nil:
			return NotReady, evidence
		}
	}
	if pod.Deletion != nil {
		return NotReady, pod.String() + " is terminating"
	}
	return NotReady, strings.TrimSpace(fmt.Sprintf("%s is not ready, in phase %s %s", pod, status.Phase, status.Message))
}

func lastFailure(container corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if now := container.State.Terminated; now != nil {
		if now.ExitCode == 0 {
			return nil
		}
		return now
	}
	return container.LastTerminationState.Terminated
}

const defaultContainer = "kubectl.kubernetes.io/default-container"

// LogOf picks the container to read: a failing one, else the preferred, the default, or the first that is no sidecar.
func LogOf(pod *object.Object, preferred string) answer.LogSource {
	body := object.As[corev1.Pod](pod)
	source := answer.LogSource{Pod: pod.Key()}
	for _, container := range slices.Concat(body.Status.InitContainerStatuses, body.Status.ContainerStatuses) {
		if !container.Ready && lastFailure(container) != nil {
			source.Container, source.Previous = container.Name, container.State.Terminated == nil
			source.Failed = container.State.Running == nil
			return source
		}
	}
	best := -1
	for _, container := range body.Spec.Containers {
		rank := 1
		switch name := container.Name; {
		case preferred != "" && strings.Contains(name, preferred):
			rank = 4
		case name == pod.Annotations.Get(defaultContainer):
			rank = 3
		case fields.Mentions(name, "manager", "controller", "operator"):
			rank = 2
		case fields.Mentions(name, "proxy", "sidecar"):
			rank = 0
		}
		if rank > best {
			best, source.Container = rank, container.Name
		}
	}
	return source
}

// RunOf tells the present run of a container from every other.
func RunOf(pod *object.Object, container string) string {
	status := object.As[corev1.Pod](pod).Status
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if c.Name == container {
			return fmt.Sprint(pod.UID, "/", c.RestartCount)
		}
	}
	return pod.UID
}

// LastExit returns the last exit of a container that was a failure, or nil.
func LastExit(pod *object.Object, container string) *corev1.ContainerStateTerminated {
	status := object.As[corev1.Pod](pod).Status
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if c.Name == container {
			return lastFailure(c)
		}
	}
	return nil
}

// OverstaysGrace reports whether a Pod has been stopping for so long that a grace period of a day or more no longer excuses it.
func OverstaysGrace(r *query.Reader, pod *object.Object) bool {
	const long, patience = 24 * time.Hour, 30 * time.Minute
	d := pod.Deletion
	return d != nil && d.Graceful && d.Deadline.Sub(d.Requested) >= long && r.PassedFor(pod, d.Requested.Add(patience))
}
