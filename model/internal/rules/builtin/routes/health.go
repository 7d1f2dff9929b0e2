package routes

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/object"
)

// Health needs every backend to serve, and the word of the route's controller where that gives one.
func Health(c *rule.Context) answer.Health {
	route := c.Object
	for _, b := range backendsOf(route) {
		service, _ := c.GetFull(b.service)
		if service == nil {
			return answer.Health{State: answer.HealthUnknown, Message: "its backend " + b.service.String() + " cannot be read"}
		}
		if h := traffic.EndpointHealth(c.About(service)); h.State != answer.Healthy && h.Reason != health.NeverHasStatus {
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
