// Package calls follows a call from its address to the Pods that answer it: the name, the Service and its port, the
// endpoints, and the policies on both sides.
package calls

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields that this package reads.
var Reads = reads.All(traffic.ServiceReads, reads.Optional(network.Reads, rbac.Reads, zeroReads))

// Break is one thing that stops a call: a cause, or else a Service whose own chain tells why it has no ready Pod.
type Break struct {
	Cause *finding.Finding
	Down  *object.Object
	Since time.Time
	// Text is that of its hop.
	Text string
	// OfName is set where the caller would get no address, and Drops where its packets would vanish.
	OfName, Drops bool
	// NeedsError is set where only an error shows that it is one.
	NeedsError bool
}

// Way is what the objects show of one call.
type Way struct {
	Hops   []answer.Hop
	Breaks []Break
	// Service is where the address leads, and Callees are the workloads behind that.
	Service *object.Object
	Callees []*object.Object
	// Outside is set for an address that is not the cluster's, and Unknown where a hop inside it is.
	Outside, Unknown bool
	// Passes are the other objects that decide it, such as policies.
	Passes []*object.Object
}

// walker makes a Way. Without tell it leaves out the hops that are not broken, which no list shows.
type walker struct {
	*rule.Context
	Way
	// from is nil where the Pods that make the call are not known.
	from     *network.End
	protocol corev1.Protocol
	tell     bool
	// source completes "… names it".
	source string
	// author is the object that holds the address, where that is not the caller.
	author *object.Object
}

func (w *walker) ok(o *object.Object, format string, args ...any) {
	if w.tell {
		w.Hops = append(w.Hops, answer.Hop{Object: answer.RefTo(o), State: answer.HopOK, Text: fmt.Sprintf(format, args...)})
	}
}

func (w *walker) unknown(o *object.Object, format string, args ...any) {
	w.Unknown = true
	w.untold(o, format, args...)
}

// untold is a hop that the objects cannot show, and that takes nothing from what they do.
func (w *walker) untold(o *object.Object, format string, args ...any) {
	if w.ok(o, format, args...); w.tell {
		w.Hops[len(w.Hops)-1].State = answer.HopUnknown
	}
}

func (w *walker) broken(b Break) {
	hop := answer.Hop{State: answer.HopBroken, Text: b.Text}
	if b.Cause == nil {
		hop.Object = answer.RefTo(b.Down)
	} else if hop.Object = b.Cause.Object; b.NeedsError {
		hop.State, w.Unknown = answer.HopUnknown, true
	}
	w.Breaks, w.Hops = append(w.Breaks, b), append(w.Hops, hop)
}

// toAddress walks a call to a host, by name or by IP.
func (w *walker) toAddress(to report.Address) {
	found := network.Resolve(w.Reader, w.from, to.Host)
	if found.AsksDNS {
		w.toDNS()
	}
	if found.Via != nil {
		w.Passes = append(w.Passes, found.Via)
	}
	switch found.Answer {
	case network.IsService:
		w.ok(found.Service, "%s leads to %s", to.Host, found.Service)
		w.toService(found.Service, to.Port)
	case network.IsUnknown:
		w.unknown(w.from.Workload, "where %s leads cannot be told, since the Services or its resolver cannot be read", to.Host)
	case network.IsOutside:
		w.toOutside(found.Host, to.Port)
	default:
		w.broken(w.unresolved(to, found))
	}
}

func (w *walker) toOutside(host string, port int) {
	ip, _ := netip.ParseAddr(host)
	// A proxy names the address of the Pod that it chose. Only Pods in trouble have bodies, and those are the ones that matter.
	if pod := podAt(w.Reader, w.from.Workload.Type.Cluster, ip); pod != nil {
		w.toWorkload(workload.Top(w.Reader, pod), pod, port)
		return
	}
	w.Outside = true
	w.cross(w.from, network.Outside(ip), network.Port{Number: number(port), Protocol: w.protocol}, host)
	w.untold(w.from.Workload, "%s is outside the cluster, where holdup cannot look", host)
}

func number(port int) int32 { return int32(port) } //nolint:gosec // every reader holds a port to 16 bits

type podsByIP string

func podAt(r *query.Reader, cluster string, ip netip.Addr) *object.Object {
	if !ip.IsValid() {
		return nil
	}
	return query.Memo(r, podsByIP(cluster), func(r *query.Reader) map[string]*object.Object {
		index := map[string]*object.Object{}
		for pod := range r.Store().Within(object.Key{Cluster: cluster, Kind: object.Pod}) {
			if (r.Origin() != object.Live || workload.Troubled(pod)) && pod.Body != nil && !network.SpecOf(pod).HostNetwork && !workload.Finished(pod) {
				index[fields.Text(pod, "status.podIP")] = pod
			}
		}
		return index
	})[ip.String()]
}

