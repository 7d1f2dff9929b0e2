package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// This file holds the constraints that a Node meets or fails by itself.

func (p *placement) selector() {
	required := nodeaffinity.GetRequiredNodeAffinity(p.pod)
	p.keep(NodeSelector, func(n node) bool {
		matches, _ := required.Match(n.Node) // a term that cannot be parsed matches nothing, as for the scheduler
		return matches
	}, func(stopped []node) (short, reason, nearest string) {
		var terms []corev1.NodeSelectorTerm
		if affinity := p.pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
			terms = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		}
		wanted, nearest := p.nearestByLabels(stopped, p.pod.Spec.NodeSelector, terms)
		return "no Node has " + wanted, "no Node matches its node selector or affinity, which needs " + wanted, nearest
	})
}

func (p *placement) volumes() {
	for _, reference := range relation.References(p.Reader, p.object) {
		if reference.To.Kind != fields.Claim {
			continue
		}
		claim, _ := p.GetFull(reference.To)
		if claim == nil || fields.Text(claim, "spec.volumeName") == "" {
			continue
		}
		volume, _ := p.GetFull(claim.Peer(fields.Volume, "", fields.Text(claim, "spec.volumeName")))
		if volume == nil {
			continue
		}
		affinity := object.As[corev1.PersistentVolume](volume).Spec.NodeAffinity
		if affinity == nil || affinity.Required == nil {
			continue
		}
		selector := nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
		p.keep(VolumeZone, func(n node) bool {
			matches, _ := selector.Match(n.Node)
			return matches
		}, func(stopped []node) (short, reason, nearest string) {
			wanted, nearest := p.nearestByLabels(stopped, nil, affinity.Required.NodeSelectorTerms)
			return "its volume needs " + wanted, fmt.Sprintf("%s of its claim %s needs a Node with %s, and none that it may use has that", volume, claim.Name, wanted), nearest
		})
	}
}

// nearestByLabels finds the Node that fails the fewest requirements, and names those.
func (p *placement) nearestByLabels(stopped []node, set map[string]string, terms []corev1.NodeSelectorTerm) (wanted, nearest string) {
	// Of two Nodes that fail as many, the one whose taints the Pod tolerates is more likely the one that was meant.
	leastFirst(stopped, func(n node) int { return 2*len(unmet(n, set, terms)) + min(1, len(p.untolerated(n, lasting))) })
	var wants, has []string
	for _, requirement := range unmet(stopped[0], set, terms) {
		wants = append(wants, describeRequirement(requirement))
		if value, labelled := stopped[0].Labels[requirement.Key]; labelled {
			has = append(has, requirement.Key+"="+value)
		} else if requirement.Key != metav1.ObjectNameField {
			has = append(has, "no label "+requirement.Key)
		}
	}
	if len(has) > 0 {
		nearest = stopped[0].Name + ", which has " + strings.Join(has, " and ")
	}
	return cmp.Or(strings.Join(wants, " and "), "an empty term"), nearest
}

// unmet returns the requirements that a Node fails: those of the set, and those of the term that it comes closest to.
func unmet(n node, set map[string]string, terms []corev1.NodeSelectorTerm) (failed []corev1.NodeSelectorRequirement) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if value, labelled := n.Labels[key]; !labelled || value != set[key] {
			failed = append(failed, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{set[key]}})
		}
	}
	var closest []corev1.NodeSelectorRequirement
	for i, term := range terms {
		own := slices.DeleteFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(requirement corev1.NodeSelectorRequirement) bool {
			single := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}
			if requirement.Key == metav1.ObjectNameField {
				single = corev1.NodeSelectorTerm{MatchFields: single.MatchExpressions}
			}
			matches, _ := corev1helpers.MatchNodeSelectorTerms(n.Node, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{single}})
			return matches
		})
		if i == 0 || len(own) < len(closest) {
			closest = own
		}
	}
	return append(failed, closest...)
}

func describeRequirement(r corev1.NodeSelectorRequirement) string {
	switch {
	case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1:
		return r.Key + "=" + r.Values[0]
	case r.Operator == corev1.NodeSelectorOpExists:
		return "the label " + r.Key
	case r.Operator == corev1.NodeSelectorOpDoesNotExist:
		return "no label " + r.Key
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), strings.Join(r.Values, ","))
}

// taintClass tells a taint that reserves a Node from those that stand for its present state.
func taintClass(key string) Constraint {
	switch key {
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeOutOfService, "node.cloudprovider.kubernetes.io/shutdown":
		return NodeDown
	case corev1.TaintNodeUnschedulable:
		return Cordon
	case corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable:
		return Pressure
	}
	// Autoscalers, cloud controllers and node agents each have a key of their own, which says what it is for.
	switch {
	case leavingTaint.MatchString(key):
		return Leaving
	case startingTaint.MatchString(key):
		return Starting
	}
	return lasting
}

