package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a CronJob names its time zone, which this machine may not know

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

var overdueReads = reads.Optional(reads.Annotations(helmHook), reads.Fields(fields.Job, "status.startTime,completionTime"),
	reads.Fields(fields.CronJob, "spec.schedule,timeZone,concurrencyPolicy,startingDeadlineSeconds", "status.lastScheduleTime"))

const (
	helmHook = "helm.sh/hook"
	// A run is overdue at overrun times the usual, and no sooner than leastOverrun after it.
	overrun      = 3
	leastOverrun = 10 * time.Minute
	// lateStart is how late a run may start, or a sidecar stop.
	lateStart = 5 * time.Minute
)

func startOf(job *object.Object) time.Time {
	return cmp.Or(fields.ParseTime(fields.Text(job, "status.startTime")), job.Created)
}

func overdue(o *object.Object, confidence answer.Confidence, state, summary string, next ...action.Step) finding.Finding {
	return finding.Finding{
		Code: answer.JobOverdue, Object: answer.RefTo(o), Confidence: confidence, Title: o.String() + " " + state, Detail: state,
		Text: func() finding.Text {
			return finding.Text{Summary: summary, Evidence: []string{"It was created at " + fields.Stamp(o.Created)}, Next: next}
		},
	}
}

func stopRun(job *object.Object) []action.Step {
	return []action.Step{{Text: "Check its logs for what it waits for", Command: action.Holdup(job.Key(), "logs")}, {
		Text: "Delete the Job", OnlyIf: "its work may be cut off", Affects: "its Pods are stopped and deleted, with their logs",
		Action: action.Delete(answer.RefTo(job)), Undo: "none, except to run it again",
	}}
}

// keptAlive finds a Job whose main container has ended, while another still runs.
func keptAlive(c *rule.Context, pod *object.Object) (r rule.Result) {
	job, status := c.Object, object.As[corev1.Pod](pod).Status
	own := object.As[workload.Body](job).Spec.Template.Spec.Containers
	var ended *corev1.ContainerStateTerminated
	var running []string
	confidence := answer.Certain
	for _, container := range status.ContainerStatuses {
		if len(own) > 0 && container.Name == own[0].Name {
			ended = container.State.Terminated
		} else if container.State.Running != nil {
			if running = append(running, container.Name); slices.ContainsFunc(own, func(c corev1.Container) bool { return c.Name == container.Name }) {
				confidence = answer.Likely // it may have work of its own left
			}
		}
	}
	if ended == nil || len(running) == 0 || !c.PassedFor(pod, ended.FinishedAt.Add(max(lateStart, usualRun(c, job)))) {
		return r
	}
	r.Since = ended.FinishedAt.UTC()
	r.AddCause(overdue(job, confidence, "is kept alive by "+running[0],
		fmt.Sprintf("%s does not finish: its container %s ended at %s, and %s still runs.", job, own[0].Name, fields.Stamp(r.Since), strings.Join(running, ", ")),
		action.Step{Text: "Run " + running[0] + " as a native sidecar, an init container with restartPolicy Always, or make it stop with the main container"}, stopRun(job)[1]))
	return r
}

// usualRun is the longest of the earlier runs of a Job's CronJob that succeeded, or zero.
func usualRun(c *rule.Context, job *object.Object) (longest time.Duration) {
	if cronJob := workload.Top(c.Reader, job); cronJob != job {
		for _, earlier := range c.WithBodies(relation.DependentsOfKind(c.Reader, cronJob, fields.Job)) {
			if end := fields.ParseTime(fields.Text(earlier, "status.completionTime")); !end.IsZero() {
				longest = max(longest, end.Sub(startOf(earlier)), time.Second)
			}
		}
	}
	return longest
}

func scheduleOf(cronJob *object.Object) cron.Schedule {
	text := fields.Text(cronJob, "spec.schedule")
	if !strings.Contains(text, "TZ=") {
		text = "TZ=" + cmp.Or(fields.Text(cronJob, "spec.timeZone"), "UTC") + " " + text
	} else if !strings.Contains(text, " ") { // the parser panics at a zone with nothing after it
		return nil
	}
	schedule, _ := cron.ParseStandard(text) // its controller reports one that does not parse
	return schedule
}

