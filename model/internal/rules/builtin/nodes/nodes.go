// Package nodes holds the rules of Nodes that are not being deleted: down, under pressure, or held in a drain.
package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields of a Node that Down reads.
var Reads = reads.Watch(object.Node, "spec.taints,unschedulable")

// Readiness returns a Node's Ready condition. It is zero for a nil Node.
func Readiness(node *object.Object) answer.Condition {
	if node == nil {
		return answer.Condition{}
	}
	if ready := fields.Condition(node, "Ready"); ready.Type != "" {
		return ready
	}
	return answer.Condition{Type: "Ready", Status: "Unknown", Message: "the node has never reported"}
}

// IsDown reports whether a Node is shown not to be Ready.
func IsDown(node *object.Object) bool { return node != nil && Readiness(node).Status != "True" }

var outOfService = corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}

func hasTaint(node *object.Object, keys ...string) bool {
	return slices.ContainsFunc(object.As[corev1.Node](node).Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

type downKey struct{ node *object.Object }

// Down is the finding for a Node that is not Ready. All its Pods share it.
func Down(r *query.Reader, node *object.Object) finding.Finding {
	return query.Memo(r, downKey{node}, func(*query.Reader) finding.Finding {
		ready, tainted := Readiness(node), hasTaint(node, outOfService.Key)
		return finding.Finding{
			Code: answer.NodeUnreachable, Object: answer.RefTo(node), Confidence: answer.Certain,
			Since: ready.Since, Title: "Node " + node.Name + " is unreachable", Detail: "Ready=" + ready.Status,
			Text: func() finding.Text {
				text := finding.Text{
					Summary: node.String() + " is not Ready, so its Pods do not serve and it takes no new ones.", Evidence: []string{fields.Describe(ready)},
					Next: []action.Step{{Text: "Bring the node or its kubelet back, or replace it", Command: action.Kubectl(node.Key(), "describe")}},
				}
				if ready.Status == "False" { // the kubelet runs, and says why
					text.Summary += " Its kubelet reports: " + report.Summary(cmp.Or(ready.Message, ready.Reason))
				} else if !tainted {
					text.Next = append(text.Next, OutOfService(node))
				}
				return text
			},
		}
	})
}

// LacksNetwork reports whether a Node's kubelet runs, and waits for a network plugin.
func LacksNetwork(node *object.Object) bool {
	ready := Readiness(node)
	return ready.Status == "False" && strings.Contains(ready.Message, "NetworkPluginNotReady")
}

// Cause is Down, or else the network plugin that the Node waits for.
func Cause(c *rule.Context, node *object.Object) finding.Finding {
	if LacksNetwork(node) {
		if plugin := providers.Network(c, node.Key(), Readiness(node).Message); plugin != nil {
			return *plugin
		}
	}
	return Down(c.Reader, node)
}

// OutOfService is the step that lets the Pods of a dead Node go.
func OutOfService(node *object.Object) action.Step {
	return action.Step{
		Text: "Mark the node out of service, so that its Pods can go", OnlyIf: "the machine is powered off; else two writers may share a volume",
		Affects: "every Pod on it is deleted, and its volumes are detached", Action: action.Temporary(action.Taint(node, outOfService)),
	}
}

// joinTime is how long a new Node may take to become Ready.
const joinTime = 5 * time.Minute

// Joining reports whether a Node that is not Ready is new, and still within its time.
func Joining(r *query.Reader, node *object.Object) bool {
	ready := Readiness(node)
	return ready.Status == "False" && !ready.Since.Before(node.Created) && !r.Lasted(node, node.Created, joinTime)
}

var pressures = map[string]string{
	"MemoryPressure":     "is low on memory, so it evicts Pods",
	"DiskPressure":       "is low on disk space, so it evicts Pods and takes no new ones",
	"PIDPressure":        "is low on process IDs, so it evicts Pods and takes no new ones",
	"NetworkUnavailable": "has no working Pod network",
}

// Check is the rule of a Node.
func Check(c *rule.Context) (r rule.Result) {
	node := c.Object
	if len(fields.Conditions(node)) == 0 {
		c.RecordSilent(node)
		return r
	}
	if ready := Readiness(node); ready.Status != "True" {
		if Joining(c.Reader, node) {
			common.Progress(c, &r, "is joining the cluster")
			return r
		}
		r.Since = ready.Since
		r.AddCause(Cause(c, node))
		return r
	}
	r = drainWaits(c)
	for _, condition := range fields.Conditions(node) {
		if effect := effectOf(c.Reader, node, condition); effect != "" {
			r.Since = fields.Earliest(r.Since, condition.Since)
			r.AddCause(underPressure(node, condition, effect))
		}
	}
	if !r.Decided() {
		return flaps(c)
	}
	return r
}

func underPressure(node *object.Object, condition answer.Condition, effect string) finding.Finding {
	return finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: answer.RefTo(node), Discriminator: condition.Type, Confidence: answer.Certain,
		Title: "Node " + node.Name + " has " + condition.Type, Detail: "has " + condition.Type,
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s has %s: it %s.", node, condition.Type, effect), Evidence: []string{fields.Describe(condition)},
				Next: []action.Step{{Text: "Fix what the condition names on the node, or replace the node", Command: action.Kubectl(node.Key(), "describe")}},
			}
		},
	}
}

// Affects reports whether a Node's problem reaches a namespace: it has a Pod there, which for a drain has to be one that is held.
func Affects(c *rule.Context, namespace string) bool {
	node := c.Object
	unhealthy := IsDown(node) || slices.ContainsFunc(fields.Conditions(node), func(condition answer.Condition) bool { return effectOf(c.Reader, node, condition) != "" })
	return slices.ContainsFunc(relation.PodsOn(c.Reader, node.Type.Cluster, node.Name), func(pod *object.Object) bool {
		return pod.Namespace == namespace && !workload.Finished(pod) && (unhealthy || len(drain.Refusing(c.Reader, pod)) > 0)
	})
}