// toWorkload walks a call that goes straight to a Pod.
func (w *walker) toWorkload(callee, pod *object.Object, port int) {
	w.Callees = append(w.Callees, callee)
	w.EnsureTroubledPods(callee.Key())
	to, all := network.EndOf(w.Reader, callee, pod), workload.Owned(w.Reader, callee)
	if callee == pod {
		all = []*object.Object{pod}
	}
	switch {
	case slices.ContainsFunc(all, func(pod *object.Object) bool { return pods.Serves(w.Context, pod) }):
		w.ok(callee, "%s has a ready Pod", callee)
	case fields.Text(callee, "spec.replicas") == "0":
		w.atZero(callee)
	default:
		w.down(callee, callee.String()+" has no ready Pod")
	}
	ports := []network.Port{{Number: number(port), Protocol: w.protocol}}
	if port == 0 && len(to.Ports) > 0 {
		ports[0] = network.Port{Number: to.Ports[0].ContainerPort, Protocol: to.Ports[0].Protocol}
	} else if port != 0 && !to.Listens(ports[0]) {
		w.untold(callee, "it declares %s; whether it listens on %s cannot be told", to.DescribePorts(), ports[0])
	}
	w.cross(w.from, to, ports[0], callee.Name)
}

// toService walks a call to one port of a Service. With no port, it takes the one that gets furthest.
func (w *walker) toService(service *object.Object, port int) {
	w.Service = service
	ports := slices.DeleteFunc(slices.Clone(object.As[corev1.Service](service).Spec.Ports), func(p corev1.ServicePort) bool {
		return port != 0 && (p.Port != number(port) || w.protocol != "" && cmp.Or(p.Protocol, corev1.ProtocolTCP) != w.protocol)
	})
	switch {
	case network.Headless(service) && (port != 0 || len(ports) == 0):
		w.toPort(service, corev1.ServicePort{Port: number(port), Protocol: w.protocol})
	case len(ports) == 0 && port == 0:
		w.unknown(service, "%s has no port", service)
	case len(ports) == 0:
		w.broken(w.lacksPort(service, port))
	default:
		var best *walker
		for _, p := range ports {
			tried := *w
			tried.Hops, tried.Breaks, tried.Passes = slices.Clip(w.Hops), slices.Clip(w.Breaks), slices.Clip(w.Passes)
			if tried.toPort(service, p); best == nil || len(tried.Breaks) < len(best.Breaks) {
				best = &tried
			}
		}
		*w = *best
	}
}

// toPort walks from a port of a Service to its Pods.
func (w *walker) toPort(service *object.Object, port corev1.ServicePort) {
	w.Service, port.Protocol = service, cmp.Or(port.Protocol, corev1.ProtocolTCP)
	if len(object.As[corev1.Service](service).Spec.Selector) == 0 {
		w.toEndpoints(service, port)
		return
	}
	backing := traffic.BackingOf(w.Context, service)
	w.Callees = backing.Workloads
	switch {
	case len(backing.Serving) > 0:
	case backing.AtZero() != nil:
		w.atZero(backing.AtZero())
	case len(backing.Workloads) > 0 && fields.Get(service, "spec.publishNotReadyAddresses").Bool() && !network.Headless(service):
		w.down(backing.Workloads[0], fmt.Sprintf("%s sends calls to Pods that are not ready", service))
	default:
		w.down(service, fmt.Sprintf("%s has no ready Pod", service))
	}
	const most = 4
	for _, callee := range backing.Workloads[:min(len(backing.Workloads), most)] {
		to := network.EndOf(w.Reader, callee, backing.Pods[callee])
		arrives, matches := w.targetPort(service, port, to)
		if len(backing.Serving) > 0 && matches {
			w.ok(callee, "%s:%d → %d of %d Pods of %s, port %s", service.Name, port.Port, w.countOf(callee, backing.Serving), w.countOf(callee, backing.Selected), callee.Name, arrives)
		}
		if matches {
			w.cross(w.from, to, arrives, service.Name)
		}
	}
}

// countOf counts a workload's Pods, where that is told.
func (w *walker) countOf(callee *object.Object, all []*object.Object) (count int) {
	if !w.tell {
		return 0
	}
	for _, pod := range all {
		if workload.Top(w.Reader, pod) == callee {
			count++
		}
	}
	return count
}

// targetPort returns the port on which a call arrives, and whether the Pods may have it.
func (w *walker) targetPort(service *object.Object, port corev1.ServicePort, to *network.End) (network.Port, bool) {
	arrives, name := network.Port{Number: cmp.Or(port.TargetPort.IntVal, port.Port), Protocol: port.Protocol}, port.TargetPort.StrVal
	matches := func() bool {
		if name != "" {
			arrives.Number = to.Named(name, port.Protocol)
			return arrives.Number != 0
		}
		return to.Silent != "" || to.Listens(arrives) || len(to.Ports) == 0 || network.Headless(service)
	}
	// Only a Pod shows the ports of a sidecar that was injected.
	if !matches() && to.Pod != nil {
		if w.EnsureBody(to.Pod) != answer.Found {
			w.unknown(service, "the ports of %s cannot be read", to.Pod)
			return arrives, false
		}
		if to.Spec = network.SpecOf(to.Pod); !matches() {
			w.mismatch(service, port, to)
		}
	}
	return arrives, matches()
}

