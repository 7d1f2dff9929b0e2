package console

import (
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/ui/internal/text"
)

// list is the one table behind every tab. Its cursor follows a row's identity, and keeps its place on the screen.
type list struct {
	rows   []row
	cursor int
	scroll scroller
	// held is set once the cursor should stay with its row. Until then it stays on the first.
	held bool

	filter     string
	order      order
	folded     map[string]bool
	groupSince map[string]time.Time
}

func (l *list) matcher() matcher { return strings.Fields(strings.ToLower(l.filter)) }

func (l *list) selected() *row {
	if l.cursor >= len(l.rows) {
		return nil
	}
	return &l.rows[l.cursor]
}

func (l *list) replace(rows []row) {
	at := -1
	if current := l.selected(); current != nil && l.held {
		if at = slices.IndexFunc(rows, func(r row) bool { return r.id == current.id }); at >= 0 {
			l.scroll.offset += at - l.cursor
		} else {
			at = min(l.cursor, len(rows)-1)
		}
	}
	if at < 0 {
		at, l.scroll.offset = max(0, slices.IndexFunc(rows, func(r row) bool { return r.group == nil })), 0
	}
	l.rows, l.cursor = rows, at
}

func (l *list) move(action keymap.Action) (ok bool) {
	l.cursor, ok = moved(action, l.cursor, len(l.rows), l.scroll.height)
	l.held = l.held || ok
	return ok
}

func (l *list) draw(width, height int, now time.Time) []text.Line {
	s := &l.scroll
	s.height, s.total = height, len(l.rows)
	// A row is read together with the heading above it.
	top := l.cursor
	if top > 0 && top <= len(l.rows) && l.rows[top-1].group != nil && height > 1 {
		top--
	}
	s.offset = max(0, min(s.offset, top, len(l.rows)-height), l.cursor-height+1)
	lines := make([]text.Line, 0, height)
	for i := s.offset; i < min(len(l.rows), s.offset+height); i++ {
		line := l.rows[i].draw(width-3, now)
		if i == l.cursor {
			lines = append(lines, text.Of(text.Plain, "› ").Join(line).Add(text.Plain, " ").Restyle(text.Selected))
		} else {
			lines = append(lines, text.Of(text.Plain, "  ").Join(line))
		}
	}
	return lines
}
