package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// From this size on, all four panes show at once.
const (
	wideWidth  = 130
	wideHeight = 30
)

// draw puts the list above the panes. In a small terminal these share one place.
func (b *browser) draw(width, height int) []text.Line {
	s, lines := b.selection(), b.top(width)
	height -= len(lines)
	wide := width >= wideWidth && height >= wideHeight-4
	switch {
	case b.zoomed && b.pane == listPane:
		return append(lines, b.drawList(width, height)...)
	case b.zoomed:
		return append(lines, b.drawPane(b.pane, s, width, height, false)...)
	}
	most := (height + 1) / 2
	if l := b.list(); !wide && b.pane != listPane {
		most = 3
	} else if !wide {
		// The list gives way to the answer. In a list of one kind, it is what the user came for.
		if _, listsKind := b.front.(*objectsTab); !listsKind && s.cause.Cause != nil && b.list().selected().note == nil {
			l.room = min(cmp.Or(l.room, most), max(present.FirstScreen+1, height-1-b.brief(s).Needs(width-2)))
		}
		most = min(most, cmp.Or(l.room, most))
	}
	list := b.drawList(width, most)
	lines, height = append(lines, list...), height-len(list)
	if !wide {
		return append(lines, b.drawPane(max(b.pane, whyPane), s, width, height, true)...)
	}
	leftWidth := width * 11 / 20
	rightWidth := width - leftWidth - 1
	// Each of the two gets the room that the other does not need.
	needs := func(p pane) int { return 2 + len(b.content(p, s, rightWidth-2, height)) }
	warnings := max(height-needs(timelinePane), min(height*2/5, needs(warningsPane)))
	right := append(b.drawPane(timelinePane, s, rightWidth, height-warnings, false), b.drawPane(warningsPane, s, rightWidth, warnings, false)...)
	for i, line := range b.drawPane(whyPane, s, leftWidth, height, false) {
		lines = append(lines, line.Fit(leftWidth).Add(text.Faint, "│").Join(right[i]))
	}
	return lines
}

// top is the tab bar, and beneath it whatever narrows the list.
func (b *browser) top(width int) []text.Line {
	var caption text.Line
	bar := b.bar(strings.NewReplacer())
	for _, shorter := range [][]string{{"Remediations", "Remed."}, {"Remediations", "Remed.", " (", " ", ")", ""}, {"Remediations", "Rem.", "Problems", "Prob.", "Changes", "Chg.", " (", " ", ")", ""}} {
		if bar.Width() > width {
			bar = b.bar(strings.NewReplacer(shorter...))
		}
	}
	if c, ok := b.front.(captioned); ok {
		caption = c.caption().Add(text.Plain, "  ")
	}
	caption = caption.Join(b.marksCaption())
	if f := b.list().filter; f.typed != "" {
		caption = caption.Add(text.Warn, "Filter: "+f.typed).Add(text.Faint, " · "+b.keyFor(keymap.Back)+" clears it")
	}
	lines := []text.Line{bar}
	if caption.Width() > 0 {
		lines = append(lines, caption.TrimRight())
	}
	return lines
}

func (b *browser) bar(shorten *strings.Replacer) (bar text.Line) {
	for _, t := range b.tabs {
		switch label := b.keyFor(t.action) + " " + shorten.Replace(t.label()); {
		case t.label() == "":
		case t.tab == b.front:
			bar = bar.Add(text.Selected, "["+label+"]")
		default:
			bar = bar.Add(text.Plain, " "+label+" ")
		}
	}
	return bar.TrimRight()
}

// drawList takes no more lines than it needs, since the answer is the longer read.
func (b *browser) drawList(width, most int) []text.Line {
	indent := text.Line{}.Fit(gutter)
	lines := append([]text.Line{{}}, text.Wrap([]text.Line{indent.Hang().Join(b.emptiness())}, width)...)
	if l := b.list(); len(l.rows) > 0 {
		lines = l.draw(b.front.columns(), width, most, b.pane == listPane, b.Fleet != nil)
	}
	if f, ok := b.front.(footnoted); ok && f.footnote() != "" && len(lines) < most {
		lines = append(lines, indent.Add(text.Faint, f.footnote()))
	}
	return padded(lines, min(most, max(len(lines), 3)))
}

// emptiness never lets unreadable or stale look like all is well.
func (b *browser) emptiness() text.Line {
	switch f := b.list().filter; {
	case f.mistake != nil:
		return text.Of(text.Warn, "That is no label selector: "+f.mistake.Error())
	case !b.view.Settled:
		return loading[0]
	case b.Fleet != nil && f.typed == "" && b.partlyEmpty(b.front) != "":
		return text.Of(text.Warn, b.partlyEmpty(b.front))
	case len(b.answering(b.front)) == 0:
		return loading[0]
	case f.typed != "":
		return text.Of(text.Plain, "Nothing matches the filter.")
	case b.view.NamespaceAbsent:
		return text.Of(text.Warn, "There is no namespace "+b.view.Question.Namespace+".")
	case b.view.TooYoung > 0 || b.view.YoungDeletions > 0 && b.front == b.tabFor(keymap.AllTab):
		return text.Of(text.Warn, present.TooYoung(b.view.TooYoung+b.view.YoungDeletions, b.view.Question.OlderThan))
	case len(b.view.BlindSpots) > 0:
		return text.Of(text.Warn, fmt.Sprintf("%s, as far as can be seen (%s: blind spots).", b.front.nothing(), b.keyFor(keymap.BlindSpots)))
	case !b.view.Status.StaleSince.IsZero():
		return text.Of(text.Warn, b.front.nothing()+", as of the last contact with the cluster.")
	}
	return text.Of(text.Good, b.front.nothing()+".")
}

