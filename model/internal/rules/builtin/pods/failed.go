package pods

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Thrown reports whether a Pod, which must have its body, was evicted or turned away by its kubelet.
func Thrown(pod *object.Object) bool {
	status := object.As[corev1.Pod](pod).Status
	return status.Phase == corev1.PodFailed && status.Reason != "" && !slices.Contains([]string{"DeadlineExceeded", "Terminated", "Shutdown", "NodeShutdown"}, status.Reason)
}

// Rejected reports whether a Pod was turned away by its kubelet, as against evicted while it ran.
func Rejected(pod *object.Object) bool {
	return Thrown(pod) && !slices.Contains([]string{"Evicted", "Preempting"}, object.As[corev1.Pod](pod).Status.Reason)
}

// failed explains a Pod that will not run again.
func (k check) failed() (r rule.Result) {
	status := k.pod.Status
	if status.Reason == "" {
		for _, c := range k.containers() {
			if exit := c.State.Terminated; exit != nil && exit.ExitCode != 0 && !c.sidecar && (!r.Decided() || exit.Reason == oomKilled) {
				r = k.crash(c)
			}
		}
		return r
	}
	code, state := answer.Evicted, "is evicted"
	if status.Reason == "DeadlineExceeded" {
		code, state = answer.ContainerCrashing, "runs past its deadline"
	} else if Rejected(k.Object) {
		state = "is rejected by its Node"
	}
	ofDevice := status.Reason == "UnexpectedAdmissionError" && fields.Mentions(status.Message, "device")
	cause := k.blame(code, "", state, func() finding.Text {
		message, fix := strings.TrimSpace(status.Message), "Fix what the kubelet names"
		switch {
		case ofDevice:
			fix = "Check the device and its plugin on that Node, and cordon the Node meanwhile"
		case fields.Mentions(message, "exceeds"):
			fix = "Raise that limit, or make the Pod use less"
		case fields.Mentions(message, "low on resource"):
			fix = "Request as much of that resource as the Pod uses, or give the Node more"
		case strings.HasPrefix(status.Reason, "OutOf"):
			fix = "Make room on the Node, and check what overfills it: nodeName in the Pod template, a static Pod or a second scheduler"
		}
		return finding.Text{
			Summary:  fmt.Sprintf("The kubelet of %s ended %s (%s): %s", relation.NodeOf(k.Object), k.Object, status.Reason, report.Summary(message)),
			Evidence: []string{"Its phase is Failed, with the reason " + status.Reason + ": " + message}, Next: []action.Step{k.describeStep(fix)},
		}
	})
	if ofDevice {
		cause.Actor = answer.Operator
	}
	return ending(k.unreadySince(), cause)
}
