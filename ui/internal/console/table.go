package console

import (
	"fmt"
	"slices"

	"github.com/holdup/holdup/ui/internal/text"
)

const (
	// gutter holds the cursor and a group's marker.
	gutter = 3
	// measuredRows is how many rows, besides the visible ones, the widths of columns are taken from.
	measuredRows = 60
)

// block is a row as it is drawn: its cells, and perhaps a line beneath them.
type block struct {
	cells []text.Line
	below text.Line
}

// draw returns the headings and the visible rows, in at most so many lines.
func (l *list) draw(columns []text.Column, width, height int, focused, withClusters bool) []text.Line {
	// The cluster comes second, unless that would part a column from the one that it lends to.
	clusterAt := 1 + max(0, slices.IndexFunc(columns, func(c text.Column) bool { return c.Lends }))
	if withClusters {
		columns = slices.Insert(slices.Clone(columns), clusterAt, text.Column{Heading: "CLUSTER"})
	}
	if len(l.widths) != len(columns) {
		l.widths = make([]int, len(columns))
	}
	belowAt := slices.IndexFunc(columns, func(c text.Column) bool { return c.Below && width < wideWidth })
	measure := func(r *row) (b block) {
		if b.cells = r.cells(r.in.now()); withClusters {
			b.cells = slices.Insert(b.cells, clusterAt, r.clusterCell())
		}
		if r.level == member {
			b.cells[0] = text.Of(text.Plain, "  ").Join(b.cells[0])
		}
		if belowAt >= 0 {
			b.below, b.cells[belowAt] = b.cells[belowAt], text.Line{}
		}
		for i, cell := range b.cells {
			l.widths[i] = max(l.widths[i], cell.Width())
		}
		return b
	}
	for i := range min(len(l.rows), measuredRows) {
		measure(&l.rows[i])
	}
	blocks := l.visible(height-1, belowAt >= 0 && columns[belowAt].Shared, measure)
	from, headings := l.scroll.offset, make([]text.Line, len(columns))
	for i, c := range columns {
		headings[i] = text.Of(text.Faint, c.Heading)
	}
	if len(blocks) < len(l.rows) {
		headings[0] = headings[0].Add(text.Accent, fmt.Sprintf("  %d-%d of %d", from+1, from+len(blocks), len(l.rows)))
		if slices.ContainsFunc(l.rows[:from], func(r row) bool { return r.isNew }) {
			headings[0] = headings[0].Add(text.Bad, "  ↑ NEW")
		}
		l.widths[0] = max(l.widths[0], headings[0].Width())
	}
	t := text.NewTable(columns, l.widths, width, gutter+1)
	lines := []text.Line{text.Line{}.Fit(gutter).Join(t.Line(headings)).TrimRight()}
	for i, b := range blocks {
		r, cursor := &l.rows[from+i], " "
		mark := text.Of(text.Faint, map[level]string{closedGroup: "▸", openGroup: "▾"}[r.level])
		if l.marked(r) {
			mark = mark.Add(text.Warn, "*")
		}
		if from+i == l.cursor {
			cursor = "›"
		}
		drawn := []text.Line{text.Of(text.Strong, cursor).Join(mark.Fit(gutter - 1)).Join(t.Line(b.cells))}
		if b.below.Width() > 0 {
			drawn = append(drawn, text.Line{}.Fit(gutter+2).Join(b.below).Fit(width-1))
		}
		for _, line := range drawn {
			if line = line.TrimRight().Fit(width); from+i == l.cursor && focused {
				line = line.Restyle(text.Selected)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// visible scrolls to the cursor, and returns the rows that fit in so many lines.
func (l *list) visible(height int, shared bool, measure func(*row) block) (blocks []block) {
	s := &l.scroll
	fill := func(from int) (blocks []block) {
		for used, run, above := 0, 0, ""; from+len(blocks) < len(l.rows); {
			b, last := measure(&l.rows[from+len(blocks)]), len(blocks)-1
			joins := shared && last >= 0 && b.below.Width() > 0 && b.below.String() == above
			if used++; b.below.Width() > 0 && !joins {
				used++
			}
			if used > height && last >= 0 {
				break
			}
			if above, run = b.below.String(), run+1; joins {
				blocks[last].below, b.below = text.Line{}, text.Of(text.Faint, fmt.Sprintf("└ these %d: ", run)).Join(b.below)
			} else if run = 1; shared && b.below.Width() > 0 {
				b.below = text.Of(text.Faint, "└ ").Join(b.below)
			}
			blocks = append(blocks, b)
		}
		return blocks
	}
	s.offset = max(0, min(s.offset, l.cursor), l.cursor-height+1)
	for blocks = fill(s.offset); s.offset+len(blocks) <= l.cursor; blocks = fill(s.offset) {
		s.offset++
	}
	// The list ends at the bottom, with no empty lines.
	for s.offset > 0 && s.offset+len(blocks) == len(l.rows) && len(fill(s.offset-1)) > len(blocks) {
		s.offset--
		blocks = fill(s.offset)
	}
	s.height, s.total = len(blocks), len(l.rows)
	return blocks
}
