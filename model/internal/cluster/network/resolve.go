package network

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// Answer is how a name or an address resolves.
type Answer int

// The answers.
const (
	// IsOutside is no Service, and IsUnknown where that cannot be told.
	IsOutside Answer = iota
	IsUnknown
	IsService
	// IsAbsent is the name of a Service that does not exist.
	IsAbsent
	// In the rest, Service exists, and the name does not lead to it.
	IsElsewhere
	HasOtherResolver
	HasOtherDomain
	IsRewritten
)

// Resolution is where a host leads.
type Resolution struct {
	Answer
	// Service is set where one exists. Key is that of an absent one, and Pod the one that a name under a headless Service selects.
	Service *object.Object
	Key     object.Key
	Pod     string
	// Host is the name or address at the end of all aliases, or for HasOtherDomain the cluster's domain.
	Host string
	// Via is the ExternalName Service or the Corefile's ConfigMap that led on.
	Via *object.Object
	// AsksDNS is set where the caller asks the cluster's DNS.
	AsksDNS bool
}

// Resolve looks a host up as the caller's resolver would.
func Resolve(r *query.Reader, from *End, host string) Resolution {
	for _, alias := range from.HostAliases {
		if slices.Contains(alias.Hostnames, host) {
			host = alias.IP
		}
	}
	here := from.Workload.Peer(object.Service, from.Namespace, "")
	if _, err := netip.ParseAddr(host); err == nil {
		return byIP(r, here, host)
	}
	file := corefileOf(r, here.Cluster)
	found := search(r, file, here, host, from.DNSConfig.Searches)
	// Without ClusterFirstWithHostNet, a Pod on the host's network gets the Node's resolver.
	switch policy := cmp.Or(from.DNSPolicy, corev1.DNSClusterFirst); {
	case policy == corev1.DNSNone && found.Answer != IsOutside:
		if !slices.ContainsFunc(from.DNSConfig.Nameservers, func(ip string) bool { return byIP(r, here, ip).Answer == IsService }) {
			found.Answer = IsUnknown
		}
		return found
	case policy == corev1.DNSNone:
		return found
	case policy == corev1.DNSDefault, policy == corev1.DNSClusterFirst && from.HostNetwork:
		if found.Answer == IsService {
			return Resolution{Answer: HasOtherResolver, Service: found.Service, Host: host}
		}
		return Resolution{Host: host}
	}
	const mostAliases = 4
	for i := 0; i < mostAliases && found.Answer == IsService && fields.Text(found.Service, "spec.type") == string(corev1.ServiceTypeExternalName); i++ {
		alias := found.Service
		found = byFullName(r, file, here, strings.TrimSuffix(fields.Text(alias, "spec.externalName"), "."))
		found.Via = alias
	}
	found.AsksDNS = true
	return found
}

func byIP(r *query.Reader, here object.Key, ip string) Resolution {
	addresses := func(service *object.Object) []string {
		spec := object.As[corev1.Service](service).Spec
		return append(slices.Clip(spec.ClusterIPs), spec.ClusterIP)
	}
	for _, within := range []object.Key{here, {Cluster: here.Cluster, Kind: object.Service}} {
		if services := r.Indexed(within, "clusterIPs", ip, addresses); len(services) > 0 {
			return Resolution{Answer: IsService, Service: services[0], Host: ip}
		}
	}
	if _, complete := r.ListFull(object.Key{Cluster: here.Cluster, Kind: object.Service}); !complete && netip.MustParseAddr(ip).IsPrivate() {
		return Resolution{Answer: IsUnknown, Host: ip}
	}
	return Resolution{Host: ip}
}

