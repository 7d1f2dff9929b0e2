package scheduling

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// FitAll says whether Pods, which must have their bodies, fit Nodes other than the named one. Each takes room from the next. The largest are placed
// first, each on the first Node with room. The verdicts are in the order of the Pods.
func FitAll(r *query.Reader, pods []*object.Object, except string) []Verdict {
	// The loads of the Nodes are changed as Pods are placed, so they must not be shared.
	own := r.Simulate(nil)
	defer func() { r.AddGaps(own.Gaps) }()
	order := make([]int, len(pods))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		first, second := requestsOf(object.As[corev1.Pod](pods[a])), requestsOf(object.As[corev1.Pod](pods[b]))
		return cmp.Or(second.Memory().Cmp(*first.Memory()), second.Cpu().Cmp(*first.Cpu()))
	})
	verdicts := make([]Verdict, len(pods))
	for _, i := range order {
		p := place(own, pods[i], except, len(nodesOf(own, pods[i].Type.Cluster).all))
		if verdicts[i] = p.verdict; p.verdict.Constraint == "" && !p.Pending {
			p.takeRoom()
		}
	}
	return verdicts
}

func (p *placement) takeRoom() {
	requests := requestsOf(p.pod)
	for _, n := range p.left {
		l := p.loadOf(n)
		if lacking, _ := shortage(requests, l.free); lacking != "" || p.takenPort(n) != "" {
			continue
		}
		for name, amount := range requests {
			free := l.free[name]
			free.Sub(amount)
			l.free[name] = free
		}
		for _, port := range hostPorts(p.pod) {
			l.ports[port] = p.object
		}
		return
	}
}
