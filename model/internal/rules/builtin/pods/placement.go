package pods

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/scheduling"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

const (
	// schedulerTime is how long a scheduler may take to look at a Pod.
	schedulerTime = 2 * time.Minute
	// scaleUpTime is how long an autoscaler may take to bring the Node that it has announced.
	scaleUpTime = 10 * time.Minute
)

func (k check) unplaced() (r rule.Result) {
	scheduled := fields.Condition(k.Object, "PodScheduled")
	if len(k.pod.Spec.SchedulingGates) > 0 {
		return ending(k.Object.Created, k.gated())
	}
	r = k.claims(scheduled)
	if r.Merge(k.deviceClaims()); !r.Decided() {
		r = k.refused(scheduled)
	}
	r.Since = cmp.Or(r.Since, scheduled.Since)
	return r
}

func (k check) gated() finding.Finding {
	var gates []string
	for _, gate := range k.pod.Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	names := strings.Join(gates, ", ")
	return k.blame(answer.SchedulingGated, "", "is held by the gate "+names, func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("%s has the scheduling gate %s, so the scheduler does not look at it.", k.Object, names),
			Evidence: []string{"spec.schedulingGates lists " + names},
			Next:     []action.Step{{Text: "Check the controller that is meant to remove the gate; if there is none, take the gate out of the Pod template"}},
		}
	})
}

// claims follows the claims that keep a Pod from being placed. One that only waits for its Pod is not among them.
func (k check) claims(scheduled answer.Condition) (r rule.Result) {
	for _, volume := range k.pod.Spec.Volumes {
		key, quote := storage.ClaimOf(k.Object, volume), ""
		if key.Name == "" {
			continue
		}
		if absent := report.OfError(scheduled.Message).Missing; absent != nil && absent.Name == key.Name {
			quote = fields.Describe(scheduled)
		}
		if volume.Ephemeral == nil && common.Require(k.Context, &r, key, "as a volume", quote) {
			continue
		}
		switch claim, _ := k.Get(key); {
		case claim == nil:
		// A StatefulSet, and the controller of ephemeral volumes, create the claim again once it has gone.
		case claim.Deletion != nil && volume.Ephemeral == nil && k.Workload.Type.Kind != fields.StatefulSet:
			r.AddCause(k.claimLeaves(claim))
		case k.Engine.IsWaiting(k.Context, claim) && !storage.Bound(claim):
			r.WaitFor(claim, "the claim of Pod "+k.Object.Name)
		}
	}
	return r
}

func (k check) claimLeaves(claim *object.Object) finding.Finding {
	return finding.Finding{
		Code: answer.PrerequisiteMissing, Object: answer.RefTo(claim), Actor: answer.User, Confidence: answer.Certain,
		Title: claim.String() + " is being deleted", Detail: "is being deleted",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s needs %s as a volume, and no Pod is placed whose claim is being deleted.", k.Object, claim),
				Evidence: []string{"Its deletion was requested at " + fields.Stamp(claim.Deletion.Requested)},
				Next:     []action.Step{action.Edit(k.Workload.Key(), "Name another claim, or create this one again once it has gone")},
			}
		},
	}
}