// search tries the name under each search domain, and then as it is.
func search(r *query.Reader, file corefile, here object.Key, host string, more []string) Resolution {
	domain, parts := cmp.Or(file.domain, "cluster.local"), strings.Split(host, ".")
	var absent []Resolution
	otherwise := Resolution{Host: host}
	for _, suffix := range slices.Concat([]string{here.Namespace + ".svc." + domain, "svc." + domain, domain}, more, []string{""}) {
		name := strings.TrimSuffix(host+"."+suffix, ".")
		rewritten, in := file.apply(name)
		found := byFullName(r, file, here, rewritten)
		if in != nil && found.Answer != IsService && found.Answer != IsUnknown {
			if meant := byFullName(r, file, here, name); meant.Answer == IsService || suffix == "" && found.Answer == IsAbsent {
				return Resolution{Answer: IsRewritten, Service: meant.Service, Key: found.Key, Host: rewritten, Via: in}
			}
		}
		switch found.Answer {
		case IsOutside:
		case IsUnknown:
			if mayBeInCluster(report.Address{Host: host}) {
				otherwise.Answer = IsUnknown
			}
		case IsAbsent:
			absent = append(absent, found)
		default:
			return found
		}
	}
	switch last := len(absent) - 1; {
	case otherwise.Answer == IsUnknown:
	case len(parts) == 1 && last >= 0:
		if namesakes := r.Indexed(object.Key{Cluster: here.Cluster, Kind: object.Service}, "name", host, func(o *object.Object) []string { return []string{o.Name} }); len(namesakes) > 0 && !r.Removed(absent[0].Key) {
			return Resolution{Answer: IsElsewhere, Service: namesakes[0], Key: absent[0].Key, Host: host}
		}
		return absent[0]
	case last >= 0 && (slices.Contains(parts, "svc") || r.Removed(absent[last].Key) || len(parts) == 2 && absent[last].Key.Namespace == parts[1] && hasNamespace(r, absent[last].Key)):
		return absent[last]
	}
	return otherwise
}

func hasNamespace(r *query.Reader, key object.Key) (has bool) {
	r.Aside(func(r *query.Reader) {
		namespace, _ := r.Get(object.Key{Cluster: key.Cluster, Kind: object.Namespace, Name: key.Namespace})
		has = namespace != nil
	})
	return has
}

// byFullName reads [POD.]SERVICE.NAMESPACE.svc.DOMAIN.
func byFullName(r *query.Reader, file corefile, here object.Key, name string) Resolution {
	start, domain, inCluster := strings.Cut(name, ".svc.")
	parts := strings.Split(start, ".")
	if !inCluster || len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "svc") || domain == "clusterset.local" || strings.Contains(domain, ".svc.") || strings.HasPrefix(domain, "svc.") ||
		strings.HasSuffix(domain, "."+cmp.Or(file.domain, "cluster.local")) {
		return Resolution{Host: name}
	}
	found := Resolution{Answer: IsUnknown, Host: name, Key: object.Key{Cluster: here.Cluster, Kind: object.Service, Namespace: parts[len(parts)-1], Name: parts[len(parts)-2]}}
	// A guess at a namespace is not worth a request, or a blind spot.
	if found.Key.Namespace != here.Namespace && !r.Removed(found.Key) && slices.Contains(publicSuffixes, found.Key.Namespace) && !hasNamespace(r, found.Key) {
		return Resolution{Host: name}
	}
	service, presence := r.GetFull(found.Key)
	switch found.Service = service; {
	case presence == answer.Absent && r.Serves(here.Cluster, object.Service):
		found.Answer = IsAbsent
	case service == nil:
	case file.domain != "" && domain != file.domain:
		found.Answer, found.Host = HasOtherDomain, file.domain
	case len(parts) == 3 && !Headless(service):
		return Resolution{Host: name}
	case len(parts) == 3:
		found.Answer, found.Pod = IsService, parts[0]
	default:
		found.Answer = IsService
	}
	return found
}

// Headless reports whether a Service's name leads straight to its Pods.
func Headless(service *object.Object) bool {
	return fields.Text(service, "spec.clusterIP") == corev1.ClusterIPNone
}

type dnsKey string

// DNS returns the Service of the cluster's DNS, or nil.
func DNS(r *query.Reader, cluster string) *object.Object {
	return query.Memo(r, dnsKey(cluster), func(outer *query.Reader) (found *object.Object) {
		outer.Aside(func(r *query.Reader) {
			all, _ := r.ListFull(object.Key{Cluster: cluster, Kind: object.Service, Namespace: metav1.NamespaceSystem})
			if at := slices.IndexFunc(all, func(o *object.Object) bool {
				return !Headless(o) && (o.Name == "kube-dns" || o.Labels.Get("k8s-app") == "kube-dns")
			}); at >= 0 {
				found = all[at]
			} else if key := (object.Key{Cluster: cluster, Kind: object.Service, Namespace: "openshift-dns", Name: "dns-default"}); hasNamespace(r, key) {
				found, _ = r.GetFull(key)
			}
		})
		return found
	})
}

// UsualDNS stands for a DNS that is not visible: it has the usual place and label, and any address or further label.
func UsualDNS(asker *End) *End {
	end := Outside(netip.Addr{})
	end.Namespace, end.Labels = metav1.NamespaceSystem, labels.Set{"k8s-app": "kube-dns"}
	end.Workload = &object.Object{Type: &object.Type{Cluster: asker.Workload.Type.Cluster, Kind: fields.Deployment, Version: "v1"}, Namespace: end.Namespace, Name: "coredns"}
	return end
}
