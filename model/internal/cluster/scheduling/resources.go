package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// nodesAtOnce is how many Nodes' Pods are asked for at a time. Asking for those of every Node would list all Pods.
const nodesAtOnce = 8

// requestsOf is what a new Pod asks for, or what a running one holds, which is more while it shrinks.
func requestsOf(pod *corev1.Pod, running bool) corev1.ResourceList {
	requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{UseStatusResources: running})
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}

// amounts are resources in thousandths, which compare faster than quantities.
type amounts []resourceAmount

type resourceAmount struct {
	name  corev1.ResourceName
	milli int64
}

func amountsOf(list corev1.ResourceList) (all amounts) {
	for name, quantity := range list {
		all = append(all, resourceAmount{name, quantity.MilliValue()})
	}
	return all
}

func (a amounts) covers(wanted amounts) bool {
	for _, want := range wanted {
		if at := slices.IndexFunc(a, func(has resourceAmount) bool { return has.name == want.name }); at < 0 || a[at].milli < want.milli {
			return false
		}
	}
	return true
}

// shortage returns the resource of which the largest share of the request is lacking, and that share.
func shortage(requests, available corev1.ResourceList) (name corev1.ResourceName, share float64) {
	for _, candidate := range slices.Sorted(maps.Keys(requests)) {
		wanted, has := requests[candidate], available[candidate]
		if lacking := 1 - has.AsApproximateFloat64()/wanted.AsApproximateFloat64(); has.Cmp(wanted) < 0 && (name == "" || lacking > share) {
			name, share = candidate, lacking
		}
	}
	return name, share
}

// amount writes memory in the units that people use, since a Node reports it in Ki.
func amount(list corev1.ResourceList, name corev1.ResourceName) string {
	const mebibyte = 1 << 20
	quantity := list[name]
	if quantity.Format == resource.BinarySI && quantity.Value() > mebibyte {
		quantity = *resource.NewQuantity(quantity.Value()/mebibyte*mebibyte, resource.BinarySI)
	}
	return quantity.String()
}

// nearestByResources puts first the Node that lacks least, and names what it lacks.
func nearestByResources(stopped []node, requests corev1.ResourceList, available func(node) corev1.ResourceList) corev1.ResourceName {
	leastFirst(stopped, func(n node) float64 {
		_, share := shortage(requests, available(n))
		return share
	})
	name, _ := shortage(requests, available(stopped[0]))
	return name
}

func (p *placement) size() {
	requests, wanted := p.requests, amountsOf(p.requests)
	p.keep(NodeSize, func(n node) bool { return n.size.covers(wanted) }, func(stopped []node) (short, reason, nearest string) {
		name := nearestByResources(stopped, requests, func(n node) corev1.ResourceList { return n.Status.Allocatable })
		wanted := fmt.Sprintf("%s %s", name, amount(requests, name))
		if offered := stopped[0].Status.Allocatable[name]; strings.Contains(string(name), "/") && offered.IsZero() {
			p.verdict.Resource = string(name)
			return "no Node has " + wanted, fmt.Sprintf("it requests %s, and %s offers none", wanted, usable(stopped)), ""
		}
		if name == corev1.ResourcePods {
			return "no Node takes Pods", usable(stopped) + " reports no capacity for Pods", ""
		}
		return "no Node has " + wanted, fmt.Sprintf("it requests %s, and %s has less even when empty", wanted, usable(stopped)),
			fmt.Sprintf("%s, which has %s %s allocatable", stopped[0].Name, name, amount(stopped[0].Status.Allocatable, name))
	})
}

// load is what the Pods of a Node leave of it.
type load struct {
	free amounts
	// ports maps a host port to the Pod that has it.
	ports map[string]*object.Object
}

// footprint is what one Pod takes of a Node.
type footprint struct {
	amounts
	ports []string
}

func footprintOf(pod *corev1.Pod, requests corev1.ResourceList) footprint {
	f := footprint{amounts: amountsOf(requests)}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				f.ports = append(f.ports, fmt.Sprintf("%d/%s", port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)))
			}
		}
	}
	return f
}

// add takes a Pod's room, or with a sign of -1 gives it back.
func (l *load) add(pod *object.Object, f footprint, sign int64) {
	for _, used := range f.amounts {
		if at := slices.IndexFunc(l.free, func(has resourceAmount) bool { return has.name == used.name }); at >= 0 {
			l.free[at].milli -= sign * used.milli
		}
	}
	for _, port := range f.ports {
		if l.ports[port] = pod; sign < 0 {
			delete(l.ports, port)
		}
	}
}

// takenPort returns one of a Pod's host ports that another Pod has.
func (l *load) takenPort(f footprint) string {
	for _, port := range f.ports {
		if l.ports[port] != nil {
			return port
		}
	}
	return ""
}

func loadWith(n node, pods []*object.Object) *load {
	l := &load{slices.Clone(n.size), map[string]*object.Object{}}
	for _, pod := range pods {
		if body := object.As[corev1.Pod](pod); !workload.Finished(pod) {
			l.add(pod, footprintOf(body, requestsOf(body, true)), 1)
		}
	}
	return l
}

type loadKey struct{ node *object.Object }

func (p *placement) loadOf(n node) *load {
	if p.trial != nil {
		return p.trial.loads[n]
	}
	return query.Memo(p.Reader, loadKey{n.object}, func(r *query.Reader) *load { return loadWith(n, relation.PodsOn(r, n.object.Type.Cluster, n.Name)) })
}

func (p *placement) free(n node) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, left := range p.loadOf(n).free {
		list[left.name] = *resource.NewMilliQuantity(max(0, left.milli), n.Status.Allocatable[left.name].Format)
	}
	return list
}

// room looks at what runs on the Nodes that are left, the largest first.
func (p *placement) room(mostNodes int) {
	requests, candidates, free, own := p.requests, len(p.left), p.free, footprintOf(p.pod, p.requests)
	leastFirst(p.left, func(n node) int64 { return -n.milliCPU })
	p.left = p.left[:min(candidates, mostNodes)]
	fits := false
	for _, n := range p.left {
		fits = p.loadOf(n).free.covers(own.amounts) && p.loadOf(n).takenPort(own) == "" || fits
	}
	if fits || p.Pending {
		return
	}
	among := ""
	if len(p.left) < candidates {
		among = fmt.Sprintf(" (of the %d largest of %d Nodes)", len(p.left), candidates)
	}
	p.keep(HostPort, func(n node) bool { return p.loadOf(n).takenPort(own) == "" }, func(stopped []node) (short, reason, nearest string) {
		port := p.loadOf(stopped[0]).takenPort(own)
		return "host port " + port + " is taken", "its host port " + port + " is taken on every Node that it may use",
			fmt.Sprintf("%s, where %s has the port%s", stopped[0].Name, p.loadOf(stopped[0]).ports[port], among)
	})
	p.keep(FreeRoom, func(node) bool { return false }, func(stopped []node) (short, reason, nearest string) {
		name := nearestByResources(stopped, requests, free)
		reason = fmt.Sprintf("it requests %s %s, and no Node that it may use has that much free", name, amount(requests, name))
		if name == corev1.ResourcePods {
			reason = "every Node that it may use runs as many Pods as it allows"
		}
		return fmt.Sprintf("not enough free %s", name), reason, fmt.Sprintf("%s, which has %s %s free of %s%s",
			stopped[0].Name, name, amount(free(stopped[0]), name), amount(stopped[0].Status.Allocatable, name), among)
	})
}
