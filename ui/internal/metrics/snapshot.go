package metrics

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
)

// snapshot is what the series are made from. What can no longer be read stays as last seen, so that no alert resolves
// because holdup has stopped seeing its cause.
type snapshot struct {
	Deletions, Problems, Derived []answer.Item
	Remediations                 []answer.Remediation
	BlindSpots                   []answer.BlindSpot

	live         bool
	failingKinds int
	outage       string
}

// isLive tolerates a few failing kinds: one dead conversion webhook must not make holdup unready.
func isLive(view session.View) bool {
	return view.Status.StaleSince.IsZero() && (view.Status.Origin != object.Live || view.Sync.Followed > len(view.Sync.Failing))
}

// next returns the snapshot that follows s, which may be nil.
func (s *snapshot) next(view session.View) *snapshot {
	failing := view.Sync.Failing
	next := &snapshot{view.Deletions, view.Problems, view.Derived, view.Remediations, view.BlindSpots, isLive(view), len(failing), present.Outage(view.Diagnosis)}
	switch {
	case s == nil:
	case !next.live:
		next.Deletions, next.Problems, next.Derived, next.Remediations = s.Deletions, s.Problems, s.Derived, s.Remediations
		// A failing control plane is the one problem that is still seen, and the one that must page.
		next.Problems = append(slices.DeleteFunc(slices.Clone(s.Problems), ofControlPlane),
			slices.DeleteFunc(slices.Clone(view.Problems), func(item answer.Item) bool { return !ofControlPlane(item) })...)
	case len(failing) > 0:
		fails := func(ref answer.Ref) bool { return failing[object.Key{Cluster: ref.Cluster, Kind: ref.Key().Kind}] }
		next.Deletions = keepUnreadable(s.Deletions, view.Deletions, fails)
		next.Problems = keepUnreadable(s.Problems, view.Problems, fails)
		next.Derived = keepUnreadable(s.Derived, view.Derived, fails)
		if slices.ContainsFunc(s.Remediations, func(r answer.Remediation) bool { return fails(r.Object) || fails(r.Check) }) {
			next.Remediations = s.Remediations
		}
	}
	return next
}

// keepUnreadable keeps the earlier answer for an object that cannot be read, or that is still listed and whose chain cannot.
func keepUnreadable(earlier, current []answer.Item, fails func(answer.Ref) bool) []answer.Item {
	items, at := slices.Clone(current), make(map[answer.Ref]int, len(current))
	for i := range current {
		at[current[i].Object] = i
	}
	for _, item := range earlier {
		i, listed := at[item.Object]
		switch {
		case !listed && fails(item.Object):
			items = append(items, item)
		case listed && slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool {
			return fails(cause.Object) || slices.ContainsFunc(cause.Chain, func(link answer.Link) bool { return fails(link.Object) })
		}):
			items[i] = item
		}
	}
	return items
}

func ofControlPlane(item answer.Item) bool {
	return slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool { return cause.Code == answer.ControlPlaneFailing })
}
