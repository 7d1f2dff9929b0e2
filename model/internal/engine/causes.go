package engine

import (
	"fmt"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
)

// This file words the causes that several systems share.

// Elsewhere is the cause for an object in a cluster that is not in view. Owner is what --target-context calls it.
func (c *Case) Elsewhere(ref answer.Ref, owner string) answer.Cause {
	step := answer.Step{
		Text:    "Name the other cluster with --target-context, to follow the chain there",
		Command: c.Commands.Holdup(c.Object.Key(), "why", "--target-context", owner+"=CONTEXT"),
	}
	if ref.Cluster != "" {
		step = answer.Step{Text: "Mend access to the --target-context " + ref.Cluster, Command: c.Commands.On(ref.Key(), "get")}
	}
	return answer.Cause{
		Code: answer.OtherCluster, Object: ref, Confidence: answer.Likely, Next: []answer.Step{step},
		Title: "Waits in another cluster (" + owner + ")", Detail: "is not in view",
		Summary: fmt.Sprintf("%s waits for %s, in a cluster that is not in view.", c.Object, ref),
	}
}

// AsksUser is the cause for an object that is blocked on purpose.
func (c *Case) AsksUser(ref answer.Ref, evidence ...string) answer.Cause {
	return answer.Cause{
		Code: answer.UserActionRequired, Object: ref, Confidence: answer.Certain, Evidence: evidence,
		Title: ref.Kind + " waits for its owner", Detail: "is in state Warning",
		Summary: ref.String() + " is blocked on purpose until its owner cleans up what still depends on it.",
		Next:    []answer.Step{{Text: "Ask its owner to clean up what its status names", Command: c.Commands.On(ref.Key(), "describe")}},
	}
}

// NoAddress is the cause for a Service of type LoadBalancer that has no ingress.
func (c *Case) NoAddress(service answer.Ref) answer.Cause {
	return answer.Cause{
		Code: answer.LoadBalancerPending, Object: service, Confidence: answer.Certain, Title: "Load balancer has no address", Detail: "has no IP or hostname",
		Summary: service.String() + " is of type LoadBalancer, and has no IP or hostname.", Evidence: []string{"status.loadBalancer.ingress is empty"},
		Next: []answer.Step{{
			Text: "Mend what its warnings name; with none, check that a load balancer controller runs", Command: c.Commands.On(service.Key(), "describe"),
		}},
	}
}

// KeptOnPurpose is the cause, in a preflight, for objects that their owner is set to leave.
func (c *Case) KeptOnPurpose(setting string, left []answer.Ref) answer.Cause {
	cause := answer.Cause{
		Code: answer.Orphaned, Object: c.Self(), Actor: answer.Nobody, Confidence: answer.Certain, Title: "Set to keep its objects", Detail: "keeps its objects",
		Summary: c.Object.String() + " would leave its objects behind, by intent: " + setting + ".", Evidence: []string{setting},
	}
	if len(left) > 0 {
		cause.Evidence = append(cause.Evidence, "Left behind: "+fields.Some(left, 2*maxNotes))
	}
	return cause
}
