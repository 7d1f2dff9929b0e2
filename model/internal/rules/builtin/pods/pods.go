// Package pods says why a Pod is not placed, does not start or does not keep running.
//
// A Pod's status shows one instant, and its warnings outlive their cause. So the status decides which stage the Pod is
// in, and only the warnings of that stage are read.
package pods

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields that Check reads.
var Reads = reads.All(workload.Reads, provider.Reads, alteredReads, deviceReads, scheduling.Reads, storage.Reads,
	relation.ReadsBetween(object.Pod, object.Secret), relation.ReadsBetween(object.Pod, fields.ConfigMap),
	reads.Fields(object.Pod, "spec.restartPolicy,schedulerName,schedulingGates,readinessGates", "status.nominatedNodeName,startTime"),
	containerReads("name,image,restartPolicy", "resources.limits", "*Probe.initialDelaySeconds,periodSeconds,failureThreshold,timeoutSeconds",
		"*Probe.httpGet.path,port", "*Probe.tcpSocket.port", "*Probe.grpc.port"))

func containerReads(paths ...string) (declared reads.Set) {
	for _, path := range paths {
		declared = append(declared, reads.Fields(object.Pod, "spec.containers."+path, "spec.initContainers."+path)...)
	}
	return declared
}

// Owner is the workload on whose behalf a Pod is checked.
type Owner struct {
	// Workload is the object of the causes that its owner has to fix.
	Workload *object.Object
	// Patience is how long a rollout that is under way gives a Pod to become ready.
	Patience time.Duration
}

// check is one Pod being looked at.
type check struct {
	*rule.Context
	Owner
	pod *corev1.Pod
}

// Rule is the rule of a Pod that is asked about by itself.
func Rule(c *rule.Context) rule.Result {
	if c.EnsureBody(c.Object) != answer.Found || !workload.Troubled(c.Object) {
		return rule.Result{}
	}
	return Check(c, Owner{Workload: workload.Top(c.Reader, c.Object)})
}

// Check says what the context's Pod, which must have its body, waits for. Its Since is steady while the Pod flaps.
func Check(c *rule.Context, owner Owner) (r rule.Result) {
	k := check{c, owner, object.As[corev1.Pod](c.Object)}
	switch status := k.pod.Status; {
	case status.Phase == corev1.PodSucceeded:
		return r
	case status.Phase == "" && len(status.Conditions)+len(status.ContainerStatuses) == 0:
		c.RecordSilent(c.Object)
		return r
	case status.Phase == corev1.PodFailed:
		r = k.failed()
	case k.pod.Spec.NodeName == "" && status.Phase != corev1.PodRunning && len(status.ContainerStatuses) == 0:
		r = k.unplaced()
	default:
		r = k.placed()
	}
	for i, cause := range r.Causes {
		r.Causes[i] = k.altered(cause)
	}
	r.Since = cmp.Or(r.Since, c.Object.Created)
	return r
}

func (k check) placed() (r rule.Result) {
	// Every status on a dead Node is frozen. Not seeing the Node takes nothing from what the kubelet wrote.
	reader := k.Fork()
	node, _ := reader.GetFull(relation.NodeOf(k.Object))
	// A kubelet that only lacks its network plugin still runs the Pods on the host's network, that plugin's among them.
	if k.Pending = k.Pending || reader.Pending; nodes.IsDown(node) && (!nodes.LacksNetwork(node) || !k.pod.Spec.HostNetwork) {
		if nodes.Joining(k.Reader, node) {
			return k.progress("waits for its Node to join the cluster")
		}
		r.Since, r.WaitsFor = nodes.Readiness(node).Since, "its Node"
		r.AddCause(nodes.Cause(k.Context, node))
		return r
	}
	for _, container := range k.containers() {
		found := k.containerFault(container)
		since := fields.Earliest(r.Since, found.Since)
		r.Merge(found)
		r.Since = since
	}
	if r.Decided() || workload.Ready(k.Object) {
		return r
	}
	return k.starting()
}

// container joins a container's settings and its status.
type container struct {
	corev1.ContainerStatus
	spec corev1.Container
	// init is set for an init container that has to end, and so not for a sidecar.
	init bool
	// sidecar is set for an init container that keeps running.
	sidecar bool
}

func (c container) String() string {
	if c.init {
		return "init container " + c.Name
	}
	return "container " + c.Name
}

func (k check) containers() (all []container) {
	add := func(statuses []corev1.ContainerStatus, specs []corev1.Container, init bool) {
		for _, status := range statuses {
			c := container{ContainerStatus: status}
			if at := slices.IndexFunc(specs, func(spec corev1.Container) bool { return spec.Name == status.Name }); at >= 0 {
				c.spec = specs[at]
			}
			c.init = init && (c.spec.RestartPolicy == nil || *c.spec.RestartPolicy != corev1.ContainerRestartPolicyAlways)
			c.sidecar = init && !c.init
			all = append(all, c)
		}
	}
	add(k.pod.Status.InitContainerStatuses, k.pod.Spec.InitContainers, true)
	add(k.pod.Status.ContainerStatuses, k.pod.Spec.Containers, false)
	return all
}

func (k check) containerFault(c container) rule.Result {
	reason := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{}).Reason
	switch {
	case strings.Contains(reason, "Image") || reason == "RegistryUnavailable" || reason == "SignatureValidationFailed":
		return k.imageFault(c)
	case reason == "CreateContainerConfigError" || reason == "CreateContainerError":
		return k.configFault(c)
	case k.crashes(c):
		return k.crash(c)
	}
	return rule.Result{}
}

// blame begins a finding that the workload's owner has to fix. State reads "crashes".
func (k check) blame(code answer.Code, discriminator, state string, text func() finding.Text) finding.Finding {
	w := k.Workload
	return finding.Finding{
		Code: code, Object: answer.RefTo(w), Discriminator: discriminator, Actor: answer.User, Confidence: answer.Certain,
		Title: w.String() + " " + state, Detail: state, Text: text,
	}
}

func (k check) describeStep(text string) action.Step {
	return action.Step{Text: text, Command: action.Kubectl(k.Object.Key(), "describe")}
}

func (k check) logStep(text string, c container) action.Step {
	return action.Step{Text: text, Command: action.Holdup(k.Object.Key(), "logs", "-c", c.Name)}
}

// warning returns the Pod's newest warning with that reason whose message holds one of the lower-case words, or any.
func (k check) warning(reason string, words ...string) (answer.Event, bool) {
	for _, event := range k.Warnings(k.Object) {
		if event.Reason == reason && (len(words) == 0 || fields.Mentions(event.Message, words...)) {
			return event, true
		}
	}
	return answer.Event{}, false
}

// unreadySince is when the Pod last stopped being ready, or was created.
func (k check) unreadySince() time.Time {
	if ready := fields.Condition(k.Object, "Ready"); ready.Status != "True" && !ready.Since.IsZero() {
		return ready.Since
	}
	return k.Object.Created
}

func ending(since time.Time, cause finding.Finding) rule.Result {
	return rule.Result{Since: since, Causes: []finding.Finding{cause}}
}

func (k check) progress(what string) (r rule.Result) {
	common.Progress(k.Context, &r, what)
	return r
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
