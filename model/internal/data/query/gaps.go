package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// maxGaps is how many scopes an answer names. The blind spots have them all.
const maxGaps = 6

// Gaps is what a rule could not read, or read only in a stale copy.
type Gaps struct {
	gaps []*object.Coverage
	// stale is one of the stale scopes, kept apart so that maxGaps cannot hide it.
	stale *object.Coverage
	// Pending is set while something that was asked for has not loaded.
	Pending bool
}

// HasGaps reports whether something was unreadable or stale.
func (g *Gaps) HasGaps() bool { return len(g.gaps) > 0 }

// AddGaps adds those of another reader.
func (g *Gaps) AddGaps(other Gaps) {
	g.Pending, g.stale = g.Pending || other.Pending, cmp.Or(g.stale, other.stale)
	for _, gap := range other.gaps {
		g.recordGap(gap)
	}
}

func (g *Gaps) recordGap(gap *object.Coverage) {
	if gap.State == object.Stale {
		g.stale = cmp.Or(g.stale, gap)
	}
	if len(g.gaps) < maxGaps && !slices.ContainsFunc(g.gaps, func(known *object.Coverage) bool { return known.Kind == gap.Kind }) {
		g.gaps = append(slices.Clip(g.gaps), gap)
	}
}

func (r *Reader) recordIfStale(o *object.Object) *object.Coverage {
	stale := r.store.Stale(o.Key())
	if stale != nil {
		r.recordGap(stale)
	}
	return stale
}

// Limit is the highest confidence that the gaps allow.
func (g *Gaps) Limit() answer.Confidence {
	if g.HasGaps() || g.Pending {
		return answer.Likely
	}
	return answer.Certain
}

// Caveats says what could not be checked, which right is lacking, and what is stale.
func (r *Reader) Caveats() (caveats []string) {
	var forbidden, others, stale []string
	for _, gap := range r.gaps {
		switch name := r.resourceName(gap); {
		case gap.State == object.Stale:
			stale = append(stale, name+" ("+string(gap.Reason)+")")
		case gap.Reason == object.Forbidden:
			forbidden = append(forbidden, name)
		case gap.Reason == object.NotKept:
			others = append(others, name+" ("+gap.Message+")")
		default:
			others = append(others, name+" ("+string(gap.Reason)+")")
		}
	}
	add := func(opening string, names []string) {
		if len(names) > 0 {
			caveats = append(caveats, opening+strings.Join(names, ", "))
		}
	}
	add("Not checked, for lack of the right to get, list and watch: ", forbidden)
	add("Not checked: ", others)
	add("Stale, and may have changed: ", stale)
	return caveats
}

// StaleResource names a resource that was read in a stale copy. It is empty if there is none.
func (r *Reader) StaleResource() string {
	if r.stale == nil {
		return ""
	}
	return r.resourceName(r.stale)
}

// Why gives the first reason for which something was unreadable.
func (g *Gaps) Why() string {
	if !g.HasGaps() {
		return ""
	}
	return g.gaps[0].Message
}

func (r *Reader) resourceName(gap *object.Coverage) string {
	name := strings.Trim(r.Resource(gap.Key)+"."+gap.Group, ".")
	if gap.Cluster != "" {
		return cmp.Or(name, "everything") + " in " + gap.Cluster
	}
	return cmp.Or(name, "other kinds")
}

type keptKey struct {
	// declared stands for its set, which is made once and never changed.
	declared *reads.Read
	kind     object.Kind
}

// Keeps reports whether the source holds all that is required of the object's kind, and of the kinds that the set names.
// Where it does not, that is a gap: a field that was not kept is unreadable, not unset.
func (r *Reader) Keeps(declared reads.Set, o *object.Object) bool {
	home := r.store.Discovery("")
	if home == nil || home.Kept == nil || len(declared) == 0 {
		return true
	}
	return Memo(r, keptKey{&declared[0], o.Type.Kind}, func(r *Reader) bool {
		declared := declared.Required()
		for _, t := range r.Types(o.Type.Cluster) {
			named := slices.ContainsFunc(declared, func(read reads.Read) bool { return read.Kinds == reads.KindsOf(t.Kind) })
			if !named && t.Kind != o.Type.Kind {
				continue
			}
			if dropped := declared.Dropped(home.Kept, t.Kind); len(dropped) > 0 {
				r.RecordNotKept(o.Peer(t.Kind, "", ""), "the recording did not keep "+fields.Some(dropped, 3))
			}
		}
		return !r.HasGaps()
	})
}

// RecordNotKept records, as a gap and a blind spot, that a field of the key's kind cannot be read.
func (r *Reader) RecordNotKept(key object.Key, message string) {
	r.record(r.unavailable(key, object.NotKept, message))
}

type holdsKey struct{ declared *reads.Read }

// Holds reports whether the source has all that a set declares, optional or not. A recording from before a relation
// was added lacks it, and keeps its answers.
func (r *Reader) Holds(declared reads.Set, kind object.Kind) bool {
	home := r.store.Discovery("")
	return home == nil || home.Kept == nil || Memo(r, holdsKey{&declared[0]}, func(*Reader) bool { return len(declared.Dropped(home.Kept, kind)) == 0 })
}
