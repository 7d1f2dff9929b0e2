package look

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// maxGaps is how many unreadable scopes an answer names. The blind spots have them all.
const maxGaps = 6

// Doubt is what a line of reasoning could not see.
type Doubt struct {
	gaps    []*object.Coverage
	Waiting bool
}

// Blind reports whether something was unreadable.
func (d *Doubt) Blind() bool { return len(d.gaps) > 0 }

// Share adds another's doubts.
func (d *Doubt) Share(other Doubt) {
	d.Waiting = d.Waiting || other.Waiting
	for _, gap := range other.gaps {
		d.miss(gap)
	}
}

func (d *Doubt) miss(gap *object.Coverage) {
	if len(d.gaps) < maxGaps && !slices.ContainsFunc(d.gaps, func(known *object.Coverage) bool { return known.Kind == gap.Kind }) {
		d.gaps = append(slices.Clip(d.gaps), gap)
	}
}

// Limit is the highest confidence that the doubts allow.
func (d *Doubt) Limit() answer.Confidence {
	if d.Blind() || d.Waiting {
		return answer.Likely
	}
	return answer.Certain
}

// Caveats says what could not be checked, and which right is lacking.
func (r *Reader) Caveats() []string {
	var forbidden, others []string
	for _, gap := range r.gaps {
		name := r.resourceName(gap)
		if gap.Reason == object.Forbidden {
			forbidden = append(forbidden, name)
		} else {
			others = append(others, name+" ("+string(gap.Reason)+")")
		}
	}
	var caveats []string
	if len(forbidden) > 0 {
		caveats = append(caveats, "Not checked, for lack of the right to get, list and watch: "+strings.Join(forbidden, ", "))
	}
	if len(others) > 0 {
		caveats = append(caveats, "Not checked: "+strings.Join(others, ", "))
	}
	return caveats
}

// Why gives the first reason for which something was unreadable.
func (d *Doubt) Why() string {
	if !d.Blind() {
		return ""
	}
	return d.gaps[0].Message
}

func (r *Reader) resourceName(gap *object.Coverage) string {
	name := strings.Trim(r.Resource(gap.Key)+"."+gap.Group, ".")
	if gap.Cluster != "" {
		return cmp.Or(name, "everything") + " in " + gap.Cluster
	}
	return cmp.Or(name, "other kinds")
}
