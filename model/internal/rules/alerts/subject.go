// Package alerts finds the object that an alert is about, and answers the alerts that no rule of a kind does.
package alerts

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Reads are what this package reads beyond the rules of the kinds.
var Reads = reads.Optional(reads.Fields(object.Node, "status.addresses.address", "status.nodeInfo.kubeletVersion"))

// kindLabels name an object by its kind, the most exact first. An exporter never has one of its own.
var kindLabels = []struct {
	label string
	kind  object.Kind
}{
	{"job_name", fields.Job}, {"cronjob", fields.CronJob}, {"horizontalpodautoscaler", fields.Autoscaler}, {"hpa", fields.Autoscaler}, {"poddisruptionbudget", fields.Budget},
	{"resourcequota", fields.Quota}, {"persistentvolumeclaim", fields.Claim}, {"persistentvolume", fields.Volume}, {"deployment", fields.Deployment},
	{"statefulset", fields.StatefulSet}, {"daemonset", fields.DaemonSet}, {"replicaset", fields.ReplicaSet}, {"ingress", fields.Ingress},
}

// namedKinds give the label "name" its kind, by the start of the alert's name in lower case.
var namedKinds = map[string]string{"kubeaggregatedapi": "APIService", "certmanagercert": "Certificate", "argocdapp": "Application"}

var (
	aboutPod     = regexp.MustCompile(`Pod|Container|CPUThrottling`)
	aboutNode    = regexp.MustCompile(`^(?:Kube(?:rnetes)?Node|Kubelet|Node|Host)`)
	aboutCluster = regexp.MustCompile(`^Kube(?:API|Client|Version|CPU|Memory|letDown)`)
	exporter     = regexp.MustCompile(`kube-state-metrics|node-exporter`)
)

// labelsOf reads an alert. Where a scrape has given a name to the exporter, the subject's value has moved to exported_NAME.
type labelsOf struct {
	*query.Reader
	answer.Alert
}

func (a labelsOf) get(name string) string { return cmp.Or(a.Alert["exported_"+name], a.Alert[name]) }

func (a labelsOf) key(kind object.Kind, name string) object.Key {
	key := a.Scoped(object.Key{Kind: kind, Namespace: a.get("namespace"), Name: name})
	if kind == object.Node || kind == fields.Volume {
		key.Namespace = ""
	}
	return key
}

// Subject returns the most exact object that an alert's labels name. It need not exist.
func Subject(r *query.Reader, alert answer.Alert) object.Key {
	a := labelsOf{r, alert}
	for _, find := range []func() object.Key{a.program, a.node, a.byName, a.pod, a.byKind, a.quota, a.nearest} {
		if key := find(); key.Name != "" {
			return key
		}
	}
	return fields.APIServer
}

// program is for the alerts about a part of Kubernetes, whose other labels are those of the scrape.
func (a labelsOf) program() object.Key {
	system := object.Key{Kind: object.Lease, Namespace: metav1.NamespaceSystem}
	switch name := a.Name(); {
	case aboutCluster.MatchString(name):
		return fields.APIServer
	case strings.HasSuffix(name, "InstanceUnreachable") && !aboutNode.MatchString(name) && a.exists(a.key(object.Pod, a.get("pod"))):
		return a.key(object.Pod, a.get("pod"))
	case strings.HasPrefix(name, "KubeScheduler"):
		system.Name = "kube-scheduler"
	case strings.HasPrefix(name, "KubeControllerManager"):
		system.Name = "kube-controller-manager"
	case strings.HasPrefix(name, "KubeProxy"):
		if proxies := provider.Of(a.Reader, "", provider.Proxy); len(proxies) > 0 {
			return proxies[0].Key()
		}
		return fields.APIServer
	case name == "CertManagerAbsent":
		return a.anywhere(object.Key{Kind: fields.Deployment, Name: "cert-manager"})
	}
	if system.Name != "" && !a.exists(system) { // a managed control plane may show none
		return fields.APIServer
	}
	return system
}

func (a labelsOf) exists(key object.Key) bool {
	o, _ := a.Get(key)
	return o != nil
}