// overruns compares a Job that still runs with its earlier runs, or else with its schedule.
func overruns(c *rule.Context) (r rule.Result) {
	job, start := c.Object, startOf(c.Object)
	cronJob := workload.Top(c.Reader, job)
	if cronJob == job || c.EnsureBody(cronJob) != answer.Found {
		return r
	}
	usual := usualRun(c, job)
	against := fmt.Sprintf("its earlier runs took at most %s", usual)
	if schedule := scheduleOf(cronJob); usual == 0 && schedule != nil {
		next := schedule.Next(start)
		usual = max(next.Sub(start), schedule.Next(next).Sub(next))
		against = fmt.Sprintf("it is scheduled every %s", usual)
	}
	if r.Since = start.Add(max(overrun*usual, usual+leastOverrun)); usual <= 0 || !c.PassedFor(job, r.Since) {
		return rule.Result{}
	}
	summary := fmt.Sprintf("%s has run since %s, and %s.", job, fields.Stamp(start), against)
	if fields.Text(cronJob, "spec.concurrencyPolicy") == string(batchv1.ForbidConcurrent) {
		summary += " With the concurrencyPolicy Forbid, every later run is skipped."
	}
	r.Since = start.Add(usual)
	r.AddCause(overdue(job, answer.Likely, "runs far longer than usual", summary, stopRun(job)...))
	return r
}

// RunsLong is for a Job of which only an alert says that it takes too long.
func RunsLong(c *rule.Context) (r rule.Result) {
	if job := c.Object; !c.Engine.HasReason(c, job) {
		r.AddCause(overdue(job, answer.Possible, "still runs", fmt.Sprintf("%s has run since %s, and none of its Pods shows a fault.", job, fields.Stamp(startOf(job))), stopRun(job)...))
	}
	return r
}

func hasAllJobs(c *rule.Context) bool {
	_, complete := c.List(c.Object.Peer(fields.Job, c.Object.Namespace, ""))
	return complete
}

// missedRun finds a scheduled time that has passed with no Job.
func missedRun(c *rule.Context, jobs []*object.Object) (r rule.Result) {
	cronJob, schedule := c.Object, scheduleOf(c.Object)
	last := fields.ParseTime(fields.Text(cronJob, "status.lastScheduleTime"))
	waits := fields.Text(cronJob, "spec.concurrencyPolicy") == string(batchv1.ForbidConcurrent) && slices.ContainsFunc(jobs, func(job *object.Object) bool {
		_, failed := jobFailure(job)
		return !failed && !jobComplete(job)
	})
	if schedule == nil || waits || last.IsZero() && !fields.Get(cronJob, "status").Exists() {
		return r
	}
	// Its schedule may have been another before its last edit, or it may have been suspended.
	known := fields.Latest(last, fields.LastEdit(cronJob))
	due, slack := schedule.Next(known), lateStart
	// The parts of a partial dump with no date may have been saved at different times.
	if known.IsZero() || c.Undated() && !hasAllJobs(c) {
		return r
	}
	// With no zone it goes by its controller's, which is taken for UTC only where the last run fits that.
	if fields.Text(cronJob, "spec.timeZone") == "" && (last.IsZero() || !schedule.Next(last.Add(-time.Second)).Equal(last)) && schedule.Next(due).Sub(due) > time.Hour {
		slack += 24 * time.Hour
	}
	if due.IsZero() || !c.PassedFor(cronJob, due.Add(slack)) || len(jobs) > 0 && !jobs[0].Created.Before(due) {
		return r
	}
	r.Since = due.UTC()
	if manager := controller.Manager(c.Reader, cronJob.Type.Cluster); manager.Fault != nil {
		r.AddCause(common.ControllerFault(c.Reader, manager))
		return r
	}
	summary := fmt.Sprintf("%s did not start its run of %s.", cronJob, fields.Stamp(due))
	if deadline := fields.Get(cronJob, "spec.startingDeadlineSeconds"); deadline.Exists() {
		summary += fmt.Sprintf(" A run that cannot start within its deadline of %d seconds is skipped.", deadline.Int())
	}
	r.AddCause(overdue(cronJob, answer.Likely, "missed a run", summary, action.Step{
		Text: "Start the run by hand", OnlyIf: "it is safe to run late", Affects: "one Job is created",
		Command: action.KubectlIn(cronJob.Key(), "create", "job", fmt.Sprint(cronJob.Name, "-", due.Unix()/60), "--from=cronjob/"+cronJob.Name),
	}))
	return r
}
