package impact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// No field is named "none". It keeps an empty object, which tells the type of the volume.
var (
	scratchReads = reads.Fields(object.Pod, "spec.volumes.emptyDir.medium", "spec.volumes.hostPath.none")
	drainReads   = reads.All(scratchReads, scheduling.DrainReads, workload.ReadsOfEach("spec.template.spec.nodeName"), reads.Fields(fields.ReplicaSet, "spec.template.spec.nodeName"),
		reads.Fields(fields.Job, "spec.backoffLimit,backoffLimitPerIndex,podFailurePolicy", "spec.template.spec.nodeName", "status.failed"))
)

// OfDrain begins the analysis of a drain. As with kubectl, static Pods and those of DaemonSets stay.
func OfDrain(e Engine, nodes []*object.Object, together bool) *Analysis {
	c := e.Context(nodes[0])
	var pods []*object.Object
	if len(nodes) > 1 { // one list of all Pods serves every Node
		all, _ := c.ListFull(c.Object.Peer(object.Pod, "", ""))
		pods = slices.DeleteFunc(slices.Clone(all), func(pod *object.Object) bool {
			_, inPool := slices.BinarySearchFunc(nodes, relation.NodeOf(pod).Name, func(node *object.Object, name string) int { return strings.Compare(node.Name, name) })
			return !inPool || drain.Stays(pod)
		})
	} else {
		pods = drain.Pods(c.Reader, c.Object.Type.Cluster, c.Object.Name)
	}
	evicted := follow(e, pods, "")
	for _, m := range evicted.members[:len(pods)] {
		m.how = "is evicted from " + relation.NodeOf(m.Object).String()
	}
	evicted.reader.AddGaps(c.Gaps)
	a := newAnalysis(e, nodes[0], evicted)
	a.drain, a.nodes, a.together = true, nodes, together
	return a
}

// placePods judges the Pods of the Nodes that are drained or deleted: what they lose, and whether they can run elsewhere.
func (a *Analysis) placePods() {
	c, plan := a.now.Context(a.target), scheduling.Plan{Moves: map[*object.Object]bool{}, Deletes: !a.drain}
	defer func() { a.reader.AddGaps(c.Gaps) }()
	for _, m := range a.members {
		if pod := m.Object; pod.Type.Kind == object.Pod && pod.Deletion == nil && pod.Body != nil && !drain.Stays(pod) {
			a.noteLocalData(pod)
			plan.Moves[pod] = a.startsAnew(c, pod)
		}
	}
	if plan.Steps = slices.Collect(slices.Chunk(a.nodes, 1)); a.together {
		plan.Steps = [][]*object.Object{a.nodes}
	}
	outcome := scheduling.Drain(c.Reader, plan)
	worst := map[*object.Object][]*object.Object{}
	for i, step := range outcome.Steps {
		lost := a.lostIn(c, step)
		for w, pods := range lost {
			if len(pods) > len(worst[w]) {
				worst[w] = pods
			}
		}
		if a.drain {
			a.checkBudgets(plan.Steps[i][0], step, lost)
		}
	}
	// One at a time, a Node is back before the next goes, so a workload never lacks more Pods than in its worst step.
	for _, pod := range slices.Concat(slices.Collect(maps.Values(worst))...) {
		a.lost[pod] = true
	}
	if len(outcome.Doubtful) > 0 {
		a.skipped = append(a.skipped, "whether "+fields.Some(outcome.Doubtful, 3)+" find a place, which depends on where the scheduler puts the others")
	}
	if len(outcome.NeedDevices) > 0 {
		a.skipped = append(a.skipped, "whether a device is free on another Node for "+fields.Some(outcome.NeedDevices, 3))
	}
	if !a.drain {
		a.checkLocalVolumes(c)
	}
}

func (a *Analysis) assume(w *object.Object, cause finding.Finding) {
	if !slices.ContainsFunc(a.assumed[w], func(known finding.Finding) bool { return known.ID() == cause.ID() }) {
		a.assumed[w] = append(a.assumed[w], cause)
	}
}