// anywhere looks in every namespace for an object that is not in the key's, as where the label is summed away or is the exporter's.
func (a labelsOf) anywhere(key object.Key) object.Key {
	if a.exists(key) {
		return key
	}
	all, _ := a.List(object.Key{Kind: key.Kind})
	if named := slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return o.Name != key.Name }); len(named) == 1 && a.Alert["exported_namespace"] == "" {
		return named[0].Key()
	}
	return key
}

func (a labelsOf) node() object.Key {
	if !aboutNode.MatchString(a.Name()) {
		return object.Key{}
	}
	return a.anyNode()
}

func (a labelsOf) anyNode() object.Key {
	if name := cmp.Or(a.get("node"), a.get("nodename")); name != "" {
		return a.key(object.Node, name)
	}
	host := a.Alert["instance"]
	if _, name, _, valid := utilnet.SplitSchemeNamePort(host); valid {
		host = name
	} else if address, err := netip.ParseAddrPort(host); err == nil {
		host = address.Addr().String()
	}
	all, _ := a.ListFull(object.Key{Kind: object.Node})
	for _, node := range all {
		if node.Name == host || host != "" && slices.ContainsFunc(object.As[corev1.Node](node).Status.Addresses, func(address corev1.NodeAddress) bool { return address.Address == host }) {
			return node.Key()
		}
	}
	return object.Key{}
}

func (a labelsOf) byName() object.Key {
	kind := cmp.Or(a.Alert["customresource_kind"], a.Alert["kind"])
	for start, named := range namedKinds {
		if strings.HasPrefix(strings.ToLower(a.Name()), start) {
			kind = named
		}
	}
	if kind == "" || a.get("name") == "" {
		return object.Key{}
	}
	first := a.key(object.Kind{Name: kind}, a.get("name"))
	for _, t := range a.Types("") {
		if t.Name == kind && cmp.Or(a.Alert["customresource_group"], t.Group) == t.Group {
			if first = a.anywhere(a.key(t.Kind, first.Name)); a.exists(first) {
				break
			}
		}
	}
	return first
}

// pod goes before the labels of kinds only where the alert is about a Pod.
func (a labelsOf) pod() object.Key {
	if !aboutPod.MatchString(a.Name()) || strings.Contains(a.Name(), "PodAutoscaler") || a.get("poddisruptionbudget") != "" {
		return object.Key{}
	}
	return a.podOrOwner()
}

// podOrOwner takes the workload for a Pod that has been replaced.
func (a labelsOf) podOrOwner() object.Key {
	key := a.key(object.Pod, a.get("pod"))
	if _, presence := a.Get(key); key.Name == "" || presence != answer.Absent {
		return key
	}
	for name, cuts := key.Name, 0; cuts < 2 && strings.Contains(name, "-"); cuts++ {
		name = name[:strings.LastIndex(name, "-")]
		for _, kind := range [][]object.Kind{{fields.StatefulSet, fields.DaemonSet, fields.Job}, {fields.Deployment, fields.CronJob}}[cuts] {
			if a.Serves("", kind) && a.exists(a.key(kind, name)) {
				return a.key(kind, name)
			}
		}
	}
	return key
}

func (a labelsOf) byKind() object.Key {
	for _, named := range kindLabels {
		if name := a.get(named.label); name != "" {
			return a.key(named.kind, name)
		}
	}
	return object.Key{}
}

// quota is for older rules, which name only the resource.
func (a labelsOf) quota() object.Key {
	if strings.HasPrefix(a.Name(), "KubeQuota") {
		all, _ := a.ListFull(a.key(fields.Quota, ""))
		for _, o := range all {
			if _, limits := object.As[corev1.ResourceQuota](o).Status.Hard[corev1.ResourceName(a.Alert["resource"])]; limits {
				return o.Key()
			}
		}
	}
	return object.Key{}
}

// nearest is for a program's own alert, whose scrape is its subject.
func (a labelsOf) nearest() object.Key {
	for _, key := range []object.Key{a.podOrOwner(), a.key(object.Service, a.get("service"))} {
		if key.Name != "" && key.Namespace != "" && !exporter.MatchString(key.Name) {
			return key
		}
	}
	if key := a.anyNode(); key.Name != "" {
		return key
	}
	return object.Key{Kind: object.Namespace, Name: a.get("namespace")}
}
