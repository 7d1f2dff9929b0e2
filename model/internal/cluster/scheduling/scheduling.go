// Package scheduling works out from the Nodes where a Pod fits, and which constraint stops it where it does not.
//
// The scheduler counts each Node under the first filter that refuses it, so its message mixes the Nodes that a Pod was
// never meant for with those that matter. Here the constraints are applied from the most lasting to the most passing,
// and the one that removes the last Nodes is the answer.
package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields of Pods, Nodes and volumes that placement depends on.
var Reads = reads.All(relation.PodReads, relation.ReadsBetween(object.Pod, fields.Claim), relation.ReadsBetween(fields.Claim, fields.Volume),
	reads.Watch(object.Node, "spec.taints,unschedulable", "status.allocatable"),
	reads.Fields(fields.Volume, "spec.nodeAffinity"),
	reads.Fields(object.Pod, "spec.nodeSelector,overhead,resources,topologySpreadConstraints", "spec.tolerations.key,operator,value,effect", "status.phase",
		"spec.affinity.*.requiredDuringSchedulingIgnoredDuringExecution",
		"spec.containers.resources.requests", "spec.initContainers.resources.requests", "spec.initContainers.restartPolicy", "spec.containers.ports.hostPort,protocol"))

// Constraint is a reason for which a Node does not take a Pod.
type Constraint string

// The constraints, in the order in which they are applied.
const (
	NoNodes      Constraint = "no Nodes"
	NodeSelector Constraint = "node selector"
	NodeName     Constraint = "nodeName"
	Device       Constraint = "device"
	VolumeZone   Constraint = "volume location"
	Taint        Constraint = "taint"
	NodeSize     Constraint = "Node size"
	PodAffinity  Constraint = "Pod affinity"
	AntiAffinity Constraint = "Pod anti-affinity"
	Spread       Constraint = "topology spread"
	NodeDown     Constraint = "Node not Ready"
	Leaving      Constraint = "Node being removed"
	Starting     Constraint = "Node not initialised"
	Cordon       Constraint = "cordon"
	Pressure     Constraint = "Node condition"
	HostPort     Constraint = "host port"
	FreeRoom     Constraint = "free resources"
)

// Verdict says whether a Pod fits. Where Constraint is empty, it does, or the Nodes cannot be read.
type Verdict struct {
	Constraint Constraint
	// Reason completes "No Node fits: …". Short is the same in a few words.
	Reason, Short string
	// Stopped are the Nodes that the Pod could use but for the constraint, the nearest miss first.
	Stopped []*object.Object
	// Nearest describes the nearest miss, and Narrowed what the earlier constraints left out.
	Nearest  string
	Narrowed []string
	// Resource is an extended resource that none of Stopped offers.
	Resource string
}

// node is a Node in the form that the scheduler's helpers take.
type node = *nodeInfo

type nodeInfo struct {
	*corev1.Node
	object *object.Object
	// taints are those that keep Pods off, by their class.
	taints   map[Constraint][]corev1.Taint
	size     amounts
	milliCPU int64
}

type nodesKey string

type nodeList struct {
	all    []node
	byName map[string]node
	// tainted has the classes of taints that any Node has.
	tainted  map[Constraint]bool
	complete bool
}

func nodesOf(r *query.Reader, cluster string) nodeList {
	return query.Memo(r, nodesKey(cluster), func(r *query.Reader) nodeList {
		objects, complete := r.ListFull(object.Key{Cluster: cluster, Kind: object.Node})
		list := nodeList{byName: make(map[string]node, len(objects)), tainted: map[Constraint]bool{}, complete: complete}
		for _, o := range objects {
			body := object.As[corev1.Node](o)
			n := &nodeInfo{&corev1.Node{Spec: body.Spec, Status: body.Status}, o, taintsOf(o), amountsOf(body.Status.Allocatable), body.Status.Allocatable.Cpu().MilliValue()}
			for class := range n.taints {
				list.tainted[class] = true
			}
			n.Name, n.Labels = o.Name, o.Labels.Map()
			list.all, list.byName[o.Name] = append(list.all, n), n
		}
		return list
	})
}

// placement is one Pod's way through the constraints.
type placement struct {
	*query.Reader
	object *object.Object
	pod    *corev1.Pod
	nodes  nodeList
	// left are the Nodes that every constraint so far allows.
	left    []node
	verdict Verdict
	// trial is set where the Pods are not where they are now. Without words there is no verdict, only what is left.
	trial        *trial
	withoutWords bool
	withDevice   bool
	requests     corev1.ResourceList
}

type verdictKey struct{ owner, spec string }

// Explain says why a Pod that the scheduler has refused fits nowhere. It reads the Pods of a few Nodes at most.
func Explain(r *query.Reader, pod *object.Object) Verdict {
	return query.Memo(r, demandsKey(pod), func(r *query.Reader) Verdict {
		p := newPlacement(r, pod)
		// A partial dump has every Node if it has as many as the scheduler counted.
		p.nodes.complete = p.nodes.complete || strings.HasPrefix(fields.Condition(pod, "PodScheduled").Message, fmt.Sprintf("0/%d nodes ", len(p.nodes.all)))
		p.applyAll(func() { p.room(nodesAtOnce) })
		return p.verdict
	})
}

