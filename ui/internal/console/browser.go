package console

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/session"
)

type tab int

const (
	stuckTab tab = iota
	problemsTab
	remediationsTab
	eventsTab
	tabs
)

var tabActions = [tabs]keymap.Action{keymap.StuckTab, keymap.ProblemsTab, keymap.RemediationsTab, keymap.EventsTab}

type pane int

const (
	listPane pane = iota
	whyPane
	timelinePane
	warningsPane
	panes
)

// browser is the main screen: a list, and three panes that follow its cursor.
type browser struct {
	*env
	tab    tab
	lists  [tabs]list
	inTime bool
	filter *prompt

	pane   pane
	zoomed bool
	trail  trail
}

// trail is where the user stands within the selected answer. It starts anew with each selection.
type trail struct {
	// opened is an object that was found by search, and is shown in place of the list's selection.
	opened object.Key
	row    rowID
	cause  int
	depth  int
	copied int
	scroll [panes]scroller
}

func newBrowser(e *env) *browser {
	b := &browser{env: e}
	for i := range b.lists {
		b.lists[i].folded = map[string]bool{}
	}
	return b
}

func (b *browser) list() *list    { return &b.lists[b.tab] }
func (b *browser) input() *prompt { return b.filter }

func (b *browser) ask(q *answer.Question) {
	q.InTime, q.Warnings = b.inTime, b.tab == eventsTab
	s := b.selection()
	if s.asked.Name != "" {
		q.Focus = append(q.Focus, s.asked)
	}
	if b.trail.depth > 0 {
		q.Focus = append(q.Focus, s.subject)
	}
}

func (b *browser) refresh() {
	l := b.list()
	switch b.tab {
	case stuckTab:
		l.replace(l.itemRows(b.view.Deletions, b.view.Gone))
	case problemsTab:
		l.replace(l.itemRows(b.view.Problems, nil))
	case remediationsTab:
		l.replace(l.remediationRows(b.view.Remediations))
	case eventsTab, tabs:
		l.replace(l.eventRows(b.view.Warnings))
	}
	// The stream of warnings stays on its newest line until the user moves.
	l.held = l.held || !b.view.Pending && len(l.rows) > 0 && b.tab != eventsTab
}

func (b *browser) update(msg tea.Msg) (command tea.Cmd) {
	switch msg := msg.(type) {
	case session.View:
		b.refresh()
	case openMsg:
		b.trail, b.pane = trail{opened: object.Key(msg)}, whyPane
	case tea.KeyMsg:
		b.editFilter(msg)
	case keymap.Action:
		if !b.navigate(msg) && !b.arrange(msg) {
			command = b.act(msg)
		}
	}
	if selected := b.list().selected(); selected != nil && selected.id != b.trail.row && b.trail.opened.Name == "" {
		b.trail = trail{row: selected.id}
	}
	return command
}

func (b *browser) editFilter(key tea.KeyMsg) {
	l := b.list()
	switch key.Type {
	case tea.KeyEnter:
		b.filter = nil
	case tea.KeyEsc:
		b.filter, l.filter = nil, ""
	case tea.KeyUp:
		l.move(keymap.Up)
	case tea.KeyDown:
		l.move(keymap.Down)
	default:
		if b.filter.edit(key) {
			l.filter, l.held = b.filter.Value(), false
		}
	}
	b.refresh()
}

func (b *browser) navigate(action keymap.Action) bool {
	if b.pane != listPane {
		if b.trail.scroll[b.pane].move(action) {
			return true
		}
	} else if b.list().move(action) {
		b.trail.opened = object.Key{}
		return true
	}
	switch action {
	case keymap.Open:
		b.walk()
	case keymap.Back:
		b.back()
	case keymap.Next:
		b.trail = trail{opened: b.trail.opened, row: b.trail.row, cause: b.trail.cause + 1}
	case keymap.NextPane:
		b.pane = (b.pane + 1) % panes
	case keymap.PrevPane:
		b.pane = (b.pane + panes - 1) % panes
	case keymap.Zoom:
		b.zoomed = !b.zoomed
	default:
		return false
	}
	return true
}

func (b *browser) walk() {
	selected, s := b.list().selected(), b.selection()
	switch {
	case b.pane == listPane && b.trail.opened.Name == "" && selected != nil && selected.group != nil:
		b.list().folded[selected.group.Title] = !selected.group.folded
		b.refresh()
	case s.cause.Cause != nil && b.trail.depth+1 < len(s.cause.Chain):
		b.trail.depth++
		b.trail.scroll = [panes]scroller{}
	case b.pane == listPane:
		b.pane = whyPane
	}
}

func (b *browser) back() {
	switch {
	case b.trail.depth > 0:
		b.trail.depth--
	case b.zoomed:
		b.zoomed = false
	case b.trail.opened.Name != "" || b.pane != listPane:
		b.trail.opened, b.pane = object.Key{}, listPane
	default:
		b.list().filter = ""
		b.refresh()
	}
}

// arrange changes what the list shows.
func (b *browser) arrange(action keymap.Action) bool {
	switch at := slices.Index(tabActions[:], action); {
	case at >= 0:
		b.tab = tab(at)
	case action == keymap.Filter:
		b.filter = newPrompt(b.env, "Filter:", b.list().filter)
	case action == keymap.Sort:
		b.list().order = (b.list().order + 1) % orders
	case action == keymap.InTime:
		b.tab, b.inTime = stuckTab, !b.inTime
	default:
		return false
	}
	b.pane, b.trail.opened = listPane, object.Key{}
	b.refresh()
	return true
}

func (b *browser) hints() []keymap.Action {
	hints := []keymap.Action{
		keymap.Filter, keymap.Find, keymap.NextPane, keymap.Copy, keymap.Finalizers, keymap.Logs,
		keymap.Open, keymap.YAML, keymap.Remediation, keymap.Preflight, keymap.Zoom, keymap.Sort, keymap.Report,
	}
	if b.trail.depth > 0 || b.pane != listPane || b.zoomed {
		hints = slices.Insert(hints, 0, keymap.Back)
	}
	if b.Replay != nil {
		hints = append(hints, keymap.Pause, keymap.Step, keymap.Rewind, keymap.Forward)
	}
	return hints
}
