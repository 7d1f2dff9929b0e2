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

// This file holds the constraints that depend on where other Pods are. The anti-affinity of those Pods is checked only
// in a trial, since that needs the body of every Pod.

// domains maps a value of a topology label to the matching Pods on the Nodes that have it.
type domains map[string][]*object.Object

type selectedKey struct{ cluster, namespace, selector string }

// selected returns the Pods that a selector matches, and that hold a place.
func (p *placement) selected(namespace string, selector labels.Selector) []*object.Object {
	if _, selects := selector.Requirements(); !selects {
		return nil
	}
	cluster := p.object.Type.Cluster
	return query.Memo(p.Reader, selectedKey{cluster, namespace, selector.String()}, func(r *query.Reader) []*object.Object {
		pods, _ := relation.Matching(r, object.Key{Cluster: cluster, Kind: object.Pod, Namespace: namespace}, selector)
		return slices.DeleteFunc(r.WithBodies(pods), func(pod *object.Object) bool { return pod.Deletion != nil || workload.Finished(pod) })
	})
}

func (p *placement) nodeOf(pod *object.Object) node {
	if p.trial != nil {
		if n, moved := p.trial.moved[pod]; moved {
			return n
		}
	}
	return p.nodes.byName[relation.NodeOf(pod).Name]
}

func (p *placement) domainsOf(pods []*object.Object, topology string) domains {
	found := domains{}
	for _, pod := range pods {
		if n := p.nodeOf(pod); n != nil && labels.Set(n.Labels).Has(topology) {
			found[n.Labels[topology]] = append(found[n.Labels[topology]], pod)
		}
	}
	return found
}

// matching returns the Pods that a term of a Pod in a namespace selects.
func (p *placement) matching(term corev1.PodAffinityTerm, own string) (pods []*object.Object) {
	namespaces := slices.Clone(term.Namespaces)
	if term.NamespaceSelector != nil {
		all, _ := p.List(p.object.Peer(object.Namespace, "", ""))
		selector := relation.Selector(term.NamespaceSelector)
		for _, namespace := range all {
			if selector.Matches(namespace.Labels) {
				namespaces = append(namespaces, namespace.Name)
			}
		}
	} else if len(namespaces) == 0 {
		namespaces = []string{own}
	}
	selector := relation.Selector(term.LabelSelector)
	for _, namespace := range namespaces {
		pods = append(pods, p.selected(namespace, selector)...)
	}
	return pods
}

func antiAffinityOf(pod *corev1.Pod) []corev1.PodAffinityTerm {
	return cmp.Or(cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}).PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
}

func (d domains) at(n node, topology string) []*object.Object {
	if value, labelled := n.Labels[topology]; labelled {
		return d[value]
	}
	return nil
}

func (p *placement) affinity() {
	terms := cmp.Or(cmp.Or(p.pod.Spec.Affinity, &corev1.Affinity{}).PodAffinity, &corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	// Only a Pod that matches every term counts for any.
	var partners []*object.Object
	for i, term := range terms {
		if matching := p.matching(term, p.object.Namespace); i == 0 {
			partners = matching
		} else {
			partners = slices.DeleteFunc(partners, func(pod *object.Object) bool { return !slices.Contains(matching, pod) })
		}
	}
	for _, term := range terms {
		found, selector := p.domainsOf(partners, term.TopologyKey), relation.Selector(term.LabelSelector)
		if len(found) == 0 && slices.Contains(partners, p.object) {
			continue // the first of a group that attracts itself may go anywhere
		}
		p.keep(PodAffinity, func(n node) bool { return len(found.at(n, term.TopologyKey)) > 0 }, func([]node) (short, reason, nearest string) {
			return "Pod affinity to " + selector.String(),
				fmt.Sprintf("its Pod affinity needs a Pod with %s in the same %s, and no Node that it may use has one", selector, term.TopologyKey), ""
		})
	}
	if p.trial != nil {
		for _, holders := range p.trial.repelledBy[p.object] {
			found := p.domainsOf(holders.pods, holders.topology)
			p.keep(AntiAffinity, func(n node) bool { return len(found.at(n, holders.topology)) == 0 }, func(stopped []node) (short, reason, nearest string) {
				return "Pod anti-affinity", fmt.Sprintf("the anti-affinity of other Pods keeps it out of their %s, and %s has one", holders.topology, usable(stopped)),
					fmt.Sprintf("%s, where %s already runs", stopped[0].Name, found.at(stopped[0], holders.topology)[0])
			})
		}
	}
	for _, term := range antiAffinityOf(p.pod) {
		found := p.domainsOf(p.matching(term, p.object.Namespace), term.TopologyKey)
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
		counted := p.countedNodes(c)
		found := p.domainsOf(slices.DeleteFunc(slices.Clone(p.selected(p.object.Namespace, selector)), func(pod *object.Object) bool { return !counted[p.nodeOf(pod)] }), c.TopologyKey)
		count := func(n node) int { return len(found.at(n, c.TopologyKey)) }
		least, emptiest := p.emptiestDomain(c, counted, count)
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

// countedNodes are those whose Pods a spread counts. By default, Nodes whose taints the Pod does not tolerate are
// among them, which is the usual surprise.
func (p *placement) countedNodes(c corev1.TopologySpreadConstraint) map[node]bool {
	required, counted := nodeaffinity.GetRequiredNodeAffinity(p.pod), make(map[node]bool, len(p.nodes.all))
	byAffinity, byTaints := c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor, c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	for _, n := range p.nodes.all {
		matches, _ := required.Match(n.Node)
		closed := p.trial != nil && p.trial.closed[n]
		tainted := byTaints && (closed || slices.ContainsFunc(append([]Constraint{lasting}, passing...), func(class Constraint) bool { return len(p.untolerated(n, class)) > 0 }))
		counted[n] = labels.Set(n.Labels).Has(c.TopologyKey) && (matches || !byAffinity) && !tainted && (!closed || !p.trial.Deletes)
	}
	return counted
}

// emptiestDomain returns the count against which the skew is measured.
func (p *placement) emptiestDomain(c corev1.TopologySpreadConstraint, counted map[node]bool, count func(node) int) (least int, words string) {
	seen, emptiest := map[string]bool{}, ""
	for _, n := range p.nodes.all {
		if !counted[n] {
			continue
		}
		if pods := count(n); len(seen) == 0 || pods < least {
			least, emptiest = pods, n.Labels[c.TopologyKey]
		}
		seen[n.Labels[c.TopologyKey]] = true
	}
	if c.MinDomains != nil && len(seen) < int(*c.MinDomains) {
		return 0, fmt.Sprintf("there are %d domains where minDomains asks for %d", len(seen), *c.MinDomains)
	}
	return least, "the next Pod has to go to " + emptiest + ", where it may use no Node"
}
