package query

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/object"
)

// Status says how much of the home cluster is loaded, and whether it is still followed.
func Status(s *store.Store) answer.Status {
	var status answer.Status
	if home := s.Discovery(""); home != nil {
		status.Origin, status.Kinds = home.Origin, len(home.Types)
	}
	loading := map[object.Kind]bool{}
	for c := range s.Coverages() {
		if c.Cluster != "" || c.Select != object.ByName || c.Kind == (object.Kind{}) {
			continue
		}
		loading[c.Kind] = loading[c.Kind] || c.State == object.Loading && c.Name == ""
		if c.Reason.Outage() && (status.StaleSince.IsZero() || c.Since.Before(status.StaleSince)) {
			status.StaleSince = c.Since
		}
		if c.Kind == object.Pod && c.Namespace != "" && c.State == object.Synced && forbiddenAtLarge(s, c) {
			status.Confined = max(status.Confined, c.Namespace)
		}
	}
	if readiness := s.Reading(object.Probe{Subject: object.Readiness}); readiness.StoreFails() {
		status.StaleSince, status.FailingChecks = fields.Earliest(status.StaleSince, readiness.Since), readiness.FailingChecks
	}
	for _, unfinished := range loading {
		if !unfinished {
			status.Loaded++
		}
	}
	return status
}

func forbiddenAtLarge(s *store.Store, c *object.Coverage) bool {
	wide := s.Coverage(object.Scope{Key: object.Key{Cluster: c.Cluster, Kind: c.Kind}})
	return wide != nil && wide.Reason == object.Forbidden
}

// BlindSpots names everything that is unreadable or stale, once. A kind that is readable in the listed namespace is
// no blind spot there.
func (r *Reader) BlindSpots(namespace string) []answer.BlindSpot {
	gaps := slices.Collect(maps.Values(r.unreported))
	if readiness := r.store.Reading(object.Probe{Subject: object.Readiness}); readiness.StoreFails() {
		gaps = append(gaps, &object.Coverage{Reason: object.ControlPlaneFailing, Message: readiness.DescribeChecks()})
	}
	for _, name := range r.store.Clusters() {
		for _, failed := range r.store.Discovery(name).Failed {
			gaps = append(gaps, &failed)
		}
	}
	for c := range r.store.Coverages() {
		if c.State == object.Stale || c.State == object.Unreadable && c.Reason != object.PartialDump && !r.redundant(c, namespace) {
			gaps = append(gaps, c)
		}
	}
	spots := make([]answer.BlindSpot, 0, len(gaps))
	for _, gap := range gaps {
		spot := answer.BlindSpot{Cluster: gap.Cluster, Reason: gap.Reason, Message: gap.Message}
		if !gap.Reason.Outage() {
			spot.Group, spot.Resource, spot.Namespace = gap.Group, r.Resource(gap.Key), gap.Namespace
		}
		spots = append(spots, spot)
	}
	place := func(a, b answer.BlindSpot) int {
		return cmp.Or(strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Group, b.Group), strings.Compare(a.Resource, b.Resource),
			strings.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Reason, b.Reason))
	}
	slices.SortFunc(spots, func(a, b answer.BlindSpot) int { return cmp.Or(place(a, b), strings.Compare(a.Message, b.Message)) })
	return slices.CompactFunc(spots, func(a, b answer.BlindSpot) bool {
		return place(a, b) == 0 && (a.Reason != object.BrokenDocument || a.Message == b.Message)
	})
}

// redundant reports whether a refusal hides nothing that was asked for, or nothing that a wider one does not.
func (r *Reader) redundant(c *object.Coverage, namespace string) bool {
	if c.Reason != object.Forbidden {
		return false
	}
	if c.Namespace != "" || c.Name != "" {
		return forbiddenAtLarge(r.store, c)
	}
	listed := r.store.Coverage(object.Scope{Key: object.Key{Cluster: c.Cluster, Kind: c.Kind, Namespace: namespace}})
	return listed != nil && listed.State == object.Synced
}
