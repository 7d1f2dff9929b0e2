package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

const (
	// leaseSlack allows for the holder's clock and for a renewal on its way.
	leaseSlack = 15 * time.Second
	// dumpSlack allows for a dump that read its Leases well before its newest object.
	dumpSlack = 5 * time.Minute
	// podNameLimit is where generated Pod names are cut, before their five random characters.
	podNameLimit = 58
)

// Lease is a leader election.
type Lease struct {
	*object.Object
	// Host is the holder's host name, which is usually its Pod's name.
	Host    string
	Renewed time.Time
	ends    time.Time
	// newest is the last renewal of any Lease, which tells when a dump read them.
	newest time.Time
}

type leaseBody struct {
	Spec struct {
		HolderIdentity       string
		LeaseDurationSeconds int
		RenewTime            fields.Time
	}
}

type leasesKey string

// Leases returns a cluster's elections, without the heartbeats of nodes and API servers.
func Leases(r *query.Reader, cluster string) []Lease {
	return query.Memo(r, leasesKey(cluster), func(r *query.Reader) []Lease {
		var leases []Lease
		var newest time.Time
		all, _ := r.ListFull(object.Key{Cluster: cluster, Kind: object.Lease})
		for _, o := range all {
			if o.Namespace == "kube-node-lease" || o.Labels.Has("apiserver.kubernetes.io/identity") {
				continue
			}
			lease := leaseOf(o)
			leases, newest = append(leases, lease), fields.Latest(newest, lease.Renewed)
		}
		for i := range leases {
			leases[i].newest = newest
		}
		return leases
	})
}

// Expired reports whether nobody has renewed the Lease in time.
func (l Lease) Expired(r *query.Reader) bool {
	if r.Origin() == object.Dump {
		return l.newest.After(l.ends.Add(leaseSlack)) || r.Passed(l.ends.Add(dumpSlack))
	}
	if home := r.Store().Discovery(""); home.Origin == object.Recording && !home.Until.After(l.ends.Add(leaseSlack)) {
		return false
	}
	return r.PassedFor(l.Object, l.ends.Add(leaseSlack))
}

// SystemLease returns the election of a program of the control plane.
func SystemLease(r *query.Reader, cluster, program string) (lease Lease, found bool) {
	if r.Serves(cluster, object.Lease) {
		r.Aside(func(r *query.Reader) {
			o, _ := r.GetFull(object.Key{Cluster: cluster, Kind: object.Lease, Namespace: metav1.NamespaceSystem, Name: program})
			if found = o != nil; found {
				lease = leaseOf(o)
			}
		})
	}
	return lease, found
}

// Lapsed is Expired, where a dump has to show by its own content that it was read after the Lease had ended.
func (l Lease) Lapsed(r *query.Reader) bool {
	if r.Origin() != object.Dump {
		return l.Expired(r)
	}
	for o := range r.Store().Within(l.Peer(object.Lease, "", "")) {
		if o.Namespace == l.Namespace && leaseOf(o).Renewed.After(l.ends.Add(leaseSlack)) || leaseOf(o).Renewed.After(l.ends.Add(dumpSlack)) {
			return true
		}
	}
	return r.Passed(l.ends.Add(dumpSlack)) && query.Memo(r, newestKey{}, func(r *query.Reader) (newest time.Time) {
		for o := range r.Store().All("") {
			newest = fields.Latest(newest, fields.LastEdit(o))
		}
		return newest
	}).After(l.ends.Add(leaseSlack))
}

type newestKey struct{}

func leaseOf(o *object.Object) Lease {
	spec := object.As[leaseBody](o).Spec
	host, _, _ := strings.Cut(spec.HolderIdentity, "_")
	if m := podThenSuffix.FindStringSubmatch(host); m != nil {
		host = m[1]
	}
	return Lease{Object: o, Host: host, Renewed: spec.RenewTime.Time, ends: spec.RenewTime.Add(time.Duration(spec.LeaseDurationSeconds) * time.Second)}
}

// Describe quotes the Lease as evidence. A live one gives no time, which would change with every renewal.
func (l Lease) Describe(r *query.Reader) string {
	if l.Expired(r) {
		return fmt.Sprintf("%s has expired: it was last renewed at %s", l.Object, fields.Stamp(l.Renewed))
	}
	return fmt.Sprintf("%s is current, held by %s", l.Object, l.Host)
}

// NamedFor reports whether the Lease's name is made from an API group.
func (l Lease) NamedFor(group string) bool {
	prefix, suffixed := strings.CutSuffix(l.Name, group)
	if !strings.Contains(group, ".") {
		return false
	}
	return suffixed && (prefix == "" || strings.HasSuffix(prefix, "-") || strings.Index(prefix, ".") == len(prefix)-1) || strings.HasPrefix(l.Name, group+"-")
}

var (
	podSuffixes = map[object.Kind]*regexp.Regexp{
		fields.Deployment:  regexp.MustCompile(`^[a-z0-9]+-[a-z0-9]{5}$`),
		fields.StatefulSet: regexp.MustCompile(`^[0-9]+$`),
		fields.DaemonSet:   regexp.MustCompile(`^[a-z0-9]{5}$`),
	}
	// podThenSuffix matches a holder that adds words to its Pod's name. Generated parts have no vowels.
	podThenSuffix = regexp.MustCompile(`^(.+-[b-df-hj-np-tv-z2-9]{8,10}-[b-df-hj-np-tv-z2-9]{5})[-.@:/].`)
	generatedName = regexp.MustCompile(`-[a-z0-9]{8,10}-[a-z0-9]{5}$`)
)

// HeldInCluster reports whether the holder is named as a Deployment's Pod is.
func (l Lease) HeldInCluster() bool { return generatedName.MatchString(l.Host) }

// HolderName is the holder without what a Deployment adds to the names of its Pods.
func (l Lease) HolderName() string { return generatedName.ReplaceAllString(l.Host, "") }

// HeldByPod reports whether the Pod was the last holder.
func (l Lease) HeldByPod(pod *object.Object) bool { return l.Host == pod.Name }

// HeldByNode reports whether the holder may be a Pod on the host's network, which goes by its Node's name.
func (l Lease) HeldByNode() bool { return l.Host != "" && !l.HeldInCluster() }

// PodNamePrefix is as much of a workload's name as the names of its Pods keep.
func PodNamePrefix(name string) string { return name[:min(len(name), podNameLimit)] }

// HeldBy reports whether the last holder was a Pod of the workload. Many workloads share a name, so in another
// namespace the Pod itself has to be there.
func (l Lease) HeldBy(r *query.Reader, w *object.Object) bool {
	suffix, below := strings.CutPrefix(l.Host, w.Name+"-")
	named := below && podSuffixes[w.Type.Kind].MatchString(suffix)
	if len(l.Host) == podNameLimit+5 {
		named = below || strings.HasPrefix(w.Name, l.Host[:podNameLimit])
	}
	if !named || l.Namespace == w.Namespace {
		return named
	}
	pod, _ := r.Get(w.Peer(object.Pod, w.Namespace, l.Host))
	return pod != nil
}

// Leader returns the Pod that holds one of the Leases, else a failing one, else the first.
func Leader(pods []*object.Object, leases []Lease) *object.Object {
	for _, pod := range pods {
		if slices.ContainsFunc(leases, func(l Lease) bool { return l.Host == pod.Name }) {
			return pod
		}
	}
	if len(pods) == 0 {
		return nil
	}
	return pods[max(0, slices.IndexFunc(pods, func(pod *object.Object) bool { return !Ready(pod) }))]
}
