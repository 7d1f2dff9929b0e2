package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// causesTab lists items under their root causes.
type causesTab struct {
	*env
	list
}

func (t *causesTab) answered(v *session.View) bool {
	return v.Question.Namespace == t.Question.Namespace
}

func (*causesTab) columns() []text.Column {
	return []text.Column{
		{Heading: "ROOT CAUSE", Share: 4}, {Heading: "AFFECTS", Share: 2, Lends: true}, {Heading: "AGE", Right: true}, {Heading: "WHO"},
		{Heading: "TEAM", Share: 1, From: 110}, {Heading: "CODE", From: 160}, {Heading: "NAMESPACE", Share: 2, From: 180},
	}
}

// stuckTab is the deletions that are overdue.
type stuckTab struct{ causesTab }

func (t *stuckTab) ask(q *answer.Question) { q.InTime = t.all }
func (*stuckTab) nothing() string          { return "Nothing is stuck" }
func (*stuckTab) more() string             { return "deletions that are not overdue" }

func (t *stuckTab) build() []row {
	return t.rowsOf(t.group(t.answering(t), func(v *session.View) [][]answer.Item { return [][]answer.Item{v.Deletions, v.Gone} }))
}

func (t *stuckTab) label() string {
	return fmt.Sprintf("Stuck (%d)", t.total(func(v *session.View) int {
		if v.Question.InTime {
			return len(v.Deletions) - v.InTime
		}
		return len(v.Deletions)
	}))
}

func (t *stuckTab) footnote() string {
	if t.all || t.view.InTime == 0 {
		return ""
	}
	return fmt.Sprintf("Not overdue: %s. Press %s to list all.", present.Count(t.view.InTime, "deletion"), t.keyFor(keymap.InTime))
}

// problemsTab is the trouble that is no deletion.
type problemsTab struct{ causesTab }

func (*problemsTab) ask(*answer.Question) {}
func (t *problemsTab) label() string      { return fmt.Sprintf("Problems (%d)", t.total(problems)) }

func (t *problemsTab) build() []row {
	return t.rowsOf(t.group(t.answering(t), func(v *session.View) [][]answer.Item { return [][]answer.Item{v.Problems, v.Resolved} }))
}

func (*problemsTab) nothing() string { return "No problems" }

func (t *causesTab) keeps(m present.Member) bool {
	return t.filter.matches(m.Subject, func() []string {
		fields := []string{m.Object.String(), m.Cluster}
		if c := m.Cause; c != nil {
			fields = append(fields, c.Title, string(c.Code), present.Who(c), string(c.Actor))
			for _, link := range c.Chain {
				fields = append(fields, link.Object.String())
			}
		}
		for _, f := range m.Finalizers {
			fields = append(fields, f.Name)
		}
		return fields
	})
}

// newAfter is when what is marked as new began at the earliest.
func (s *shared) newAfter() time.Time {
	if recently := s.root.now().Add(-present.NewTime); recently.Before(s.opened) {
		return recently
	}
	return s.opened
}

// group takes some lists of each cluster, as far as the filter keeps their items.
func (t *causesTab) group(clusters []*env, of func(*session.View) [][]answer.Item) []*present.Group {
	grouper := present.Grouper{Keep: t.keeps, NewAfter: t.newAfter()}
	for _, c := range clusters {
		for _, items := range of(&c.view) {
			grouper.AddFrom(c.name, c.ahead, items)
		}
	}
	return grouper.Groups()
}

