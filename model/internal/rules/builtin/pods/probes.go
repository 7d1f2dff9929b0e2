package pods

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
)

// readyTime is how long a running container may take to become ready, beyond what its probes declare.
const readyTime = 2 * time.Minute

// reportLag is how much older than an exit the report of a lasting fault may be, since the kubelet limits the events of each Pod.
const reportLag = 30 * time.Minute

// probe is a failing probe, with the kubelet's report if that has not expired.
type probe struct {
	// kind is "liveness", "readiness" or "startup".
	kind   string
	spec   *corev1.Probe
	report answer.Event
}

func (k check) probeOf(c container, kind string) probe {
	p := probe{kind: kind, spec: map[string]*corev1.Probe{"liveness": c.spec.LivenessProbe, "readiness": c.spec.ReadinessProbe, "startup": c.spec.StartupProbe}[kind]}
	// A report does not name its container, so among several it counts only for one that has such a probe.
	if p.spec != nil || len(k.pod.Spec.Containers) == 1 && !c.init {
		p.report, _ = k.warning("Unhealthy", kind+" probe")
	}
	return p
}

// killingProbe finds the probe for which the kubelet restarts a container. Its status looks like any other exit.
func (k check) killingProbe(c container) (probe, bool) {
	exit := cmp.Or(c.lastExit(), &corev1.ContainerStateTerminated{})
	stopped := wasStopped(exit)
	for _, kind := range []string{"liveness", "startup"} {
		p := k.probeOf(c, kind)
		if cannotStart(c) || p.report.Reason == "" && (p.spec == nil || !stopped) {
			continue
		}
		// A probe also fails, a few times, while a container that is about to crash starts up.
		if stopped && p.report.LastSeen.After(exit.FinishedAt.Add(-reportLag)) && (p.spec == nil || c.lastRun() == 0 || c.lastRun() >= earliestKill(p.spec)) {
			return p, true
		}
		for _, event := range k.Events(k.Object) {
			if event.Reason == "Killing" && strings.HasPrefix(event.Message, "Container "+c.Name+" failed "+kind) &&
				(!event.LastSeen.Before(exit.StartedAt.Time) || stopped && event.LastSeen.After(exit.FinishedAt.Add(-reportLag))) {
				p.report = cmp.Or(p.report, event)
				return p, true
			}
		}
	}
	return probe{}, false
}

// allowance is how long a probe lets a container fail from its start.
func allowance(p *corev1.Probe) time.Duration {
	if p == nil {
		return 0
	}
	return earliestKill(p) + time.Duration(cmp.Or(p.PeriodSeconds, 10))*time.Second
}

// earliestKill is the time from a container's start to the last of the failures that a probe tolerates.
func earliestKill(p *corev1.Probe) time.Duration {
	return time.Duration(int64(p.InitialDelaySeconds)+int64(cmp.Or(p.PeriodSeconds, 10))*int64(cmp.Or(p.FailureThreshold, 3)-1)) * time.Second
}

func describeProbe(p *corev1.Probe) string {
	target := "runs a command"
	switch {
	case p.HTTPGet != nil:
		target = fmt.Sprintf("gets %s on port %s", cmp.Or(p.HTTPGet.Path, "/"), p.HTTPGet.Port.String())
	case p.TCPSocket != nil:
		target = "connects to port " + p.TCPSocket.Port.String()
	case p.GRPC != nil:
		target = fmt.Sprint("calls gRPC on port ", p.GRPC.Port)
	}
	return fmt.Sprintf("The probe %s, with a timeout of %ds, and gives up %s after the start", target, cmp.Or(p.TimeoutSeconds, 1), earliestKill(p))
}

func (k check) probeFails(c container, p probe) finding.Finding {
	cause := k.blame(answer.ProbeFailing, c.Name, "fails the "+p.kind+" probe of "+c.String(), func() finding.Text {
		effect, fix := "so the kubelet kills it"+restartWords(c), "Check that the probe's port and path are right, and that it allows enough time to start"
		if p.kind == "readiness" {
			effect, fix = "so it gets no traffic", "Check that the probe's port and path are right; its logs may say what it waits for"
		}
		if p.spec != nil && p.spec.Exec != nil {
			fix = "Fix what the probe's command reports; the container's logs may say more"
		}
		text := finding.Text{Summary: fmt.Sprintf("%s of %s fails its %s probe, %s.", upperFirst(c.String()), k.Object, p.kind, effect), Next: []action.Step{k.logStep(fix, c)}}
		if p.report.Reason != "" {
			text.Summary, text.Evidence = text.Summary+" "+report.Summary(p.report.Message), []string{fields.DescribeEvent(p.report)}
		}
		if p.spec != nil {
			text.Evidence = append(text.Evidence, describeProbe(p.spec))
		}
		text.Evidence = append(text.Evidence, exitEvidence(c)...)
		return text
	})
	cause.Log = answer.LogSource{Pod: k.Object.Key(), Container: c.Name, Previous: p.kind != "readiness" && c.RestartCount > 0 && c.State.Terminated == nil}
	cause.Answers = answersProbe.MatchString(p.report.Message)
	return cause
}

// answersProbe is a program that serves, and does not accept the probe's request.
var answersProbe = regexp.MustCompile(`statuscode: 4\d\d\b`)

// unready is for a container that runs and is not ready.
func (k check) unready(c container) (r rule.Result) {
	started, since := c.State.Running.StartedAt.UTC(), k.unreadySince()
	if !k.Lasted(k.Object, started, max(k.Patience, readyTime+allowance(c.spec.StartupProbe)+allowance(c.spec.ReadinessProbe))) {
		return k.progress("is starting " + c.String())
	}
	p := k.probeOf(c, "readiness")
	if p.spec == nil && p.report.Reason == "" {
		p = k.probeOf(c, "startup")
	}
	if p.spec != nil || p.report.Reason != "" {
		r = ending(fields.Latest(since, started), k.probeFails(c, p))
	}
	return r
}

// closedGate is for a Pod whose containers are ready, and that waits for another controller's word.
func (k check) closedGate() (r rule.Result) {
	for _, gate := range k.pod.Spec.ReadinessGates {
		name := string(gate.ConditionType)
		condition := fields.Condition(k.Object, name)
		if condition.Status == "True" {
			continue
		}
		if !k.Lasted(k.Object, k.unreadySince(), max(k.Patience, initTime)) {
			return k.progress("waits for its readiness gate " + name)
		}
		return ending(k.unreadySince(), k.blame(answer.ProbeFailing, name, "is held by the readiness gate "+name, func() finding.Text {
			evidence := "No controller has written that condition"
			if condition.Type != "" {
				evidence = fields.Describe(condition)
			}
			return finding.Text{
				Summary:  strings.TrimSpace(fmt.Sprintf("%s runs, and is not ready until its readiness gate %s is True. %s", k.Object, name, report.Summary(condition.Message))),
				Evidence: []string{evidence}, Next: []action.Step{k.describeStep("Check the controller that sets the gate, which is often a load balancer's")},
			}
		}))
	}
	return r
}
