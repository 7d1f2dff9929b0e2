package helm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// pendingTime is how long Helm may be at work. Its own timeout is five minutes by default.
const pendingTime = 15 * time.Minute

var fluxRelease = object.Kind{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}

func isRevision(o *object.Object) bool {
	return o.Type.Kind == object.Secret && strings.HasPrefix(o.Name, "sh.helm.release.v1.") && o.Labels.Get("owner") == "helm"
}

func keyOf(revision *object.Object) object.Key {
	return revision.Peer(Release, revision.Namespace, revision.Labels.Get("name"))
}

func isSettled(status string) bool {
	return status != "failed" && status != "uninstalling" && !strings.HasPrefix(status, "pending")
}

// unsettled lists the newest revision of each release, where that has failed or is at work.
func unsettled(r *query.Reader, namespace string) []*object.Object {
	if !r.Serves("", object.Secret) {
		return nil
	}
	newest := map[object.Key]*object.Object{}
	r.EnsureListed(object.Key{Kind: object.Secret, Namespace: namespace})
	for o := range r.Store().Within(object.Key{Kind: object.Secret, Namespace: namespace}) {
		if isRevision(o) && (newest[keyOf(o)] == nil || numberOf(o) > numberOf(newest[keyOf(o)])) {
			newest[keyOf(o)] = o
		}
	}
	return slices.DeleteFunc(store.Ordered(maps.Values(newest)), func(o *object.Object) bool { return isSettled(o.Labels.Get("status")) })
}

// changedAt is when a revision got its status.
func changedAt(revision *object.Object) time.Time {
	seconds, _ := strconv.ParseInt(revision.Labels.Get("modifiedAt"), 10, 64)
	return fields.Latest(fields.LastEdit(revision), time.Unix(seconds, 0).UTC())
}

// members are the objects of a release, and its newest revision.
func members(r *query.Reader, release object.Key) []*object.Object {
	revisions := Revisions(r, release)
	return append(revisions[max(0, len(revisions)-1):], marked(r, release)...)
}

func revisionHealth(c *rule.Context) answer.Health {
	status := c.Object.Labels.Get("status")
	switch {
	case !isRevision(c.Object):
		return health.Assess(c.Reader, c.Object)
	case status == "deployed":
		return answer.Health{State: answer.Healthy, Reason: status}
	case isSettled(status) || status == "failed":
		return answer.Health{State: answer.HealthUnknown, Reason: status, Message: "this revision is " + status}
	}
	return answer.Health{State: answer.Progressing, Reason: status, Message: "Helm is at work: " + status}
}

// hooksOf returns a release's hook Jobs. They carry no mark of it, so their labels and names have to tell.
func hooksOf(c *rule.Context, release object.Key) []*object.Object {
	if !c.Serves(release.Cluster, fields.Job) {
		return nil
	}
	jobs, _ := c.List(object.Key{Cluster: release.Cluster, Kind: fields.Job, Namespace: release.Namespace})
	return slices.DeleteFunc(slices.Clone(jobs), func(job *object.Object) bool {
		return !job.Annotations.Has(hook) || job.Annotations.Get(hook) == "test" ||
			cmp.Or(job.Labels.Get("app.kubernetes.io/instance"), job.Labels.Get("release")) != release.Name && !strings.HasPrefix(job.Name, release.Name+"-")
	})
}

