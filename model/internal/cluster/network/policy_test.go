package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

var policyType = &object.Type{Kind: fields.NetworkPolicy, Version: "v1", Namespaced: true}

func policyWith(t testing.TB, namespace string, spec networkingv1.NetworkPolicySpec) Policy {
	body, err := json.Marshal(networkingv1.NetworkPolicy{Spec: spec})
	if err != nil {
		t.Fatal(err)
	}
	return PolicyOf(&object.Object{Type: policyType, Namespace: namespace, Name: "p", Body: object.NewBody(string(body), "")})
}

// podEnd is a Pod with the label pod=NAME, in a namespace with ns=NAMESPACE. It has port 80 as "serve-80".
func podEnd(namespace, name, ip string) *End {
	return &End{
		Workload: &object.Object{Name: name}, Namespace: namespace, Labels: labels.Set{"pod": name}, NamespaceLabels: labels.Set{"ns": namespace, corev1.LabelMetadataName: namespace},
		Spec: &Spec{Ports: []corev1.ContainerPort{{Name: "serve-80", ContainerPort: 80, Protocol: corev1.ProtocolTCP}}}, IP: func() netip.Addr { return netip.MustParseAddr(ip) },
	}
}

// grid is that of Kubernetes' conformance tests, three Pods in each of three namespaces, and one address outside.
func grid() map[string]*End {
	ends := map[string]*End{"out": Outside(netip.MustParseAddr("192.0.2.1"))}
	for i, namespace := range []string{"x", "y", "z"} {
		for j, name := range []string{"a", "b", "c"} {
			ends[namespace+name] = podEnd(namespace, name, fmt.Sprintf("10.0.%d.%d", i, j+1))
		}
	}
	return ends
}

func decide(policies []Policy, from, to *End, port Port) Decision {
	return min(Rule(policies, Egress, from, to, port).Decision, Rule(policies, Ingress, from, to, port).Decision)
}

// TestDocumentedPolicies has the situations of Kubernetes' documentation and of its conformance tests. Each is about x/a.
func TestDocumentedPolicies(t *testing.T) {
	const all, onA = "out xb xc ya yb yc za zb zc", "podSelector: {matchLabels: {pod: a}}, "
	for name, c := range map[string]struct {
		specs []string
		port  Port
		// callers may call x/a, and it may call callees.
		callers, callees string
	}{
		"no policy":                        {nil, Port{}, all, all},
		"deny ingress":                     {[]string{"podSelector: {}, policyTypes: [Ingress]"}, Port{}, "", "out ya yb yc za zb zc"},
		"deny egress":                      {[]string{onA + "policyTypes: [Egress]"}, Port{}, all, ""},
		"an empty rule allows all":         {[]string{onA + "ingress: [{}]", onA + "policyTypes: [Ingress]"}, Port{}, all, all},
		"egress rules imply both types":    {[]string{onA + "egress: [{}]"}, Port{}, "", all},
		"rules of an unlisted type":        {[]string{onA + "policyTypes: [Ingress], ingress: [{}], egress: [{ports: [{port: 1}]}]"}, Port{}, all, all},
		"a Pod selector is local":          {[]string{onA + "ingress: [{from: [{podSelector: {matchLabels: {pod: b}}}]}]"}, Port{}, "xb", all},
		"every namespace is not outside":   {[]string{onA + "ingress: [{from: [{namespaceSelector: {}}]}]"}, Port{}, "xb xc ya yb yc za zb zc", all},
		"one peer needs both":              {[]string{onA + "ingress: [{from: [{namespaceSelector: {matchLabels: {ns: 'y'}}, podSelector: {matchLabels: {pod: b}}}]}]"}, Port{}, "yb", all},
		"two peers need either":            {[]string{onA + "ingress: [{from: [{namespaceSelector: {matchLabels: {ns: 'y'}}}, {podSelector: {matchLabels: {pod: b}}}]}]"}, Port{}, "xb ya yb yc", all},
		"expressions":                      {[]string{onA + "ingress: [{from: [{namespaceSelector: {matchExpressions: [{key: ns, operator: NotIn, values: [x, z]}]}}]}]"}, Port{}, "ya yb yc", all},
		"the name label":                   {[]string{onA + "ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: z}}}]}]"}, Port{}, "za zb zc", all},
		"another port":                     {[]string{onA + "ingress: [{ports: [{port: 81}]}]"}, Port{}, "", all},
		"policies add up":                  {[]string{onA + "ingress: [{ports: [{port: 81}]}]", onA + "ingress: [{ports: [{port: 80}]}]"}, Port{}, all, all},
		"a named port":                     {[]string{onA + "ingress: [{ports: [{port: serve-80}]}]"}, Port{}, all, all},
		"a named port is the callee's":     {[]string{onA + "policyTypes: [Egress], egress: [{ports: [{port: serve-80}]}]"}, Port{}, all, "xb xc ya yb yc za zb zc"},
		"TCP is the default":               {[]string{onA + "ingress: [{ports: [{port: 80}]}]"}, Port{80, corev1.ProtocolUDP}, "", all},
		"a protocol with every port":       {[]string{onA + "ingress: [{ports: [{protocol: SCTP}]}]"}, Port{9, corev1.ProtocolSCTP}, all, all},
		"a range has its end":              {[]string{onA + "ingress: [{ports: [{port: 70, endPort: 80}]}]"}, Port{}, all, all},
		"a block with an exception":        {[]string{onA + "policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 10.0.0.0/16, except: [10.0.1.0/24]}}]}]"}, Port{}, all, "xb xc za zb zc"},
		"another block lifts an exception": {[]string{onA + "policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 10.0.2.0/24, except: [10.0.2.1/32]}}]}, {to: [{ipBlock: {cidr: 10.0.2.1/32}}]}]"}, Port{}, all, "za zb zc"},
		"both sides have to allow":         {[]string{onA + "ingress: [{}]", "podSelector: {matchLabels: {pod: b}}, policyTypes: [Egress]"}, Port{}, "out xc ya yb yc za zb zc", all},
	} {
		var policies []Policy
		for _, text := range c.specs {
			var spec networkingv1.NetworkPolicySpec
			if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec); err != nil {
				t.Fatal(name, err)
			}
			policies = append(policies, policyWith(t, "x", spec))
		}
		var callers, callees []string
		ends, port := grid(), cmp.Or(c.port, Port{80, corev1.ProtocolTCP})
		for other := range strings.FieldsSeq(all) {
			if decide(policies, ends[other], ends["xa"], port) == Allowed {
				callers = append(callers, other)
			}
			if decide(policies, ends["xa"], ends[other], port) == Allowed {
				callees = append(callees, other)
			}
		}
		if got, want := fmt.Sprint(callers, callees), fmt.Sprint(strings.Fields(c.callers), strings.Fields(c.callees)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) selector(key string, values ...string) *metav1.LabelSelector {
	return pick(d, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: map[string]string{key: pick(d, values...)}})
}

