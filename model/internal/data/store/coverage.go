package store

import (
	"iter"
	"maps"
	"slices"

	"github.com/holdup/holdup/model/object"
)

type cluster struct {
	*object.Discovery
	types map[object.Kind]*object.Type
}

func (s *Store) discover(discovery *object.Discovery) {
	served := &cluster{discovery, make(map[object.Kind]*object.Type, len(discovery.Types))}
	for _, t := range discovery.Types {
		served.types[t.Kind] = t
	}
	s.clusters[discovery.Cluster], s.anyStale = served, nil
	withdrawn := func(cluster string, kind object.Kind) bool {
		return cluster == discovery.Cluster && served.types[kind] == nil && kind != object.Kind{}
	}
	maps.DeleteFunc(s.coverage, func(scope object.Scope, _ *object.Coverage) bool { return withdrawn(scope.Cluster, scope.Kind) })
	for at := range s.objects {
		if withdrawn(at.cluster, at.kind) {
			s.forgetUncovered(object.Key{Cluster: at.cluster, Kind: at.kind})
		}
	}
}

func (s *Store) cover(coverage *object.Coverage) {
	s.coverage[coverage.Scope], s.anyStale = coverage, nil
	if coverage.Reason == object.Forbidden && coverage.Select == object.ByName {
		s.forgetUncovered(coverage.Key)
	}
}

// forgetUncovered drops the objects that no stream follows any more. They are not visible, and may still exist.
func (s *Store) forgetUncovered(key object.Key) {
	for _, o := range slices.Collect(s.Within(key)) {
		followed := slices.ContainsFunc(s.Covering(o.Key()), func(c *object.Coverage) bool { return c.State != object.Unreadable })
		if !followed {
			s.forget(o)
		}
	}
}

// Covering returns what is known of the scopes that hold the key, the widest first.
func (s *Store) Covering(key object.Key) []*object.Coverage {
	var found []*object.Coverage
	scopes := []object.Key{{Cluster: key.Cluster, Kind: key.Kind}, {Cluster: key.Cluster, Kind: key.Kind, Namespace: key.Namespace}, key}
	for _, scope := range slices.Compact(scopes) {
		if coverage := s.coverage[object.Scope{Key: scope}]; coverage != nil {
			found = append(found, coverage)
		}
	}
	return found
}

// Coverage returns what is known of exactly this scope, or nil.
func (s *Store) Coverage(scope object.Scope) *object.Coverage { return s.coverage[scope] }

// Coverages yields every scope that a source has reported on, in no order.
func (s *Store) Coverages() iter.Seq[*object.Coverage] { return maps.Values(s.coverage) }

// Discovery returns the kinds of a cluster, or nil before they are known.
func (s *Store) Discovery(name string) *object.Discovery {
	if c := s.clusters[name]; c != nil {
		return c.Discovery
	}
	return nil
}

// Clusters names the clusters whose discovery has succeeded or failed.
func (s *Store) Clusters() []string { return slices.Sorted(maps.Keys(s.clusters)) }

// Type returns how a cluster serves a kind, or nil.
func (s *Store) Type(cluster string, kind object.Kind) *object.Type {
	if c := s.clusters[cluster]; c != nil {
		return c.types[kind]
	}
	return nil
}

// Stale returns the stream that should follow the key and no longer does, or nil.
func (s *Store) Stale(key object.Key) (stale *object.Coverage) {
	if s.anyStale == nil {
		s.anyStale = new(slices.ContainsFunc(slices.Collect(s.Coverages()), func(c *object.Coverage) bool { return c.State == object.Stale }))
	}
	if !*s.anyStale {
		return nil
	}
	for _, coverage := range s.Covering(key) {
		if coverage.State == object.Synced {
			return nil
		}
		if coverage.State == object.Stale {
			stale = coverage
		}
	}
	return stale
}
