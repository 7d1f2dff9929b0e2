package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// allTab lists the root causes of deletions and problems alike, and folds away those that the user knows of.
type allTab struct {
	causesTab
	// counted is the number of root causes in the diagnoses that it was taken from.
	counted struct {
		in     []*answer.Diagnosis
		causes int
	}
}

// foldID is that of the row which stands for what is acknowledged.
var foldID = rowID{group: "\nacknowledged"}

func (*allTab) ask(*answer.Question) {}

func (t *allTab) nothing() string {
	// In a fleet, "in 2 of 3 clusters" may follow, and would seem to limit only the second half.
	if t.Fleet != nil {
		return "Nothing is listed"
	}
	return "Nothing is stuck, and there are no problems"
}

func (t *allTab) label() string {
	if !slices.EqualFunc(t.counted.in, t.clusters, func(d *answer.Diagnosis, c *env) bool { return d == c.view.Diagnosis }) {
		var grouper present.Grouper
		t.counted.in = nil
		for _, c := range t.clusters {
			grouper.AddFrom(c.name, 0, c.view.Deletions)
			grouper.AddFrom(c.name, 0, c.view.Problems)
			t.counted.in = append(t.counted.in, c.view.Diagnosis)
		}
		t.counted.causes = len(grouper.Groups())
	}
	return fmt.Sprintf("All (%d)", t.counted.causes)
}

func (t *allTab) footnote() string {
	if young := t.view.TooYoung + t.view.YoungDeletions; young > 0 && len(t.rows) > 0 {
		return present.TooYoung(young, t.view.Question.OlderThan)
	}
	return ""
}

func (t *allTab) build() []row {
	groups := t.group(t.answering(t), func(v *session.View) [][]answer.Item {
		return [][]answer.Item{v.Problems, v.Deletions, v.Resolved, v.Gone}
	})
	// What the user searches for is never folded away.
	if t.filter.typed != "" {
		return t.rowsOf(groups)
	}
	var known []*present.Group
	groups = slices.DeleteFunc(groups, func(g *present.Group) bool {
		if t.isAcknowledged(g.Title, g.Members) {
			known = append(known, g)
		}
		return len(known) > 0 && known[len(known)-1] == g
	})
	rows := t.rowsOf(present.Rank(groups))
	if len(known) == 0 {
		return rows
	}
	fold := row{id: foldID, in: t.clusterNamed(known[0].Lead.Cluster), clusters: known[0].Clusters(), level: t.levelOf(foldID.group, false), cells: func(time.Time) []text.Line {
		return append([]text.Line{text.Of(text.Faint, fmt.Sprintf("… and %d that you have acknowledged", len(known)))}, make([]text.Line, len(t.columns())-1)...)
	}}
	if rows = append(rows, fold); fold.level == openGroup {
		rows = append(rows, t.rowsOf(known)...)
	}
	return rows
}