func (d dice) rule() (peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
	for range d.IntN(3) {
		pods, namespaces := d.selector("pod", "a", "b", "c"), d.selector("ns", "x", "y", "z")
		block := &networkingv1.IPBlock{CIDR: pick(d, "0.0.0.0/0", "10.0.0.0/16", "10.0.1.0/24"), Except: pick(d, nil, []string{"10.0.1.2/32"})}
		peers = append(peers, pick(d, networkingv1.NetworkPolicyPeer{PodSelector: pods}, networkingv1.NetworkPolicyPeer{NamespaceSelector: namespaces},
			networkingv1.NetworkPolicyPeer{PodSelector: pods, NamespaceSelector: namespaces}, networkingv1.NetworkPolicyPeer{IPBlock: block}))
	}
	for range d.IntN(3) {
		port := networkingv1.NetworkPolicyPort{Protocol: pick(d, nil, new(corev1.ProtocolUDP)), Port: pick(d, nil, new(intstr.FromInt32(79)), new(intstr.FromInt32(80)), new(intstr.FromString("serve-80")))}
		if port.Port != nil && port.Port.Type == intstr.Int {
			port.EndPort = pick(d, nil, new(int32(81)))
		}
		ports = append(ports, port)
	}
	return peers, ports
}

func (d dice) spec() networkingv1.NetworkPolicySpec {
	spec := networkingv1.NetworkPolicySpec{PodSelector: *d.selector("pod", "a", "b", "c"), PolicyTypes: pick(d, []Direction{Ingress}, []Direction{Egress}, []Direction{Ingress, Egress})}
	for range d.IntN(3) {
		d.addRules(&spec)
	}
	return spec
}

func (d dice) addRules(spec *networkingv1.NetworkPolicySpec) {
	from, ports := d.rule()
	spec.Ingress = append(slices.Clip(spec.Ingress), networkingv1.NetworkPolicyIngressRule{From: from, Ports: ports})
	to, ports := d.rule()
	spec.Egress = append(slices.Clip(spec.Egress), networkingv1.NetworkPolicyEgressRule{To: to, Ports: ports})
}

