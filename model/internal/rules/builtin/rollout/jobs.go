package rollout

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

var jobReads = reads.All(reads.Fields(fields.Job, "spec.suspend", "status.active,failed,succeeded"), reads.Fields(fields.CronJob, "spec.suspend"))

// retryGap is above the longest wait between two tries of a Job.
const retryGap = 10 * time.Minute

func jobCondition(job *object.Object, types ...string) (answer.Condition, bool) {
	for _, conditionType := range types {
		if condition := fields.Condition(job, conditionType); condition.Status == "True" {
			return condition, true
		}
	}
	return answer.Condition{}, false
}

func jobFailure(job *object.Object) (answer.Condition, bool) {
	return jobCondition(job, string(batchv1.JobFailed), string(batchv1.JobFailureTarget))
}

func jobComplete(job *object.Object) bool {
	_, complete := jobCondition(job, string(batchv1.JobComplete), string(batchv1.JobSuccessCriteriaMet))
	return complete
}

// Job is the rule of a Job.
func Job(c *rule.Context) (r rule.Result) {
	job := c.Object
	if c.EnsureBody(job) != answer.Found || jobComplete(job) {
		return r
	} else if fields.Get(job, "spec.suspend").Bool() {
		return readiness.Held(c)
	}
	owner := pods.Owner{Workload: workload.Top(c.Reader, job)}
	failure, failed := jobFailure(job)
	var sum tally
	var lastTry *object.Object
	for _, pod := range workload.TroubledOf(c.Reader, job) {
		switch {
		case workload.Finished(pod):
			if lastTry == nil || pod.Created.After(lastTry.Created) {
				lastTry = pod
			}
		case pod.Deletion == nil && !failed:
			found := pods.Check(c.About(pod), owner)
			if !found.Decided() {
				found = keptAlive(c, pod)
			}
			sum.add(pod, found)
		}
	}
	keepsFailing := lastTry != nil && fields.Get(job, "status.failed").Int() > 1 && fields.Get(job, "status.succeeded").Int() == 0 &&
		!c.PassedFor(job, fields.Latest(lastTry.Created, fields.Condition(lastTry, "Ready").Since).Add(retryGap))
	if lastTry != nil && (failed && failure.Reason != batchv1.JobReasonDeadlineExceeded || !failed && keepsFailing) {
		sum.add(lastTry, pods.Check(c.About(lastTry), owner))
	}
	if !failed && fields.Get(job, "status.active").Int() == 0 {
		sum.add(nil, refusal(c, len(sum.faults) > 0))
	}
	switch r = calls.Follow(c, sum.result()); {
	case failed && r.Decided():
		r.Since = failure.Since
		r.Note("%s gave up: %s", job, fields.Describe(failure))
	case failed:
		r.Since = failure.Since
		r.AddCause(gaveUp(job, failure))
	case keepsFailing:
		r.Since = job.Created
	case r.Decided():
	case fields.Text(job, "status.startTime") == "" && len(workload.Owned(c.Reader, job)) == 0 && controller.Manager(c.Reader, job.Type.Cluster).Fault != nil:
		r.AddCause(common.ControllerFault(c.Reader, controller.Manager(c.Reader, job.Type.Cluster)))
	default:
		r = overruns(c)
	}
	if hook := job.Annotations.Get(helmHook); hook != "" && r.Decided() {
		r.Note("It is a Helm hook for %s, which holds up its release", hook)
	}
	return r
}

func gaveUp(job *object.Object, failure answer.Condition) finding.Finding {
	return finding.Finding{
		Code: answer.JobFailed, Object: answer.RefTo(job), Confidence: answer.Certain, Title: job.String() + " failed: " + failure.Reason, Detail: "failed with " + failure.Reason,
		Text: func() finding.Text {
			fix := "Run it again, and read its Pod's logs; with restartPolicy Never, failed Pods are kept"
			if failure.Reason == batchv1.JobReasonDeadlineExceeded {
				fix = "Find out why it took so long, or raise activeDeadlineSeconds, and run it again"
			}
			return finding.Text{
				Summary:  fmt.Sprintf("%s gave up with %s: %s", job, failure.Reason, report.Summary(failure.Message)),
				Evidence: []string{fields.Describe(failure)}, Next: []action.Step{{Text: fix, Command: action.Kubectl(job.Key(), "describe")}},
			}
		},
	}
}

// CronJob is the rule of a CronJob. It looks at the Jobs that still run, and at the last that finished.
func CronJob(c *rule.Context) rule.Result {
	cron := c.Object
	if c.EnsureBody(cron) != answer.Found || fields.Get(cron, "spec.suspend").Bool() {
		return rule.Result{}
	}
	jobs := relation.DependentsOfKind(c.Reader, cron, fields.Job)
	slices.SortStableFunc(jobs, func(a, b *object.Object) int { return b.Created.Compare(a.Created) })
	var sum tally
	var notes []string
	if event, found := fields.FindEvent(c.Warnings(cron), "FailedCreate"); found && (len(jobs) == 0 || event.LastSeen.After(jobs[0].Created)) {
		sum.add(nil, refusal(c, false))
	}
	sum.add(nil, unscheduled(c, jobs))
	var involved []*object.Object
	superseded := false
	for _, job := range c.WithBodies(jobs) {
		_, failed := jobFailure(job)
		if job.Deletion == nil && (!failed || !superseded) {
			found := Job(c.About(job))
			if sum.add(nil, found); found.Decided() {
				involved, notes = slices.Concat(involved, []*object.Object{job}, found.Involved), append(notes, found.Notes...)
			}
		}
		superseded = superseded || failed || jobComplete(job)
	}
	if len(sum.faults) == 0 {
		sum.add(nil, missedRun(c, jobs))
	}
	r := sum.result()
	r.Involved, r.Notes = involved, notes
	return r
}

// unscheduled finds a CronJob whose controller cannot work out when to run it. The Jobs are newest first.
// TooManyMissedTimes is not among the reasons, since the Job is started all the same.
func unscheduled(c *rule.Context, jobs []*object.Object) (r rule.Result) {
	cron := c.Object
	event, found := fields.FindEvent(c.Warnings(cron), "FailedNeedsStart", "InvalidSchedule", "UnparseableSchedule", "UnknownTimeZone")
	if !found || len(jobs) > 0 && !event.LastSeen.After(jobs[0].Created) || c.PassedFor(cron, event.LastSeen.Add(common.RetryTime)) {
		return r
	}
	r.Since = event.FirstSeen
	r.AddCause(finding.Finding{
		Code: answer.ControllerFailing, Object: c.Self(), Actor: answer.User, Confidence: answer.Likely, Title: cron.String() + " starts no Jobs", Detail: "starts no Jobs",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s starts no Jobs: %s", cron, report.Summary(event.Message)), Evidence: []string{fields.DescribeEvent(event)},
				Next: []action.Step{action.Edit(cron.Key(), "Correct the schedule, timeZone or startingDeadlineSeconds, as the error says")},
			}
		},
	})
	return r
}
