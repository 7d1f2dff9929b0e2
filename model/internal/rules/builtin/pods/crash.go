package pods

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// The kubelet doubles its back-off from the first value to the last, and forgets it once a container has run for stableRun.
const (
	firstBackOff = 10 * time.Second
	lastBackOff  = 5 * time.Minute
	stableRun    = 10 * time.Minute
)

const oomKilled = "OOMKilled"

// lastExit is the newest exit. The kubelet sometimes has none to show, although the container has restarted.
func (c container) lastExit() *corev1.ContainerStateTerminated {
	return cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
}

// lastRun is how long the container ran before its newest exit, or zero where that is not known.
func (c container) lastRun() time.Duration {
	if exit := c.lastExit(); exit != nil && exit.StartedAt.Unix() > 0 && exit.FinishedAt.After(exit.StartedAt.Time) {
		return exit.FinishedAt.Sub(exit.StartedAt.Time)
	}
	return 0
}

// crashes reports whether a container is in a crash loop, at whichever point of it.
func (k check) crashes(c container) bool {
	switch state := c.State; {
	case state.Waiting != nil:
		return slices.Contains([]string{"CrashLoopBackOff", "RunContainerError", "PostStartHookError", "StartError"}, state.Waiting.Reason)
	case state.Terminated != nil:
		policy := corev1.RestartPolicy(*cmp.Or(c.spec.RestartPolicy, new(corev1.ContainerRestartPolicy(k.pod.Spec.RestartPolicy))))
		restarts := !c.init && cmp.Or(policy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
		return state.Terminated.ExitCode != 0 && state.Terminated.Reason != "ContainerStatusUnknown" && !c.sidecar || restarts && c.RestartCount > 0
	case state.Running == nil || c.RestartCount < workload.LoopRestarts || c.lastRun() >= stableRun:
		return false
	case c.RestartCount == workload.LoopRestarts:
		// Many programs need two tries to start. A probe that has killed it twice, and still fails, will do so again.
		if p, killed := k.killingProbe(c); !killed || !p.report.LastSeen.After(state.Running.StartedAt.Time) {
			return false
		}
	}
	// It has recovered once it has clearly outlived its last run.
	return !k.PassedFor(k.Object, c.State.Running.StartedAt.Add(min(stableRun, 2*c.lastRun()+2*time.Minute))) && (!c.Ready || !k.endedWithNode(c))
}

type exitsKey object.Key

// exitOn is an exit on a Node, to the second.
type exitOn struct {
	node string
	at   int64
}

// endedWithNode reports whether a container last ended with its Node or its runtime, and so by no fault of its own.
func (k check) endedWithNode(c container) bool {
	const together = 3
	exit := c.lastExit()
	if exit == nil || exit.Reason == "Unknown" {
		return exit != nil
	}
	within := k.Object.Peer(object.Pod, "", "")
	return query.Memo(k.Reader, exitsKey(within), func(r *query.Reader) map[exitOn]int {
		exits := map[exitOn]int{}
		for pod := range r.Store().Within(within) {
			if workload.Troubled(pod) {
				if last := fields.Get(pod, "status.containerStatuses.0.lastState.terminated.finishedAt"); last.Exists() {
					exits[exitOn{fields.Text(pod, "spec.nodeName"), last.Time().Unix()}]++
				}
			}
		}
		return exits
	})[exitOn{k.pod.Spec.NodeName, exit.FinishedAt.Unix()}] >= together && c.lastRun() > time.Minute
}

// Serves reports whether a Pod is ready, and not only for a moment between two crashes. A Pod without a body serves
// or has succeeded, where query.Reader.EnsureTroubledPods was called.
func Serves(c *rule.Context, pod *object.Object) bool {
	if pod.Body == nil || pod.Deletion != nil {
		return pod.Deletion == nil
	}
	if !workload.Troubled(pod) {
		return fields.Text(pod, "status.phase") != string(corev1.PodSucceeded)
	}
	k := check{Context: c.About(pod), pod: object.As[corev1.Pod](pod)}
	return workload.Ready(pod) && !slices.ContainsFunc(k.containers(), k.crashes)
}

// loopSince is when a crash loop began. The Ready condition cannot tell, since it changes with every restart.
func (k check) loopSince(c container) time.Time {
	since := k.unreadySince()
	if exit := c.lastExit(); exit != nil && !exit.FinishedAt.IsZero() {
		began, wait := exit.FinishedAt.UTC(), firstBackOff
		for i := int32(1); i < c.RestartCount && c.lastRun() < stableRun && began.After(k.Object.Created); i++ {
			began, wait = began.Add(-wait-c.lastRun()), min(2*wait, lastBackOff)
		}
		if began = fields.Latest(began, fields.Earliest(k.Object.Created, exit.FinishedAt.UTC())); c.Ready || began.Before(since) {
			since = began
		}
	}
	if event, found := k.warning("BackOff", "container "+c.Name+" "); found && event.Count >= int(c.RestartCount) {
		return fields.Earliest(event.FirstSeen, k.unreadySinceIfNotReady())
	}
	return since
}

func (k check) unreadySinceIfNotReady() time.Time {
	if workload.Ready(k.Object) {
		return time.Time{}
	}
	return k.unreadySince()
}

func (k check) crash(c container) rule.Result {
	exit, since := c.lastExit(), k.loopSince(c)
	if exit != nil && exit.Reason == oomKilled {
		return ending(since, k.outOfMemory(c))
	}
	if probe, killed := k.killingProbe(c); killed {
		return ending(fields.Earliest(since, probe.report.FirstSeen), k.probeFails(c, probe))
	}
	if cannotStart(c) {
		if cause, found := k.runtimeFault(startError(c), upperFirst(c.String())+" cannot start: "+startError(c)); found {
			return ending(since, cause)
		}
	}
	hook, hookKills := k.killingHook(c)
	cause := k.blame(answer.ContainerCrashing, c.Name, "crashes in "+c.String(), func() finding.Text {
		text := finding.Text{
			Summary:  fmt.Sprintf("%s of %s %s%s.", upperFirst(c.String()), k.Object, exitWords(c), restartWords(c)),
			Evidence: exitEvidence(c), Next: []action.Step{k.logStep("Check its logs, and fix what they name", c)},
		}
		switch {
		case cannotStart(c):
			text.Summary = fmt.Sprintf("%s of %s cannot start: %s", upperFirst(c.String()), k.Object, report.Innermost(startError(c)))
			text.Next = []action.Step{k.describeStep("Correct the container's command, mounts or image")}
		case hookKills:
			text.Summary = fmt.Sprintf("%s of %s fails its postStart hook, so the kubelet kills it%s.", upperFirst(c.String()), k.Object, restartWords(c))
			if hook.Reason != "" {
				text.Evidence = append(text.Evidence, fields.DescribeEvent(hook))
			} else {
				text.Summary += " " + upperFirst(report.Summary(cmp.Or(c.State.Waiting.Message, "no reason is given.")))
			}
			text.Next = []action.Step{action.Edit(k.Workload.Key(), "Correct the postStart hook, or make it wait until the program is up")}
		case hook.Reason != "":
			text.Evidence = append(text.Evidence, fields.DescribeEvent(hook))
		case exit != nil && exit.ExitCode == 0:
			text.Next[0].Text = "Keep its process in the foreground, or run it as a Job; its logs say what it did"
		}
		return text
	})
	// Many programs need a second try to start.
	if cause.MayPass = c.RestartCount < workload.LoopRestarts && !workload.Finished(k.Object) && !cannotStart(c); !cannotStart(c) {
		cause.Log = answer.LogSource{Pod: k.Object.Key(), Container: c.Name, Previous: c.State.Terminated == nil, Failed: c.State.Running == nil && (exit == nil || exit.ExitCode != 0)}
	}
	return ending(since, cause)
}

// killingHook returns the report of a failed postStart hook, and whether that is what ends the container.
// A hook also fails when its container exits by itself.
func (k check) killingHook(c container) (answer.Event, bool) {
	quote, found := k.warning("FailedPostStartHook")
	// Newer kubelets do not name the container.
	own := len(k.pod.Spec.Containers) == 1 && !c.init || strings.Contains(quote.Message, fmt.Sprintf("Container %q", c.Name))
	exit := cmp.Or(c.lastExit(), &corev1.ContainerStateTerminated{})
	return quote, c.State.Waiting != nil && c.State.Waiting.Reason == "PostStartHookError" || found && own && wasStopped(exit) && quote.LastSeen.After(exit.FinishedAt.Add(-reportLag))
}

// wasStopped reports whether an exit code is one that a kill by the kubelet gives.
func wasStopped(exit *corev1.ContainerStateTerminated) bool {
	return exit.ExitCode == 0 || exit.ExitCode == 137 || exit.ExitCode == 143
}

func cannotStart(c container) bool {
	exit := c.lastExit()
	return exit != nil && (exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun") || exit == nil && c.State.Waiting != nil && c.State.Waiting.Reason == "RunContainerError"
}

func startError(c container) string {
	if exit := c.lastExit(); exit != nil {
		return exit.Message
	}
	return c.State.Waiting.Message
}

var exitMeanings = map[int32]string{
	0:   "it finishes without an error, and is restarted because it is meant to keep running",
	1:   "an error in the program",
	2:   "wrong arguments, or a panic",
	126: "its command is not executable",
	127: "its command is not found",
	132: "SIGILL, an instruction that this CPU does not have",
	134: "SIGABRT, it aborted itself",
	135: "SIGBUS, a bad memory access",
	137: "SIGKILL, it was killed from outside",
	139: "SIGSEGV, a bad memory access",
	143: "SIGTERM, it was told to stop",
}

func exitWords(c container) string {
	const signalBase, lastSignal = 128, 64
	exit := c.lastExit()
	if exit == nil {
		return "keeps ending, and the kubelet no longer has its exit code"
	}
	meaning, known := exitMeanings[exit.ExitCode]
	if signal := exit.ExitCode - signalBase; !known && signal > 0 && signal <= lastSignal {
		meaning = fmt.Sprint("killed by signal ", signal)
	}
	return fmt.Sprintf("exits with code %d (%s)", exit.ExitCode, cmp.Or(meaning, exitMeanings[1]))
}

func restartWords(c container) string {
	switch c.RestartCount {
	case 0:
		return ""
	case 1:
		return ", and has restarted once"
	}
	return fmt.Sprintf(", and has restarted %d times", c.RestartCount)
}

func exitEvidence(c container) (evidence []string) {
	if exit := c.lastExit(); exit != nil {
		ended := fmt.Sprintf("It last ended with %s (exit code %d) at %s", cmp.Or(exit.Reason, "no reason"), exit.ExitCode, fields.Stamp(exit.FinishedAt.Time))
		evidence = append(evidence, strings.TrimSuffix(ended+": "+strings.TrimSpace(exit.Message), ": "))
	}
	if waiting := c.State.Waiting; waiting != nil {
		return append(evidence, strings.TrimSuffix("It is in "+waiting.Reason+": "+waiting.Message, ": "))
	} else if running := c.State.Running; running != nil {
		return append(evidence, "It has run since "+fields.Stamp(running.StartedAt.Time))
	}
	return evidence
}

func (k check) outOfMemory(c container) finding.Finding {
	return k.blame(answer.OutOfMemory, c.Name, "runs out of memory in "+c.String(), func() finding.Text {
		limit, fix := "when its Node runs out of memory, as it has no limit", "Set a memory request and limit that match what it uses"
		if memory := c.spec.Resources.Limits.Memory(); !memory.IsZero() {
			limit, fix = "at its memory limit of "+memory.String(), "Raise its memory limit, or make it use less"
		} else if whole := cmp.Or(k.pod.Spec.Resources, &corev1.ResourceRequirements{}).Limits.Memory(); !whole.IsZero() {
			limit, fix = "at the memory limit of "+whole.String()+" that all containers of the Pod share", "Raise the Pod's memory limit, or make it use less"
		}
		return finding.Text{
			Summary:  fmt.Sprintf("%s of %s is killed %s%s.", upperFirst(c.String()), k.Object, limit, restartWords(c)),
			Evidence: exitEvidence(c), Next: []action.Step{action.Edit(k.Workload.Key(), fix)},
		}
	})
}