// bruteForce writes out every pair of an end and a port that each policy allows, and then looks the call up.
func bruteForce(all []networkingv1.NetworkPolicy, ends map[string]*End) func(from, to string, port Port) bool {
	isolated, allowed := map[string]bool{}, map[string]bool{}
	has := func(selector *metav1.LabelSelector, set labels.Labels) bool {
		for key, value := range cmp.Or(selector, &metav1.LabelSelector{}).MatchLabels {
			if set.Get(key) != value {
				return false
			}
		}
		return true
	}
	expand := func(p networkingv1.NetworkPolicy, own string, side Direction, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
		for name, other := range ends {
			among := len(peers) == 0
			for _, peer := range peers {
				if block := peer.IPBlock; block != nil {
					among = among || netip.MustParsePrefix(block.CIDR).Contains(other.IP()) && (block.Except == nil || other.IP().String() != "10.0.1.2")
				} else if name != "out" {
					among = among || has(peer.PodSelector, other.Labels) && has(peer.NamespaceSelector, other.NamespaceLabels) && (peer.NamespaceSelector != nil || other.Namespace == p.Namespace)
				}
			}
			for _, port := range triedPorts {
				open := len(ports) == 0
				for _, listed := range ports {
					first := cmp.Or(listed.Port, &intstr.IntOrString{})
					named := first.StrVal != "" && port == Port{80, corev1.ProtocolTCP} && (side == Ingress || name != "out")
					open = open || (listed.Protocol == nil) == (port.Protocol == corev1.ProtocolTCP) &&
						(listed.Port == nil || named || first.IntVal == port.Number || listed.EndPort != nil && first.IntVal < port.Number && port.Number <= *listed.EndPort)
				}
				if among && open {
					allowed[fmt.Sprint(own, side, name, port)] = true
				}
			}
		}
	}
	for _, p := range all {
		for own, end := range ends {
			for _, side := range p.Spec.PolicyTypes {
				if end.Namespace != p.Namespace || !has(&p.Spec.PodSelector, end.Labels) {
					continue
				}
				isolated[own+string(side)] = true
				for i := range p.Spec.Ingress {
					if side == Ingress {
						expand(p, own, side, p.Spec.Ingress[i].From, p.Spec.Ingress[i].Ports)
					} else {
						expand(p, own, side, p.Spec.Egress[i].To, p.Spec.Egress[i].Ports)
					}
				}
			}
		}
	}
	return func(from, to string, port Port) bool {
		return (!isolated[from+"Egress"] || allowed[fmt.Sprint(from, Egress, to, port)]) && (!isolated[to+"Ingress"] || allowed[fmt.Sprint(to, Ingress, from, port)])
	}
}

var triedPorts = []Port{{79, corev1.ProtocolTCP}, {80, corev1.ProtocolTCP}, {81, corev1.ProtocolTCP}, {82, corev1.ProtocolTCP}, {80, corev1.ProtocolUDP}}

func TestRandomPolicies(t *testing.T) {
	ends, seen := grid(), map[Decision]int{}
	for seed := range uint64(200) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		var written []networkingv1.NetworkPolicy
		var policies, wider []Policy
		for range 1 + d.IntN(5) {
			p := networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: pick(d, "x", "y")}, Spec: d.spec()}
			written, policies = append(written, p), append(policies, policyWith(t, p.Namespace, p.Spec))
			d.addRules(&p.Spec)
			wider = append(wider, policyWith(t, p.Namespace, p.Spec))
		}
		truth, shuffled := bruteForce(written, ends), slices.Clone(policies)
		d.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		for from := range ends {
			for to := range ends {
				for _, port := range triedPorts {
					got := decide(policies, ends[from], ends[to], port)
					switch seen[got]++; {
					case got != decision(truth(from, to, port)):
						t.Fatalf("seed %d, %s to %s:%s: got %d, and brute force does not", seed, from, to, port, got)
					case got != decide(shuffled, ends[from], ends[to], port):
						t.Fatalf("seed %d, %s to %s:%s: the order matters", seed, from, to, port)
					case got > decide(wider, ends[from], ends[to], port):
						t.Fatalf("seed %d, %s to %s:%s: a further rule blocks it", seed, from, to, port)
					}
				}
			}
		}
	}
	if seen[Denied] < 5000 || seen[Allowed] < 5000 {
		t.Errorf("too few calls of one outcome: %v", seen)
	}
}