var (
	leavingTaint  = regexp.MustCompile(`(?i)tobedeleted|deletioncandidate|\b(disrupt(ed|ion)|terminat(ing|ion)|drain(ing)?|scale-?down|decommission(ed|ing)?|remediation|spot-itn)\b`)
	startingTaint = regexp.MustCompile(`(?i)\b(uninitiali[sz]ed|unregistered|initiali[sz]ing|not-?ready|startup|readiness)\b`)
	// passing are the classes of the taints that stand for a Node's present state.
	passing = []Constraint{NodeDown, Leaving, Starting, Cordon, Pressure}
)

const lasting = Taint

// StartingTaints returns those that a new Node has until a program takes them off. It must have its body.
func StartingTaints(node *object.Object) []corev1.Taint { return taintsOf(node)[Starting] }

func taintsOf(o *object.Object) map[Constraint][]corev1.Taint {
	spec, byClass := object.As[corev1.Node](o).Spec, map[Constraint][]corev1.Taint{}
	for _, taint := range spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			byClass[taintClass(taint.Key)] = append(byClass[taintClass(taint.Key)], taint)
		}
	}
	// These two taints follow the Node's state after a moment, and only while the controller manager runs.
	if spec.Unschedulable {
		byClass[Cordon] = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
	}
	if fields.Condition(o, "Ready").Status != "True" {
		byClass[NodeDown] = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	}
	return byClass
}

func (p *placement) untolerated(n node, class Constraint) (names []string) {
	for _, taint := range n.taints[class] {
		if !corev1helpers.TolerationsTolerateTaint(logr.Discard(), p.pod.Spec.Tolerations, &taint, true) {
			names = append(names, taint.ToString())
		}
	}
	return names
}

// OnlyOn reports whether a volume, which must have its body, can be mounted on this Node and on no other.
func OnlyOn(r *query.Reader, volume, only *object.Object) bool {
	affinity := object.As[corev1.PersistentVolume](volume).Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil || slices.ContainsFunc(affinity.Required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		// A zone's volume waits for the next Node of that zone.
		return !slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(e corev1.NodeSelectorRequirement) bool {
			return !strings.Contains(e.Key, "zone") && !strings.Contains(e.Key, "region")
		})
	}) {
		return false
	}
	selector := nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
	matching := slices.DeleteFunc(slices.Clone(nodesOf(r, only.Type.Cluster).all), func(n node) bool {
		matches, _ := selector.Match(n.Node)
		return !matches
	})
	return len(matching) == 1 && matching[0].object == only
}

// parked leaves out the Nodes that were cordoned long before the Pod came, while others are meant for workloads.
// Such a cordon is no passing state, and would hide what keeps the Pod off the others.
func (p *placement) parked() {
	const long = time.Hour
	inUse := func(n node) bool {
		return len(p.untolerated(n, Cordon)) == 0 || !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == corev1.TaintNodeUnschedulable && t.TimeAdded != nil && t.TimeAdded.Add(long).Before(p.object.Created)
		})
	}
	if slices.ContainsFunc(p.left, func(n node) bool {
		return inUse(n) && !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node-role.kubernetes.io/") })
	}) {
		p.keep(Cordon, inUse, nil)
	}
}

func (p *placement) taints() { p.keepTolerated(lasting) }

func (p *placement) availability() {
	for _, class := range passing {
		p.keepTolerated(class)
	}
}

func (p *placement) keepTolerated(class Constraint) {
	if !p.nodes.tainted[class] {
		return
	}
	p.keep(class, func(n node) bool { return len(p.untolerated(n, class)) == 0 }, func(stopped []node) (short, reason, nearest string) {
		leastFirst(stopped, func(n node) int { return len(p.untolerated(n, class)) })
		if state, named := map[Constraint]string{NodeDown: "not Ready", Cordon: "cordoned"}[class]; named {
			return "its Nodes are " + state, usable(stopped) + " is " + state, stopped[0].Name + ", which is " + state
		}
		taints := strings.Join(p.untolerated(stopped[0], class), " and ")
		state := map[Constraint]string{Leaving: " is being removed", Starting: " is not initialised yet"}[class]
		return "taint " + taints, usable(stopped) + cmp.Or(state, " has a taint that it does not tolerate"), stopped[0].Name + ", which has the taint " + taints
	})
}

// KeepsOff says what keeps a DaemonSet's Pods off a Node. It is empty if nothing does.
func KeepsOff(r *query.Reader, daemonSet, o *object.Object) string {
	n := nodesOf(r, o.Type.Cluster).byName[o.Name]
	if n == nil {
		return ""
	}
	p := &placement{pod: &corev1.Pod{Spec: object.As[workload.Body](daemonSet).Spec.Template.Spec}, left: []node{n}}
	if p.selector(); len(p.left) == 0 {
		return "its node selector or affinity needs " + strings.TrimPrefix(p.verdict.Short, "no Node has ")
	}
	// The controller adds tolerations for the taints that pass.
	if taints := p.untolerated(n, lasting); len(taints) > 0 {
		return "it does not tolerate the taint " + strings.Join(taints, ", ")
	}
	return ""
}
