package builtin

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

var (
	rangeReads    = reads.All(reads.Fields(fields.ServiceCIDR, "spec.cidrs"), reads.Fields(fields.IPAddress, "spec.parentRef.namespace,name"))
	balancerReads = reads.Watch(object.Service, "spec.type,loadBalancerClass", "status.loadBalancer")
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
func addressesInRange(c *rule.Context) (r rule.Result) {
	cidrs, _ := c.ListFull(c.Object.Peer(fields.ServiceCIDR, "", ""))
	addresses, _ := c.List(c.Object.Peer(fields.IPAddress, "", ""))
	for _, o := range addresses {
		address, err := netip.ParseAddr(o.Name)
		if err != nil || o.Labels.Get("ipaddress.kubernetes.io/managed-by") != "ipallocator.k8s.io" || !inRange(c.Object, address) ||
			slices.ContainsFunc(cidrs, func(other *object.Object) bool { return !c.Deleting(other) && inRange(other, address) }) {
			continue
		}
		c.EnsureBody(o)
		user, _ := c.Get(o.Peer(object.Service, fields.Text(o, "spec.parentRef.namespace"), fields.Text(o, "spec.parentRef.name")))
		if user == nil {
			user = o
		}
		common.UsedBy(c, &r, user, "has an address in its range")
	}
	if !r.Decided() && c.Object.Deletion != nil {
		common.InProgressUntil(c, &r, c.Object.Deletion.Requested.Add(cidrGrace), "its grace period to end")
	}
	return r
}

func balancerWithoutAddress(c *rule.Context) (r rule.Result) {
	c.EnsureBody(c.Object)
	service := object.As[corev1.Service](c.Object)
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
		return r
	}
	if r = common.Helpers(c); r.Decided() {
		return r
	}
	cause, warnings := common.NoAddress(c.Self()), c.Warnings(c.Object)
	if len(warnings) == 0 { // nothing says why
		cause = cause.AtMost(answer.Likely)
	}
	r.AddCause(cause.Amend(func(text *finding.Text) {
		if len(warnings) > 0 {
			text.Summary += " " + report.Summary(warnings[0].Message)
		}
		for _, warning := range warnings[:min(len(warnings), 3)] {
			text.Evidence = append(text.Evidence, fields.DescribeEvent(warning))
		}
		if class := service.Spec.LoadBalancerClass; class != nil {
			text.Evidence = append(text.Evidence, "Only a controller for the class "+*class+" acts on it")
		}
	}))
	return r
}

func deadAPI(c *rule.Context) (r rule.Result) {
	if cause, dead := gates.DeadAPI(c.Reader, c.Object); dead {
		r.Since = fields.Condition(c.Object, "Available").Since
		r.AddCause(cause)
	}
	return r
}

func deadWebhook(c *rule.Context) (r rule.Result) {
	r.AddCause(gates.DeadHooks(c.Reader, c.Object)...)
	return r
}

func webhookReaches(c *rule.Context, namespace string) bool {
	return gates.Reaches(c.Reader, c.Object, namespace)
}
