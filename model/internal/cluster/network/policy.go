package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

// This file evaluates NetworkPolicies, and looks nothing up.

// Direction is the side of a call on which a policy stands.
type Direction = networkingv1.PolicyType

// The directions.
const (
	Ingress = networkingv1.PolicyTypeIngress
	Egress  = networkingv1.PolicyTypeEgress
)

// Policy is a NetworkPolicy with its selectors converted. It has rules, perhaps none, for each direction that it isolates.
type Policy struct {
	*object.Object
	*compiled
}

type compiled struct {
	Selector metav1.LabelSelector
	pods     labels.Selector
	rules    map[Direction][]policyRule
}

type policyRule struct {
	peers []peer
	ports []networkingv1.NetworkPolicyPort
}

// peer is an ipBlock, or selectors. Where namespaces is nil, it is the policy's own.
type peer struct {
	pods, namespaces labels.Selector
	block            netip.Prefix
	except           []netip.Prefix
}

func (c *compiled) UnmarshalJSON(body []byte) error {
	var policy networkingv1.NetworkPolicy
	err := json.Unmarshal(body, &policy)
	spec := policy.Spec
	c.Selector, c.pods, c.rules = spec.PodSelector, relation.Selector(&spec.PodSelector), map[Direction][]policyRule{}
	// A manifest may lack the types, which the API server would fill in.
	if len(spec.PolicyTypes) == 0 {
		if spec.PolicyTypes = []Direction{Ingress}; len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, Egress)
		}
	}
	all := map[Direction][]policyRule{}
	for _, rule := range spec.Ingress {
		all[Ingress] = append(all[Ingress], policyRule{peersOf(rule.From), rule.Ports})
	}
	for _, rule := range spec.Egress {
		all[Egress] = append(all[Egress], policyRule{peersOf(rule.To), rule.Ports})
	}
	for _, direction := range spec.PolicyTypes {
		c.rules[direction] = all[direction]
	}
	return err
}

func peersOf(written []networkingv1.NetworkPolicyPeer) (peers []peer) {
	for _, w := range written {
		var p peer
		if w.IPBlock != nil {
			p.block, _ = netip.ParsePrefix(w.IPBlock.CIDR)
			for _, text := range w.IPBlock.Except {
				except, _ := netip.ParsePrefix(text)
				p.except = append(p.except, except)
			}
		} else if p.pods = relation.Selector(cmp.Or(w.PodSelector, &metav1.LabelSelector{})); w.NamespaceSelector != nil {
			p.namespaces = relation.Selector(w.NamespaceSelector)
		}
		peers = append(peers, p)
	}
	return peers
}

// PolicyOf reads a NetworkPolicy, which must have its body.
func PolicyOf(o *object.Object) Policy { return Policy{o, object.As[compiled](o)} }

// Isolates reports whether the policy limits an end's calls in one direction.
func (p Policy) Isolates(end *End, direction Direction) bool {
	_, listed := p.rules[direction]
	return listed && end.Workload != nil && end.Namespace == p.Namespace && p.pods.Matches(end.Labels)
}

// Decision is three-valued, since labels, addresses and ports may not be known. More allows more.
type Decision int

// The decisions.
const (
	Denied Decision = iota
	Undecided
	Allowed
)

func decision(allowed bool) Decision {
	if allowed {
		return Allowed
	}
	return Denied
}

// Ruling is what the policies of one side say of a call.
type Ruling struct {
	Decision
	Direction Direction
	// Isolating are the policies that select the end. By is the one that admits the call, if one does.
	Isolating []Policy
	By        Policy
}

// Rule applies to a call the policies of the caller, for Egress, or else those of the callee. Others are passed over.
func Rule(policies []Policy, direction Direction, from, to *End, port Port) Ruling {
	own, other := sides(direction, from, to)
	ruling := Ruling{Direction: direction}
	for _, p := range policies {
		if !p.Isolates(own, direction) {
			continue
		}
		ruling.Isolating = append(ruling.Isolating, p)
		for _, rule := range p.rules[direction] {
			if d := min(rule.admitsPort(to, port), rule.admitsPeer(p.Namespace, other)); d > ruling.Decision {
				ruling.Decision, ruling.By = d, p
			}
		}
	}
	if len(ruling.Isolating) == 0 {
		ruling.Decision = Allowed
	}
	return ruling
}

func sides(direction Direction, from, to *End) (own, other *End) {
	if direction == Egress {
		return from, to
	}
	return to, from
}

