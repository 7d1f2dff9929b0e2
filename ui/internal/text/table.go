package text

import (
	"cmp"
	"slices"
)

// Gap lies between two columns.
const Gap = 2

// Column is one column of a table.
type Column struct {
	Heading string
	// Share is its part of the room where there is too little. Without one it is never cut.
	Share int
	// From is the width of the terminal from which it shows.
	From  int
	Right bool
	// Lends lets the cell before it use the room that its own cell does not need.
	Lends bool
	// Prose is cut at its end, and names in their middle.
	Prose bool
	// Below gives it a line of its own in a narrow terminal. With Shared, rows that follow each other share one that is the same.
	Below, Shared bool
}

// Table is columns with their widths. One that does not show has the width zero.
type Table struct {
	columns []Column
	widths  []int
	tight   bool
}

// NewTable divides a terminal's width, less a margin. It leaves out the columns that want no room.
func NewTable(columns []Column, wanted []int, width, margin int) Table {
	t := Table{columns: columns, widths: make([]int, len(columns))}
	room := width - margin + Gap
	var flexible []int
	for i, c := range columns {
		switch {
		case width < c.From || wanted[i] == 0:
			continue
		case c.Share > 0:
			flexible = append(flexible, i)
		default:
			room -= max(wanted[i], len(c.Heading))
		}
		t.widths[i], room = max(wanted[i], len(c.Heading)), room-Gap
	}
	// The columns that need least of their share go first, and leave the rest to the others.
	slices.SortStableFunc(flexible, func(a, b int) int { return t.widths[a]*columns[b].Share - t.widths[b]*columns[a].Share })
	shares := 0
	for _, i := range flexible {
		shares += columns[i].Share
	}
	for _, i := range flexible {
		if most := max(1, room*columns[i].Share/shares); t.widths[i] > most {
			t.widths[i], t.tight = most, true
		}
		room, shares = room-t.widths[i], shares-columns[i].Share
	}
	return t
}

// Line lays out one row.
func (t Table) Line(cells []Line) (line Line) {
	widths := slices.Clone(t.widths)
	for i, c := range t.columns {
		if c.Lends && widths[i] > 0 {
			lent := max(0, min(cells[i-1].Width()-widths[i-1], widths[i]-cells[i].Width()))
			widths[i-1], widths[i] = widths[i-1]+lent, widths[i]-lent
		}
	}
	for i, c := range t.columns {
		cell := cells[i]
		if !c.Prose {
			cell = cell.Shorten(widths[i])
		}
		switch {
		case t.widths[i] == 0:
			continue
		case c.Right || c.Lends && t.tight:
			cell = Between(Line{}, cell, widths[i])
		}
		line = line.Join(cell.Fit(widths[i])).Join(Line{}.Fit(Gap))
	}
	return line
}

// pipeWidth cuts nothing from a table that goes to no terminal, since it may be searched.
const pipeWidth = 1 << 20

// Tabulate lays out rows beneath their headings. The width is zero where there is no terminal.
func Tabulate(columns []Column, rows [][]Line, width int) []Line {
	wanted, headings := make([]int, len(columns)), make([]Line, len(columns))
	for i, c := range columns {
		headings[i] = Of(Faint, c.Heading)
		for _, cells := range rows {
			wanted[i] = max(wanted[i], cells[i].Width())
		}
	}
	t := NewTable(columns, wanted, cmp.Or(width, pipeWidth), 0)
	lines := []Line{t.Line(headings).TrimRight()}
	for _, cells := range rows {
		lines = append(lines, t.Line(cells).TrimRight())
	}
	return lines
}
