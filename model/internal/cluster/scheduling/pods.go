package scheduling

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// This file holds the constraints that depend on where other Pods are. The anti-affinity of those Pods is not checked,
// since that would need the body of every Pod.

// domains maps a value of a topology label to the matching Pods on the Nodes that have it.
type domains map[string][]*object.Object

type domainsKey struct{ cluster, namespace, selector, topology string }

func (p *placement) domainsOf(namespace string, selector labels.Selector, topology string) domains {
	if _, selects := selector.Requirements(); !selects {
		return nil
	}
	cluster := p.object.Type.Cluster
	return query.Memo(p.Reader, domainsKey{cluster, namespace, selector.String(), topology}, func(r *query.Reader) domains {
		found := domains{}
		pods, _ := relation.Matching(r, object.Key{Cluster: cluster, Kind: object.Pod, Namespace: namespace}, selector)
		for _, pod := range r.WithBodies(pods) {
			if n, placed := p.nodes.byName[relation.NodeOf(pod).Name]; placed && pod.Deletion == nil && !workload.Finished(pod) {
				if value, labelled := n.Labels[topology]; labelled {
					found[value] = append(found[value], pod)
				}
			}
		}
		return found
	})
}

// others leaves out the Pod itself, whose replacement is being placed.
func (p *placement) others(pods []*object.Object) []*object.Object {
	if !slices.Contains(pods, p.object) {
		return pods
	}
	return slices.DeleteFunc(slices.Clone(pods), func(pod *object.Object) bool { return pod == p.object })
}

// matching returns the other Pods that a term selects, by domain.
func (p *placement) matching(term corev1.PodAffinityTerm) domains {
	namespaces := slices.Clone(term.Namespaces)
	if term.NamespaceSelector != nil {
		all, _ := p.List(p.object.Peer(object.Namespace, "", ""))
		for _, namespace := range all {
			if relation.Selector(term.NamespaceSelector).Matches(namespace.Labels) {
				namespaces = append(namespaces, namespace.Name)
			}
		}
	} else if len(namespaces) == 0 {
		namespaces = []string{p.object.Namespace}
	}
	found := domains{}
	for _, namespace := range namespaces {
		for value, pods := range p.domainsOf(namespace, relation.Selector(term.LabelSelector), term.TopologyKey) {
			if pods = p.others(pods); len(pods) > 0 {
				found[value] = append(found[value], pods...)
			}
		}
	}
	return found
}

func (d domains) at(n node, topology string) []*object.Object {
	if value, labelled := n.Labels[topology]; labelled {
		return d[value]
	}
	return nil
}

func (p *placement) affinity() {
	affinity := cmp.Or(p.pod.Spec.Affinity, &corev1.Affinity{})
	for _, term := range cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		found, selector := p.matching(term), relation.Selector(term.LabelSelector)
		if len(found) == 0 && selector.Matches(p.object.Labels) {
			continue // the first of a group that attracts itself may go anywhere
		}
		p.keep(PodAffinity, func(n node) bool { return len(found.at(n, term.TopologyKey)) > 0 }, func([]node) (short, reason, nearest string) {
			return "Pod affinity to " + selector.String(),
				fmt.Sprintf("its Pod affinity needs a Pod with %s in the same %s, and no Node that it may use has one", selector, term.TopologyKey), ""
		})
	}
	for _, term := range cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		found := p.matching(term)
		p.keep(AntiAffinity, func(n node) bool { return len(found.at(n, term.TopologyKey)) == 0 }, func(stopped []node) (short, reason, nearest string) {
			return "Pod anti-affinity",
				fmt.Sprintf("its Pod anti-affinity allows no other Pod with %s in the same %s, and %s already has one", relation.Selector(term.LabelSelector), term.TopologyKey, usable(stopped)),
				fmt.Sprintf("%s, where %s already runs", stopped[0].Name, found.at(stopped[0], term.TopologyKey)[0])
		})
	}
}

func (p *placement) spread() {
	for _, c := range p.pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		p.keep(Spread, func(n node) bool { return labels.Set(n.Labels).Has(c.TopologyKey) }, func(stopped []node) (short, reason, nearest string) {
			return "no Node has the label " + c.TopologyKey, fmt.Sprintf("its topology spread needs the label %s, which %s lacks", c.TopologyKey, usable(stopped)), ""
		})
		selector := relation.Selector(c.LabelSelector)
		for _, key := range c.MatchLabelKeys {
			if value, labelled := p.object.Labels.Lookup(key); labelled {
				same, _ := labels.SelectorFromValidatedSet(labels.Set{key: value}).Requirements()
				selector = selector.Add(same...)
			}
		}
		found := p.domainsOf(p.object.Namespace, selector, c.TopologyKey)
		count := func(n node) int { return len(p.others(found.at(n, c.TopologyKey))) }
		least, emptiest := p.emptiestDomain(c, count)
		allowed := least + int(c.MaxSkew)
		if selector.Matches(p.object.Labels) {
			allowed--
		}
		p.keep(Spread, func(n node) bool { return count(n) <= allowed }, func(stopped []node) (short, reason, nearest string) {
			leastFirst(stopped, count)
			return "topology spread over " + c.TopologyKey,
				fmt.Sprintf("its topology spread over %s allows a skew of %d, and %s", c.TopologyKey, c.MaxSkew, emptiest),
				fmt.Sprintf("%s, whose domain already has %d matching Pods", stopped[0].Name, count(stopped[0]))
		})
	}
}

// emptiestDomain returns the count against which the skew is measured. By default, Nodes whose taints the Pod does not
// tolerate count too, which is the usual surprise.
func (p *placement) emptiestDomain(c corev1.TopologySpreadConstraint, count func(node) int) (least int, words string) {
	required, seen := nodeaffinity.GetRequiredNodeAffinity(p.pod), map[string]bool{}
	for _, n := range p.nodes.all {
		value, labelled := n.Labels[c.TopologyKey]
		matches, _ := required.Match(n.Node)
		tainted := slices.ContainsFunc(append([]Constraint{lasting}, passing...), func(class Constraint) bool { return len(p.untolerated(n, class)) > 0 })
		if !labelled || !matches && (c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor) ||
			tainted && c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor {
			continue
		}
		if pods := count(n); len(seen) == 0 || pods < least {
			least, words = pods, fmt.Sprintf("the next Pod has to go to %s, where it may use no Node", value)
		}
		seen[value] = true
	}
	if c.MinDomains != nil && len(seen) < int(*c.MinDomains) {
		return 0, fmt.Sprintf("there are %d domains where minDomains asks for %d", len(seen), *c.MinDomains)
	}
	return least, words
}
