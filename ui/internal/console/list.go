package console

import (
	"slices"
	"time"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// rowID is what the cursor follows through refreshes: a group, and within it an object's UID or what stands in for one.
type rowID struct{ group, uid, name, detail string }

// row is one entry of a list.
type row struct {
	id rowID
	// in is the cluster of the object. clusters names all that a group spans, if it may span several.
	in       *env
	clusters []string
	// object is set in a list of one kind.
	object *object.Object
	// key is the object that the panes show. item is the answer about it, where the list brings that along, and cause
	// the one of its causes that the row stands for.
	key   object.Key
	item  *answer.Item
	cause *answer.Cause
	level level
	// isNew is set for a cause that has begun or spread lately.
	isNew bool
	// members are the items of a group's row.
	members []present.Member
	// cells has an entry for each column. It is called only for the rows that are drawn or measured.
	cells func(now time.Time) []text.Line
	// note, if set, is the row's full text. The Why pane begins with it.
	note func(now time.Time) []text.Line
}

// clusterCell is the row's cell in the cluster column.
func (r *row) clusterCell() text.Line {
	if r.clusters == nil {
		return r.in.clusterCell(r.in.name)
	}
	return r.in.clusterCell(r.clusters...)
}

// level is a row's place among the groups.
type level int

const (
	single level = iota
	closedGroup
	openGroup
	member
)

type order int

const (
	byImportance order = iota
	byAge
	byName
	orders
)

func (o order) String() string { return [...]string{"importance", "age", "name"}[o] }

// list is the state of a tab. Its cursor follows a row's identity, and keeps its place on the screen.
type list struct {
	rows   []row
	cursor int
	scroll scroller
	// held is set once the cursor should stay with its row. Until then it stays on the first.
	held bool

	filter filter
	order  order
	// all adds what the tab leaves out at first.
	all bool
	// open holds the groups that were opened or closed.
	open map[string]bool
	// marks are the objects that are marked for a release. All are in one cluster, markedIn.
	marks    map[answer.Ref]bool
	markedIn *env
	// widths are those of the widest cells so far. They never shrink, so that columns hold still.
	widths []int
	// room is the most lines that the list may take above the answer. It never grows, so that rows hold still. Zero is no limit.
	room int
}

func (l *list) state() *list { return l }

func (l *list) selected() *row {
	if l.cursor >= len(l.rows) {
		return nil
	}
	return &l.rows[l.cursor]
}

func (l *list) setOpen(group string, open bool) {
	if l.open == nil {
		l.open = map[string]bool{}
	}
	l.open[group] = open
}

// levelOf is that of a group's heading. A group that the user has not touched is open only if it is the only one.
func (l *list) levelOf(group string, only bool) level {
	if open, touched := l.open[group]; open || !touched && only {
		return openGroup
	}
	return closedGroup
}

func (l *list) replace(rows []row) {
	at := 0
	if current := l.selected(); current != nil && l.held {
		at = slices.IndexFunc(rows, func(r row) bool { return r.id == current.id })
		if at < 0 && current.level == member {
			at = slices.IndexFunc(rows, func(r row) bool { return r.level == member && r.in == current.in && r.key == current.key })
		}
		if at >= 0 && (l.cursor > 0 || !rows[0].isNew) {
			l.scroll.offset += at - l.cursor
		} else if at < 0 {
			at = max(0, min(l.cursor, len(rows)-1))
		}
	} else {
		l.scroll.offset = 0
	}
	l.rows, l.cursor = rows, at
}

func (l *list) move(action keymap.Action) (ok bool) {
	l.cursor, ok = moved(action, l.cursor, len(l.rows), l.scroll.height)
	l.held = l.held || ok
	if r := l.selected(); ok && r != nil && r.level == member {
		l.setOpen(r.id.group, true)
	}
	return ok
}

// closeGroup closes the open group that the cursor is in, and reports whether there was one.
func (l *list) closeGroup() bool {
	r := l.selected()
	if r == nil || r.level != member && r.level != openGroup {
		return false
	}
	l.setOpen(r.id.group, false)
	for l.rows[l.cursor].level == member {
		l.cursor--
	}
	l.held = true
	return true
}
