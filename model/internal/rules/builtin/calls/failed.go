package calls

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file follows a call that an error tells of.

// sameTime is how much later than its caller a callee may seem to have broken. Both times are estimates.
const sameTime = 10 * time.Minute

// caller is a workload, with what is known of the container that made a call.
type caller struct {
	*rule.Context
	end *network.End
	// from holds the container's variables. With no container, all count.
	from      *object.Object
	container string
	// ownOnly leaves out the variables that come from ConfigMaps.
	ownOnly bool
	// onBehalfOf is set for a controller. An address that it is not given itself comes from that object.
	onBehalfOf *object.Object
}

// callerOf needs a workload or a Pod with its body. The container may be empty.
func callerOf(c *rule.Context, w, pod *object.Object, container string) caller {
	from := w
	if pod != nil && pod.Body != nil {
		from = pod
	}
	end := network.EndOf(c.Reader, from, pod)
	end.Workload = w
	return caller{Context: c, end: end, from: from, container: container}
}

// declared returns the addresses that the caller is given, and the ConfigMaps that may hold more.
func (k caller) declared() (all []network.Declared, unread []string) {
	if !k.ownOnly {
		k.Reader.Aside(func(r *query.Reader) { all, unread = network.ConfiguredFor(r, k.from) })
	}
	all = network.Distinct(slices.Concat(network.DeclaredBy(k.from), all))
	return slices.DeleteFunc(all, func(d network.Declared) bool { return k.container != "" && d.Container != k.container }), unread
}

func (k caller) walk(to report.Address, source string, tell bool) Way {
	w := walker{Context: k.Context, from: k.end, source: source, tell: tell, protocol: corev1.ProtocolTCP}
	if source == inError {
		w.author = k.onBehalfOf
	}
	start := w
	// An address does not say its protocol.
	if w.toAddress(to); w.Service != nil && slices.ContainsFunc(object.As[corev1.Service](w.Service).Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == number(to.Port) }) &&
		slices.ContainsFunc(w.Breaks, func(b Break) bool {
			return b.Cause != nil && b.Cause.Object.UID == cmp.Or(w.author, k.end.Workload).UID && b.Cause.Code == answer.PortMismatch
		}) {
		w = start
		w.protocol = ""
		w.toAddress(to)
	}
	return w.Way
}

// inError is the source of an address that the caller is not known to be given.
const inError = "its error"

// named is a call of a caller, with its way.
type named struct {
	report.Address
	Way
	// source completes "… names it". declared is set where that is no error.
	source    string
	container string
	declared  bool
}

// declaredCalls leaves out a value that only looks like an address, and the calls by which replicas find each other.
func (k caller) declaredCalls(tell bool) (all []named) {
	declared, _ := k.declared()
	for _, d := range declared {
		if found := network.Resolve(k.Reader, k.end, d.Host); d.Guess && found.Service == nil && !k.Removed(found.Key) {
			continue
		}
		if way := k.walk(d.Address, d.Source(), tell); !slices.Contains(way.Callees, k.end.Workload) {
			all = append(all, named{d.Address, way, d.Source(), d.Container, true})
		}
	}
	return all
}

// callsOf returns the calls that an error may be about: the one that it names, or else all that are declared.
func (k caller) callsOf(call *report.Call, tell bool) []named {
	var outside *named
	for _, a := range call.Addresses {
		if a.Local() {
			continue
		}
		source := inError
		declared, _ := k.declared()
		if at := slices.IndexFunc(declared, func(d network.Declared) bool { return d.Host == a.Host }); at >= 0 {
			a.Port, source = cmp.Or(a.Port, declared[at].Port), declared[at].Source()
		}
		found := named{Address: a, Way: k.walk(a, source, tell), source: source}
		if !found.Outside {
			return []named{found}
		}
		// An error often gives a name and the address that it resolved to. Policies go by the one, and people by the other.
		switch {
		case outside == nil:
			outside = &found
		case a.IP().IsValid() && !outside.IP().IsValid():
			outside.Way, outside.Port = found.Way, cmp.Or(outside.Port, a.Port)
		case !a.IP().IsValid() && outside.IP().IsValid():
			outside.Host = a.Host
		}
	}
	if outside != nil {
		return []named{*outside}
	} else if len(call.Addresses) > 0 {
		return nil
	}
	return k.declaredCalls(tell)
}

// agrees reports whether a break would make a call fail in that way.
func agrees(b Break, failure report.Failure) bool {
	switch failure {
	case report.NoSuchHost, report.ResolverFails:
		return b.OfName
	case report.Refused:
		return !b.OfName || b.Down != nil || b.Cause.Code == answer.ScaledToZero
	case report.Unavailable:
		return b.Down != nil || b.Cause.Code == answer.ScaledToZero
	case report.BadCertificate:
		return false
	case report.TimedOut, report.NoAnswer:
	}
	return true
}