// toEndpoints is for a Service whose addresses someone else writes, as those of the API server's are.
func (w *walker) toEndpoints(service *object.Object, port corev1.ServicePort) {
	var ip netip.Addr
	arrives := network.Port{Number: cmp.Or(port.TargetPort.IntVal, port.Port), Protocol: port.Protocol}
	if w.tell || w.from != nil && isIsolated(w.Reader, w.from) {
		w.Reader.Aside(func(r *query.Reader) {
			all, _ := r.List(service.Peer(fields.EndpointSlice, service.Namespace, ""))
			for _, slice := range all {
				if slice.Labels.Get(discoveryv1.LabelServiceName) == service.Name && r.EnsureBody(slice) == answer.Found {
					ip, _ = netip.ParseAddr(fields.Text(slice, "endpoints.0.addresses.0"))
					arrives.Number = cmp.Or(number(int(fields.Get(slice, "ports.0.port").Int())), arrives.Number)
				}
			}
		})
	}
	w.cross(w.from, network.Outside(ip), arrives, service.Name)
	w.untold(service, "%s selects no Pods; what answers at its endpoints cannot be told", service)
}

func isIsolated(r *query.Reader, end *network.End) bool {
	policies, _ := network.Isolating(r, end)
	return slices.ContainsFunc(policies, func(p network.Policy) bool { return p.Isolates(end, network.Egress) })
}

// down is the hop to something that has no ready Pod. It is broken only where a chain says why.
func (w *walker) down(o *object.Object, text string) {
	if causes, since := w.Engine.Beneath(w.Context, o); len(causes) > 0 {
		w.broken(Break{Down: o, Since: since, Text: text + ": " + causes[0].Title, OfName: network.Headless(o)})
	} else {
		w.unknown(o, "%s that holdup can see", text)
	}
}

// toDNS walks the call that comes before every call by name.
func (w *walker) toDNS() {
	cluster, port := w.from.Workload.Type.Cluster, network.Port{Number: 53, Protocol: corev1.ProtocolUDP}
	dns := &walker{Context: w.Context, from: w.from, protocol: corev1.ProtocolUDP, tell: w.tell}
	service := network.DNS(w.Reader, cluster)
	switch {
	case !isIsolated(w.Reader, w.from) && service == nil:
		return
	case service == nil:
		dns.cross(w.from, network.UsualDNS(w.from), port, "DNS")
	case provider.HasNodeCache(w.Reader, cluster) && isIsolated(w.Reader, w.from):
		dns.toNodeCache(service, port)
	default:
		dns.toService(service, 53)
	}
	for _, b := range dns.Breaks {
		if b.Cause == nil || b.Cause.Code == answer.ScaledToZero {
			if len(dns.Callees) == 0 || slices.Contains(dns.Callees, w.from.Workload) {
				continue
			}
			b.Cause, b.Text = new(providers.Down(w.Context, dns.Callees[0], "the cluster's DNS")), "the cluster's DNS has no ready Pod"
			b.Down = nil
		}
		b.OfName = true
		w.broken(b)
	}
	w.Passes = append(w.Passes, dns.Passes...)
	if at := slices.IndexFunc(dns.Hops, func(hop answer.Hop) bool { return hop.State == answer.HopUnknown }); at >= 0 && len(dns.Breaks) == 0 {
		dns.Hops[at].Text = "DNS: " + dns.Hops[at].Text
		w.Hops = append(w.Hops, dns.Hops[at])
	} else if len(dns.Breaks) == 0 && service != nil {
		w.ok(service, "it can ask the cluster's DNS, which has a ready Pod")
	}
	w.Unknown = w.Unknown || dns.Unknown
}

// nodeCacheAddress is the one that Kubernetes' own manifest gives the cache. It also answers at the address of the DNS Service.
var nodeCacheAddress = netip.MustParseAddr("169.254.20.10")

// toNodeCache goes to an address of the Node, which no selector of Pods admits. Some network plugins make an exception.
func (w *walker) toNodeCache(service *object.Object, port network.Port) {
	serviceAddress, _ := netip.ParseAddr(fields.Text(service, "spec.clusterIP"))
	cache := network.Outside(nodeCacheAddress)
	if crossing := network.Cross(w.Reader, w.from, cache, port); crossing.Decision == network.Denied && network.Cross(w.Reader, w.from, network.Outside(serviceAddress), port).Decision == network.Denied {
		b := blocked(w.from, cache, port, "the Node's DNS cache", crossing.Denying()...)
		b.NeedsError = true
		w.broken(b)
		return
	}
	w.unknown(service, "the Nodes run a DNS cache, and whether its policies let it ask that cannot be told")
}

// short names the end of a call as people do.
func (w Way) short(address report.Address) string {
	if w.Service != nil {
		address.Host = w.Service.Name
	}
	return address.String()
}

// result is what a break comes to. What is the address, for the link of the chain.
func (b Break) result(what string) (r rule.Result) {
	if b.Cause != nil {
		r.AddCause(*b.Cause)
		r.Causes[0].Since, r.WaitsFor = b.Since, what
	} else {
		r.WaitFor(b.Down, what)
	}
	return r
}