// drawPane returns exactly so many lines. A pane that shares its place names its neighbours in its title.
func (b *browser) drawPane(p pane, s selection, width, height int, shared bool) []text.Line {
	body := b.trail.scroll[p].window(b.content(p, s, width-2, height-1), height-1)
	for i, line := range body {
		body[i] = text.Of(text.Plain, " ").Join(line)
	}
	names, item := [panes]string{whyPane: "Why", timelinePane: "Timeline", warningsPane: "Warnings"}, b.shown(s)
	if item != nil && len(item.Warnings) > 0 {
		names[warningsPane] += fmt.Sprintf(" (%d)", len(item.Warnings))
	}
	title := text.Of(text.Strong, names[p])
	if shared {
		title = text.Line{}
		for other := whyPane; other < panes; other++ {
			if other == p {
				title = title.Add(text.Strong, "["+names[other]+"] ")
			} else {
				title = title.Add(text.Faint, names[other]+" ")
			}
		}
		title = title.TrimRight()
	}
	var note text.Line
	if more := b.trail.scroll[p].more(); more.Width() > 0 {
		note = text.Of(text.Plain, "  ").Join(more)
	}
	if room := width - title.Width() - note.Width() - 7; s.subject.Name != "" {
		name := text.Of(text.Strong, s.in.tagged(s.subject.String())).Shorten(room)
		if p == whyPane && item != nil && item.State != "" && (item.State != answer.Live || item.Resolved) {
			if full := name.Add(text.Plain, "  ").Join(present.Standing(item, s.in.now())); full.Width() <= room {
				name = full
			}
		}
		note = name.Join(note)
	}
	return append([]text.Line{rule(title, note, b.pane == p, width)}, body...)
}

// content is wrapped. It may be longer than the height, which only says how brief to be.
func (b *browser) content(p pane, s selection, width, height int) []text.Line {
	var lines []text.Line
	switch item := b.shown(s); {
	case s.subject.Name == "" && p == whyPane:
		lines = []text.Line{text.Of(text.Faint, fmt.Sprintf("Press %s to find any object, or %s to list any kind.", b.keyFor(keymap.Find), b.keyFor(keymap.GoTo)))}
	case s.subject.Name == "":
	case p == whyPane:
		lines = b.why(s, width, height)
	case item == nil:
		lines = loading
	case p == timelinePane:
		if focus := s.in.focus(s.subject); focus != nil && focus.Presence == answer.Found {
			item = &focus.Item
		}
		lines = present.Timeline(item, s.in.now(), width)
	case len(item.Warnings) > 0:
		lines = present.Warnings(item, s.in.now())
	case slices.ContainsFunc(s.in.view.BlindSpots, func(spot answer.BlindSpot) bool { return spot.Resource == "events" }):
		lines = []text.Line{text.Of(text.Warn, "None visible: events cannot be read in full.")}
	default:
		lines = []text.Line{text.Of(text.Faint, "No warnings.")}
	}
	return text.Wrap(lines, width)
}

func (b *browser) why(s selection, width, height int) (lines []text.Line) {
	now := s.in.now()
	if note := b.list().selected().note; note != nil && b.trail.depth == 0 {
		lines = append(note(now), text.Line{})
	}
	if s.item != nil && s.item.Remediation != nil {
		lines = slices.Concat(lines, present.Remediation(s.item.Remediation, now), []text.Line{{}})
	}
	switch {
	case s.cause.Cause == nil && s.item != nil && s.item.Remediation != nil:
		return append(lines[:len(lines)-1], present.Facts(s.item, now)...)
	case s.cause.Cause == nil:
		return append(lines, b.facts(s)...)
	case b.trail.depth > 0:
		return slices.Concat(lines, present.Chain(s.cause.Cause, b.trail.depth), b.facts(s), []text.Line{{}}, present.Verdict(s.cause.Cause, now), present.Steps(s.cause.Cause))
	}
	if s.item.State == answer.Gone {
		lines = append(lines, text.Of(text.Good, "It is gone. This is the last answer from before it went."))
	} else if s.item.Resolved {
		lines = append(lines, text.Of(text.Good, "It is resolved. This is the last answer from before that."))
	}
	lines, brief := text.Wrap(lines, width), b.brief(s)
	// Beneath a long note the answer has to be scrolled to anyway, and is then better whole.
	const leastHeight, usefulHeight = 4, 9
	if room := height - len(lines); len(lines) <= 1 || room >= leastHeight {
		return append(lines, brief.Fit(width, room)...)
	}
	return append(lines, brief.Fit(width, usefulHeight)...)
}

func (b *browser) brief(s selection) present.Brief {
	return present.Brief{Cause: s.cause, Path: s.path, Number: s.number + 1, Of: len(s.causes), CopyKey: b.keyFor(keymap.Copy)}
}

// facts are those of the subject itself.
func (b *browser) facts(s selection) []text.Line {
	focus := s.in.focus(s.subject)
	if s.asked.Name == "" && b.trail.depth == 0 && len(s.item.Alerts) == 0 {
		return present.Facts(s.item, s.in.now())
	} else if why := absence(focus); why != nil {
		return why
	}
	item, now := &focus.Item, s.in.now()
	if b.trail.depth > 0 {
		return append([]text.Line{present.Health(focus)}, present.Facts(item, now)...)
	}
	return slices.Concat([]text.Line{present.Health(focus)}, present.Path(item.Path), present.Leads(item, now), present.NotChecked(item), present.Facts(item, now))
}
