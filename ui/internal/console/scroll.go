package console

import (
	"fmt"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/ui/internal/text"
)

// moved applies a movement to a position among so many, and reports whether the action was one.
func moved(action keymap.Action, at, count, page int) (int, bool) {
	switch action {
	case keymap.Up:
		at--
	case keymap.Down:
		at++
	case keymap.PageUp:
		at -= max(1, page-1)
	case keymap.PageDown:
		at += max(1, page-1)
	case keymap.Top:
		at = 0
	case keymap.Bottom:
		at = count
	default:
		return at, false
	}
	return max(0, min(at, count-1)), true
}

// scroller shows a window on lines. Unlike a viewport, it paints only those that are visible.
type scroller struct{ offset, height, total int }

func (s *scroller) move(action keymap.Action) (ok bool) {
	s.offset, ok = moved(action, s.offset, s.total-s.height+1, s.height)
	return ok
}

func (s *scroller) window(lines []text.Line, height int) []text.Line {
	s.height, s.total = height, len(lines)
	s.offset = max(0, min(s.offset, s.total-height))
	return padded(lines[s.offset:], height)
}

// more says what lies outside the window.
func (s *scroller) more() text.Line {
	var note text.Line
	if s.offset > 0 {
		note = note.Add(text.Faint, fmt.Sprintf("↑%d", s.offset))
	}
	if below := s.total - s.offset - s.height; below > 0 {
		if s.offset > 0 {
			note = note.Add(text.Plain, " ")
		}
		note = note.Add(text.Faint, fmt.Sprintf("↓%d more", below))
	}
	return note
}
