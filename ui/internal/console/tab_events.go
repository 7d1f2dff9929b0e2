package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// eventsTab lists events, grouped by the owner of their object and by their reason.
type eventsTab struct {
	*env
	list
}

// eventGroup has its events newest first.
type eventGroup struct {
	id     string
	in     *env
	owner  answer.Ref
	events []*answer.Event
	count  int
}

func (*eventsTab) newestFirst()                  {}
func (*eventsTab) label() string                 { return "Events" }
func (*eventsTab) more() string                  { return "Normal events" }
func (t *eventsTab) ask(q *answer.Question)      { q.Warnings, q.NormalEvents = true, t.all }
func (*eventsTab) answered(v *session.View) bool { return v.Question.Warnings }

func (t *eventsTab) nothing() string {
	if t.all {
		return "No events"
	}
	return "No warnings"
}

func (*eventsTab) columns() []text.Column {
	return []text.Column{
		{Heading: "OWNER", Share: 2}, {Heading: "REASON", Share: 1}, {Heading: "TYPE"}, {Heading: "COUNT", Right: true}, {Heading: "LAST", Right: true},
		{Heading: "MESSAGE", Share: 5, Prose: true, Below: true},
	}
}

func (t *eventsTab) groupsIn(c *env) (groups []*eventGroup) {
	type identity struct {
		owner        answer.Ref
		kind, reason string
	}
	known := map[identity]*eventGroup{}
	for i := range c.view.Warnings {
		e := &c.view.Warnings[i]
		owner, subject := e.Object, c.view.EventSubjects[i]
		if subject.Owner != nil {
			owner = answer.RefTo(subject.Owner)
		}
		if !t.filter.matches(subject.Object, func() []string {
			return []string{c.name, owner.String(), e.Object.String(), e.Source, e.Reason, e.Message}
		}) {
			continue
		}
		id := identity{answer.Ref{Cluster: owner.Cluster, Kind: owner.Kind, Namespace: owner.Namespace, Name: owner.Name}, e.Type, e.Reason}
		if known[id] == nil {
			known[id] = &eventGroup{id: c.tagged(owner.String()) + " " + e.Type + " " + e.Reason, in: c, owner: owner}
			groups = append(groups, known[id])
		}
		known[id].events, known[id].count = append(known[id].events, e), known[id].count+e.Count
	}
	return groups
}

func (t *eventsTab) build() (rows []row) {
	var groups []*eventGroup
	for _, c := range t.answering(t) {
		groups = append(groups, t.groupsIn(c)...)
	}
	slices.SortStableFunc(groups, func(a, b *eventGroup) int {
		return b.in.common(b.events[0].LastSeen).Compare(a.in.common(a.events[0].LastSeen))
	})
	switch t.order {
	case byName:
		slices.SortStableFunc(groups, func(a, b *eventGroup) int { return a.owner.Key().Compare(b.owner.Key()) })
	case byAge:
		slices.Reverse(groups)
	case byImportance, orders:
	}
	for _, g := range groups {
		heading := eventRow(g.in, g.events[0], text.Of(text.Strong, g.owner.String()), g.count)
		if heading.id, heading.key = (rowID{group: g.id}), g.owner.Key(); len(g.events) > 1 {
			heading.level = t.levelOf(g.id, false)
		}
		if rows = append(rows, heading); heading.level != openGroup {
			continue
		}
		for _, e := range g.events {
			r := eventRow(g.in, e, text.Of(text.Plain, e.Object.Kind+" "+e.Object.Name), e.Count)
			r.id, r.level = rowID{g.id, e.Object.UID, e.Object.Name, e.Message}, member
			rows = append(rows, r)
		}
	}
	return rows
}

func eventRow(in *env, e *answer.Event, name text.Line, count int) row {
	return row{
		in: in, key: e.Object.Key(),
		cells: func(now time.Time) []text.Line {
			reason := text.Of(text.Warn, e.Reason)
			if e.Type == "Normal" {
				reason = reason.Restyle(text.Plain)
			}
			return []text.Line{name, reason, text.Of(text.Faint, e.Type), text.Of(text.Plain, fmt.Sprint(count)), ageCell(e.LastSeen, now), text.Of(text.Plain, cmp.Or(e.Message, "(no message)"))}
		},
		note: func(now time.Time) []text.Line { return []text.Line{present.Warning(*e, now)} },
	}
}
