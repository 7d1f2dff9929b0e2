package builtin

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// cidrGrace is how long the controller lets API servers' allocators catch up.
const cidrGrace = 10 * time.Second

func inRange(cidr *object.Object, address netip.Addr) bool {
	return slices.ContainsFunc(object.As[struct{ Spec struct{ CIDRs []string } }](cidr).Spec.CIDRs, func(text string) bool {
		prefix, err := netip.ParsePrefix(text)
		return err == nil && prefix.Contains(address)
	})
}

// addressesInRange holds a ServiceCIDR while a Service has an address that lies in no other.
func addressesInRange(c *engine.Case) {
	cidrs, _ := c.ListWhole(c.Object.Peer(fields.ServiceCIDR, "", ""))
	addresses, _ := c.List(c.Object.Peer(fields.IPAddress, "", ""))
	for _, o := range addresses {
		address, err := netip.ParseAddr(o.Name)
		if err != nil || o.Labels.Get("ipaddress.kubernetes.io/managed-by") != "ipallocator.k8s.io" || !inRange(c.Object, address) ||
			slices.ContainsFunc(cidrs, func(other *object.Object) bool { return !c.Deleting(other) && inRange(other, address) }) {
			continue
		}
		c.Fill(o)
		user, _ := c.Get(o.Peer(object.Service, fields.Text(o, "spec.parentRef.namespace"), fields.Text(o, "spec.parentRef.name")))
		if user == nil {
			user = o
		}
		c.UsedBy(user, "has an address in its range")
	}
	if !c.Decided() && c.Object.Deletion != nil {
		c.InProgressUntil(c.Object.Deletion.Requested.Add(cidrGrace), "its grace period to end")
	}
}

func balancerWithoutAddress(c *engine.Case) {
	c.Fill(c.Object)
	service := object.As[corev1.Service](c.Object)
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
		return
	}
	cause := c.NoAddress(c.Self())
	for i, warning := range c.Warnings(c.Object) {
		if i == 0 {
			cause.Summary += " " + engine.Complaint{Text: warning.Message}.Gist()
		}
		if i < 3 {
			cause.Evidence = append(cause.Evidence, engine.Reported(warning))
		}
	}
	if class := service.Spec.LoadBalancerClass; class != nil {
		cause.Evidence = append(cause.Evidence, "Only a controller for the class "+*class+" acts on it")
	}
	c.Blame(cause)
}

func deadAPI(c *engine.Case) {
	if cause, dead := c.Gate().DeadAPI(c.Object); dead {
		c.Since(fields.Condition(c.Object, "Available").Since)
		c.Blame(cause)
	}
}

func deadWebhook(c *engine.Case) {
	if cause, dead := c.Gate().DeadHooks(c.Object); dead {
		cause.Evidence = slices.Concat(answer.List[string]{"It matches deletes or updates, so it will block the next deletion that it sees"}, cause.Evidence)
		c.Blame(cause)
	}
}
