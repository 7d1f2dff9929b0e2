// Package common holds the findings and waits that the rules of several kinds share.
package common

import (
	"fmt"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// LogStep points to the log of the object's controller.
func LogStep(o *object.Object) action.Step {
	return action.Step{Text: "Check its controller's logs", Command: action.Holdup(o.Key(), "logs")}
}

// TargetStep is the step that makes another cluster visible. Owner is what --target-context calls it.
func TargetStep(from *object.Object, ref answer.Ref, owner string) action.Step {
	if ref.Cluster != "" {
		return action.Step{Text: "Fix access to the --target-context " + ref.Cluster, Command: action.Kubectl(ref.Key(), "get")}
	}
	return action.Step{
		Text:    "Name the other cluster with --target-context, to follow the chain there",
		Command: action.Holdup(from.Key(), "why", "--target-context", owner+"=CONTEXT"),
	}
}

// OtherCluster is the finding for an object in a cluster that is not visible.
func OtherCluster(c *rule.Context, ref answer.Ref, owner string) finding.Finding {
	return finding.Finding{
		Code: answer.OtherCluster, Object: ref, Confidence: answer.Likely, Title: "Waits in another cluster (" + owner + ")", Detail: "is not visible",
		Text: func() finding.Text {
			return finding.Text{
				Summary: fmt.Sprintf("%s waits for %s, in a cluster that is not visible.", c.Object, ref), Next: []action.Step{TargetStep(c.Object, ref, owner)},
			}
		},
	}
}

// AsksUser is the finding for an object that is blocked on purpose.
func AsksUser(ref answer.Ref, evidence ...string) finding.Finding {
	return finding.Finding{
		Code: answer.UserActionRequired, Object: ref, Confidence: answer.Certain, Title: ref.Kind + " waits for its owner", Detail: "is in state Warning",
		Text: func() finding.Text {
			return finding.Text{
				Summary: ref.String() + " is blocked on purpose until its owner cleans up what still depends on it.", Evidence: evidence,
				Next: []action.Step{{Text: "Ask its owner to clean up what its status names", Command: action.Kubectl(ref.Key(), "describe")}},
			}
		},
	}
}

// NoAddress is the finding for a Service of type LoadBalancer that has no ingress.
func NoAddress(service answer.Ref) finding.Finding {
	return finding.Finding{
		Code: answer.LoadBalancerPending, Object: service, Confidence: answer.Certain, Title: "Load balancer has no address", Detail: "has no IP or hostname",
		Text: func() finding.Text {
			return finding.Text{
				Summary: service.String() + " is of type LoadBalancer, and has no IP or hostname.", Evidence: []string{"status.loadBalancer.ingress is empty"},
				Next: []action.Step{{
					Text: "Fix what its warnings name; with none, check that a load balancer controller runs", Command: action.Kubectl(service.Key(), "describe"),
				}},
			}
		},
	}
}

// KeptOnPurpose is the finding, in a preflight, for objects that their owner is set to leave.
func KeptOnPurpose(c *rule.Context, setting string, left []answer.Ref) finding.Finding {
	return finding.Finding{
		Code: answer.Orphaned, Object: c.Self(), Actor: answer.Nobody, Confidence: answer.Certain, Title: "Set to keep its objects", Detail: "keeps its objects",
		Text: func() finding.Text {
			text := finding.Text{Summary: c.Object.String() + " would leave its objects behind, on purpose: " + setting + ".", Evidence: []string{setting}}
			if len(left) > 0 {
				text.Evidence = append(text.Evidence, "Left behind: "+fields.Some(left, 2*rule.MaxNotes))
			}
			return text
		},
	}
}

// Leftover is the finding for a finalizer that its controller no longer removes.
func Leftover(c *rule.Context, summary, evidence string, next ...action.Step) finding.Finding {
	return finding.Finding{
		Code: answer.ControllerMissing, Object: c.Self(), Confidence: answer.Likely, Title: "No controller for " + c.Finalizer,
		Text: func() finding.Text { return finding.Text{Summary: summary, Evidence: []string{evidence}, Next: next} },
	}
}