func (t *causesTab) rowsOf(groups []*present.Group) (rows []row) {
	anyNew := slices.ContainsFunc(groups, func(g *present.Group) bool { return g.New > 0 })
	switch t.order {
	case byAge:
		slices.SortStableFunc(groups, func(a, b *present.Group) int { return a.Since.Compare(b.Since) })
	case byName:
		slices.SortFunc(groups, func(a, b *present.Group) int { return strings.Compare(a.Title, b.Title) })
	case byImportance, orders:
	}
	t.followCursor(groups)
	for _, g := range groups {
		level := t.levelOf(g.Title, len(groups) == 1)
		rows = append(rows, row{
			id: rowID{group: g.Title}, in: t.clusterNamed(g.Lead.Cluster), clusters: g.Clusters(), key: g.Lead.Object.Key(), item: g.Lead.Item, cause: g.Lead.Cause,
			level: level, members: g.Members, cells: t.groupCells(g, anyNew), isNew: g.New > 0,
		})
		if level != openGroup {
			continue
		}
		// A group that has been on the screen stays open when a second one comes.
		if t.view.Settled && t.filter.typed == "" {
			t.setOpen(g.Title, true)
		}
		if t.order == byName {
			slices.SortFunc(g.Members, func(a, b present.Member) int {
				return cmp.Or(a.Object.Key().Compare(b.Object.Key()), strings.Compare(a.Cluster, b.Cluster))
			})
		} else if slices.ContainsFunc(g.Members, func(m present.Member) bool { return m.Ended() || m.State != g.Members[0].State }) {
			slices.SortStableFunc(g.Members, func(a, b present.Member) int {
				return cmp.Or(strings.Compare(a.Cluster, b.Cluster), a.Since.Compare(b.Since), a.Object.Key().Compare(b.Object.Key()))
			})
		}
		rows = slices.Grow(rows, len(g.Members))
		for i := range g.Members {
			m := &g.Members[i]
			rows = append(rows, row{
				id: rowID{g.Title, m.Object.UID, m.Object.Name, m.Cluster + " " + m.Object.Namespace}, in: t.clusterNamed(m.Cluster),
				key: m.Object.Key(), item: m.Item, cause: m.Cause, level: member,
				cells: func(now time.Time) []text.Line { return memberCells(m, anyNew, now) },
			})
		}
	}
	return rows
}

// followCursor opens the group that the selected object has moved to, if its cause has changed.
func (t *causesTab) followCursor(groups []*present.Group) {
	selected := t.selected()
	if selected == nil || selected.level != member || !t.held {
		return
	}
	holds := func(g *present.Group) bool {
		return slices.ContainsFunc(g.Members, func(m present.Member) bool { return m.Object == selected.item.Object && m.Cluster == selected.in.name })
	}
	if slices.ContainsFunc(groups, func(g *present.Group) bool { return g.Title == selected.id.group && holds(g) }) {
		return
	}
	if at := slices.IndexFunc(groups, holds); at >= 0 {
		t.setOpen(groups[at].Title, true)
	}
}

func (t *causesTab) groupCells(g *present.Group, anyNew bool) func(time.Time) []text.Line {
	room := max(20, t.width/5)
	if t.Fleet != nil {
		room = t.width / 7 // the cluster column takes the rest
	}
	counted := sync.OnceValues(func() (string, string) { return g.Affects(room), g.Namespaces() })
	// A group may span clusters, so its age is on the common clock.
	return func(time.Time) []text.Line {
		affects, namespaces := counted()
		cells := []text.Line{present.Marked(g.Novelty(), g.Title, anyNew, t.width), text.Of(text.Plain, affects), text.Of(text.Plain, present.AgeOf(g.Lead.Item, g.Since, t.now())), {}, {}, {}, text.Of(text.Faint, namespaces)}
		if cause := g.Lead.Cause; cause != nil {
			cells[3], cells[4], cells[5] = present.WhoCell(cause), text.Of(text.Plain, cause.Team), text.Of(text.Faint, string(cause.Code))
		}
		if g.Lead.Ended() && !slices.ContainsFunc(g.Members, func(m present.Member) bool { return !m.Ended() }) {
			cells[0], cells[1] = present.Marked("", g.Title, anyNew, t.width).Restyle(text.Faint), text.Of(text.Good, "✓ resolved")
		}
		return cells
	}
}

func memberCells(m *present.Member, anyNew bool, now time.Time) []text.Line {
	name := present.Marked(map[bool]string{true: "NEW"}[m.New && !m.Ended()], m.Object.String(), anyNew, 0)
	cells := []text.Line{name, {}, text.Of(text.Plain, present.AgeOf(m.Item, m.Since, now)), {}, {}, {}, {}}
	switch {
	case m.Ended():
		cells[0], cells[1] = name.Restyle(text.Faint), text.Of(text.Good, "✓ ").Join(present.Standing(m.Item, now))
	case m.State == answer.Terminating:
		cells[1] = text.Of(text.Faint, "not overdue")
	case m.Cause != nil && (m.Causes[0].Title != m.Cause.Title || m.Causes[len(m.Causes)-1].Title != m.Cause.Title):
		cells[1] = text.Of(text.Faint, "has more causes")
	}
	return cells
}
