package calls

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

const (
	pausedScaler = "autoscaling.keda.sh/paused"
	idled        = "idling.alpha.openshift.io/idled-at"
)

var zeroReads = reads.All(reads.Fields(fields.Autoscaler, "spec.minReplicas"), reads.Annotations(pausedScaler+"*", idled))

// atZero is the hop to a workload that is scaled to zero.
func (w *walker) atZero(callee *object.Object) {
	if waker := WakerOf(w.Context, callee); waker != nil {
		w.untold(callee, "%s is at zero, and %s starts it on demand", callee, waker)
		return
	}
	since, closed := fields.LastEdit(callee), w.NamespaceTerminating(callee.Key())
	// A write to the scale subresource has no time, and the controller's answer to it does.
	for _, write := range callee.Writes {
		since = fields.Latest(since, write.At())
	}
	w.broken(Break{Text: callee.String() + " is scaled to zero", Since: since, OfName: w.Service != nil && network.Headless(w.Service), Cause: &finding.Finding{
		Code: answer.ScaledToZero, Object: answer.RefTo(callee), Confidence: answer.Certain, Title: callee.String() + " is scaled to zero", Detail: "is scaled to zero",
		Text: func() finding.Text {
			step := action.Step{Text: "Scale it back up", OnlyIf: "it was not scaled down on purpose", Affects: "it starts one Pod", Action: action.Scale(callee, 1)}
			if len(callee.Owners) > 0 {
				step = action.Step{Text: fmt.Sprintf("Raise the replicas in its owner, %s %s", callee.Owners[0].Kind.Name, callee.Owners[0].Name)}
			} else if closed {
				step = action.Step{Text: "Send the requests elsewhere: its namespace is terminating, and takes no new Pod"}
			}
			return finding.Text{
				Summary:  callee.String() + " is scaled to zero, so nothing answers the requests for it.",
				Evidence: []string{"spec.replicas is 0, and no autoscaler starts it on demand"}, Next: []action.Step{step},
			}
		},
	}})
}

// WakerOf returns what scales a workload up from zero on demand, or nil.
func WakerOf(c *rule.Context, w *object.Object) *object.Object {
	if w.Labels.Has("serving.knative.dev/revision") || w.Annotations.Has(idled) {
		return cmp.Or(append(relation.Owners(c.Reader, w), w)...)
	}
	for _, t := range c.Types(w.Type.Cluster) {
		if t.Kind != fields.Autoscaler && (t.BuiltIn() || !strings.Contains(strings.ToLower(t.Name), "scale")) {
			continue
		}
		for _, scaler := range c.Naming(w.Peer(t.Kind, w.Namespace, ""), "spec.scaleTargetRef.name", w.Name) {
			paused := scaler.Annotations.Get(pausedScaler) == "true" || scaler.Annotations.Has(pausedScaler+"-replicas")
			if !paused && (t.Kind != fields.Autoscaler || fields.Text(scaler, "spec.minReplicas") == "0") {
				return scaler
			}
		}
	}
	return nil
}