// explain finds the breaks that account for a call that has failed since a time. Those that came later do not.
func explain(call named, failure report.Failure, since time.Time) (r rule.Result) {
	for _, b := range call.Breaks {
		inherited := b.Cause == nil || b.Cause.Code == answer.ScaledToZero || b.Cause.Code == answer.ControllerDown
		if !agrees(b, failure) || inherited && !since.IsZero() && b.Since.After(since.Add(sameTime)) {
			continue
		}
		// Each side's policy needs its own fix. Of all else, the first is what the caller meets.
		if r.Decided() && (b.Cause == nil || b.Cause.Code != answer.TrafficBlocked || len(r.Causes) == 0 || r.Causes[0].Code != answer.TrafficBlocked) {
			break
		}
		found := b.result(call.short(call.Address))
		if b.Cause != nil && b.Cause.Code != answer.ControllerDown && !call.declared && failure != report.NoAnswer && (failure != report.Refused || b.Cause.Code != answer.TrafficBlocked) {
			found.Causes[0].Confidence = answer.Certain
		}
		r.Merge(found)
	}
	if call.declared {
		r.AtMost(answer.Likely)
	}
	return r
}

// FollowCall is for a call that a controller reports. It finds only what the objects show to be broken.
func FollowCall(c *rule.Context, from *object.Object, call report.Call, since time.Time) (r rule.Result) {
	if len(call.Addresses) == 0 || !network.Known(c.Reader) {
		return r
	}
	k := callerOf(c, from, network.AnyPod(c.Reader, from), "")
	k.onBehalfOf = c.Object
	for _, each := range k.callsOf(&call, false) {
		r.Merge(explain(each, call.Failure, since))
	}
	return r
}

// unexplained is for a call that fails, although the objects show nothing in its way. The line is the error.
func (k caller) unexplained(call named, failure report.Failure, line object.LogLine) (r rule.Result) {
	w, pod := k.end.Workload, k.end.Pod
	if failure != report.NoSuchHost && pod != nil && k.EnsureBody(pod) == answer.Found {
		supplies := []provider.Supply{provider.Network}
		if call.Service != nil {
			supplies = append(supplies, provider.Proxy)
		}
		for _, supply := range supplies {
			if down := providers.Failing(k.Context, supply, relation.NodeOf(pod)); down != nil && down.Object.UID != w.UID {
				r.AddCause(down.AtMost(answer.Likely))
				return r
			}
		}
	}
	if failure == report.ResolverFails && call.Outside {
		if r = k.throughDNS(); r.Decided() {
			return r
		}
	}
	way := k.walk(call.Address, call.source, true)
	summary, fix := "Nothing in the cluster explains that.", "Check that the program behind it listens on that port, and the network between the Nodes"
	var backSince time.Time
	switch {
	case way.Outside && (failure == report.NoSuchHost || failure == report.ResolverFails):
		summary, fix = "It is no name of the cluster.", "Check the name, and the DNS server that the cluster's forwards to"
	case way.Outside:
		summary, fix = "It is outside the cluster, and nothing in the cluster explains that.", "Check that it is up, and the firewalls and routes on the way to it"
	case way.Service != nil:
		if serving := traffic.BackingOf(k.Context, way.Service).Serving; len(serving) > 0 && k.EnsureBody(serving[0]) == answer.Found {
			backSince = fields.Condition(serving[0], "Ready").Since
		}
	}
	heals := !line.At.IsZero() && backSince.After(line.At)
	if heals {
		summary, fix = "What it calls has become ready since, so its next try may succeed.", "Wait for its next restart"
	}
	r.AddCause(finding.Finding{
		Code: answer.DependencyUnreachable, Object: answer.RefTo(w), Discriminator: call.String(), Confidence: answer.Likely, HealsAlone: heals,
		Title: "Calls to " + call.String() + " fail", Detail: "cannot reach " + call.String(),
		Text: func() finding.Text {
			text := finding.Text{
				Summary: fmt.Sprintf("%s cannot reach %s: the call %s. %s", w, call.Address, failure, summary),
				Next:    []action.Step{{Text: fix, Command: action.Holdup(w.Key(), "logs")}},
			}
			for _, hop := range way.Hops {
				text.Evidence = append(text.Evidence, map[bool]string{true: "Ruled out, since ", false: "Not ruled out: "}[hop.State == answer.HopOK]+hop.Text)
			}
			return text
		},
	})
	return r
}

func quoting(r rule.Result, line object.LogLine) rule.Result {
	r.Causes = slices.Clone(r.Causes)
	for i, cause := range r.Causes {
		r.Causes[i] = cause.WithFirstEvidence("The caller's log says: " + report.Summary(line.Text))
	}
	return r
}
