package console

import (
	"fmt"
	"slices"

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

func (b *browser) draw(width, height int) []text.Line {
	s := b.selection()
	lines := []text.Line{b.tabBar(width)}
	height--
	switch {
	case b.zoomed:
		return append(lines, b.drawPane(b.pane, s, width, height, false)...)
	case width < wideWidth || height < wideHeight-3:
		// The list takes no more than it needs, since the answer is the longer read.
		upper := max(3, min(len(b.list().rows)+1, height/3))
		return slices.Concat(lines, b.drawPane(listPane, s, width, upper, false), b.drawPane(max(b.pane, whyPane), s, width, height-upper, true))
	}
	column := func(upper, lower pane, width, lowerHeight int) []text.Line {
		return append(b.drawPane(upper, s, width, height-lowerHeight, false), b.drawPane(lower, s, width, lowerHeight, false)...)
	}
	leftWidth, lower := width*9/20, height*2/5
	rightWidth := width - leftWidth - 1
	// The answer gets the room that the warnings do not need.
	warnings := len(text.Wrap(b.content(warningsPane, s, rightWidth-2), rightWidth-2))
	right := column(whyPane, warningsPane, rightWidth, min(lower, max(5, warnings+2)))
	for i, line := range column(listPane, timelinePane, leftWidth, lower) {
		lines = append(lines, line.Fit(leftWidth).Add(text.Faint, "│").Join(right[i]))
	}
	return lines
}

func (b *browser) tabBar(width int) text.Line {
	stuck := len(b.view.Deletions)
	if b.view.Question.InTime {
		stuck -= b.view.InTime
	}
	labels := [tabs]string{
		fmt.Sprintf("Stuck (%d)", stuck), fmt.Sprintf("Problems (%d)", len(b.view.Problems)),
		fmt.Sprintf("Remediations (%d)", len(b.view.Remediations)), "Events",
	}
	var bar text.Line
	for i, label := range labels {
		if label = b.keyFor(tabActions[i]) + " " + label; tab(i) == b.tab {
			bar = bar.Add(text.Plain, " ").Add(text.Selected, "["+label+"]")
		} else {
			bar = bar.Add(text.Plain, "  "+label+" ")
		}
	}
	return bar.Fit(width)
}

// drawPane returns exactly so many lines. A pane that shares its place names its neighbours in its title.
func (b *browser) drawPane(p pane, s selection, width, height int, shared bool) []text.Line {
	if p == listPane {
		return b.drawList(width, height)
	}
	content := text.Wrap(b.content(p, s, width-2), width-2)
	body := b.trail.scroll[p].window(content, height-1)
	for i, line := range body {
		body[i] = text.Of(text.Plain, " ").Join(line)
	}
	names := [panes]string{whyPane: "Why", timelinePane: "Timeline", warningsPane: "Warnings"}
	if item := b.shown(s); item != nil && len(item.Warnings) > 0 {
		names[warningsPane] += fmt.Sprintf(" (%d)", len(item.Warnings))
	}
	title := text.Of(text.Strong, names[p])
	if shared {
		title = text.Line{}
		for other := whyPane; other < panes; other++ {
			if other == p {
				title = title.Add(text.Strong, "["+names[other]+"]")
			} else {
				title = title.Add(text.Faint, " "+names[other]+" ")
			}
		}
	}
	note := b.trail.scroll[p].more()
	if p == whyPane && s.item != nil && s.item.State != "" {
		if note.Width() > 0 {
			note = text.Of(text.Plain, "  ").Join(note)
		}
		note = present.Standing(s.item, b.now()).Join(note)
	}
	return append([]text.Line{rule(title, note, b.pane == p, width)}, body...)
}

func (b *browser) drawList(width, height int) []text.Line {
	l := b.list()
	title := text.Of(text.Strong, [tabs]string{"Stuck deletions", "Problems", "Node remediations", "Warnings of all objects"}[b.tab])
	if groups := len(l.groupSince); groups > 0 && b.tab <= problemsTab {
		title = title.Add(text.Plain, " · "+present.Count(groups, "cause"))
	}
	if b.tab == stuckTab && b.view.InTime > 0 {
		title = title.Add(text.Faint, fmt.Sprintf(" · %d in time (%s)", b.view.InTime, b.keyFor(keymap.InTime)))
	}
	if l.order != byAge {
		title = title.Add(text.Faint, " · by "+l.order.String())
	}
	if l.filter != "" {
		title = title.Add(text.Warn, " · filter: "+l.filter)
	}
	body := l.draw(width, height-1, b.now())
	if len(body) == 0 {
		body = []text.Line{text.Of(text.Plain, "  ").Join(b.emptiness())}
	}
	return append([]text.Line{rule(title, l.scroll.more(), b.pane == listPane, width)}, padded(body, height-1)...)
}

// emptiness never lets unreadable or stale look like all is well.
func (b *browser) emptiness() text.Line {
	nothing := [tabs]string{"Nothing is stuck", "No problems", "No node is unhealthy under a NodeHealthCheck", "No warnings"}[b.tab]
	switch {
	case b.list().filter != "":
		return text.Of(text.Plain, "Nothing matches the filter.")
	case b.view.Pending, b.tab == eventsTab && !b.view.Question.Warnings:
		return loading[0]
	case len(b.view.BlindSpots) > 0:
		return text.Of(text.Warn, fmt.Sprintf("%s, as far as can be seen (%s: blind spots).", nothing, b.keyFor(keymap.BlindSpots)))
	}
	return text.Of(text.Good, nothing+".")
}

func (b *browser) content(p pane, s selection, width int) []text.Line {
	item := b.shown(s)
	switch {
	case s.subject.Name == "" && p == whyPane:
		return []text.Line{text.Of(text.Faint, "Press "+b.keyFor(keymap.Find)+" to find any object.")}
	case s.subject.Name == "":
		return nil
	case item == nil:
		return loading
	case p == timelinePane:
		return present.Timeline(item, b.now(), width)
	case p == warningsPane && len(item.Warnings) > 0:
		return present.Warnings(item, b.now())
	case p == warningsPane && slices.ContainsFunc(b.view.BlindSpots, func(spot answer.BlindSpot) bool { return spot.Resource == "events" }):
		return []text.Line{text.Of(text.Warn, "None in view: events cannot be read in full.")}
	case p == warningsPane:
		return []text.Line{text.Of(text.Faint, "No warnings.")}
	}
	return b.why(s)
}

func (b *browser) why(s selection) (lines []text.Line) {
	now := b.now()
	if selected := b.list().selected(); selected != nil && selected.event != nil && b.trail.opened.Name == "" {
		lines = append(lines, present.Warning(*selected.event, now), text.Line{})
	}
	if s.item.Remediation != nil {
		lines = append(lines, present.Remediation(s.item.Remediation, now)...)
	} else if s.cause.Cause == nil {
		lines = append(lines, text.Of(text.Strong, s.item.Object.String()))
	}
	if s.cause.Cause == nil {
		return slices.Concat(lines, absence(b.focus(s.asked)), present.Facts(s.item, now))
	}
	if len(s.causes) > 1 {
		lines = append(lines, text.Of(text.Warn, fmt.Sprintf("Cause %d of %d", b.trail.cause%len(s.causes)+1, len(s.causes))).
			Add(text.Faint, fmt.Sprintf(" (%s: %s)", b.keyFor(keymap.Next), s.causes[(b.trail.cause+1)%len(s.causes)].Title)))
	}
	if b.trail.depth == 0 {
		return slices.Concat(lines, present.Cause(s.cause, -1, now), present.Facts(s.item, now))
	}
	subject := absence(b.focus(s.subject))
	if subject == nil {
		subject = present.Facts(b.shown(s), now)
	}
	return slices.Concat(lines, present.Chain(s.cause.Cause, b.trail.depth), subject, []text.Line{{}}, present.Verdict(s.cause.Cause, now), present.Steps(s.cause.Cause))
}
