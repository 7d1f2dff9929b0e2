// Package columns prints the fields of a dump or a recording as the API server's tables would. A field that was not kept is empty.
package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/jsonpath"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

func field(name, path string) answer.Column {
	return answer.Column{Name: name, Of: func(o *object.Object) string {
		var values []string
		for _, value := range fields.Get(o, path).Array() {
			values = append(values, value.String())
		}
		return strings.Join(values, ",")
	}}
}

// number is zero where the server leaves the field out.
func number(name, path string) answer.Column {
	return answer.Column{Name: name, Of: func(o *object.Object) string { return fmt.Sprint(fields.Get(o, path).Int()) }}
}

func ratio(name, part, whole string) answer.Column {
	return answer.Column{Name: name, Of: func(o *object.Object) string {
		return fmt.Sprintf("%d/%s", fields.Get(o, part).Int(), cmp.Or(fields.Get(o, whole).Raw, "1"))
	}}
}

var (
	readyReplicas = ratio("Ready", "status.readyReplicas", "spec.replicas")
	phase         = field("Status", "status.phase")
	storageClass  = field("StorageClass", "spec.storageClassName")
)

var builtIn = map[string][]answer.Column{
	"Pod":         {{Name: "Ready", Of: readyContainers}, {Name: "Status", Of: podStatus}, {Name: "Restarts", Of: restarts}, field("Node", "spec.nodeName")},
	"Deployment":  {readyReplicas, number("Up-to-date", "status.updatedReplicas"), number("Available", "status.availableReplicas")},
	"StatefulSet": {readyReplicas},
	"ReplicaSet":  {readyReplicas},
	"DaemonSet":   {number("Desired", "status.desiredNumberScheduled"), number("Available", "status.numberAvailable"), number("Up-to-date", "status.updatedNumberScheduled")},
	"Job":         {ratio("Completions", "status.succeeded", "spec.completions")},
	"CronJob":     {field("Schedule", "spec.schedule"), field("Suspend", "spec.suspend")},
	"Service":     {field("Type", "spec.type"), field("Cluster-IP", "spec.clusterIP"), field("Port(s)", "spec.ports.#.port")},
	"Ingress":     {field("Class", "spec.ingressClassName"), field("Hosts", "spec.rules.#.host")},
	"Node":        {{Name: "Status", Of: nodeStatus}, field("Version", "status.nodeInfo.kubeletVersion")},
	"Namespace":   {phase},

	"PersistentVolume":      {phase, field("Claim", "spec.claimRef.name"), storageClass},
	"PersistentVolumeClaim": {phase, field("Volume", "spec.volumeName"), storageClass},
}

// Of returns the columns of a kind besides its name and age.
func Of(r *query.Reader, t *object.Type) (all []answer.Column) {
	if t.BuiltIn() {
		return builtIn[t.Name]
	}
	for _, column := range health.Definition(r, t).Get("additionalPrinterColumns").Array() {
		if path := jsonpath.New("").AllowMissingKeys(true); path.Parse("{"+column.Get("jsonPath").Str+"}") == nil {
			all = append(all, answer.Column{Name: column.Get("name").Str, Wide: column.Get("priority").Int() > 0, Of: func(o *object.Object) string {
				var cell strings.Builder
				_ = path.Execute(&cell, gjson.Parse(o.Body.JSON()).Value())
				return cell.String()
			}})
		}
	}
	return all
}

func readyContainers(o *object.Object) string {
	pod, ready := object.As[corev1.Pod](o), 0
	for _, container := range pod.Status.ContainerStatuses {
		if container.Ready {
			ready++
		}
	}
	return fmt.Sprintf("%d/%d", ready, max(len(pod.Spec.Containers), len(pod.Status.ContainerStatuses)))
}

func restarts(o *object.Object) string {
	status, sum := object.As[corev1.Pod](o).Status, int32(0)
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		sum += container.RestartCount
	}
	return fmt.Sprint(sum)
}

func podStatus(o *object.Object) string {
	status := object.As[corev1.Pod](o).Status
	if o.Deletion != nil {
		return "Terminating"
	}
	for _, container := range status.InitContainerStatuses {
		if reason := stateOf(container); reason != "" && !container.Ready && reason != "PodInitializing" && reason != "Completed" {
			return "Init:" + reason
		}
	}
	for _, container := range status.ContainerStatuses {
		if reason := stateOf(container); reason != "" {
			return cmp.Or(status.Reason, reason)
		}
	}
	return cmp.Or(status.Reason, string(status.Phase))
}

func stateOf(container corev1.ContainerStatus) string {
	if container.State.Waiting != nil {
		return container.State.Waiting.Reason
	} else if container.State.Terminated != nil {
		return container.State.Terminated.Reason
	}
	return ""
}

func nodeStatus(o *object.Object) string {
	status := cmp.Or(map[string]string{"True": "Ready", "": "Unknown"}[fields.Condition(o, "Ready").Status], "NotReady")
	if fields.Get(o, "spec.unschedulable").Bool() {
		status += ",SchedulingDisabled"
	}
	return status
}