func (k check) refused(scheduled answer.Condition) (r rule.Result) {
	if scheduled.Status != "False" {
		return k.unseen()
	}
	if k.awaitsNewNode() {
		return k.progress("waits for a Node that is being added or emptied for it")
	}
	verdict, words := scheduling.Explain(k.Reader, k.Object), schedulerWords(k.Reader, scheduled.Message)
	if verdict.Constraint == scheduling.NodeDown {
		if slices.ContainsFunc(verdict.Stopped, func(node *object.Object) bool { return nodes.Joining(k.Reader, node) }) {
			return k.progress("waits for a Node that is joining the cluster")
		}
		r.WaitsFor = "a Node that it may use"
		for _, node := range verdict.Stopped[:min(len(verdict.Stopped), rule.MaxNotes)] {
			r.AddCause(nodes.Cause(k.Context, node).WithEvidence(fmt.Sprintf("No other Node fits %s: %s", k.Object, words)))
		}
		return r
	}
	if verdict.Constraint == scheduling.Starting {
		if down := providers.Initialiser(k.Context, verdict.Stopped[0], scheduling.StartingTaints(verdict.Stopped[0])); down != nil && down.Object.UID != k.Workload.UID {
			r.WaitsFor = "a Node that is initialised"
			r.AddCause(down.WithEvidence(fields.Describe(scheduled)))
			return r
		}
	}
	// A dump may have no Nodes, and the scheduler has filters that are not worked out here.
	byResources := verdict.Constraint == scheduling.NodeSize || verdict.Constraint == scheduling.FreeRoom
	if verdict.Constraint == "" || verdict.Constraint == scheduling.NoNodes && !strings.Contains(words, "no nodes") ||
		byResources && !fields.Mentions(words, "insufficient", "too many pods") {
		verdict = scheduling.Verdict{Reason: "the scheduler says: " + report.Summary(words), Short: "the scheduler refuses it"}
	}
	cause := common.Unschedulable(k.Workload, k.Object, verdict).WithEvidence(fields.Describe(scheduled))
	if strings.Contains(words, "cannot allocate") {
		cause = k.withHolders(cause)
	} else if verdict.Resource != "" {
		if plugin := providers.Resource(k.Context, verdict.Resource, verdict.Stopped); plugin != nil {
			r.WaitsFor = "a Node that offers " + verdict.Resource
			r.AddCause(plugin.WithEvidence(fields.Describe(scheduled)))
			return r
		}
		cause = cause.WithSteps(action.Step{Text: "Add a Node with that device, and install the device plugin that offers " + verdict.Resource, Command: action.Kubectl(k.Workload.Key(), "describe")})
	}
	if r = k.noNewNode(); r.Decided() {
		r.WaitsFor = "a new Node"
		r.Note("No Node fits it now: %s", verdict.Reason)
		return r
	}
	r.AddCause(cause)
	return r
}

// awaitsNewNode reports whether an autoscaler or a preemption has recently promised the Pod a place.
func (k check) awaitsNewNode() bool {
	// A Pod that was gated is older than its wait for a Node.
	if k.PassedFor(k.Object, fields.Latest(k.Object.Created, fields.Condition(k.Object, "PodScheduled").Since).Add(scaleUpTime)) {
		return false
	}
	event, _ := fields.FindEvent(k.Events(k.Object), "TriggeredScaleUp", "Nominated", "NotTriggerScaleUp", "FailedScaleUp")
	return event.Reason == "TriggeredScaleUp" || event.Reason == "Nominated" || k.pod.Status.NominatedNodeName != ""
}

var schedulerTail = regexp.MustCompile(`\.? ?(no new claims to deallocate|still not schedulable|preemption:).*|\. not found$|\.$`)

// schedulerWords is the scheduler's message without what its later plugins append.
func schedulerWords(r *query.Reader, message string) string {
	return query.Memo(r, schedulerWordsKey(message), func(*query.Reader) string { return schedulerTail.ReplaceAllString(message, "") })
}

// schedulerWordsKey is a message, which thousands of Pods may share.
type schedulerWordsKey string

// unseen is for a Pod that no scheduler has judged.
func (k check) unseen() rule.Result {
	lease, found := workload.SystemLease(k.Reader, k.Object.Type.Cluster, "kube-scheduler")
	if !k.Lasted(k.Object, k.Object.Created, schedulerTime) && (!found || !lease.Lapsed(k.Reader)) {
		return k.progress("waits for the scheduler")
	}
	name := cmp.Or(k.pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	cause := k.blame(answer.Unschedulable, "", "is not seen by the scheduler "+name, func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("The scheduler %s has neither placed %s nor said why.", name, k.Object),
			Evidence: []string{"The Pod has no PodScheduled condition"},
			Next:     []action.Step{k.describeStep("Check that the scheduler " + name + " runs, or correct spec.schedulerName")},
		}
	}).AtMost(answer.Likely)
	if name != corev1.DefaultSchedulerName {
		return ending(k.Object.Created, cause)
	}
	if found && (lease.Lapsed(k.Reader) || lease.Expired(k.Reader)) {
		cause = common.NoLeader(lease.Object).WithEvidence("No scheduler has looked at " + k.Object.String())
	}
	cause.Actor = answer.Operator
	return ending(k.Object.Created, cause)
}
