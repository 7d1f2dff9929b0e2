package controller

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// index ties a cluster's Leases to its workloads. Every search shares it, and it reads no workload's body.
type index struct {
	workloads []*object.Object
	names     map[*object.Object]name
	leases    []workload.Lease
	// held are the Leases whose last holder was a Pod of the workload.
	held map[*object.Object][]workload.Lease
	// unclaimed are the Leases that no workload holds or is the namesake of.
	unclaimed []workload.Lease
	complete  bool
}

type indexKey string

func indexOf(r *query.Reader, cluster string) *index {
	return query.Memo(r, indexKey(cluster), func(r *query.Reader) *index {
		x := &index{leases: workload.Leases(r, cluster)}
		x.workloads, x.complete = workload.List(r, cluster, "")
		_, leasesComplete := r.ListFull(object.Key{Cluster: cluster, Kind: object.Lease})
		x.complete = x.complete && leasesComplete
		x.held, x.names = make(map[*object.Object][]workload.Lease, len(x.leases)), make(map[*object.Object]name, len(x.workloads))
		// Each workload is listed under its own namespace, and under none.
		byName := make(map[[2]string][]*object.Object, 2*len(x.workloads))
		for _, w := range x.workloads {
			x.names[w] = split(w.Name)
			for _, key := range [][2]string{{w.Namespace, w.Name}, {"", w.Name}} {
				byName[key] = append(byName[key], w)
			}
			if cut := workload.PodNamePrefix(w.Name); cut != w.Name {
				byName[[2]string{w.Namespace, cut}] = append(byName[[2]string{w.Namespace, cut}], w)
			}
		}
		for _, lease := range x.leases {
			if holder := holderOf(r, lease, byName); holder != nil {
				x.held[holder] = append(x.held[holder], lease)
			} else if lease.Host != "" || !slices.ContainsFunc(prefixes(lease.Name), func(p string) bool { return len(byName[[2]string{lease.Namespace, p}]) > 0 }) {
				x.unclaimed = append(x.unclaimed, lease)
			}
		}
		return x
	})
}

func holderOf(r *query.Reader, lease workload.Lease, byName map[[2]string][]*object.Object) *object.Object {
	names := append(prefixes(lease.Host), workload.PodNamePrefix(lease.Host))
	for _, namespace := range []string{lease.Namespace, ""} {
		for _, prefix := range names {
			for _, w := range byName[[2]string{namespace, prefix}] {
				if lease.HeldBy(r, w) {
					return w
				}
			}
		}
	}
	return nil
}

// prefixes returns a name, and then each part of it that ends before a dash or a dot, longest first.
func prefixes(text string) (all []string) {
	for text != "" {
		all = append(all, text)
		text = text[:max(0, strings.LastIndexAny(text, "-."))]
	}
	return all
}
