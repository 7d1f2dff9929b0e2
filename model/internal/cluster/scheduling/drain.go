package scheduling

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// This file tries out where the Pods of drained Nodes would go. The scheduler takes them in no fixed order, and chooses
// among the Nodes that fit, so one attempt proves little: several are made, the same ones each time.

// DrainReads are what Drain reads beyond Reads.
var DrainReads = reads.All(deviceReads, reads.Optional(reads.Fields(object.Pod, "status.*Statuses.resources.requests", "status.*Statuses.allocatedResources", "spec.initContainers.ports.hostPort,protocol")))

// Plan is a drain. The Nodes of one step are closed together, and open again before the next.
type Plan struct {
	Steps [][]*object.Object
	// Moves has the Pods that are evicted. It is true for those that get a replacement.
	Moves map[*object.Object]bool
	// Deletes is set where the Nodes go, and so no longer count for a spread.
	Deletes bool
}

// Step is what happens while the Nodes of one step are closed.
type Step struct {
	Evicted  []*object.Object
	Unplaced map[*object.Object]Verdict
}

// Outcome has the steps of the attempt that went best.
type Outcome struct {
	Steps []Step
	// Doubtful are Pods that found no place in another attempt, where all did in the best.
	Doubtful, NeedDevices []*object.Object
}

// holders are the Pods that have one term of anti-affinity.
type holders struct {
	topology string
	pods     []*object.Object
}

// drain is what all attempts share.
type drain struct {
	Plan
	*query.Reader
	nodes      nodeList
	on         map[node][]*object.Object
	loads      map[node]*load
	repelledBy map[*object.Object][]*holders
	// suited are, for Pods that are alike, the constraints that do not depend on other Pods.
	suited map[*object.Object]*placement
}

// trial is one attempt.
type trial struct {
	*drain
	loads  map[node]*load
	closed map[node]bool
	// moved has no Node for a Pod that has no place.
	moved    map[*object.Object]node
	arrived  map[node][]*object.Object
	random   *rand.Rand
	steps    []Step
	unplaced []*object.Object
}

// Drain tries a plan out. It lists all Pods once, since any of them may hold room or repel another.
func Drain(r *query.Reader, plan Plan) (outcome Outcome) {
	d := &drain{Plan: plan, Reader: r, nodes: nodesOf(r, plan.Steps[0][0].Type.Cluster)}
	if len(plan.Moves) == 0 || !d.prepare() {
		return outcome
	}
	const work, fewest, most = 2_000_000, 2, 64
	best, bestSeed := d.attempt(0, false), 0
	doubtful := best.unplaced
	for seed := 1; seed < min(max(work/len(plan.Moves)/(len(d.nodes.all)+1), fewest), most); seed++ {
		t := d.attempt(seed, false)
		if doubtful = append(doubtful, t.unplaced...); len(t.unplaced) < len(best.unplaced) {
			best, bestSeed = t, seed
		}
	}
	if len(best.unplaced) > 0 {
		best, doubtful = d.attempt(bestSeed, true), nil
	}
	for pod, p := range d.suited {
		if p.withDevice && !slices.Contains(best.unplaced, pod) {
			outcome.NeedDevices = append(outcome.NeedDevices, pod)
		}
	}
	return Outcome{best.steps, slices.Compact(store.Ordered(slices.Values(doubtful))), store.Ordered(slices.Values(outcome.NeedDevices))}
}

// prepare reports whether all has loaded.
func (d *drain) prepare() bool {
	all, _ := d.ListFull(d.Steps[0][0].Peer(object.Pod, "", ""))
	if d.Pending {
		return false
	}
	d.on, d.loads, d.repelledBy, d.suited = map[node][]*object.Object{}, map[node]*load{}, map[*object.Object][]*holders{}, map[*object.Object]*placement{}
	terms := map[string]*holders{}
	for _, pod := range all {
		n := d.nodes.byName[relation.NodeOf(pod).Name]
		if n == nil || workload.Finished(pod) {
			continue
		}
		d.on[n] = append(d.on[n], pod)
		for _, term := range antiAffinityOf(object.As[corev1.Pod](pod)) {
			key := pod.Namespace + term.String()
			if terms[key] == nil {
				terms[key] = &holders{topology: term.TopologyKey}
				for _, repelled := range (&placement{Reader: d.Reader, object: pod}).matching(term, pod.Namespace) {
					d.repelledBy[repelled] = append(d.repelledBy[repelled], terms[key])
				}
			}
			terms[key].pods = append(terms[key].pods, pod)
		}
	}
	for _, n := range d.nodes.all {
		d.loads[n] = loadWith(n, d.on[n])
	}
	alike := map[verdictKey]*placement{}
	for pod, replaced := range d.Moves {
		if key := likeKey(pod); replaced {
			if alike[key] == nil {
				p := d.replacement(pod)
				p.withoutWords, alike[key] = true, p
				p.apply(p.selector, p.volumes, p.devices, p.taints, p.size, p.availability)
			}
			d.suited[pod] = alike[key]
		}
	}
	return !d.Pending
}

