package routes

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// This file is about an Ingress that has no address. Not every controller writes one, so that alone is no cause.

func hasAddress(o *object.Object) bool {
	return fields.Get(o, "status.loadBalancer.ingress.0").Exists()
}

func withoutAddress(c *rule.Context) (r rule.Result) {
	ingress, warnings := c.Object, c.Warnings(c.Object)
	if len(warnings) > 0 && !c.PassedFor(ingress, warnings[0].LastSeen.Add(common.RetryTime)) {
		r.Since = warnings[0].FirstSeen
		r.AddCause(notServed(c, warnings[0].Message, fields.DescribeEvent(warnings[0])))
		return r
	}
	if c.Engine.Thorough() && network.Known(c.Reader) {
		c.Aside(func(c *rule.Context) {
			if r = pendingBalancer(c); !r.Decided() {
				r = fromControllerLogs(c)
			}
		})
	}
	return r
}

// pendingBalancer waits for the Service of the Ingress's controller, whose address the controller would pass on.
func pendingBalancer(c *rule.Context) (r rule.Result) {
	if pod := Leader(c); pod != nil {
		for _, service := range relation.Selecting(c.Reader, pod, object.Service) {
			if fields.Text(service, "spec.type") == string(corev1.ServiceTypeLoadBalancer) && !hasAddress(service) && c.Engine.HasReason(c, service) {
				r.WaitFor(service, "the address of its controller")
			}
		}
	}
	return r
}

func notServed(c *rule.Context, message, quote string) finding.Finding {
	ingress := c.Object
	return finding.Finding{
		Code: answer.ControllerFailing, Object: c.Self(), Actor: answer.User, Confidence: answer.Likely,
		Title: "Ingress has no address: " + report.Signature(ingress.Name, message), Detail: "has no address",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s has no address, and its controller reports: %s", ingress, report.Summary(message)), Evidence: []string{quote},
				Next: []action.Step{{Text: "Fix what the error names; its controller then tries again", Command: action.Kubectl(ingress.Key(), "describe")}},
			}
		},
	}
}

// unclaimed returns the cluster's classes, for an Ingress that belongs to none. Some controllers still serve it.
func unclaimed(c *rule.Context) (classes []*object.Object) {
	if ingress := c.Object; provider.ClassName(ingress) == "" && provider.ClassOf(c.Reader, ingress) == nil && c.Serves(ingress.Type.Cluster, fields.IngressClass) {
		c.Aside(func(c *rule.Context) { classes, _ = c.ListFull(ingress.Peer(fields.IngressClass, "", "")) })
	}
	return classes
}

func fromControllerLogs(c *rule.Context) (r rule.Result) {
	if own := controllerOf(c, provider.ClassOf(c.Reader, c.Object)); own != nil {
		named, errs := said.InLog(c, own, "")
		if !named.Decided() && len(errs) > 0 {
			named.AddCause(notServed(c, errs[0].Text, errs[0].Quote))
		}
		return named
	}
	const mostLogs = 3
	classes := unclaimed(c)
	if len(classes) == 0 || len(classes) > mostLogs {
		return r
	}
	// A controller says once, and as no error of its own, that it leaves an Ingress alone. Each has to say so.
	var refusals []string
	for _, class := range classes {
		if lines := c.ReadLogAbout(cmp.Or(controllerOf(c, class), &controller.Result{}).Leader, ""); len(lines) > 0 && words.Of(lines[0].Text).Have(words.Error) {
			refusals = append(refusals, lines[0].Text)
		}
	}
	if len(refusals) == len(classes) {
		r.AddCause(withoutClass(c, classes, refusals[0]))
	}
	return r
}

func withoutClass(c *rule.Context, classes []*object.Object, line string) finding.Finding {
	ingress := c.Object
	return finding.Finding{
		Code: answer.ControllerMissing, Object: c.Self(), Actor: answer.User, Confidence: answer.Likely, Title: ingress.String() + " has no class", Detail: "has no class",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("No controller serves %s: it names no class, and no IngressClass is the default.", ingress),
				Evidence: []string{"A controller's log says: " + report.Summary(line), "The cluster has " + fields.Some(classes, 3)},
				Next:     []action.Step{action.Edit(ingress.Key(), "Set spec.ingressClassName, such as to "+classes[0].Name)},
			}
		},
	}
}

// controllerOf returns nil for no class, and for one whose workload is not known.
func controllerOf(c *rule.Context, class *object.Object) *controller.Result {
	if class == nil {
		return nil
	}
	w := provider.OfClass(c.Reader, class)
	if w == nil {
		return nil
	}
	all, _ := workload.Pods(c.Reader, w)
	return &controller.Result{Workload: w, Leader: workload.Leader(all, nil)}
}

// Leader returns the leading Pod of an Ingress's controller, or nil.
func Leader(c *rule.Context) *object.Object {
	return cmp.Or(controllerOf(c, provider.ClassOf(c.Reader, c.Object)), &controller.Result{}).Leader
}
