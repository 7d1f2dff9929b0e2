package common

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

var fixes = map[scheduling.Constraint]string{
	scheduling.NoNodes:      "Add a Node",
	scheduling.NodeSelector: "Correct the node selector or affinity, or add a Node with those labels",
	scheduling.NodeName:     "Take nodeName out of the Pod template",
	scheduling.Device:       "Add a Node that has such a device",
	scheduling.VolumeZone:   "Add a Node where the volume is, or let the Pod use one there; a volume cannot move",
	scheduling.Taint:        "Add a toleration for the taint, or let the Pod use other Nodes",
	scheduling.NodeSize:     "Lower the request, or add a larger Node",
	scheduling.PodAffinity:  "Start the Pod that it has to run beside, or relax the affinity",
	scheduling.AntiAffinity: "Add a Node, run fewer replicas, or make the anti-affinity preferred instead of required",
	scheduling.Spread:       "Add a Node in that domain, or set whenUnsatisfiable to ScheduleAnyway",
	scheduling.NodeDown:     "Bring the Node back, or add another",
	scheduling.Leaving:      "Add another Node, or wait for the autoscaler to add one; a Pod that tolerates this taint would go down with its Node",
	scheduling.Starting:     "Check the agent or cloud controller that has to remove the taint; the Node cannot run Pods before that",
	scheduling.Cordon:       "Uncordon a Node, or add another",
	scheduling.Pressure:     "Relieve the Node, or add another",
	scheduling.HostPort:     "Use another host port, run fewer replicas, or add a Node",
	scheduling.FreeRoom:     "Add a Node, free resources on one, or lower the request",
}

// daemonFixes are for a Pod that belongs on one Node, so that no further Node and no fewer replicas can help.
var daemonFixes = map[scheduling.Constraint]string{
	scheduling.NodeSize: "Lower the request, or keep the DaemonSet off that Node",
	scheduling.HostPort: "Use another host port, or remove what has the port on that Node",
	scheduling.FreeRoom: "Free resources on that Node, lower the request, or give the DaemonSet a higher priority",
}

func fixFor(w *object.Object, constraint scheduling.Constraint) string {
	if fix := daemonFixes[constraint]; fix != "" && w.Type.Kind == fields.DaemonSet {
		return fix
	}
	return cmp.Or(fixes[constraint], "Fix the constraint that the scheduler names")
}

// Unschedulable is the finding for a Pod that a verdict has stopped. Its object is the workload, where the change has to be made.
func Unschedulable(w, pod *object.Object, v scheduling.Verdict) finding.Finding {
	return finding.Finding{
		Code: answer.Unschedulable, Object: answer.RefTo(w), Confidence: answer.Certain,
		Title: "No Node fits " + w.Namespace + "/" + w.Name + ": " + v.Short, Detail: "fits no Node: " + v.Short,
		Text: func() finding.Text {
			text := finding.Text{
				Summary: fmt.Sprintf("No Node fits %s: %s.", pod, v.Reason),
				Next:    []action.Step{{Text: fixFor(w, v.Constraint), Command: action.Kubectl(w.Key(), "describe")}},
			}
			if v.Nearest != "" {
				text.Summary += " The nearest miss is " + v.Nearest + "."
			}
			if len(v.Stopped) > 0 {
				text.Evidence = append(text.Evidence, fmt.Sprintf("Stopped by %s: %s", v.Constraint, fields.Some(v.Stopped, 3)))
			}
			if len(v.Narrowed) > 0 {
				text.Evidence = append(text.Evidence, "Other Nodes are ruled out by "+strings.Join(v.Narrowed, ", "))
			}
			if v.Constraint == scheduling.Cordon {
				node := v.Stopped[0]
				text.Next = append(text.Next, action.Step{
					Text: "Uncordon " + node.Name, OnlyIf: "its maintenance is over", Affects: "any Pod may be placed on it again", Action: action.UnsetField(node, "spec.unschedulable"),
				})
			}
			return text
		},
	}
}