// replacement asks for as much as its template does, where the Pod was resized in place.
func (d *drain) replacement(pod *object.Object) *placement {
	p := newPlacement(d.Reader, pod)
	if w := workload.Top(d.Reader, pod); w != pod && d.EnsureBody(w) == answer.Found {
		for name, wanted := range requestsOf(&corev1.Pod{Spec: object.As[workload.Body](w).Spec.Template.Spec}, false) {
			if wanted.Cmp(p.requests[name]) > 0 {
				p.requests[name] = wanted
			}
		}
	}
	return p
}

// attempt places the largest Pods first for the seed 0, and for any other in some order on any Node that fits.
func (d *drain) attempt(seed int, withWords bool) *trial {
	t := &trial{drain: d, loads: map[node]*load{}, moved: map[*object.Object]node{}, arrived: map[node][]*object.Object{}, random: rand.New(rand.NewPCG(uint64(seed), 0))}
	for n, l := range d.loads {
		t.loads[n] = &load{slices.Clone(l.free), maps.Clone(l.ports)}
	}
	var waiting []*object.Object
	for _, nodes := range d.Steps {
		step := Step{Evicted: t.evict(nodes), Unplaced: map[*object.Object]Verdict{}}
		waiting = slices.DeleteFunc(slices.Clone(step.Evicted), func(pod *object.Object) bool { return !d.Moves[pod] })
		if seed == 0 {
			slices.SortStableFunc(waiting, func(a, b *object.Object) int {
				first, second := d.suited[a].requests, d.suited[b].requests
				return cmp.Or(len(d.suited[a].left)-len(d.suited[b].left), second.Memory().Cmp(*first.Memory()), second.Cpu().Cmp(*first.Cpu()))
			})
		} else {
			t.random.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
		}
		// A Pod that is placed may open a place for another, by affinity or spread.
		for before := -1; before != len(waiting); {
			before, waiting = len(waiting), slices.DeleteFunc(waiting, t.place)
		}
		verdicts := map[*placement]Verdict{}
		for _, pod := range waiting {
			if _, known := verdicts[d.suited[pod]]; withWords && !known {
				verdicts[d.suited[pod]] = t.explain(pod)
			}
			step.Unplaced[pod] = verdicts[d.suited[pod]]
		}
		t.steps, t.unplaced, t.closed = append(t.steps, step), append(t.unplaced, waiting...), nil
		if len(d.Steps) > 1 {
			for _, pod := range waiting {
				t.place(pod)
			}
		}
	}
	return t
}

func (t *trial) evict(nodes []*object.Object) (evicted []*object.Object) {
	t.closed = map[node]bool{}
	for _, o := range nodes {
		n := t.nodes.byName[o.Name]
		if t.closed[n] = true; n == nil {
			continue
		}
		for _, pod := range slices.Concat(t.on[n], t.arrived[n]) {
			at, moved := t.moved[pod]
			if _, goes := t.Moves[pod]; !goes || moved && at != n {
				continue
			}
			body := object.As[corev1.Pod](pod)
			held := requestsOf(body, true)
			if moved {
				held = t.suited[pod].requests
			}
			t.loads[n].add(pod, footprintOf(body, held), -1)
			t.moved[pod], evicted = nil, append(evicted, pod)
		}
	}
	return evicted
}

// place reports whether it found a Node.
func (t *trial) place(pod *object.Object) bool {
	p := *t.suited[pod]
	own := footprintOf(p.pod, p.requests)
	p.object, p.trial, p.left = pod, t, make([]node, 0, len(p.left))
	for _, n := range t.suited[pod].left {
		if l := t.loads[n]; l.free.covers(own.amounts) && !t.closed[n] && l.takenPort(own) == "" {
			p.left = append(p.left, n)
		}
	}
	if p.apply(p.affinity, p.spread); len(p.left) == 0 {
		return !p.nodes.complete // where Nodes cannot be read, that is a gap
	}
	n := p.left[t.random.IntN(len(p.left))]
	t.loads[n].add(pod, own, 1)
	t.moved[pod], t.arrived[n] = n, append(t.arrived[n], pod)
	return true
}

func (t *trial) explain(pod *object.Object) Verdict {
	p := t.replacement(pod)
	p.trial, p.left = t, slices.DeleteFunc(p.left, func(n node) bool { return t.closed[n] })
	p.applyAll(func() { p.room(len(p.left)) })
	return p.verdict
}