// failing is the rule of a revision.
func failing(c *rule.Context) (r rule.Result) {
	revision, release, status := c.Object, keyOf(c.Object), c.Object.Labels.Get("status")
	revisions, since := Revisions(c.Reader, release), changedAt(revision)
	if isSettled(status) || len(revisions) == 0 || revisions[len(revisions)-1] != revision || status != "failed" && !c.Lasted(revision, since, pendingTime) {
		return r
	}
	if r.Since = since; c.Serves(release.Cluster, fluxRelease) {
		all, _ := c.List(revision.Peer(fluxRelease, "", ""))
		for _, o := range all {
			if o.Name == release.Name && (o.Namespace == release.Namespace || fields.Text(o, "status.storageNamespace") == release.Namespace) && c.Engine.HasReason(c, o) {
				r.WaitFor(o, "Flux, which manages it")
				return r
			}
		}
	}
	step := wayOut(release, revisions)
	c.Aside(func(c *rule.Context) {
		workloads, _ := workload.List(c.Reader, release.Cluster, release.Namespace)
		hooks := slices.DeleteFunc(hooksOf(c, release), func(job *object.Object) bool { return job.Created.Before(revision.Created) })
		for _, part := range append(hooks, slices.DeleteFunc(workloads, func(w *object.Object) bool { return releaseOf(w) != release })...) {
			causes, _ := c.Engine.Beneath(c, part)
			for _, cause := range causes {
				r.WaitsFor = cmp.Or(r.WaitsFor, part.String())
				r.AddCause(cause.Amend(func(text *finding.Text) {
					text.Evidence = append(text.Evidence, fmt.Sprintf("Revision %d of %s is %s", numberOf(revision), release, status))
					if status != "failed" {
						text.Next = append(text.Next, step)
					}
				}))
			}
		}
	})
	if r.Decided() {
		return r
	}
	r.AddCause(finding.Finding{
		Code: answer.ReleaseFailing, Object: c.Self(), Confidence: answer.Certain, Title: release.String() + " is " + status, Detail: "is " + status,
		Text: func() finding.Text {
			summary, next := fmt.Sprintf("%s was left %s, so Helm refuses every further upgrade.", release, status), []action.Step{step}
			if status == "failed" {
				summary = fmt.Sprintf("Revision %d of %s failed, and none of its workloads or hooks shows why.", numberOf(revision), release)
				next = []action.Step{{Text: "Read Helm's own reason, fix that, and upgrade again", Command: action.Helm(release, "history", release.Name, "--max", "3")}, step}
			}
			return finding.Text{Summary: summary, Evidence: []string{"Its newest Secret has the label status=" + status}, Next: next}
		},
	})
	return r
}

// wayOut is the command that leaves a release in a state from which Helm goes on.
func wayOut(release object.Key, revisions []*object.Object) (step action.Step) {
	status, good := revisions[len(revisions)-1].Labels.Get("status"), lastGood(revisions)
	switch {
	case status == "uninstalling":
		step = action.Step{
			Text: "Finish the uninstall without its hooks", OnlyIf: "what its delete hooks do is not needed", Affects: "every object of the release is deleted, with the data of its claims",
			Command: action.Helm(release, "uninstall", release.Name, "--no-hooks"),
		}
	case good != nil:
		step = rollback(release, good)
	default:
		step = action.Step{
			Text: "Uninstall it, and install it again", OnlyIf: "it has never worked, and so holds no data", Affects: "every object of the release is deleted, with the data of its claims",
			Command: action.Helm(release, "uninstall", release.Name),
		}
	}
	if status != "failed" {
		step.OnlyIf = "no helm command is still at work on it, and " + step.OnlyIf
	}
	return step
}

// heldByHook is for an uninstall whose hook has failed before.
func heldByHook(c *rule.Context) (r rule.Result) {
	release := keyOf(c.Object)
	if !isRevision(c.Object) || !c.WouldDelete(release) || slices.ContainsFunc(Revisions(c.Reader, release), func(o *object.Object) bool { return numberOf(o) > numberOf(c.Object) }) {
		return r
	}
	c.Aside(func(c *rule.Context) {
		for _, job := range c.WithBodies(hooksOf(c, release)) {
			if strings.Contains(job.Annotations.Get(hook), "pre-delete") && health.Of(job).State == answer.Failing {
				r.Refuse(finding.Finding{
					Code: answer.JobFailed, Object: answer.RefTo(job), Confidence: answer.Likely, Title: "A delete hook fails", Detail: "has failed",
					Text: func() finding.Text {
						return finding.Text{
							Summary:  fmt.Sprintf("The uninstall of %s first runs the hook %s, which failed the last time.", release, job),
							Evidence: []string{health.Of(job).Message}, Next: []action.Step{{Text: "Fix the hook, or uninstall with --no-hooks", Command: action.Holdup(job.Key(), "why")}},
						}
					},
				})
			}
		}
	})
	return r
}
