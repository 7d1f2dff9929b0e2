// Package provider finds the workload that supplies something to others: a Node's network, a CSI driver, a device, and
// the controller of a class. It goes by what the workloads mount, are given and write, and by names last.
package provider

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

const hostPaths = "spec.template.spec.volumes.hostPath.path"

// Reads are what this package reads.
var Reads = reads.Optional(workload.Reads, classReads,
	reads.Fields(fields.DaemonSet, hostPaths, "spec.template.spec.nodeSelector", "spec.template.spec.tolerations.key,operator,value,effect",
		"spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"), workload.ReadsFlags("--enable-network-policy"))

// Supply is something that a DaemonSet gives its Node.
type Supply string

// The supplies. Each is worded to follow "provides".
const (
	Network Supply = "the Pod network"
	Proxy   Supply = "the addresses of Services"
	Devices Supply = "devices"
	Volumes Supply = "volumes"
)

var (
	cniPath    = regexp.MustCompile(`/cni(?:/|$)`)
	driverPath = regexp.MustCompile(`/(?:csi-)?plugins/([^/]+)`)
)

func suppliesOf(w *object.Object) (supplies []string) {
	fields.Each(fields.Get(w, "spec"), strings.TrimPrefix(hostPaths, "spec."), func(path gjson.Result) {
		if m := driverPath.FindStringSubmatch(path.Str); m != nil {
			supplies = append(supplies, string(Volumes), m[1])
		} else if cniPath.MatchString(path.Str) {
			supplies = append(supplies, string(Network))
		} else if strings.Contains(path.Str, "/device-plugins") {
			supplies = append(supplies, string(Devices))
		}
	})
	if slices.Contains(workload.Programs(w), "kube-proxy") {
		supplies = append(supplies, string(Proxy))
	}
	slices.Sort(supplies)
	return slices.Compact(supplies)
}

func daemonSets(cluster string) object.Key {
	return object.Key{Cluster: cluster, Kind: fields.DaemonSet}
}

// Of returns the DaemonSets that give a supply. They only add to an answer, so not seeing them is no gap.
func Of(r *query.Reader, cluster string, supply Supply) (found []*object.Object) {
	if r.Serves(cluster, fields.DaemonSet) {
		r.Aside(func(r *query.Reader) { found = r.Indexed(daemonSets(cluster), "supplies", string(supply), suppliesOf) })
	}
	return found
}

// Named returns those of the workloads whose name or programs hold the word.
func Named(workloads []*object.Object, word string) []*object.Object {
	return slices.DeleteFunc(slices.Clone(workloads), func(w *object.Object) bool {
		return word == "" || !fields.Mentions(w.Name+" "+strings.Join(workload.Programs(w), " "), word)
	})
}

// OfDriver returns the node plugins of a CSI driver. Most keep their socket in a directory of the driver's name.
func OfDriver(r *query.Reader, cluster, driver string) []*object.Object {
	if exact := Of(r, cluster, Supply(driver)); len(exact) > 0 {
		return exact
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(driver, "csi."), ".")
	return Named(Of(r, cluster, Volumes), first)
}

// OfProvisioner returns the workload that holds a provisioner's Lease, or else the one that it is named for, or nil.
func OfProvisioner(r *query.Reader, cluster, name, lease string) *object.Object {
	for _, l := range workload.Leases(r, cluster) {
		if strings.ReplaceAll(l.Name, ".", "-") == lease {
			if pod, _ := r.Get(l.Peer(object.Pod, l.Namespace, l.Host)); pod != nil {
				return workload.Top(r, pod)
			}
		}
	}
	all, _ := workload.List(r, cluster, "")
	if named := slices.DeleteFunc(all, func(w *object.Object) bool {
		return w.Name != path.Base(name) && w.Name != path.Base(name)+"-provisioner" &&
			(!strings.Contains(w.Name, "provisioner") || r.EnsureBody(w) != answer.Found || !slices.Contains(workload.Programs(w), path.Base(name)))
	}); len(named) == 1 {
		return named[0]
	}
	return nil
}

// OfResource returns the device plugins of an extended resource, such as "example.com/gpu".
func OfResource(r *query.Reader, cluster, resource string) []*object.Object {
	all := Of(r, cluster, Devices)
	domain, _, _ := strings.Cut(resource, "/")
	if parts := strings.Split(domain, "."); len(parts) > 1 {
		return Named(all, parts[len(parts)-2])
	}
	return nil
}

type unenforcedKey string

// WithoutPolicies returns the network plugin if it is shown to enforce no NetworkPolicy, and nothing else does.
func WithoutPolicies(r *query.Reader, cluster string) *object.Object {
	return query.Memo(r, unenforcedKey(cluster), func(r *query.Reader) *object.Object {
		plugins := Of(r, cluster, Network)
		silent := slices.Concat(Named(plugins, "flannel"), slices.DeleteFunc(Named(plugins, "aws-node"), func(w *object.Object) bool {
			enabled, _ := workload.Flag(w, "--enable-network-policy")
			return enabled == "true"
		}))
		if len(silent) == 0 {
			return nil
		}
		all, _ := r.ListFull(daemonSets(cluster))
		for _, word := range []string{"calico", "canal", "cilium", "kube-router", "antrea", "network-polic", "netpol"} {
			if len(Named(all, word)) > 0 {
				return nil
			}
		}
		return silent[0]
	})
}

// HasNodeCache reports whether the Nodes run a DNS cache, which Pods then ask in place of the cluster's DNS.
func HasNodeCache(r *query.Reader, cluster string) (has bool) {
	r.Aside(func(r *query.Reader) {
		all, _ := r.ListFull(daemonSets(cluster))
		has = len(Named(all, "node-cache"))+len(Named(all, "local-dns"))+len(Named(all, "localdns")) > 0
	})
	return has
}
