package argocd

import (
	"fmt"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

var liveReads = reads.All(readiness.Reads, reads.Fields(application,
	"spec.destination.server,name", "status.resources.group,version,kind,namespace,name", "status.resources.health.status,message", "status.health.lastTransitionTime"))

type liveBody struct {
	Spec struct {
		Destination struct{ Server, Name string }
	}
	Status struct {
		Health struct {
			Status             string
			LastTransitionTime fields.Time
		}
		Resources []struct {
			Group, Version, Kind, Namespace, Name string
			Health                                struct{ Status, Message string }
		}
	}
}

// unhealthy follows an Application to the objects that make it so. A failed sync or comparison is left to the conventions.
func unhealthy(c *rule.Context) (r rule.Result) {
	c.EnsureBody(c.Object)
	type summary struct{ Health struct{ Status string } }
	if state := object.Summary[struct{ Status summary }](c.Object).Status.Health.Status; state != "Degraded" && state != "Progressing" && state != "Missing" {
		return r
	}
	app := object.As[liveBody](c.Object)
	cluster, visible := c.Object.Type.Cluster, true
	if to := app.Spec.Destination; to.Name != "in-cluster" && !strings.HasPrefix(to.Server, "https://kubernetes.default.svc") {
		cluster, _ = c.Target(c.Object.Namespace+"/"+c.Object.Name, c.Object.Name, to.Name)
		visible = cluster != ""
	}
	r.Since = app.Status.Health.LastTransitionTime.Time
	for _, resource := range app.Status.Resources {
		// From version 3, Argo CD no longer writes each object's health here.
		if resource.Health.Status == "Healthy" {
			continue
		}
		ref := answer.Ref{Cluster: cluster, APIVersion: strings.TrimPrefix(resource.Group+"/"+resource.Version, "/"), Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
		if visible {
			if member, _ := c.Get(ref.Key()); member != nil && c.Engine.HasReason(c, member) {
				r.WaitFor(member, "its "+member.Type.Name)
				continue
			}
		}
		if resource.Health.Status == "Degraded" {
			r.AddFallback(degraded(c, ref, resource.Health.Message, visible))
		} else if app.Status.Health.Status == "Progressing" && !r.Since.IsZero() && c.PassedFor(c.Object, r.Since.Add(progressTime)) {
			r.AddFallback(unfinished(c, ref, resource.Health.Status == "Progressing", resource.Health.Message, visible)...)
		}
	}
	return r
}

func degraded(c *rule.Context, ref answer.Ref, message string, visible bool) finding.Finding {
	step := common.TargetStep(c.Object, ref, c.Object.Name)
	if visible {
		ref, step = c.Ref(ref.Key()), action.Step{Text: "Look at the object", Command: action.Kubectl(ref.Key(), "describe")}
	}
	return finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: ref, Actor: answer.User, Confidence: answer.Certain, Title: ref.String() + " is degraded", Detail: "is reported Degraded",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  strings.TrimSuffix(fmt.Sprintf("%s reports %s as Degraded: %s", c.Object, ref, report.Summary(message)), ": "),
				Evidence: []string{"Its status.resources has the health Degraded"}, Next: []action.Step{step},
			}
		},
	}
}

// progressTime is how long an Application may be Progressing.
const progressTime = 30 * time.Minute

// unfinished is the finding, if any, for an object that Argo CD waits for, and that has no fault of its own.
func unfinished(c *rule.Context, ref answer.Ref, reported bool, message string, visible bool) []finding.Finding {
	cause := degraded(c, ref, message, visible)
	cause.Confidence, cause.Title, cause.Detail = answer.Likely, ref.String()+" does not finish", "is reported Progressing"
	var ingress *object.Object
	if visible && ref.Key().Kind == fields.Ingress {
		ingress, _ = c.GetFull(ref.Key())
	}
	lacksAddress := ingress != nil && !fields.Get(ingress, "status.loadBalancer.ingress.0").Exists()
	if !reported && !lacksAddress {
		return nil
	}
	return []finding.Finding{cause.Amend(func(text *finding.Text) {
		text.Summary, text.Evidence = strings.TrimSuffix(fmt.Sprintf("%s waits for %s to be healthy: %s", c.Object, ref, report.Summary(message)), ": "), []string{"Its health has been Progressing for over 30 minutes"}
		if lacksAddress {
			text.Summary = fmt.Sprintf("%s waits for an address in the status of %s, and its controller writes none.", c.Object, ref)
			text.Next = []action.Step{{Text: "Set the Ingress controller to publish its address, or give Argo CD a health check for Ingresses that needs none"}}
		}
	})}
}
