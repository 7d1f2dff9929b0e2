package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

const (
	// recentChanges is how far back the tab looks at first, and allChanges on request.
	recentChanges = time.Hour
	allChanges    = 100 * 365 * 24 * time.Hour
	// mostChanged bounds the owners that are listed, and mostChangedFiltered those that a filter looks through.
	mostChanged         = 500
	mostChangedFiltered = 10_000
)

// changesTab lists what changed, grouped by owner.
type changesTab struct {
	*env
	list
}

func (*changesTab) newestFirst()  {}
func (*changesTab) label() string { return "Changes" }
func (*changesTab) more() string  { return "changes older than an hour" }

func (*changesTab) answered(v *session.View) bool { return v.Question.ChangesSince > 0 }

func (t *changesTab) ask(q *answer.Question) {
	q.ChangesSince, q.MaxChanged = recentChanges, mostChanged
	if t.all {
		q.ChangesSince = allChanges
	}
	if t.filter.typed != "" {
		q.MaxChanged = mostChangedFiltered
	}
}

func (t *changesTab) nothing() string {
	if t.all {
		return "No change is on record"
	}
	return "Nothing changed in the last hour"
}

func (t *changesTab) footnote() string {
	switch {
	case t.view.MoreChanges:
		owners := t.total(func(v *session.View) int { return len(v.Changes) })
		return fmt.Sprintf("Only the newest %d owners are read. Press %s to pick a namespace.", owners, t.keyFor(keymap.Namespace))
	case !t.all:
		return "Press " + t.keyFor(keymap.InTime) + " for changes older than an hour."
	}
	return ""
}

func (*changesTab) columns() []text.Column {
	return []text.Column{
		{Heading: "OWNER", Share: 3}, {Heading: "AGE", Right: true}, {Heading: "BY", Share: 2}, {Heading: "MORE", Right: true},
		{Heading: "CHANGE", Share: 7, Prose: true, Below: true},
	}
}

// matching returns the timelines of one cluster, with the changes that the filter keeps.
func (t *changesTab) matching(c *env) (listed []located[*answer.Timeline]) {
	for _, timeline := range c.view.Changes {
		if t.filter.typed != "" {
			timeline.Transitions = slices.DeleteFunc(slices.Clone(timeline.Transitions), func(change answer.Transition) bool {
				return !t.filter.matches(timeline.Subject, func() []string {
					return []string{c.name, timeline.Object.String(), cmp.Or(change.Object, &timeline.Object).String(), change.By, present.ChangeLine(change).String()}
				})
			})
		}
		if len(timeline.Transitions) > 0 {
			listed = append(listed, located[*answer.Timeline]{c, &timeline})
		}
	}
	return listed
}

func (t *changesTab) build() (rows []row) {
	var listed []located[*answer.Timeline]
	for _, c := range t.answering(t) {
		listed = append(listed, t.matching(c)...)
	}
	at := func(l located[*answer.Timeline]) time.Time { return l.in.common(l.value.Headline().At) }
	slices.SortStableFunc(listed, func(a, b located[*answer.Timeline]) int {
		switch t.order {
		case byName:
			return a.value.Object.Key().Compare(b.value.Object.Key())
		case byAge:
			return at(a).Compare(at(b))
		case byImportance, orders:
		}
		return at(b).Compare(at(a))
	})
	for _, l := range listed {
		rows = t.appendOwner(rows, l.in, l.value)
	}
	return rows
}

func (t *changesTab) appendOwner(rows []row, in *env, timeline *answer.Timeline) []row {
	owner, all := timeline.Object, timeline.Transitions
	id := in.tagged(owner.String()) + " " + owner.UID
	heading := row{id: rowID{group: id}, in: in, key: owner.Key(), cells: func(now time.Time) []text.Line {
		headline := timeline.Headline()
		cells := changeCells(text.Of(text.Plain, owner.String()), headline, now)
		if len(all) > 1 {
			cells[3] = text.Of(text.Faint, fmt.Sprintf("+%d", len(all)-1+timeline.Omitted))
		}
		if headline.Object != nil {
			cells[4] = text.Of(text.Plain, headline.Object.Kind+" "+headline.Object.Name+" ").Join(cells[4])
		}
		return cells
	}}
	heading.note = func(now time.Time) []text.Line {
		return present.ChangeList(owner, []answer.Transition{*timeline.Headline()}, now)
	}
	if len(all) > 1 {
		heading.level = t.levelOf(id, false)
	}
	if rows = append(rows, heading); heading.level != openGroup {
		return rows
	}
	for i := range all {
		change, about := &all[i], *cmp.Or(all[i].Object, &owner)
		rows = append(rows, row{
			id: rowID{id, about.UID, change.Type + string(change.Fields), change.At.String() + change.To}, in: in, key: about.Key(), level: member,
			cells: func(now time.Time) []text.Line {
				return changeCells(text.Of(text.Plain, about.Kind+" "+about.Name), change, now)
			},
			note: func(now time.Time) []text.Line { return present.ChangeList(about, all[i:i+1], now) },
		})
	}
	return rows
}

func changeCells(name text.Line, change *answer.Transition, now time.Time) []text.Line {
	by := text.Of(text.Plain, change.By)
	if change.By == "" {
		by = text.Of(text.Faint, "unknown")
	}
	return []text.Line{name, ageCell(change.At, now), by, {}, present.ChangeLine(*change)}
}
