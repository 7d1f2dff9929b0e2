package calls

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// cross applies the policies to a call. Callee names its end for people.
func (w *walker) cross(from, to *network.End, port network.Port, callee string) {
	if from == nil {
		return
	}
	crossing := network.Cross(w.Reader, from, to, port)
	for _, ruling := range crossing.Rulings {
		if w.tell {
			for _, p := range ruling.Isolating {
				w.Passes = append(w.Passes, p.Object)
			}
		}
	}
	switch crossing.Decision {
	case network.Undecided:
		w.unknown(cmp.Or(crossing.About, from.Workload), "%s", crossing.Doubt)
	case network.Allowed:
		if len(crossing.Rulings) == 0 {
			w.ok(from.Workload, "no NetworkPolicy isolates either end")
		}
		for _, ruling := range crossing.Rulings {
			w.ok(ruling.By.Object, "%s admits it as %s", ruling.By.Object, sideOf(ruling))
		}
	case network.Denied:
		denying := crossing.Denying()
		if len(denying) == 2 && denying[0].LastChanged() == denying[1].LastChanged() {
			w.broken(blocked(from, to, port, callee, denying...))
			return
		}
		for _, ruling := range denying {
			w.broken(blocked(from, to, port, callee, ruling))
		}
	}
}

func sideOf(ruling network.Ruling) string { return strings.ToLower(string(ruling.Direction)) }

// blocked is for one policy, which may deny a call on both sides.
func blocked(from, to *network.End, port network.Port, callee string, rulings ...network.Ruling) Break {
	policy, side, target := rulings[0].LastChanged(), sideOf(rulings[0]), strings.TrimSuffix(callee+":"+port.String(), ":0")
	if len(rulings) > 1 {
		side = "egress or ingress"
	}
	if port.Number == 53 {
		target = "DNS"
	}
	call, whom := from.Workload.Name+" → "+target, target
	if rulings[0].Direction == network.Ingress {
		whom = from.Workload.Name + " on port " + port.String()
	}
	return Break{Since: fields.LastEdit(policy), Drops: true, Text: fmt.Sprintf("no %s rule of %s admits %s", side, policy, whom), Cause: &finding.Finding{
		Code: answer.TrafficBlocked, Object: answer.RefTo(policy), Discriminator: from.Namespace + "/" + call, Confidence: answer.Likely,
		Title: fmt.Sprintf("Policy %s/%s blocks calls to %s", policy.Namespace, policy.Name, target), Detail: "admits no " + side + " for " + call,
		Text: func() finding.Text {
			text := finding.Text{Summary: fmt.Sprintf("%s blocks %s: no %s rule admits it.", policy, call, side)}
			// Text looks nothing up, and the decision has shown that no address admits the call.
			from, to := withoutIP(from), withoutIP(to)
			for i, ruling := range rulings {
				if nearest := ruling.Nearest(from, to, port); nearest != "" {
					text.Summary += " The nearest, " + strings.Replace(nearest, " admits ", ", admits ", 1) + "."
				}
				text.Evidence = append(text.Evidence, fmt.Sprintf("Isolated for %s by: %s", sideOf(ruling), fields.Some(ruling.Isolating, 4)))
				step := allow(from, to, port, ruling, policy, target)
				if i > 0 {
					step.Text, step.Role = "Then also allow it as "+sideOf(ruling), answer.Afterwards
				}
				text.Next = append(text.Next, step)
			}
			if to.Workload != nil && port.Number != 53 && strings.Contains(text.Summary, " port ") {
				text.Evidence = append(text.Evidence, fmt.Sprintf("A policy sees the Pod's port, %s, and not the Service's", port))
			}
			return text
		},
	}}
}

func withoutIP(end *network.End) *network.End {
	bare := *end
	if end.Workload != nil {
		bare.IP = func() netip.Addr { return netip.Addr{} }
	}
	return &bare
}

// allow is the smallest policy that admits the call on one side.
func allow(from, to *network.End, port network.Port, ruling network.Ruling, isolating *object.Object, target string) action.Step {
	step := action.Step{
		Text: fmt.Sprintf("Allow %s to reach %s", from.Workload.Name, target), OnlyIf: "the call is meant to be allowed",
		Affects: "a new policy admits this one call as " + sideOf(ruling) + ", and the others stay as they are",
	}
	own, other := to, from
	if ruling.Direction == network.Egress {
		own, other = from, to
	}
	peer := networkingv1.NetworkPolicyPeer{}
	if other.Workload != nil {
		if peer.PodSelector = new(selectorOf(other)); other.Namespace != own.Namespace {
			peer.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: other.Namespace}}
		}
	} else if ip := other.IP(); ip.IsValid() {
		peer.IPBlock = &networkingv1.IPBlock{CIDR: netip.PrefixFrom(ip, ip.BitLen()).String()}
	}
	// With no label to go by, a new policy would admit more than this call.
	if port.Number == 0 || peer.IPBlock == nil && (peer.PodSelector == nil || peer.PodSelector.Size() == 0) {
		return action.Edit(isolating.Key(), step.Text+", with a rule for its addresses and its port")
	}
	ports := []networkingv1.NetworkPolicyPort{{Protocol: &port.Protocol, Port: new(intstr.FromInt32(port.Number))}}
	if target == "DNS" {
		ports = append(ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: ports[0].Port})
	}
	// It must not select a Pod that is not isolated yet, or it would cut that off from all else.
	selector, isolated := selectorOf(own), network.PolicyOf(isolating).Selector
	selector.MatchLabels, selector.MatchExpressions = labels.Merge(selector.MatchLabels, isolated.MatchLabels), isolated.MatchExpressions
	spec := networkingv1.NetworkPolicySpec{PodSelector: selector, PolicyTypes: []network.Direction{ruling.Direction}}
	if peers := []networkingv1.NetworkPolicyPeer{peer}; ruling.Direction == network.Egress {
		spec.Egress = []networkingv1.NetworkPolicyEgressRule{{To: peers, Ports: ports}}
	} else {
		spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{From: peers, Ports: ports}}
	}
	name := strings.ToLower(notInName.ReplaceAllString(strings.Join([]string{"allow", from.Workload.Name, "to", target, sideOf(ruling)}, "-"), "-"))
	step.Action = action.Allow(isolating.Peer(fields.NetworkPolicy, own.Namespace, name), spec)
	return step
}

var notInName = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// selectorOf selects an end's Pods by the labels that outlast a rollout.
func selectorOf(end *network.End) metav1.LabelSelector {
	set := labels.Set{}
	for key, value := range fields.Get(end.Workload, "spec.selector.matchLabels").Map() {
		set[key] = value.Str
	}
	if len(set) == 0 || end.Workload.Type.Kind == fields.Job {
		all, isSet := end.Labels.(labels.Set)
		if !isSet {
			all = end.Pod.Labels.Map()
		}
		set = maps.Clone(all)
		maps.DeleteFunc(set, func(key, _ string) bool {
			return fields.Mentions(key, "-hash", "-uid", "generation") || end.Workload.Type.Kind == fields.CronJob && strings.HasSuffix(key, "job-name")
		})
	}
	return metav1.LabelSelector{MatchLabels: set}
}
