package routes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// entriesOf returns where the traffic of a route enters: the Ingress itself, or its Gateways.
func entriesOf(c *rule.Context) (entries []*object.Object) {
	if c.Object.Type.Kind == fields.Ingress || c.Object.Type.Kind == fields.Gateway {
		return []*object.Object{c.Object}
	}
	for _, key := range parentsOf(c.Object) {
		if gateway, _ := c.GetFull(key); gateway != nil {
			entries = append(entries, gateway)
		}
	}
	return entries
}

func carriersOf(c *rule.Context) (carriers []*object.Object) {
	for _, entry := range entriesOf(c) {
		carriers = append(carriers, provider.Carriers(c.Reader, entry)...)
	}
	return carriers
}

// wayTo walks from the context's route to a port of a backend, by number or by name.
func wayTo(c *rule.Context, service *object.Object, port string, tell bool) calls.Way {
	ports := object.As[corev1.Service](service).Spec.Ports
	at := slices.IndexFunc(ports, func(p corev1.ServicePort) bool {
		return port == "" || port == p.Name || port == strconv.Itoa(int(p.Port))
	})
	if at < 0 {
		at = slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return port == p.TargetPort.String() })
	}
	if at < 0 {
		return calls.Way{}
	}
	var carriers []*object.Object
	// Finding them reads every workload, so a list does that only where a policy could matter.
	if policies, _ := c.List(service.Peer(fields.NetworkPolicy, service.Namespace, "")); len(policies) > 0 || tell {
		carriers = carriersOf(c)
	}
	return calls.ToBackend(c, carriers, service, ports[at], tell)
}

// Controller finds that the controller of an Ingress or a Gateway is down. One that only sets up a cloud's balancer
// matters only until that has an address.
func Controller(c *rule.Context) (r rule.Result) {
	o := c.Object
	if c.EnsureBody(o); !network.Known(c.Reader) {
		return r
	}
	c.Aside(func(c *rule.Context) {
		class := provider.ClassOf(c.Reader, o)
		if class == nil {
			return
		}
		w := provider.OfClass(c.Reader, class)
		if w == nil || !providers.IsDown(c, w) {
			return
		}
		if health.Of(o).State != answer.Healthy || slices.Contains(provider.Carriers(c.Reader, o), w) {
			down := providers.Down(c, w, "the controller of "+class.String())
			r.WaitsFor, r.Since = "its controller", fields.Latest(down.Since, o.Created)
			r.AddCause(down)
		}
	})
	return r
}

// Trace is the trace of an Ingress, a route or a Gateway.
func Trace(c *rule.Context) rule.Trace {
	t, route := &calls.Tracer{Context: c}, c.Object
	if !network.Known(c.Reader) {
		return t.Trace
	}
	for _, entry := range entriesOf(c) {
		traceEntry(t, entry)
	}
	for _, b := range backendsOf(route) {
		start := fmt.Sprintf("%s %s → Service %s:%s", route.Type.Name, route.Name, b.service.Name, b.port)
		service, presence := c.GetFull(b.service)
		switch {
		case presence == answer.Absent:
			t.Hop(route, answer.HopBroken, "%s: it does not exist", start)
		case service == nil:
			t.Hop(route, answer.HopUnknown, "%s: it cannot be read", start)
		case len(portsOf(service)) == 0:
			t.Hop(service, answer.HopUnknown, "%s: it is another name for %s", start, fields.Text(service, "spec.externalName"))
		case b.port != "" && !slices.Contains(portsOf(service), b.port):
			t.Hop(service, answer.HopBroken, "%s: it has no such port", start)
		default:
			t.Way(start, wayTo(c, service, b.port, true))
			t.Upstream(carriersOf(c), service)
		}
	}
	t.NotChecked = append(t.NotChecked, "public DNS, and any load balancer in front")
	return t.Finish()
}

func traceEntry(t *calls.Tracer, entry *object.Object) {
	name, carriers := entry.Type.Name+" "+entry.Name, provider.Carriers(t.Reader, entry)
	if h := health.Of(entry); entry.Type.Kind == fields.Gateway && h.State == answer.Failing {
		t.Hop(entry, answer.HopBroken, "%s reports %s", name, report.Summary(cmp.Or(h.Message, h.Reason)))
	}
	if entry.Type.Kind == fields.Ingress && !hasAddress(entry) {
		if len(unclaimed(t.Context)) > 0 {
			t.Hop(entry, answer.HopUnknown, "%s has no address and no class, and no class is the default: most controllers then ignore it", name)
			return
		} else if len(carriers) > 0 {
			t.Hop(entry, answer.HopUnknown, "%s has no address, so nothing shows that its controller has taken it on", name)
		}
	}
	for _, w := range carriers {
		if providers.IsDown(t.Context, w) {
			t.Hop(w, answer.HopBroken, "%s, which carries the traffic of %s, has no ready Pod", w, name)
		} else {
			t.Hop(w, answer.HopOK, "%s carries the traffic of %s", w, name)
		}
	}
	if len(carriers) == 0 {
		t.Hop(entry, answer.HopUnknown, "the Pods that carry the traffic of %s are not known, nor whether policies admit them", name)
	}
}

// expiring waits for a Secret whose certificate expires, where the user lets that be read.
func expiring(c *rule.Context, key object.Key) (r rule.Result) {
	if c.ReadsSecrets() {
		if secret, _ := c.Get(key); secret != nil && c.Engine.HasReason(c, secret) {
			r.WaitFor(secret, "its TLS certificate")
		}
	}
	return r
}

// Gateway is the rule of a Gateway. What it reports itself is read as for any custom resource.
func Gateway(c *rule.Context) rule.Result {
	r := Controller(c)
	fields.Each(fields.Get(c.Object, "spec"), "listeners.tls.certificateRefs", func(ref gjson.Result) {
		if key, is := target(c.Object, ref, object.Secret); is {
			r.Merge(expiring(c, key))
		}
	})
	return r
}
