package traffic

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

// ServiceHealth needs a Pod or an endpoint that serves, since a Service's status tells of neither.
func ServiceHealth(c *rule.Context) answer.Health {
	if own := health.Of(c.Object); own.State == answer.Progressing {
		return own
	}
	return EndpointHealth(c)
}

// EndpointHealth is ServiceHealth, whatever the state of its load balancer.
func EndpointHealth(c *rule.Context) answer.Health {
	service := c.Object
	c.EnsureBody(service)
	spec, waiting := object.As[corev1.Service](service).Spec, answer.Health{State: answer.Progressing, Reason: "NoEndpoints", Message: service.String() + " has no ready endpoint"}
	switch {
	case spec.Type == corev1.ServiceTypeExternalName:
		return answer.Health{State: answer.HealthUnknown, Reason: health.NeverHasStatus}
	case len(spec.Selector) == 0:
		if gates.WithoutEndpoints(c.Reader, service) {
			return waiting
		}
	default:
		backing := BackingOf(c, service)
		if slices.ContainsFunc(backing.Serving, func(pod *object.Object) bool { return pod.Body != nil || !c.HasGaps() }) {
			return answer.Health{State: answer.Healthy, Reason: "HasEndpoints"}
		}
		if w := backing.AtZero(); w != nil {
			waiting.State, waiting.Message = answer.Suspended, waiting.Message+": "+w.String()+" is scaled to zero"
		}
		if !c.HasGaps() {
			return waiting
		}
	}
	if c.HasGaps() {
		return answer.Health{State: answer.HealthUnknown, Message: "the endpoints of " + service.String() + " cannot be read"}
	}
	return answer.Health{State: answer.Healthy, Reason: "HasEndpoints"}
}