func (r policyRule) admitsPort(to *End, port Port) Decision {
	best := decision(len(r.ports) == 0)
	for _, p := range r.ports {
		switch {
		case *cmp.Or(p.Protocol, new(corev1.ProtocolTCP)) != port.Protocol:
		case p.Port == nil:
			return Allowed
		case port.Number == 0:
			best = max(best, Undecided)
		case p.Port.Type == intstr.String:
			best = max(best, decision(to.Named(p.Port.StrVal, port.Protocol) == port.Number))
		default:
			best = max(best, decision(p.Port.IntVal <= port.Number && port.Number <= *cmp.Or(p.EndPort, &p.Port.IntVal)))
		}
	}
	return best
}

func (r policyRule) admitsPeer(namespace string, end *End) Decision {
	best := decision(len(r.peers) == 0)
	for _, p := range r.peers {
		if best != Allowed {
			best = max(best, p.admits(namespace, end))
		}
	}
	return best
}

func (p peer) admits(namespace string, end *End) Decision {
	switch {
	case end.HostNetwork:
		return Undecided
	case p.pods == nil:
		return p.covers(end)
	case end.Workload == nil || !p.pods.Matches(end.Labels):
		return Denied
	}
	return p.selectsNamespace(namespace, end)
}

func (p peer) selectsNamespace(own string, end *End) Decision {
	if p.namespaces == nil {
		return decision(end.Namespace == own)
	}
	if end.NamespaceLabels != nil {
		return decision(p.namespaces.Matches(end.NamespaceLabels))
	}
	if requirements, _ := p.namespaces.Requirements(); slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName }) {
		return Undecided
	}
	return decision(p.namespaces.Matches(labels.Set{corev1.LabelMetadataName: end.Namespace}))
}

func (p peer) covers(end *End) Decision {
	if p.block.Bits() == 0 && len(p.except) == 0 && p.block.Addr().Is4() {
		return Allowed
	}
	ip := end.IP()
	if !ip.IsValid() {
		return Undecided
	}
	return decision(p.block.Contains(ip) && !slices.ContainsFunc(p.except, func(except netip.Prefix) bool { return except.Contains(ip) }))
}

// Nearest describes the rule that comes closest to admitting a call that was denied. It is empty if there is no rule.
func (r Ruling) Nearest(from, to *End, port Port) (text string) {
	_, other := sides(r.Direction, from, to)
	best := -1
	for _, p := range r.Isolating {
		for i, rule := range p.rules[r.Direction] {
			score := 0
			if rule.admitsPeer(p.Namespace, other) != Denied {
				score += 4
			}
			if rule.admitsPort(to, port) != Denied {
				score += 2
			}
			if slices.ContainsFunc(rule.peers, func(each peer) bool {
				return each.pods != nil && other.Workload != nil && (each.pods.Matches(other.Labels) || each.selectsNamespace(p.Namespace, other) == Allowed)
			}) {
				score++
			}
			if score > best {
				best, text = score, fmt.Sprintf("%s rule %d of %s admits only %s", strings.ToLower(string(r.Direction)), i+1, p.Name, rule.describe(p.Namespace))
			}
		}
	}
	return text
}

func (r policyRule) describe(namespace string) string {
	var peers, ports []string
	for _, p := range r.peers {
		peers = append(peers, p.describe(namespace))
	}
	for _, p := range r.ports {
		text := "any"
		if p.Port != nil {
			text = p.Port.String()
		}
		if p.EndPort != nil {
			text += fmt.Sprint("-", *p.EndPort)
		}
		ports = append(ports, strings.TrimSuffix(text+"/"+string(*cmp.Or(p.Protocol, new(corev1.ProtocolTCP))), "/TCP"))
	}
	if len(ports) == 0 {
		return fields.Some(peers, 3)
	}
	return strings.TrimPrefix(fields.Some(peers, 3)+" on port "+fields.Some(ports, 4), " on ")
}

func (p peer) describe(namespace string) string {
	if p.pods == nil {
		return strings.TrimSuffix(p.block.String()+" except "+fields.Some(p.except, 3), " except ")
	}
	pods := strings.TrimSuffix("Pods with "+p.pods.String(), " with ")
	if p.namespaces == nil {
		return pods + " in " + namespace
	} else if name, exact := p.namespaces.RequiresExactMatch(corev1.LabelMetadataName); exact {
		return pods + " in " + name
	}
	return pods + strings.TrimSuffix(" in namespaces with "+p.namespaces.String(), " with ")
}
