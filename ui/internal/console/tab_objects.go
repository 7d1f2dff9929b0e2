package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// objectsTab lists the objects of one kind as kubectl get does, with the cause of any that has one.
type objectsTab struct {
	*env
	list
	kind *object.Type
	// namespace is empty for all.
	namespace string
	// podsOf is set where only the Pods of one object are listed.
	podsOf located[object.Key]
	table  serverTable
}

func (*objectsTab) label() string     { return "" }
func (t *objectsTab) nothing() string { return "No " + t.what() }

func (t *objectsTab) what() string {
	switch {
	case t.podsOf.in != nil:
		return "Pods of " + t.podsOf.value.String()
	case !t.kind.Namespaced:
		return present.Plural(t.kind)
	}
	return present.Plural(t.kind) + " in " + cmp.Or(t.namespace, "all namespaces")
}

func (t *objectsTab) ask(q *answer.Question) {
	q.Index, q.IndexHealth, q.Namespace, q.PodsOf = []object.Kind{t.kind.Kind}, true, t.namespace, t.podsOf.value
}

func (t *objectsTab) answered(v *session.View) bool {
	q := &v.Question
	return q.IndexHealth && slices.Equal(q.Index, []object.Kind{t.kind.Kind}) && q.Namespace == t.namespace && q.PodsOf == t.podsOf.value
}

func (t *objectsTab) caption() text.Line {
	line := t.goesBack(t.what(), fmt.Sprintf(" %d", len(t.rows)))
	if t.kind.Kind == object.Namespace {
		line = line.Add(text.Faint, " · "+t.keyFor(keymap.Open)+" switches to it")
	}
	if t.table.failure != nil {
		line = line.Add(text.Warn, " · no columns: "+t.table.failure.Error())
	}
	return line
}

// own are the kind's columns: the server's, or those that a dump can fill.
func (t *objectsTab) own() []answer.Column {
	if t.view.Columns != nil {
		return t.view.Columns
	}
	return t.table.columns
}

func (t *objectsTab) columns() []text.Column {
	const widestFrom = 180
	columns := []text.Column{{Heading: "NAME", Share: 6}}
	for _, own := range t.own() {
		c := text.Column{Heading: strings.ToUpper(own.Name), Share: 3, Prose: true}
		if own.Name == "Node" {
			c.Share, c.Prose = 2, false
		} else if own.Wide {
			c.Share, c.From = 1, widestFrom
		}
		columns = append(columns, c)
	}
	return append(columns, text.Column{Heading: "AGE", Right: true}, text.Column{Heading: "CAUSE", Share: 6, Below: true, Shared: true})
}

// ownCells has one for each of own. They are empty until they are known.
func (t *objectsTab) ownCells(in *env, o *object.Object) []string {
	cells := make([]string, len(t.own()))
	copy(cells, t.table.cells(in, o))
	for i, column := range t.view.Columns {
		if o.Body != nil {
			cells[i] = column.Of(o)
		}
	}
	return cells
}

func (t *objectsTab) cells(in *env, o *object.Object, now time.Time) []text.Line {
	cells := []text.Line{text.Of(text.Plain, o.Name)}
	if o.Namespace != cmp.Or(t.namespace, t.podsOf.value.Namespace) {
		cells[0] = text.Of(text.Plain, o.Namespace+"/"+o.Name)
	}
	for i, cell := range t.ownCells(in, o) {
		if t.own()[i].Name == "Restarts" && t.width < wideWidth {
			cell, _, _ = strings.Cut(cell, " (")
		}
		cells = append(cells, text.Of(text.Plain, cell))
	}
	// Without a cause, the object's own words tell what is wrong.
	cause := text.Of(text.Bad, in.view.CauseOf[o.Key()])
	if health := in.view.Health[o.Key()]; cause.Width() == 0 && severity(in, o) < calm {
		cause = present.HealthState(health, o.Deletion != nil).Add(text.Plain, " "+present.HealthWords(health))
	}
	return append(cells, ageCell(o.Created, now), cause)
}

const calm = 3

// severity is lowest for what needs attention most.
func severity(in *env, o *object.Object) int {
	switch state := in.view.Health[o.Key()].State; {
	case state == answer.Failing || in.view.CauseOf[o.Key()] != "":
		return 0
	case o.Deletion != nil:
		return 1
	case state == answer.Progressing || state == answer.Suspended:
		return 2
	}
	return calm
}

func (t *objectsTab) build() []row {
	type entry struct {
		*object.Object
		in       *env
		severity int
	}
	entries := make([]entry, 0, t.total(func(v *session.View) int { return len(v.Index) }))
	for _, c := range t.answering(t) {
		for _, o := range c.view.Index {
			if (t.namespace == "" || o.Namespace == t.namespace) && (t.podsOf.in == nil || t.podsOf.in == c) && t.filter.matches(o, func() []string {
				health := c.view.Health[o.Key()]
				return append(t.ownCells(c, o), c.name, o.Namespace+"/"+o.Name, present.HealthState(health, o.Deletion != nil).String(), health.Reason, health.Message, c.view.CauseOf[o.Key()])
			}) {
				entries = append(entries, entry{o, c, severity(c, o)})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case t.order == byImportance && a.severity != b.severity:
			return a.severity - b.severity
		case t.order == byAge && !a.in.common(a.Created).Equal(b.in.common(b.Created)):
			return b.in.common(b.Created).Compare(a.in.common(a.Created))
		case a.Namespace != b.Namespace:
			return cmp.Compare(a.Namespace, b.Namespace)
		}
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.in.name, b.in.name))
	})
	rows := make([]row, len(entries))
	for i, e := range entries {
		rows[i] = row{id: rowID{e.in.name, e.UID, e.Name, e.Namespace}, in: e.in, key: e.Key(), object: e.Object, cells: func(now time.Time) []text.Line { return t.cells(e.in, e.Object, now) }}
	}
	return rows
}

// fetch asks for the cells of the rows on the screen, and for those of all only if a filter has to read them.
func (t *objectsTab) fetch(msg tea.Msg) tea.Cmd {
	if arrived, ok := msg.(tableMsg); ok && arrived.table == &t.table {
		if t.table.take(arrived); t.filter.typed != "" {
			t.replace(t.build())
		}
	}
	var wanted []located[*object.Object]
	from := max(0, min(t.scroll.offset, t.cursor, len(t.rows)), t.cursor-t.height)
	for _, r := range t.rows[from:min(len(t.rows), from+2*t.height)] {
		if t.table.outdated(r.in, r.object) {
			wanted = append(wanted, located[*object.Object]{r.in, r.object})
		}
	}
	if len(t.filter.wanted)+len(t.filter.unwanted) == 0 {
		return t.table.request(t.ctx, wanted)
	}
	for _, c := range t.answering(t) {
		for _, o := range c.view.Index {
			if !t.table.knows(c, o) {
				wanted = append(wanted, located[*object.Object]{c, o})
			}
		}
	}
	return t.table.request(t.ctx, wanted)
}

// showPods lists the Pods of the subject.
func (b *browser) showPods(s selection) {
	if types := names.Types("pods.v1", s.in.view.Types); len(types) > 0 && s.subject.Cluster == "" {
		b.show(&objectsTab{env: b.env, kind: types[0], podsOf: located[object.Key]{s.in, s.subject}})
	} else {
		b.warn("Its Pods cannot be listed here.")
	}
}
