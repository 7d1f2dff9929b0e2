package rollout

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

var refusalReads = reads.Fields(fields.LimitRange, "spec.limits")

// The API server's words for a Pod, a claim or a Job that it refuses.
var (
	overQuota     = regexp.MustCompile(`(?:exceeded quota|failed quota|status unknown for quota): ([a-z0-9.-]+)[:,] ?(.*)`)
	outOfRange    = regexp.MustCompile(`(?:maximum|minimum) \S+ usage per \w+ is.*|\S+ max limit to request ratio per \w+ is.*`)
	podSecurity   = regexp.MustCompile(`violates PodSecurity "([^"]+)": (.*)`)
	nameTaken     = regexp.MustCompile(`reate Pod (\S+) in StatefulSet .*(?:already exists|could not be completed at this time)`)
	prerequisites = []struct {
		kind  object.Kind
		words *regexp.Regexp
	}{
		{fields.ServiceAccount, regexp.MustCompile(`serviceaccount "([^"]+)" not found`)},
		{fields.PriorityClass, regexp.MustCompile(`no PriorityClass with name (\S+) was found`)},
		{fields.RuntimeClass, regexp.MustCompile(`RuntimeClass "([^"]+)" not found`)},
	}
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
	if !found || explained && c.PassedFor(w, event.LastSeen.Add(rule.RetryTime)) {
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

func refused(c *rule.Context, message, report string) (r rule.Result) {
	w := c.Object
	if strings.Contains(message, "because it is being terminated") {
		return r // the workload goes with its namespace
	}
	if m := nameTaken.FindStringSubmatch(message); m != nil {
		return namesake(c, w.Peer(object.Pod, w.Namespace, m[1]), report)
	}
	for _, p := range prerequisites {
		if m := p.words.FindStringSubmatch(message); m != nil {
			key := w.Peer(p.kind, "", m[1])
			if p.kind == fields.ServiceAccount {
				key.Namespace = w.Namespace
			}
			r.Require(c, key, "to create its Pods", report)
			return r
		}
	}
	end := func(code answer.Code, key object.Key, title, reason string, fix action.Step) {
		r.AddCause(finding.Finding{
			Code: code, Object: c.Ref(key), Actor: answer.User, Confidence: answer.Certain, Title: title, Detail: "refuses new Pods",
			Text: func() finding.Text {
				return finding.Text{Summary: fmt.Sprintf("%s cannot create its Pods: %s", w, fields.Summary(reason)), Evidence: []string{report}, Next: []action.Step{fix}}
			},
		})
	}
	if m := overQuota.FindStringSubmatch(message); m != nil {
		key, fix := w.Peer(fields.Quota, w.Namespace, m[1]), "Lower the requests or the replicas, free some of the quota, or have it raised"
		if strings.HasPrefix(m[2], "must specify") {
			fix = "Give every container the requests and limits that the quota counts"
		}
		if _, presence := c.Get(key); presence != answer.Absent || !c.Serves(key.Cluster, key.Kind) {
			end(answer.QuotaExceeded, key, key.String()+" refuses Pods", key.String()+" refuses them: "+m[2], action.Step{Text: fix, Command: action.Kubectl(key, "describe")})
		}
	} else if key := limitRange(c, message); key.Name != "" {
		end(answer.QuotaExceeded, key, key.String()+" refuses Pods", key.String()+" refuses them: "+cmp.Or(outOfRange.FindString(message), message),
			action.Step{Text: "Set requests and limits that lie within the range", Command: action.Kubectl(key, "describe")})
	} else if m := podSecurity.FindStringSubmatch(message); m != nil {
		end(answer.AdmissionDenied, w.Peer(object.Namespace, "", w.Namespace), "Pod Security of "+w.Namespace+" refuses Pods",
			fmt.Sprintf("its namespace enforces the Pod Security level %s, which forbids %s", m[1], m[2]),
			action.Edit(w.Key(), "Change the Pod template so that it meets that level, or run it in a namespace that allows it"))
	} else if r = byAdmission(c, message); !r.Decided() && !strings.Contains(message, "failed calling webhook") {
		code := answer.ControllerFailing
		if strings.Contains(message, " is invalid") {
			code = answer.ContainerMisconfigured
		} else if fields.Mentions(message, "forbidden", "denied") {
			code = answer.AdmissionDenied
		}
		end(code, w.Key(), w.String()+" cannot create Pods", preamble.ReplaceAllString(message, ""),
			action.Step{Text: "Fix what the error names; the controller retries by itself", Command: action.Kubectl(w.Key(), "describe")})
	}
	return r
}

// namesake finds a Pod that has the name which a StatefulSet needs, and is not its own.
func namesake(c *rule.Context, key object.Key, report string) (r rule.Result) {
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
					Summary: fmt.Sprintf("%s cannot create %s: a Pod of that name exists, and is not its own.", w, pod), Evidence: []string{report},
					Next: []action.Step{{Text: "Give that Pod labels that match the selector, so that it is adopted, or delete it", Command: action.Kubectl(key, "describe")}},
				}
			},
		})
	}
	return r
}

// byAdmission finds the webhook or policy that a refusal names.
func byAdmission(c *rule.Context, message string) (r rule.Result) {
	for _, cause := range admission.Recorded(c.Reader, c.Object.Type.Cluster, message) {
		if cause.Code == answer.AdmissionDenied {
			cause.Actor = answer.User
		}
		r.AddCause(cause)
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
