package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// rowID is what the cursor follows through refreshes: an object's UID, or what stands in for one.
type rowID struct{ uid, name, detail string }

// row is one line of a list: a group of items, an item, a node's remediation, or a warning.
type row struct {
	id          rowID
	item        *answer.Item
	remediation *answer.Remediation
	event       *answer.Event
	// group is set on a group's heading, whose item is its first member.
	group *group
}

type group struct {
	*present.Group
	folded bool
}

func (r *row) key() object.Key {
	switch {
	case r.remediation != nil:
		return r.remediation.Object.Key()
	case r.event != nil:
		return r.event.Object.Key()
	}
	return r.item.Object.Key()
}

type order int

const (
	byAge order = iota
	byName
	bySize
	orders
)

func (o order) String() string { return [...]string{"age", "name", "size"}[o] }

// matcher reports whether each word of a filter is in one of the fields.
type matcher []string

func (m matcher) matches(fields ...string) bool {
	if len(m) == 0 {
		return true
	}
	all := strings.ToLower(strings.Join(fields, " "))
	return !slices.ContainsFunc(m, func(word string) bool { return !strings.Contains(all, word) })
}

func (m matcher) matchesItem(item *answer.Item) bool {
	if len(m) == 0 {
		return true
	}
	fields := []string{item.Object.String()}
	for _, cause := range item.Causes[:min(len(item.Causes), 8)] {
		fields = append(fields, cause.Title, string(cause.Code), string(cause.Actor), cause.Team)
	}
	for _, f := range item.Finalizers {
		fields = append(fields, f.Name)
	}
	return m.matches(fields...)
}

func compareAge(a, b *answer.Item) int {
	if order := a.Since.Compare(b.Since); order != 0 {
		return order
	}
	return a.Object.Key().Compare(b.Object.Key())
}

// itemRows groups items, which come oldest first, by their first cause.
func (l *list) itemRows(items, gone []answer.Item) []row {
	filter, listed := l.matcher(), make([]*answer.Item, 0, len(items)+len(gone))
	for _, all := range [][]answer.Item{items, gone} {
		for i := range all {
			if filter.matchesItem(&all[i]) {
				listed = append(listed, &all[i])
			}
		}
	}
	if len(gone) > 0 {
		slices.SortFunc(listed, compareAge)
	}
	var groups []*group
	for _, g := range present.Groups(listed) {
		if l.order == byName {
			slices.SortFunc(g.Members, func(a, b *answer.Item) int { return a.Object.Key().Compare(b.Object.Key()) })
		}
		groups = append(groups, &group{g, l.folded[g.Title]})
	}
	l.sortGroups(groups)
	rows := make([]row, 0, len(items)+len(gone)+len(groups))
	for _, g := range groups {
		rows = append(rows, row{id: rowID{detail: g.Title}, item: g.Members[0], group: g})
		for _, item := range g.Members {
			if !g.folded {
				rows = append(rows, row{id: rowID{item.Object.UID, item.Object.Name, item.Object.Namespace}, item: item})
			}
		}
	}
	return rows
}

// sortGroups keeps a group in its place when its oldest member goes.
func (l *list) sortGroups(groups []*group) {
	since := make(map[string]time.Time, len(groups))
	for _, g := range groups {
		since[g.Title] = slices.MinFunc(g.Members, func(a, b *answer.Item) int { return a.Since.Compare(b.Since) }).Since
		if before, known := l.groupSince[g.Title]; known && before.Before(since[g.Title]) {
			since[g.Title] = before
		}
	}
	l.groupSince = since
	slices.SortFunc(groups, func(a, b *group) int {
		first := 0
		switch l.order {
		case bySize:
			first = len(b.Members) - len(a.Members)
		case byAge:
			first = since[a.Title].Compare(since[b.Title])
		case byName, orders:
		}
		return cmp.Or(first, strings.Compare(a.Title, b.Title))
	})
}

func (l *list) remediationRows(all []answer.Remediation) (rows []row) {
	filter := l.matcher()
	for i := range all {
		if r := &all[i]; filter.matches(r.Object.Name, r.Check.Name, string(r.State), string(r.Reason)) {
			rows = append(rows, row{id: rowID{name: r.Object.Name, detail: r.Check.Name}, remediation: r})
		}
	}
	if l.order == byAge {
		slices.SortStableFunc(rows, func(a, b row) int { return a.remediation.MatchesAt.Compare(b.remediation.MatchesAt) })
	}
	return rows
}

func (l *list) eventRows(all []answer.Event) (rows []row) {
	filter := l.matcher()
	for i := range all {
		if e := &all[i]; len(filter) == 0 || filter.matches(e.Object.String(), e.Source, e.Reason, e.Message) {
			rows = append(rows, row{id: rowID{e.Object.UID, e.Object.Name, e.Message}, event: e})
		}
	}
	switch l.order {
	case byName:
		slices.SortStableFunc(rows, func(a, b row) int { return a.key().Compare(b.key()) })
	case bySize:
		slices.SortStableFunc(rows, func(a, b row) int { return b.event.Count - a.event.Count })
	case byAge, orders:
	}
	return rows
}

func (r *row) draw(width int, now time.Time) text.Line {
	switch {
	case r.group != nil:
		return r.group.draw(width)
	case r.remediation != nil:
		name := text.Of(text.Strong, r.remediation.Object.Name).Fit(width/3).Add(text.Plain, " ")
		return text.Between(name.Join(present.RemediationState(r.remediation)), text.Of(text.Accent, " "+present.RemediationNext(r.remediation, now)), width)
	case r.event != nil:
		return text.Of(text.Faint, present.Age(r.event.LastSeen, now)).Fit(5).Add(text.Strong, r.event.Object.String()+" ").
			Add(text.Warn, r.event.Reason+" ").Add(text.Plain, r.event.Message).Fit(width)
	}
	name, right := text.Of(text.Plain, "    "+r.item.Object.String()), text.Of(text.Plain, fmt.Sprintf("%5s", present.Age(r.item.Since, now)))
	switch last := len(r.item.Causes) - 1; {
	case r.item.State == answer.Gone:
		name, right = name.Restyle(text.Faint), text.Of(text.Good, " ✓ gone")
	case r.item.State == answer.Terminating:
		right = text.Of(text.Faint, " in time").Join(right)
	case last > 0 && r.item.Causes[last].Title != r.item.Causes[0].Title:
		right = text.Of(text.Faint, " +more causes").Join(right)
	}
	return text.Between(name, right, width)
}

func (g *group) draw(width int) text.Line {
	marker, right := "▾ ", text.Of(text.Strong, fmt.Sprintf(" %d", len(g.Members)))
	if g.folded {
		marker = "▸ "
	}
	if causes := g.Members[0].Causes; len(causes) > 0 {
		style := map[answer.Actor]text.Style{answer.Operator: text.Bad, answer.User: text.Warn, answer.Nobody: text.Good}[causes[0].Actor]
		actor := present.Actor(&causes[0])
		if causes[0].Provisional {
			style, actor = text.Faint, "provisional"
		}
		right = right.Add(style, fmt.Sprintf("  %-8s", actor))
	}
	return text.Between(text.Of(text.Faint, marker).Add(text.Strong, g.Title), right, width)
}
