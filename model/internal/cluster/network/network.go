// Package network works out from the objects where a call goes, and what stands in its way: the addresses that a
// container is given, the name as its resolver finds it, and the policies on both sides. It sends nothing.
package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Callers are the kinds that can stand at the start of a call.
var Callers = []object.Kind{fields.Deployment, fields.StatefulSet, fields.DaemonSet, fields.Job, fields.CronJob, object.Pod}

// Reads are what this package reads. Recordings from before it lack them.
var Reads = func() reads.Set {
	all := reads.All(foreignReads, provider.Reads,
		reads.Watch(fields.NetworkPolicy, "spec"), reads.Watch(object.Service, "spec.clusterIP,clusterIPs,externalName,type", "spec.ports.name,port,targetPort,protocol"),
		reads.Fields(object.Pod, "status.podIP"), reads.Fields(fields.EndpointSlice, "endpoints.addresses", "ports.name,port"),
		reads.Derive(reads.KindsOf(fields.ConfigMap), "corefile", corefileIn), reads.Derive(reads.KindsOf(fields.ConfigMap), "calls", offeredIn))
	for _, kind := range Callers {
		spec := specPath(kind)
		all = append(all, reads.Derive(reads.KindsOf(kind), "calls", func(whole gjson.Result) []Declared {
			return declaredIn(whole.Get(spec), whole.Get("metadata.namespace").Str)
		})...)
		all = append(all, reads.Derive(reads.KindsOf(kind), "imports", func(whole gjson.Result) []imported { return importsIn(whole.Get(spec)) })...)
		all = append(all, reads.Fields(kind, spec+".hostNetwork,dnsPolicy,hostAliases", spec+".dnsConfig.searches,nameservers")...)
		for _, list := range []string{spec + ".containers.", spec + ".initContainers."} {
			all = append(all, reads.Fields(kind, list+"name,restartPolicy", list+"ports.name,containerPort,hostPort,protocol", list+"*Probe.httpGet.port", list+"*Probe.tcpSocket.port", list+"*Probe.grpc.port")...)
		}
	}
	return reads.Optional(all)
}()

// Known reports whether the source has what this package reads.
func Known(r *query.Reader) bool { return r.Holds(Reads, fields.Deployment) }

func specPath(kind object.Kind) string {
	if kind == object.Pod {
		return "spec"
	}
	return revision.TemplatePath(kind) + ".spec"
}

// Spec is what a Pod, or a workload's template, says of the network.
type Spec struct {
	HostNetwork bool
	DNSPolicy   corev1.DNSPolicy
	DNSConfig   corev1.PodDNSConfig
	HostAliases []corev1.HostAlias
	// Ports are those that its containers declare or probe. Silent names a container that declares none.
	Ports  []corev1.ContainerPort `json:"-"`
	Silent string                 `json:"-"`
	// Labels are the template's.
	Labels labels.Set `json:"-"`
}

type cachedSpec struct{ Spec }

func (s *cachedSpec) UnmarshalJSON(body []byte) error {
	holder := gjson.ParseBytes(body)
	for _, path := range []string{"spec.jobTemplate", "spec.template"} {
		if inner := holder.Get(path); inner.Exists() {
			holder = inner
		}
	}
	spec := holder.Get("spec")
	_ = json.Unmarshal([]byte(spec.Raw), &s.Spec) // a field of the wrong type stays zero, as in object.As
	_ = json.Unmarshal([]byte(holder.Get("metadata.labels").Raw), &s.Labels)
	for _, container := range slices.Concat(spec.Get("containers").Array(), spec.Get(`initContainers.#(restartPolicy=="Always")#`).Array()) {
		var declared []corev1.ContainerPort
		if _ = json.Unmarshal([]byte(container.Get("ports").Raw), &declared); len(declared) == 0 {
			s.Silent = container.Get("name").Str
		}
		for _, probe := range []string{"readinessProbe", "livenessProbe", "startupProbe"} {
			if port := container.Get(probe + ".*.port"); port.Type == gjson.Number {
				declared = append(declared, corev1.ContainerPort{ContainerPort: int32(port.Int())}) //nolint:gosec // the API server holds a port to 16 bits
			}
		}
		for _, port := range declared {
			if port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP); port.Name != "" || !s.Listens(Port{port.ContainerPort, port.Protocol}) {
				s.Ports = append(s.Ports, port)
			}
		}
	}
	return nil
}

// SpecOf reads a workload or a Pod, which must have its body.
func SpecOf(o *object.Object) *Spec { return &object.As[cachedSpec](o).Spec }

// Port is a port of a Pod or of an address. A number of zero is not known.
type Port struct {
	Number   int32
	Protocol corev1.Protocol
}

func (p Port) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%d/%s", p.Number, cmp.Or(p.Protocol, corev1.ProtocolTCP)), "/TCP")
}

// Listens reports whether a container declares or probes the port.
func (s *Spec) Listens(port Port) bool {
	return slices.ContainsFunc(s.Ports, func(p corev1.ContainerPort) bool {
		return p.ContainerPort == port.Number && p.Protocol == port.Protocol
	})
}

// Named returns the number of a named port, or zero.
func (s *Spec) Named(name string, protocol corev1.Protocol) int32 {
	for _, p := range s.Ports {
		if p.Name == name && p.Protocol == protocol {
			return p.ContainerPort
		}
	}
	return 0
}

// DescribePorts lists them, as "3000 (http), 5514/UDP".
func (s *Spec) DescribePorts() string {
	var all []string
	for _, p := range s.Ports {
		all = append(all, strings.TrimSuffix(Port{p.ContainerPort, p.Protocol}.String()+" ("+p.Name+")", " ()"))
	}
	return cmp.Or(strings.Join(all, ", "), "no port")
}

// End is one end of a call: Pods that are alike, or an address outside the cluster.
type End struct {
	// Workload is nil for an address. Pod is one of its Pods, which may lack its body, or nil if it has none.
	Workload, Pod *object.Object
	Namespace     string
	Labels        labels.Labels
	// NamespaceLabels is nil where the Namespace cannot be read.
	NamespaceLabels labels.Labels
	*Spec
	// IP is not valid where it is not known. For a Pod it costs a request, and so is a function.
	IP func() netip.Addr
}

// Outside is the end at an address, which need not be known.
func Outside(ip netip.Addr) *End { return &End{Spec: &Spec{}, IP: func() netip.Addr { return ip }} }

// EndOf is the end at a workload or a Pod. The pod is the one that stands for a workload, and may be nil.
func EndOf(r *query.Reader, w, pod *object.Object) *End {
	if r.EnsureBody(w); w.Type.Kind == object.Pod {
		pod = w
	}
	end := &End{Workload: w, Pod: pod, Namespace: w.Namespace, Spec: SpecOf(w), IP: func() (ip netip.Addr) {
		if pod != nil && r.EnsureBody(pod) == answer.Found {
			ip, _ = netip.ParseAddr(fields.Text(pod, "status.podIP"))
		}
		return ip
	}}
	if end.Labels = end.Spec.Labels; pod != nil {
		end.Labels = pod.Labels
	}
	return end
}

// AnyPod returns the newest Pod of a workload that is not being deleted, or nil.
func AnyPod(r *query.Reader, w *object.Object) (newest *object.Object) {
	for _, pod := range workload.Owned(r, w) {
		if pod.Deletion == nil && (newest == nil || pod.Created.After(newest.Created)) {
			newest = pod
		}
	}
	return newest
}
