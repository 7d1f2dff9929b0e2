package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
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
	requests := requestsOf(p.pod)
	p.keep(NodeSize, func(n node) bool {
		name, _ := shortage(requests, n.Status.Allocatable)
		return name == ""
	}, func(stopped []node) (short, reason, nearest string) {
		name := nearestByResources(stopped, requests, func(n node) corev1.ResourceList { return n.Status.Allocatable })
		wanted := fmt.Sprintf("%s %s", name, amount(requests, name))
		if name == corev1.ResourcePods {
			return "no Node takes Pods", usable(stopped) + " reports no capacity for Pods", ""
		}
		return "no Node has " + wanted, fmt.Sprintf("it requests %s, and %s has less even when empty", wanted, usable(stopped)),
			fmt.Sprintf("%s, which has %s %s allocatable", stopped[0].Name, name, amount(stopped[0].Status.Allocatable, name))
	})
}

// load is what the Pods of a Node leave of it.
type load struct {
	free corev1.ResourceList
	// ports maps a host port to the Pod that has it.
	ports map[string]*object.Object
}

type loadKey struct{ node *object.Object }

func hostPorts(pod *corev1.Pod) (ports []string) {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, fmt.Sprintf("%d/%s", port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)))
			}
		}
	}
	return ports
}

func (p *placement) loadOf(n node) load {
	return query.Memo(p.Reader, loadKey{n.object}, func(r *query.Reader) load {
		l := load{n.Status.Allocatable.DeepCopy(), map[string]*object.Object{}}
		for _, pod := range relation.PodsOn(r, n.object.Type.Cluster, n.Name) {
			if workload.Finished(pod) {
				continue
			}
			body := object.As[corev1.Pod](pod)
			for name, used := range requestsOf(body) {
				if free, has := l.free[name]; has {
					if free.Sub(used); free.Sign() < 0 {
						free.Set(0)
					}
					l.free[name] = free
				}
			}
			for _, port := range hostPorts(body) {
				l.ports[port] = pod
			}
		}
		return l
	})
}

// takenPort returns one of the Pod's host ports that another Pod of the Node has.
func (p *placement) takenPort(n node) string {
	for _, port := range hostPorts(p.pod) {
		if p.loadOf(n).ports[port] != nil {
			return port
		}
	}
	return ""
}

// room looks at what runs on the Nodes that are left, the largest first.
func (p *placement) room(mostNodes int) {
	requests, candidates := requestsOf(p.pod), len(p.left)
	free := func(n node) corev1.ResourceList { return p.loadOf(n).free }
	leastFirst(p.left, func(n node) int64 { return -n.Status.Allocatable.Cpu().MilliValue() })
	p.left = p.left[:min(candidates, mostNodes)]
	for batch := range slices.Chunk(p.left, nodesAtOnce) {
		fits := false
		for _, n := range batch {
			name, _ := shortage(requests, free(n))
			fits = fits || name == "" && p.takenPort(n) == ""
		}
		if fits || p.Pending {
			return
		}
	}
	among := ""
	if len(p.left) < candidates {
		among = fmt.Sprintf(" (of the %d largest of %d Nodes)", len(p.left), candidates)
	}
	p.keep(HostPort, func(n node) bool { return p.takenPort(n) == "" }, func(stopped []node) (short, reason, nearest string) {
		port := p.takenPort(stopped[0])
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
