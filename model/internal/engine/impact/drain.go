package impact

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// No field is named "none". It keeps an empty object, which tells the type of the volume.
var scratchReads = reads.Fields(object.Pod, "spec.volumes.emptyDir.medium", "spec.volumes.hostPath.none")

// OfDrain begins the analysis of a drain. As with kubectl, static Pods and those of DaemonSets stay.
func OfDrain(e Engine, node *object.Object) *Analysis {
	c := e.Context(node)
	evicted := follow(e, drain.Pods(c.Reader, node.Type.Cluster, node.Name), "is evicted from "+node.String())
	evicted.reader.AddGaps(c.Gaps)
	a := newAnalysis(e, node, evicted)
	a.drain = true
	return a
}

// placePods judges the Pods of a Node that is drained or deleted: what they lose, and whether they can run elsewhere.
func (a *Analysis) placePods() {
	node, c := a.target, a.now.Context(a.target)
	var pods, moving []*object.Object
	for _, pod := range drain.Pods(c.Reader, a.cluster(), node.Name) {
		if !a.goes(pod.Key()) || pod.Deletion != nil {
			continue
		}
		pods = append(pods, pod)
		a.checkLocalData(a.byKey[pod.Key()])
		switch {
		case a.replaced(pod):
			moving = append(moving, pod)
		case len(pod.Owners) == 0 && a.drain:
			a.add(a.after.Context(pod), answer.WouldBeRefused, barePod(pod))
		case len(pod.Owners) == 0:
			a.note(pod, "has no controller, so nothing creates it again")
		}
	}
	for i, verdict := range scheduling.FitAll(c.Reader, moving, node.Name) {
		if pod := moving[i]; verdict.Constraint != "" {
			a.unplaced[pod] = true
			w := workload.Top(c.Reader, pod)
			// A cluster autoscaler may add a Node, and a Pod of higher priority may take the place of others.
			a.add(c.About(w), answer.WouldBreak, common.Unschedulable(w, pod, verdict).AtMost(answer.Likely).
				WithEvidence("Node "+node.Name+" is left out, and so is any Node that an autoscaler may add"))
		}
	}
	if a.drain {
		a.checkBudgets(pods)
	}
	a.reader.AddGaps(c.Gaps)
}

func (a *Analysis) checkLocalData(m *member) {
	a.reader.Keeps(scratchReads, m.Object)
	scratch := false
	for _, volume := range object.As[corev1.Pod](m.Object).Spec.Volumes {
		a.hasEmptyDir = a.hasEmptyDir || volume.EmptyDir != nil
		switch {
		case volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumDefault:
			scratch = true
		case volume.EmptyDir != nil && a.drain:
			a.note(m.Object, "has an emptyDir in memory, for which kubectl drain needs --delete-emptydir-data")
		case volume.HostPath != nil:
			a.note(m.Object, "mounts a hostPath, whose files stay on "+a.target.String())
		}
	}
	if scratch {
		m.loss = "the files in its emptyDir are deleted"
		if a.drain {
			m.loss += ", so kubectl drain needs --delete-emptydir-data"
		}
	}
}

func barePod(pod *object.Object) finding.Finding {
	return finding.Finding{
		Code: answer.DrainBlocked, Object: answer.RefTo(pod), Confidence: answer.Certain, Title: "Pod has no controller", Detail: "has no controller",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  pod.String() + " has no controller. kubectl drain refuses it without --force, and nothing would create it again.",
				Evidence: []string{"It has no owner reference"},
				Next:     []action.Step{{Text: "Have its owner start it on another Node, or agree to lose it", Command: action.Kubectl(pod.Key(), "get", "-o", "yaml")}},
			}
		},
	}
}

// checkBudgets finds the budgets that refuse now, and those that would once replacements cannot start.
func (a *Analysis) checkBudgets(pods []*object.Object) {
	c := a.now.Context(a.target)
	unreplaced := map[*object.Object]int32{}
	for _, pod := range pods {
		refusing := drain.Refusing(c.Reader, pod)
		for _, budget := range refusing {
			a.add(c, answer.WouldBeRefused, drain.Blocked(budget, pod, len(refusing)))
		}
		if len(refusing) > 0 || !a.permanentlyLost(pod) || !workload.Ready(pod) {
			continue
		}
		for _, budget := range relation.Selecting(c.Reader, pod, fields.Budget) {
			if unreplaced[budget]++; unreplaced[budget] > object.As[policyv1.PodDisruptionBudget](budget).Status.DisruptionsAllowed {
				a.add(c, answer.WouldBeRefused, drain.Blocked(budget, pod, 1).AtMost(answer.Likely).
					WithFirstEvidence("The first evictions would use up the budget, since their replacements could not start"))
			}
		}
	}
	a.reader.AddGaps(c.Gaps)
}
