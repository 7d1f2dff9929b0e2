package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/key"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// header gives up the least important words first, so that the state of the data is never cut.
func (a *app) header() text.Line {
	shown := a.top().place()
	state := shown.freshness().Join(a.alerts())
	mode := a.writeMode()
	scope := cmp.Or(a.Question.Namespace, "all namespaces")
	if t, ok := a.browser.front.(*objectsTab); ok {
		scope = cmp.Or(t.namespace, "all namespaces")
	} else if confined := shown.view.Status.Confined; a.Question.Namespace == "" && confined != "" {
		scope = "only " + confined
	}
	label, limit := text.Of(text.Strong, " holdup  ").Add(text.Accent, shown.about().Label), text.Of(text.Plain, " · "+scope)
	place := label.Join(limit)
	if a.Writes == ReadOnly && place.Width()+state.Width()+mode.Width()+2 > a.width {
		mode = text.Line{}
	}
	room := max(0, min(place.Width(), a.width-state.Width()-mode.Width()-2))
	// A long list of flags must not hide which namespace is listed.
	const shortestLabel = 30
	if left := room - limit.Width(); left >= shortestLabel {
		place = label.Fit(left).Join(limit)
	}
	return text.Between(place.Fit(room).Add(text.Plain, "  ").Join(state), mode, a.width)
}

// alerts are what the header says besides the age of the data. Each begins with two spaces.
func (a *app) alerts() (line text.Line) {
	if n := len(a.view.BlindSpots); n > 0 {
		line = line.Add(text.Warn, "  "+present.Count(n, "blind spot")).Add(text.Faint, " ("+a.keyFor(keymap.BlindSpots)+")")
	}
	return line.Join(a.temporaryFixes())
}

func (e *env) freshness() text.Line {
	status, now := e.view.Status, e.now().UTC()
	var line text.Line
	switch {
	case e.Session == nil:
		return e.fleetFreshness()
	case status.Origin == object.Dump:
		return text.Of(text.Accent, "dump of "+present.Stamp(now))
	case e.Replay != nil:
		playback := e.Replay.Playback()
		state := fmt.Sprintf("playing %gx", playback.Speed)
		if playback.Paused {
			state = "paused"
		}
		line = text.Of(text.Accent, state+" "+now.Format(time.TimeOnly+"Z"))
		if e.width >= wideWidth {
			line = line.Add(text.Faint, " of "+present.Stamp(playback.Start)+" to "+playback.End.UTC().Format(time.TimeOnly+"Z"))
		}
		if status.StaleSince.IsZero() {
			return line
		}
		line = line.Add(text.Plain, "  ")
	case len(status.FailingChecks) > 0:
		return text.Of(text.Bad, "○ /readyz fails: "+status.FailingChecks[0])
	case !status.StaleSince.IsZero():
	case status.Loaded < status.Kinds || status.Kinds == 0:
		return text.Of(text.Warn, fmt.Sprintf("○ loading (%d of %d kinds)", status.Loaded, status.Kinds))
	default:
		return text.Of(text.Good, "● live")
	}
	return line.Add(text.Bad, "○ stale since "+status.StaleSince.UTC().Format(time.TimeOnly+"Z"))
}

func (a *app) footer() string {
	if t, ok := a.top().(typist); ok && t.input() != nil {
		return t.input().view(a.width)
	}
	if a.notice.text != "" && time.Now().Before(a.noticeUntil) {
		return strings.TrimRight(a.Painter.Paint(text.Of(a.notice.style, " "+a.notice.text).Fit(a.width)), " ")
	}
	bar := help.Model{ShortSeparator: "  ", Styles: help.Styles{
		ShortKey: a.Painter.Style(text.Accent), ShortDesc: a.Painter.Style(text.Plain), ShortSeparator: a.Painter.Style(text.Plain),
	}}
	// Help and quit always show; other hints as long as there is room.
	var bindings []key.Binding
	room := a.width + 1
	for i, action := range slices.Concat([]keymap.Action{keymap.Help, keymap.Quit}, a.top().hints()) {
		binding := a.Keys.Binding(action)
		if !binding.Enabled() && i >= 2 {
			continue
		}
		if room -= len(binding.Help().Key) + len(binding.Help().Desc) + 3; room >= 0 || i < 2 {
			bindings = append(bindings, binding)
		}
	}
	return " " + bar.ShortHelpView(append(bindings[2:], bindings[:2]...))
}

// play carries out the keys of a recording.
func (a *app) play(action keymap.Action) bool {
	if a.Replay == nil {
		return false
	}
	const slowest, fastest = 0.25, 1024
	p := a.Replay.Playback()
	stride := max(10*time.Second, p.End.Sub(p.Start)/20)
	switch action {
	case keymap.Step:
		a.Replay.Step()
		return true
	case keymap.Pause:
		if p.Paused && p.At.Equal(p.End) {
			p.At = p.Start
		}
		p.Paused = !p.Paused
	case keymap.Rewind:
		p.At = p.At.Add(-stride)
	case keymap.Forward:
		p.At = p.At.Add(stride)
	case keymap.Slower:
		p.Speed = max(slowest, p.Speed/2)
	case keymap.Faster:
		p.Speed = min(fastest, p.Speed*2)
	default:
		return false
	}
	a.Replay.Set(p.At, p.Speed, p.Paused)
	return true
}

// rule is a pane's title, with a note at its right end. The focused pane's is heavy.
func rule(title, note text.Line, focused bool, width int) text.Line {
	stroke, style := "─", text.Faint
	if focused {
		stroke, style = "━", text.Accent
	}
	if note.Width() > 0 {
		note = text.Of(text.Plain, " ").Join(note).Add(style, " "+stroke)
	}
	left := text.Of(style, stroke+" ").Join(title).Add(text.Plain, " ")
	return text.Between(left.Add(style, strings.Repeat(stroke, max(0, width-left.Width()-note.Width()))), note, width)
}
