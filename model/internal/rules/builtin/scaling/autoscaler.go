// Package scaling holds the rules of what sets and limits the number of Pods: autoscalers and quotas.
package scaling

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields of autoscalers and quotas.
var Reads = reads.All(relation.ReadsBetween(fields.Autoscaler, fields.Deployment), reads.Fields(fields.Quota, "status.hard,used"),
	reads.Fields(fields.Autoscaler, "spec.maxReplicas", "status.currentReplicas,desiredReplicas", "status.currentMetrics.resource", "spec.metrics.resource"))

// metricsAPIs are the groups that serve a sort of metric, by the word in the reason of a failure to get it.
var metricsAPIs = map[string]string{"Resource": "metrics.k8s.io", "External": "external.metrics.k8s.io", "Pods": "custom.metrics.k8s.io", "Object": "custom.metrics.k8s.io"}

// settleTime is how long an autoscaler may lack metrics, as it does for new Pods, or want more than its maximum.
const settleTime = 5 * time.Minute

// Autoscaler is the rule of a HorizontalPodAutoscaler.
func Autoscaler(c *rule.Context) (r rule.Result) {
	o := c.Object
	c.EnsureBody(o)
	able, active, limited := fields.Condition(o, "AbleToScale"), fields.Condition(o, "ScalingActive"), fields.Condition(o, "ScalingLimited")
	var target *object.Object
	for _, reference := range relation.References(c.Reader, o) {
		if able.Status == "False" && common.Require(c, &r, reference.To, "to scale it", "") {
			r.Since = able.Since
			return r
		}
		target, _ = c.Get(reference.To)
	}
	switch {
	case able.Status == "False" && strings.HasPrefix(able.Reason, "Failed"):
		r.Since = able.Since
		r.AddCause(failing(c, able, "Correct scaleTargetRef, or fix what the error names"))
	case active.Status == "False" && active.Reason != "ScalingDisabled":
		r = blind(c, active, target)
		r.Since = active.Since
	case limited.Status == "True" && limited.Reason == "TooManyReplicas" && c.Lasted(o, limited.Since, settleTime):
		r.Since = limited.Since
		r.AddCause(atLimit(c, limited))
	case target != nil && fields.Text(o, "status.currentReplicas") != fields.Text(o, "status.desiredReplicas") && c.Engine.HasReason(c, target):
		r.WaitFor(target, "the Pods that it has asked for")
	}
	return r
}

// blind is for an autoscaler that gets no metrics.
func blind(c *rule.Context, active answer.Condition, target *object.Object) (r rule.Result) {
	sort := strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(active.Reason, "FailedGet"), "Metric"), "Container")
	if strings.Contains(active.Message, "missing request") {
		cause := failing(c, active, "Give every container of its target, sidecars too, a request for that resource")
		if target != nil {
			cause = pods.Injected(c, target, active.Message, cause)
		}
		r.AddCause(cause)
		return r
	}
	if group := metricsAPIs[sort]; group != "" {
		var apis []*object.Object
		c.Aside(func(c *rule.Context) { apis, _ = c.List(c.Object.Peer(object.APIService, "", "")) })
		apis = slices.DeleteFunc(slices.Clone(apis), func(api *object.Object) bool { return api.Name[strings.Index(api.Name, ".")+1:] != group })
		if r = readiness.Follow(c, apis...); r.Decided() {
			return r
		}
		if r = calls.Behind(c, serversOf(c, apis), "metrics"); r.Decided() {
			r.AtMost(answer.Likely)
			return r
		}
		if len(apis) == 0 && strings.Contains(active.Message, "could not find the requested resource") {
			r.AddCause(failing(c, active, "Install a server for "+group+": nothing in the cluster serves that API"))
			r.Causes[0].Actor, r.Causes[0].Title = answer.Operator, "Nothing serves "+group
			return r
		}
	}
	// Pods that are not ready give no metrics.
	if target != nil && c.Engine.HasReason(c, target) {
		r.WaitFor(target, "metrics from its Pods")
	} else if c.Lasted(c.Object, active.Since, settleTime) {
		r.AddCause(failing(c, active, "Correct the metric that it asks for, or check the server that should have it").AtMost(answer.Likely))
	}
	return r
}

// serversOf returns the workloads behind aggregated APIs.
func serversOf(c *rule.Context, apis []*object.Object) (all []*object.Object) {
	if !network.Known(c.Reader) {
		return nil
	}
	c.Aside(func(c *rule.Context) {
		for _, api := range c.WithBodies(apis) {
			if service, _ := c.GetFull(api.Peer(object.Service, fields.Text(api, "spec.service.namespace"), fields.Text(api, "spec.service.name"))); service != nil {
				all = append(all, traffic.BackingOf(c, service).Workloads...)
			}
		}
	})
	return all
}

func failing(c *rule.Context, condition answer.Condition, fix string) finding.Finding {
	o := c.Object
	return finding.Finding{
		Code: answer.AutoscalerFailing, Object: c.Self(), Actor: answer.User, Confidence: answer.Certain, Title: o.String() + " cannot scale", Detail: "cannot scale",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s cannot scale: %s", o, report.Summary(condition.Message)), Evidence: []string{fields.Describe(condition)},
				Next: []action.Step{{Text: fix, Command: action.Kubectl(o.Key(), "describe")}},
			}
		},
	}
}

func atLimit(c *rule.Context, limited answer.Condition) finding.Finding {
	o := c.Object
	return finding.Finding{
		Code: answer.AutoscalerAtLimit, Object: c.Self(), Actor: answer.User, Confidence: answer.Certain, Title: o.String() + " is at its maximum", Detail: "wants more than its maximum",
		Text: func() finding.Text {
			summary := fmt.Sprintf("%s wants more Pods than its maximum of %s.", o, fields.Text(o, "spec.maxReplicas"))
			for _, metric := range fields.Get(o, "status.currentMetrics.#.resource").Array() {
				name := metric.Get("name").Str
				if used := metric.Get("current.averageUtilization"); used.Exists() {
					summary += fmt.Sprintf(" They use %d%% of their %s request, and its target is %s%%.", used.Int(), name, fields.Text(o, `spec.metrics.#(resource.name=="`+gjson.Escape(name)+`").resource.target.averageUtilization`))
				}
			}
			return finding.Text{Summary: summary, Evidence: []string{fields.Describe(limited)}, Next: []action.Step{action.Edit(o.Key(), "Raise maxReplicas, or find out why the load has grown")}}
		},
	}
}
