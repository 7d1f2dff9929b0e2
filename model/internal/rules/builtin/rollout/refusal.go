package rollout

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

var refusalReads = reads.Fields(fields.LimitRange, "spec.limits")

// The words of LimitRanger and of the StatefulSet controller.
var (
	outOfRange = regexp.MustCompile(`(?:maximum|minimum) \S+ usage per \w+ is.*|\S+ max limit to request ratio per \w+ is.*`)
	nameTaken  = regexp.MustCompile(`reate Pod (\S+) in StatefulSet .*(?:already exists|could not be completed at this time)`)
)

// preamble is what a controller puts before the API server's words. With long names it would fill the summary.
var preamble = regexp.MustCompile(`^(Error creating: |[Cc]reate Pod \S+ in StatefulSet \S+ failed error: )(Pod "[^"]*" is invalid: )?`)

// refusal explains why a workload that lacks Pods cannot create them. Only some kinds have a condition for it.
// Where its Pods already explain the wait, an old event does not count.
func refusal(c *rule.Context, explained bool) (r rule.Result) {
	w := c.Object
	if condition := fields.Condition(w, "ReplicaFailure"); condition.Status == "True" {
		r = refused(c, condition.Message, fields.Describe(condition))
		r.Since = condition.Since
		return r
	}
	warnings := c.Warnings(w)
	event, found := fields.FindEvent(warnings, "FailedCreate")
	if !found || explained && c.PassedFor(w, event.LastSeen.Add(common.RetryTime)) {
		return r
	}
	if w.Type.Kind != fields.CronJob && slices.ContainsFunc(c.Store().Dependents(w.UID), func(o *object.Object) bool {
		return o.Type.Kind == object.Pod && o.Created.After(event.LastSeen)
	}) {
		return r
	}
	r = refused(c, event.Message, fields.DescribeEvent(event))
	for _, warning := range warnings {
		if warning.Reason == event.Reason {
			r.Since = fields.Earliest(r.Since, warning.FirstSeen)
		}
	}
	return r
}

func refused(c *rule.Context, message, quote string) rule.Result {
	r := refusedBy(c, message, quote)
	for i, cause := range r.Causes {
		if cause.Code == answer.AdmissionDenied || cause.Code == answer.QuotaExceeded {
			r.Causes[i] = pods.Injected(c, c.Object, message, cause)
		}
	}
	return r
}

func refusedBy(c *rule.Context, message, quote string) (r rule.Result) {
	w, s := c.Object, health.OfError(message, quote)
	if m := nameTaken.FindStringSubmatch(message); m != nil {
		return namesake(c, w.Peer(object.Pod, w.Namespace, m[1]), quote)
	}
	// What the error names may have been fixed since, and a workload goes with its terminating namespace.
	if r = said.Follow(c, s, said.ByKubernetes("to create its Pods")); r.Decided() || s.Missing != nil || s.Quota != nil ||
		slices.ContainsFunc(s.Gates, func(g report.Gate) bool {
			return g.Kind == report.WebhookFails || g.Kind == report.NamespaceTerminating
		}) {
		return r
	}
	if key := limitRange(c, message); key.Name != "" {
		r.AddCause(said.Refusal(c, answer.QuotaExceeded, key, key.String()+" refuses Pods", key.String()+" refuses them: "+cmp.Or(outOfRange.FindString(message), message), quote,
			action.Step{Text: "Set requests and limits that lie within the range", Command: action.Kubectl(key, "describe")}))
		return r
	}
	code := answer.ControllerFailing
	if strings.Contains(message, " is invalid") {
		code = answer.ContainerMisconfigured
	} else if strings.Contains(message, " is forbidden") || s.Kind == report.Denied {
		code = answer.AdmissionDenied
	}
	r.AddCause(said.Refusal(c, code, w.Key(), w.String()+" cannot create Pods", preamble.ReplaceAllString(message, ""), quote,
		action.Step{Text: "Fix what the error names; the controller retries by itself", Command: action.Kubectl(w.Key(), "describe")}))
	return r
}

// namesake finds a Pod that has the name which a StatefulSet needs, and is not its own.
func namesake(c *rule.Context, key object.Key, quote string) (r rule.Result) {
	w := c.Object
	switch pod, _ := c.Get(key); {
	case pod == nil || workload.Top(c.Reader, pod) == w:
	case pod.Deletion != nil:
		r.WaitFor(pod, "the Pod that has the name it needs")
	default:
		r.AddCause(finding.Finding{
			Code: answer.InUse, Object: answer.RefTo(pod), Confidence: answer.Certain, Title: "In use by " + pod.String(), Detail: "has the name that it needs",
			Text: func() finding.Text {
				return finding.Text{
					Summary: fmt.Sprintf("%s cannot create %s: a Pod of that name exists, and is not its own.", w, pod), Evidence: []string{quote},
					Next: []action.Step{{Text: "Give that Pod labels that match the selector, so that it is adopted, or delete it", Command: action.Kubectl(key, "describe")}},
				}
			},
		})
	}
	return r
}

// limitRange finds the LimitRange behind a refusal, which does not name it. A default limit that is below a container's
// request shows as an invalid Pod.
func limitRange(c *rule.Context, message string) object.Key {
	bound := outOfRange.FindString(message)
	if bound == "" && !fields.Mentions(message, "must be less than or equal to cpu limit", "must be less than or equal to memory limit") {
		return object.Key{}
	}
	ranges, _ := c.ListFull(c.Object.Peer(fields.LimitRange, c.Object.Namespace, ""))
	for _, o := range ranges {
		for _, limit := range object.As[corev1.LimitRange](o).Spec.Limits {
			for _, list := range []corev1.ResourceList{limit.Max, limit.Min, limit.MaxLimitRequestRatio, limit.Default} {
				for name, quantity := range list {
					if strings.Contains(message, string(name)) && (strings.Contains(message, " is "+quantity.String()) || strings.Contains(message, "limit of "+quantity.String())) {
						return o.Key()
					}
				}
			}
		}
	}
	if len(ranges) > 0 {
		return ranges[0].Key()
	}
	return object.Key{}
}
