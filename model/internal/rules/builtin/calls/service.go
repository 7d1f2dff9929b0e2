package calls

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// ToBackend walks from the Pods that carry a route's traffic, which may not be known, to a port of a Service.
func ToBackend(c *rule.Context, carriers []*object.Object, service *object.Object, port corev1.ServicePort, tell bool) (best Way) {
	if len(carriers) == 0 {
		w := walker{Context: c, tell: tell}
		w.toPort(service, port)
		return w.Way
	}
	// Several programs may share an address, and one that gets through is enough.
	for i, carrier := range carriers {
		w := walker{Context: c, from: network.EndOf(c.Reader, carrier, network.AnyPod(c.Reader, carrier)), tell: tell}
		if w.toPort(service, port); i == 0 || len(w.Breaks) < len(best.Breaks) {
			best = w.Way
		}
	}
	return best
}

// Needed is what a way comes to, for something that is known to need it.
func Needed(c *rule.Context, way Way, what string) (r rule.Result) {
	for _, b := range way.Breaks {
		r.Merge(b.result(what))
		r.Since = fields.Latest(b.Since, c.Object.Created)
	}
	if !r.Decided() {
		return Behind(c, way.Callees, what)
	}
	return r
}

// Exposed is the rule of a Service that clients outside the cluster use.
func Exposed(c *rule.Context) rule.Result {
	if kind := corev1.ServiceType(fields.Text(c.Object, "spec.type")); kind != corev1.ServiceTypeLoadBalancer && kind != corev1.ServiceTypeNodePort {
		return rule.Result{}
	}
	return noPortWorks(c)
}

// Asked is the rule of a Service that a person asks about, and so needs.
func Asked(c *rule.Context) (r rule.Result) {
	if r = noPortWorks(c); r.Decided() || !network.Known(c.Reader) {
		return r
	}
	c.Aside(func(c *rule.Context) {
		if backing := traffic.BackingOf(c, c.Object); len(backing.Serving) > 0 {
			r = Behind(c, backing.Workloads, "its Pods' own calls")
		}
	})
	return r
}

// noPortWorks asks for all ports, since charts often list one that is switched off.
func noPortWorks(c *rule.Context) (r rule.Result) {
	if c.EnsureBody(c.Object) != answer.Found || !network.Known(c.Reader) || len(object.As[corev1.Service](c.Object).Spec.Selector) == 0 || len(traffic.BackingOf(c, c.Object).Serving) == 0 {
		return r
	}
	for _, port := range object.As[corev1.Service](c.Object).Spec.Ports {
		way := ToBackend(c, nil, c.Object, port, false)
		if len(way.Breaks) == 0 || way.Breaks[0].Cause == nil {
			return rule.Result{}
		}
		r.Merge(way.Breaks[0].result(""))
		r.Since = way.Breaks[0].Since
	}
	return r
}

// Reach walks one call for a person who asks. To is nil for a host.
func Reach(c *rule.Context, to *object.Object, q answer.Reach) (r rule.Result, trace rule.Trace, verdict answer.Reachability) {
	from := c.Object
	c.EnsureBody(from)
	w := walker{Context: c, from: callerOf(c, workload.Top(c.Reader, from), podOf(c, from), "").end, tell: true, protocol: cmp.Or(q.Protocol, corev1.ProtocolTCP)}
	target := report.Address{Host: q.Host, Port: q.Port}
	switch {
	case !network.Known(c.Reader):
		w.unknown(from, "this recording was made before holdup kept ports and policies")
	case to == nil:
		w.toAddress(target)
	case to.Type.Kind == object.Service:
		target.Host = to.Name + "." + to.Namespace + ".svc"
		w.toAddress(target)
	default:
		target.Host = to.Name
		w.toWorkload(to, podOf(c, to), q.Port)
	}
	if verdict = answer.Open; w.Unknown {
		verdict = answer.MayBeReached
	}
	for _, b := range w.Breaks {
		if !b.NeedsError {
			verdict = answer.Blocked
			r.Merge(b.result(target.String()))
		}
	}
	return r, rule.Trace{Hops: w.Hops, Passes: w.Passes, NotChecked: notChecked(c, append(w.Callees, from))}, verdict
}

func podOf(c *rule.Context, w *object.Object) *object.Object {
	if w.Type.Kind == object.Pod {
		return w
	}
	return network.AnyPod(c.Reader, w)
}