// startsAnew reports whether the scheduler gets a Pod in place of one that is evicted.
func (a *Analysis) startsAnew(c *rule.Context, pod *object.Object) bool {
	w, node := workload.Top(c.Reader, pod), relation.NodeOf(pod)
	switch {
	case a.drain && !slices.ContainsFunc(pod.Owners, func(owner object.Owner) bool { return !owner.Secondary || workload.MakesPods(owner.Kind) }):
		a.add(a.after.Context(pod), answer.WouldBeRefused, barePod(pod))
		a.stop(node)
	case !a.replaced(pod):
		a.note(pod, "has no controller, so nothing creates it again")
	case w == pod:
		a.note(pod, "comes back only if its operator creates it again")
		return true
	case c.EnsureBody(w) == answer.Found && fields.Text(w, revision.TemplatePath(w.Type.Kind)+".spec.nodeName") == node.Name:
		a.assume(w, common.Unschedulable(w, pod, scheduling.Verdict{
			Constraint: scheduling.NodeName, Short: "its template names " + node.Name, Reason: "its template has nodeName " + node.Name + ", so each new Pod goes there, cordoned or not",
		}))
	default:
		return !a.failsItsJob(c, pod)
	}
	a.lost[pod] = true
	return false
}

// failsItsJob counts an eviction as the Job controller does: as a failure, unless the Job's policy ignores disruptions.
func (a *Analysis) failsItsJob(c *rule.Context, pod *object.Object) bool {
	job, _ := relation.Owner(c.Reader, pod, pod.Owners[0])
	if job == nil || job.Type.Kind != fields.Job || c.EnsureBody(job) != answer.Found {
		return false
	}
	const defaultLimit = 6
	spec, failed := object.As[batchv1.Job](job).Spec, int32(fields.Get(job, "status.failed").Int())
	limit := *cmp.Or(spec.BackoffLimitPerIndex, spec.BackoffLimit, new(int32(defaultLimit)))
	for _, sibling := range c.Store().Dependents(job.UID) {
		if a.goes(sibling.Key()) && (sibling == pod || spec.BackoffLimitPerIndex == nil) {
			failed++
		}
	}
	for _, policy := range slices.Backward(cmp.Or(spec.PodFailurePolicy, &batchv1.PodFailurePolicy{}).Rules) {
		if slices.ContainsFunc(policy.OnPodConditions, func(on batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return on.Type == corev1.DisruptionTarget
		}) {
			failed = map[batchv1.PodFailurePolicyAction]int32{batchv1.PodFailurePolicyActionCount: failed, batchv1.PodFailurePolicyActionFailJob: limit + 1}[policy.Action]
		}
	}
	if failed <= limit {
		a.note(job, "starts its work again, in a new Pod")
		return false
	}
	a.lost[pod] = true
	a.assume(job, finding.Finding{
		Code: answer.JobFailed, Object: answer.RefTo(job), Confidence: answer.Certain, Title: "Job has no retry left", Detail: "would fail",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s would fail for good: the eviction of %s counts as a failure, and it has no retry left.", job, pod),
				Evidence: []string{fmt.Sprint("Its backoff limit is ", limit)}, Next: []action.Step{{Text: "Wait until the Job has finished", Command: action.Kubectl(job.Key(), "get")}},
			}
		},
	})
	return true
}

// lostIn returns, by workload, the Pods of one step whose replacements do not start.
func (a *Analysis) lostIn(c *rule.Context, step scheduling.Step) map[*object.Object][]*object.Object {
	lost, closed := map[*object.Object][]*object.Object{}, a.gaps(c, step)
	for _, pod := range step.Evicted {
		w := workload.Top(c.Reader, pod)
		if verdict, unplaced := step.Unplaced[pod]; unplaced {
			// A cluster autoscaler may add a Node, and a Pod of higher priority may take the place of others.
			a.assume(w, common.Unschedulable(w, pod, verdict).AtMost(answer.Likely).WithEvidence("What is drained is left out, and so is any Node that an autoscaler may add"))
		} else if at := slices.IndexFunc(closed, func(h admission.Hook) bool { return refuses(c.Reader, h, pod) }); at >= 0 {
			a.assume(w, lockedOut(closed[at]))
		} else if !a.lost[pod] {
			continue
		}
		lost[w] = append(lost[w], pod)
	}
	return lost
}

func refuses(r *query.Reader, h admission.Hook, pod *object.Object) bool {
	return h.FailsClosed() && h.Sees(r, admission.Request{Of: pod.Type, Operation: admissionv1.Create}) && admission.Selects(r, pod, h.NamespaceSelector, h.ObjectSelector) != admission.No
}

