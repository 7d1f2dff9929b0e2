package calls

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file reads what the proxy that carries a route logs about the ready Pods of a backend, which it names by address.

// upstreamError is one such line.
type upstreamError struct {
	object.LogLine
	carrier, pod *object.Object
	port         int32
	// ongoing is set where it still recurs.
	ongoing bool
}

var ipAndPort = regexp.MustCompile(`(?:(\d+\.\d+\.\d+\.\d+)|\[([0-9a-f:]+)\]):(\d+)`)

// upstreamErrors returns those of the last hour. A list reads none.
func upstreamErrors(c *rule.Context, carriers []*object.Object, service *object.Object) (all []upstreamError) {
	const mostCarriers, mostPods = 2, 50
	if !c.Engine.Thorough() || len(object.As[corev1.Service](service).Spec.Selector) == 0 {
		return nil
	}
	serving := traffic.BackingOf(c, service).Serving
	for _, carrier := range carriers[:min(len(carriers), mostCarriers)] {
		proxy := servingPod(c, carrier)
		if proxy == nil || c.EnsureBody(proxy) != answer.Found {
			continue
		}
		log := cmp.Or(c.ReadLog(workload.LogOf(proxy, ""), true), &object.LogReport{})
		for _, line := range slices.Concat(log.Failures, log.Errors) {
			if line.At.IsZero() || c.Passed(line.At.Add(freshError)) {
				continue
			}
			for _, m := range ipAndPort.FindAllStringSubmatch(line.Text, -1) {
				// An address passes from one Pod to the next.
				at := slices.IndexFunc(serving[:min(len(serving), mostPods)], func(pod *object.Object) bool {
					return c.EnsureBody(pod) == answer.Found && fields.Text(pod, "status.podIP") == m[1]+m[2] && line.At.After(fields.Condition(pod, "Ready").Since)
				})
				if port, _ := strconv.Atoi(m[3]); at >= 0 && port < 1<<16 {
					all = append(all, upstreamError{line, carrier, serving[at], number(port), isOngoing(line, log) && !c.Passed(line.At.Add(stillFails))})
				}
			}
		}
	}
	return all
}

// Upstream is for a route whose way to a backend the objects show to be open. It finds that the proxy gets no answer all the same.
func Upstream(c *rule.Context, carriers []*object.Object, service *object.Object) (r rule.Result) {
	for _, failed := range upstreamErrors(c, carriers, service) {
		if call := report.OfError(failed.Text).Call; failed.ongoing && call != nil && isSilence(call.Failure) {
			r.Since, r.WaitsFor = cmp.Or(failed.First, failed.At), "its backend "+service.Name
			r.AddCause(unanswered(c, service, failed, call.Failure))
			break
		}
	}
	return r
}

func unanswered(c *rule.Context, service *object.Object, failed upstreamError, failure report.Failure) finding.Finding {
	w, port := workload.Top(c.Reader, failed.pod), network.Port{Number: failed.port, Protocol: corev1.ProtocolTCP}
	cause := finding.Finding{
		Code: answer.DependencyUnreachable, Object: c.Self(), Discriminator: service.Name, Confidence: answer.Likely,
		Title: "Calls to the ready Pods of " + w.Name + " fail", Detail: "cannot reach " + w.Name,
	}
	why, fix := "Nothing in the cluster explains that.", action.Step{
		Text: "Check that the program listens on every address, not only on localhost, and the network between the Nodes", Command: action.Holdup(w.Key(), "logs"),
	}
	if failure == report.Refused && !network.SpecOf(failed.pod).Listens(port) {
		cause.Code, cause.Object, cause.Discriminator = answer.PortMismatch, answer.RefTo(service), port.String()
		cause.Title, cause.Detail = service.String()+" targets a port that its Pods lack", "targets the port "+port.String()
		why, fix = "The Pod neither declares nor probes that port.", action.Edit(service.Key(), "Set targetPort to the port on which "+w.Name+" listens, or narrow the selector if it is no server")
	}
	cause.Text = func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("%s is ready, and the call of %s to its port %s %s. %s", failed.pod, failed.carrier.Name, port, failure, why),
			Evidence: []string{"The log of " + failed.carrier.Name + " says: " + upstreamWords(failed.Text)}, Next: []action.Step{fix},
		}
	}
	return cause
}

// Upstream tells what the proxy logs about a backend.
func (t *Tracer) Upstream(carriers []*object.Object, service *object.Object) {
	if all := upstreamErrors(t.Context, carriers, service); len(all) > 0 {
		t.lead(all[0].carrier, all[0].At, "of its call to Pod %s, its log says: %s", all[0].pod.Name, upstreamWords(all[0].Text))
	}
}

// upstreamWords leaves out what nginx appends about the request.
func upstreamWords(line string) string {
	words, _, _ := strings.Cut(line, ", client: ")
	return report.Summary(words)
}

// stillFails is how old the last of a run of errors may be.
const stillFails = 5 * time.Minute