// demandsKey is likeKey, and is also the same for the Pods of all workloads that ask a Node for the same and nothing else.
func demandsKey(pod *object.Object) verdictKey {
	spec := object.As[corev1.Pod](pod).Spec
	hasClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	if a := spec.Affinity; a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil) || len(spec.TopologySpreadConstraints)+len(spec.ResourceClaims) > 0 || slices.ContainsFunc(spec.Volumes, hasClaim) {
		return likeKey(pod)
	}
	// The time counts where a Node was cordoned long before.
	return verdictKey{pod.Type.Cluster + pod.Created.Truncate(time.Minute).String(), string(*object.As[demands](pod))}
}

type demands string

func (d *demands) UnmarshalJSON(body []byte) error {
	*d = demands(gjson.GetBytes(body, "spec.{nodeName,nodeSelector,affinity,tolerations,overhead,resources,hostNetwork,containers.#.{resources,ports},initContainers.#.{resources,restartPolicy}}").Raw)
	return nil
}

// likeKey is the same for Pods that the same Nodes suit, as those of one ReplicaSet mostly are.
func likeKey(pod *object.Object) verdictKey {
	if len(pod.Owners) == 0 || pod.Owners[0].Kind != fields.ReplicaSet && pod.Owners[0].Kind != fields.Job {
		return verdictKey{pod.Namespace + "/" + pod.Name, ""}
	}
	spec := fields.Get(pod, "spec")
	return verdictKey{pod.Owners[0].UID, spec.Get("containers.#.resources").Raw + spec.Get("volumes.#.persistentVolumeClaim").Raw}
}

func newPlacement(r *query.Reader, pod *object.Object) *placement {
	p := &placement{Reader: r, object: pod, pod: object.As[corev1.Pod](pod), nodes: nodesOf(r, pod.Type.Cluster)}
	p.left, p.requests = slices.Clone(p.nodes.all), requestsOf(p.pod, false)
	return p
}

func (p *placement) applyAll(room func()) {
	if len(p.left) == 0 && p.nodes.complete {
		p.verdict = Verdict{Constraint: NoNodes, Reason: "the cluster has no Node to put it on", Short: "no Node"}
	}
	p.apply(p.selector, p.volumes, p.devices, p.parked, p.taints, p.size, p.affinity, p.spread, p.availability, room)
}

func (p *placement) apply(constraints ...func()) {
	for _, apply := range constraints {
		if len(p.left) > 0 && p.nodes.complete {
			apply()
		}
	}
}

// miss words a constraint that stops every Node that is left. The Nodes may be reordered, to put the nearest first.
type miss func(stopped []node) (short, reason, nearest string)

// keep leaves the Nodes that a constraint allows. If it allows none, it is the verdict.
func (p *placement) keep(constraint Constraint, allows func(node) bool, describe miss) {
	if !slices.ContainsFunc(p.left, func(n node) bool { return !allows(n) }) {
		return
	}
	if p.withoutWords {
		p.left = slices.DeleteFunc(p.left, func(n node) bool { return !allows(n) })
		return
	}
	before := p.left
	p.left = slices.DeleteFunc(slices.Clone(before), func(n node) bool { return !allows(n) })
	switch removed := len(before) - len(p.left); {
	case len(p.left) == 0:
		p.stop(constraint, before, describe)
	case removed > 0:
		p.verdict.Narrowed = append(p.verdict.Narrowed, fmt.Sprintf("%s: %d", constraint, removed))
	}
}

func (p *placement) stop(constraint Constraint, stopped []node, describe miss) {
	p.left, p.verdict.Constraint = nil, constraint
	p.verdict.Short, p.verdict.Reason, p.verdict.Nearest = describe(stopped)
	for _, n := range stopped {
		p.verdict.Stopped = append(p.verdict.Stopped, n.object)
	}
}

// leastFirst orders Nodes by a distance, which is computed once for each.
func leastFirst[D cmp.Ordered](nodes []node, distance func(node) D) {
	type measured struct {
		node
		distance D
	}
	all := make([]measured, len(nodes))
	for i, n := range nodes {
		all[i] = measured{n, distance(n)}
	}
	slices.SortStableFunc(all, func(a, b measured) int { return cmp.Compare(a.distance, b.distance) })
	for i := range all {
		nodes[i] = all[i].node
	}
}

// usable completes "… has a taint" and the like, for one Node or several.
func usable(nodes []node) string {
	if len(nodes) == 1 {
		return "the only Node that it may use, " + nodes[0].Name + ","
	}
	return fmt.Sprintf("each of the %d Nodes that it may use", len(nodes))
}