// gaps notes the Services that have no Pod for a moment. It returns the webhooks for which that is for ever, since they refuse their own new Pods.
func (a *Analysis) gaps(c *rule.Context, step scheduling.Step) (closed []admission.Hook) {
	seen := map[*object.Object]bool{}
	for _, pod := range step.Evicted {
		// A budget that keeps a Pod makes the evictions wait for each other.
		if !workload.Ready(pod) || a.drain && slices.ContainsFunc(relation.Selecting(c.Reader, pod, fields.Budget), func(budget *object.Object) bool {
			return object.As[policyv1.PodDisruptionBudget](budget).Status.DesiredHealthy > 0
		}) {
			continue
		}
		for _, service := range relation.Selecting(c.Reader, pod, object.Service) {
			if seen[service] {
				continue
			}
			seen[service] = true
			if selected, _ := relation.Selected(c.Reader, service); slices.ContainsFunc(selected, func(other *object.Object) bool { return workload.Ready(other) && !slices.Contains(step.Evicted, other) }) {
				continue
			}
			if _, unplaced := step.Unplaced[pod]; !unplaced && !a.lost[pod] {
				a.note(service, "has no Pod from the eviction until a new one is ready")
			}
			for _, h := range admission.Hooks(c.Reader, a.cluster()) {
				if ref := h.ClientConfig.Service; ref != nil && ref.Namespace == service.Namespace && ref.Name == service.Name && refuses(c.Reader, h, pod) {
					closed = append(closed, h)
				}
			}
		}
	}
	return closed
}

func lockedOut(h admission.Hook) finding.Finding {
	return finding.Finding{
		Code: answer.WebhookUnavailable, Object: answer.RefTo(h.Config), Discriminator: h.Name, Confidence: answer.Likely, Title: "Webhook refuses its own new Pod", Detail: "would have no backend",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  "Webhook " + h.Name + " would lose its last Pod. It fails closed on new Pods, its own included, so none that it matches could be created again.",
				Evidence: []string{"Every ready Pod of its Service is evicted"},
				Next:     []action.Step{{Text: "First start a Pod of the webhook on another Node, or exempt its own namespace from it", Command: action.Kubectl(h.Config.Key(), "get", "-o", "yaml")}},
			}
		},
	}
}

func (a *Analysis) stop(at object.Key) {
	if node := a.reader.Store().Get(at); node != nil && (a.stopsAt == nil || node.Name < a.stopsAt.Name) {
		a.stopsAt = node
	}
}

// checkBudgets finds the budgets that refuse now, and those that would once replacements cannot start.
func (a *Analysis) checkBudgets(node *object.Object, step scheduling.Step, lost map[*object.Object][]*object.Object) {
	unreplaced, evicted := map[*object.Object]int32{}, map[*object.Object]int32{}
	for _, pod := range step.Evicted {
		if a.together {
			node = cmp.Or(a.reader.Store().Get(relation.NodeOf(pod)), node)
		}
		c := a.now.Context(node)
		refusing := drain.Refusing(c.Reader, pod)
		for _, budget := range refusing {
			a.add(c, answer.WouldBeRefused, drain.Blocked(budget, pod, len(refusing)))
			a.stop(node.Key())
		}
		for _, budget := range relation.Selecting(c.Reader, pod, fields.Budget) {
			if len(refusing) > 0 || !workload.Ready(pod) {
				break
			}
			if evicted[budget]++; slices.Contains(lost[workload.Top(c.Reader, pod)], pod) {
				unreplaced[budget]++
			}
			if allowed := object.As[policyv1.PodDisruptionBudget](budget).Status.DisruptionsAllowed; unreplaced[budget] > allowed {
				a.add(c, answer.WouldBeRefused, drain.Blocked(budget, pod, 1).AtMost(answer.Likely).
					WithFirstEvidence("The first evictions would use up the budget, since their replacements could not start"))
				a.stop(node.Key())
			}
		}
		a.reader.AddGaps(c.Gaps)
	}
}

func barePod(pod *object.Object) finding.Finding {
	return finding.Finding{
		Code: answer.DrainBlocked, Object: answer.RefTo(pod), Confidence: answer.Certain, Title: "Pod has no controller", Detail: "has no controller",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  pod.String() + " has no controller. kubectl drain refuses it without --force, and nothing would create it again.",
				Evidence: []string{"None of its owner references has controller: true"},
				Next:     []action.Step{{Text: "Have its owner start it on another Node, or agree to lose it", Command: action.Kubectl(pod.Key(), "get", "-o", "yaml")}},
			}
		},
	}
}
