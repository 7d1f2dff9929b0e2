package network

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// Crossing is what all policies say of a call.
type Crossing struct {
	Decision
	// Rulings are those of the sides that are isolated.
	Rulings []Ruling
	// Doubt says why it is Undecided, and About is the object behind that, if there is one.
	Doubt string
	About *object.Object
	// Unenforced is set where the policies deny it, and the network plugin enforces none.
	Unenforced bool
}

type policyIndex struct {
	// byLabel has each policy that needs a label under one of those, so that an end is compared with few.
	byLabel  map[[2]string][]Policy
	others   []Policy
	keys     []string
	complete bool
}

type policiesKey object.Key

// Isolating returns the policies that may select an end, and whether all could be read.
func Isolating(r *query.Reader, end *End) (policies []Policy, complete bool) {
	if end.Workload == nil {
		return nil, true
	}
	within := end.Workload.Peer(fields.NetworkPolicy, end.Namespace, "")
	index := query.Memo(r, policiesKey(within), func(r *query.Reader) policyIndex {
		all, complete := r.ListFull(within)
		index := policyIndex{byLabel: map[[2]string][]Policy{}, complete: complete}
		for _, o := range all {
			p := PolicyOf(o)
			if len(p.Selector.MatchLabels) == 0 {
				index.others = append(index.others, p)
				continue
			}
			var rarest [2]string
			for key, value := range p.Selector.MatchLabels {
				if label := [2]string{key, value}; rarest[0] == "" || cmp.Or(len(index.byLabel[label])-len(index.byLabel[rarest]), strings.Compare(key, rarest[0])) < 0 {
					rarest = label
				}
			}
			if index.byLabel[rarest] = append(index.byLabel[rarest], p); !slices.Contains(index.keys, rarest[0]) {
				index.keys = append(index.keys, rarest[0])
			}
		}
		return index
	})
	policies = slices.Clip(index.others)
	for _, key := range index.keys {
		if value, labelled := end.Labels.Lookup(key); labelled {
			policies = append(policies, index.byLabel[[2]string{key, value}]...)
		}
	}
	return policies, index.complete
}

// Cross applies the policies of both sides to a call. The port is the one on which it arrives.
func Cross(r *query.Reader, from, to *End, port Port) Crossing {
	ofCaller, knowsCaller := Isolating(r, from)
	ofCallee, knowsCallee := Isolating(r, to)
	if len(ofCaller)+len(ofCallee) > 0 {
		labelNamespace(r, from)
		labelNamespace(r, to)
	}
	c := Crossing{Decision: Allowed}
	for _, ruling := range []Ruling{Rule(ofCaller, Egress, from, to, port), Rule(ofCallee, Ingress, from, to, port)} {
		if len(ruling.Isolating) > 0 {
			c.Decision, c.Rulings = min(c.Decision, ruling.Decision), append(c.Rulings, ruling)
		}
	}
	foreign := cmp.Or(foreignPolicy(r, from), foreignPolicy(r, to))
	switch {
	case !knowsCaller || !knowsCallee:
		c.Decision, c.Doubt = Undecided, "the NetworkPolicies cannot be read"
	case foreign != nil:
		c.Decision, c.About, c.Doubt = Undecided, foreign, foreign.String()+" may decide this call, and holdup does not evaluate that kind"
	case c.Decision == Allowed:
	case from.HostNetwork || to.HostNetwork:
		c.Decision, c.Doubt = Undecided, "one end is on the host's network, where each network plugin applies policies in its own way"
	case c.Decision == Undecided:
		at := slices.IndexFunc(c.Rulings, func(ruling Ruling) bool { return ruling.Decision == Undecided })
		c.About = c.Rulings[at].By.Object
		c.Doubt = c.About.String() + " may admit it, by an address, a port or a namespace's label that is not known"
	default:
		if plugin := provider.WithoutPolicies(r, cmp.Or(from.Workload, to.Workload).Type.Cluster); plugin != nil {
			c.Decision, c.Unenforced, c.About = Undecided, true, c.Denying()[0].LastChanged()
			c.Doubt = fmt.Sprintf("%s denies it, but the network plugin, %s, enforces no policy", c.About, plugin.Name)
		}
	}
	return c
}

func labelNamespace(r *query.Reader, end *End) {
	if end.Workload == nil || end.NamespaceLabels != nil {
		return
	}
	r.Aside(func(r *query.Reader) {
		if namespace, _ := r.Get(end.Workload.Peer(object.Namespace, "", end.Namespace)); namespace != nil {
			// A manifest lacks the label that the API server gives every Namespace.
			if end.NamespaceLabels = namespace.Labels; !namespace.Labels.Has(corev1.LabelMetadataName) {
				end.NamespaceLabels = labels.Merge(namespace.Labels.Map(), labels.Set{corev1.LabelMetadataName: end.Namespace})
			}
		}
	})
}

// Denying returns the rulings that deny the call.
func (c Crossing) Denying() []Ruling {
	return slices.DeleteFunc(slices.Clone(c.Rulings), func(r Ruling) bool { return r.Decision != Denied })
}

// LastChanged is the one of the isolating policies that was written last.
func (r Ruling) LastChanged() *object.Object {
	return slices.MaxFunc(r.Isolating, func(a, b Policy) int {
		return cmp.Or(fields.LastEdit(a.Object).Compare(fields.LastEdit(b.Object)), strings.Compare(b.Name, a.Name))
	}).Object
}
