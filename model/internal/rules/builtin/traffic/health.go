package traffic

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

// ServiceHealth needs a Pod or an endpoint that serves, since a Service's status tells of neither.
func ServiceHealth(c *rule.Context) answer.Health {
	if own := health.Of(c.Object); own.State == answer.Progressing {
		return own
	}
	return endpointHealth(c)
}

func endpointHealth(c *rule.Context) answer.Health {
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
		c.EnsureTroubledPods(service.Key())
		selected, _ := relation.Matching(c.Reader, service.Peer(object.Pod, service.Namespace, ""), relation.SelectorOf(service))
		if slices.ContainsFunc(selected, func(pod *object.Object) bool { return pods.Serves(c, pod) && (pod.Body != nil || !c.HasGaps()) }) {
			return answer.Health{State: answer.Healthy, Reason: "HasEndpoints"}
		}
		if behind := meantFor(c); len(behind) > 0 && !slices.ContainsFunc(behind, func(w *object.Object) bool { return workload.ProgressOf(w).Wanted > 0 }) {
			waiting.State, waiting.Message = answer.Suspended, waiting.Message+": "+behind[0].String()+" is scaled to zero"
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

// RouteHealth needs every backend to serve, and the word of the route's controller where that gives one.
func RouteHealth(c *rule.Context) answer.Health {
	route := c.Object
	for _, b := range backendsOf(route) {
		service, _ := c.GetFull(b.service)
		if service == nil {
			return answer.Health{State: answer.HealthUnknown, Message: "its backend " + b.service.String() + " cannot be read"}
		}
		if h := endpointHealth(c.About(service)); h.State != answer.Healthy && h.Reason != health.NeverHasStatus {
			return h
		}
	}
	own := health.Of(route)
	switch {
	case own.State != answer.HealthUnknown:
		return own
	case route.Type.Kind != fields.Ingress:
		return answer.Health{State: answer.Progressing, Reason: health.NoStatusYet, Message: "no Gateway has accepted it"}
	case givesAddresses(c):
		return answer.Health{State: answer.Progressing, Reason: "NoAddress", Message: "it has no address, as other Ingresses of its class do"}
	}
	return answer.Health{State: answer.Healthy, Reason: "HasBackends"}
}

// givesAddresses reports whether the controller of an Ingress is seen to write addresses, which not all do.
func givesAddresses(c *rule.Context) (gives bool) {
	const class = "spec.ingressClassName"
	c.Aside(func(c *rule.Context) {
		gives = slices.ContainsFunc(c.Naming(c.Object.Peer(fields.Ingress, "", ""), class, fields.Text(c.Object, class)), func(other *object.Object) bool {
			return health.Of(other).State == answer.Healthy
		})
	})
	return gives
}
