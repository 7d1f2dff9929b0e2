package console

import (
	"cmp"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
)

type pane int

const (
	listPane pane = iota
	whyPane
	timelinePane
	warningsPane
	panes
)

// numberedTab is a tab of the bar, with the action that shows it.
type numberedTab struct {
	tab
	action keymap.Action
}

// browser is the main screen: a list, and three panes that follow its cursor.
type browser struct {
	*env
	tabs []numberedTab
	// front is the tab that shows. Behind it lie those that going back returns to.
	front  tab
	behind []tab

	// accept gets what is typed into asking.
	filter, asking *prompt
	accept         func(typed string)
	// destination is what was typed after the colon, until it is carried out.
	destination []string

	pane      pane
	zoomed    bool
	trail     trail
	refreshed time.Time

	distinct struct {
		of     *answer.Item
		causes []present.Alike
	}
}

// trail is where the user stands within the selected answer. It starts anew with each selection.
type trail struct {
	row rowID
	// cause counts from the one that the row stands for.
	cause  int
	depth  int
	copied int
	scroll [panes]scroller
}

func newBrowser(e *env) *browser {
	b := &browser{env: e, tabs: []numberedTab{
		{&allTab{causesTab: causesTab{env: e}}, keymap.AllTab},
		{&stuckTab{causesTab{env: e}}, keymap.StuckTab},
		{&problemsTab{causesTab{env: e}}, keymap.ProblemsTab},
		{&remediationsTab{env: e}, keymap.RemediationsTab},
		{&eventsTab{env: e}, keymap.EventsTab},
		{&changesTab{env: e}, keymap.ChangesTab},
	}}
	b.front = b.tabFor(keymap.AllTab)
	return b
}

func (b *browser) list() *list { return b.front.state() }

func (b *browser) tabFor(action keymap.Action) tab {
	if at := slices.IndexFunc(b.tabs, func(t numberedTab) bool { return t.action == action }); at >= 0 {
		return b.tabs[at].tab
	}
	return nil
}

func (b *browser) input() *prompt { return cmp.Or(b.asking, b.filter) }

func (b *browser) ask(c *env, q *answer.Question) {
	b.front.ask(q)
	s := b.selection()
	if s.in != c {
		return
	}
	// A list brings the answer along, but not the changes to its chain.
	if selected := b.list().selected(); selected != nil && selected.id != foldID {
		q.Focus = append(q.Focus, selected.key)
	}
	if b.trail.depth > 0 {
		q.Focus = append(q.Focus, s.subject)
	}
}

func (b *browser) refresh() {
	if len(b.answering(b.front)) == 0 {
		return
	}
	l := b.list()
	l.replace(b.front.build())
	b.refreshed = time.Now()
	_, streams := b.front.(newestFirst)
	l.held = l.held || b.view.Settled && len(l.rows) > 0 && !streams
}

// show brings a tab to the front. One that has no number returns to the tab that it covers.
func (b *browser) show(t tab) {
	switch t.(type) {
	case *foundTab, *objectsTab, *alertsTab:
		if _, found := b.front.(*foundTab); !found {
			b.behind = append(b.behind, b.front)
		}
	default:
		b.behind = nil
	}
	b.front, b.pane, b.zoomed, b.trail = t, listPane, false, trail{}
	b.refresh()
}

func (b *browser) update(msg tea.Msg) (command tea.Cmd) {
	switch msg := msg.(type) {
	case session.View:

		b.refresh()
		b.travel()
	case tea.WindowSizeMsg:
		b.list().widths, b.list().room = nil, 0
		b.refresh()
	case tickMsg:
		// What is new, and what is acknowledged, also change with the time alone.
		if time.Since(b.refreshed) > time.Minute/4 {
			b.refresh()
		}
	case pastedMsg:
		b.showPage(string(msg))
	case openMsg:
		b.show(&foundTab{env: msg.in, key: msg.value})
	case namespaceMsg:
		if t, ok := b.front.(*objectsTab); ok && t.kind.Namespaced && t.podsOf.in == nil {
			t.namespace = string(msg)
		}
	case tea.KeyMsg:
		if b.asking != nil {
			b.editAnswer(msg)
		} else {
			b.editFilter(msg)
		}
	case keymap.Action:
		if !b.navigate(msg) && !b.arrange(msg) {
			command = b.act(msg)
		}
	}
	if selected := b.list().selected(); selected != nil && selected.id != b.trail.row {
		b.trail = trail{row: selected.id}
	}
	for _, t := range append(b.behind[:len(b.behind):len(b.behind)], b.front) {
		if _, reply := msg.(tableMsg); reply || t == b.front {
			if f, ok := t.(fetcher); ok {
				command = tea.Batch(command, f.fetch(msg))
			}
		}
	}
	return command
}

func (b *browser) editFilter(key tea.KeyMsg) {
	l := b.list()
	switch key.Type {
	case tea.KeyEnter:
		if b.filter = nil; isAlert(l.filter.typed) && l.filter.selector == nil {
			b.post(pastedMsg(l.filter.typed))
			l.filter = filter{}
		}
	case tea.KeyEsc:
		b.filter, l.filter = nil, filter{}
	case tea.KeyUp:
		l.move(keymap.Up)
	case tea.KeyDown:
		l.move(keymap.Down)
	default:
		if b.filter.edit(key) {
			l.filter, l.held = parseFilter(b.filter.Value()), false
		}
	}
	b.refresh()
}

func (b *browser) navigate(action keymap.Action) bool {
	if b.pane == listPane && b.list().move(action) || b.pane != listPane && b.trail.scroll[b.pane].move(action) {
		return true
	}
	switch action {
	case keymap.Open:
		b.open()
	case keymap.Back:
		b.back()
	case keymap.Next:
		if len(b.selection().causes) < 2 {
			b.warn("There is no other cause.")
			break
		}
		b.trail = trail{row: b.trail.row, cause: b.trail.cause + 1}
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

func (b *browser) open() {
	l, s := b.list(), b.selection()
	selected := l.selected()
	_, listsKind := b.front.(*objectsTab)
	switch inList := b.pane == listPane; {
	case selected == nil:
		b.warn("Nothing is selected.")
	case inList && (selected.level == closedGroup || selected.level == openGroup):
		l.setOpen(selected.id.group, selected.level == closedGroup)
		l.held = true
		b.refresh()
	case inList && listsKind && selected.key.Kind == object.Namespace:
		b.leave()
		b.post(namespaceMsg(selected.key.Name))
	case s.cause.Cause != nil && b.trail.depth+1 < len(s.cause.Chain):
		b.trail.depth++
		b.trail.scroll = [panes]scroller{}
	case inList:
		b.pane = whyPane
	default:
		b.warn("This is the end of the chain.")
	}
}

func (b *browser) back() {
	switch l := b.list(); {
	case b.trail.depth > 0:
		b.trail.depth--
	case b.zoomed:
		b.zoomed = false
	case b.pane != listPane:
		b.pane = listPane
	case len(l.marks) > 0:
		l.marks = nil
	case l.filter.typed != "":
		l.filter = filter{}
	case len(b.behind) > 0:
		b.leave()
	case !l.closeGroup():
		b.warn("There is nothing to go back to. Press " + b.keyFor(keymap.Quit) + " to quit.")
	}
	b.refresh()
}

// leave returns to the tab behind the front one.
func (b *browser) leave() {
	last := len(b.behind) - 1
	b.front, b.behind = b.behind[last], b.behind[:last]
	b.refresh()
}

// arrange changes what the list shows.
func (b *browser) arrange(action keymap.Action) bool {
	l := b.list()
	wider, widens := b.front.(widener)
	switch t := b.tabFor(action); {
	case t != nil && t.label() == "" && b.view.Settled:
		b.warn("There are no node remediations: medik8s is not installed here.")
	case t != nil:
		b.show(t)
	case action == keymap.Filter:
		b.filter, b.pane = newPrompt(b.env, "Filter:", l.filter.typed), listPane
		b.filter.suggest("WORD, !WORD or -l SELECTOR", nil)
	case action == keymap.GoTo:
		b.askWhere()
	case action == keymap.Sort:
		l.order = (l.order + 1) % orders
		if _, streams := b.front.(newestFirst); streams && l.order != byName {
			b.tell(map[order]string{byImportance: "Newest first.", byAge: "Oldest first."}[l.order])
			break
		}
		b.tell("Sorted by " + l.order.String() + ".")
	case action == keymap.InTime && widens:
		l.all = !l.all
		b.tell(map[bool]string{true: "Also listing ", false: "No longer listing "}[l.all] + wider.more() + ".")
	default:
		return false
	}
	b.refresh()
	return true
}

func (b *browser) hints() []keymap.Action {
	s := b.selection()
	var hints []keymap.Action
	add := func(applies bool, actions ...keymap.Action) {
		if applies {
			hints = append(hints, actions...)
		}
	}
	_, widens := b.front.(widener)
	_, streams := b.front.(newestFirst)
	add(b.trail.depth > 0 || b.pane != listPane || b.zoomed, keymap.Back)
	add(s.subject.Name != "", keymap.Open)
	add(len(s.causes) > 1, keymap.Next)
	add(widens && streams, keymap.InTime)
	add(s.cause.Cause != nil, keymap.Copy)
	add(b.Writes != ReadOnly && len(runnable(s)) > 0, keymap.Run)
	_, listsKind := b.front.(*objectsTab)
	_, onAll := b.front.(*allTab)
	add(listsKind && s.subject.Name != "", keymap.Logs)
	add(listsKind && s.subject.Name != "" && s.subject.Kind != object.Pod, keymap.Pods)
	add(s.cause.Cause != nil, keymap.Details)
	add(onAll, keymap.Find)
	add(true, keymap.Filter)
	add(onAll && s.cause.Cause != nil, keymap.Acknowledge)
	add(true, keymap.GoTo)
	add(!listsKind && s.subject.Name != "", keymap.Logs, keymap.Pods)
	add(s.subject.Name != "", keymap.Describe, keymap.NextPane)
	add(!onAll, keymap.Find)
	add(b.Writes != ReadOnly && s.item != nil && s.item.State == answer.Stuck, keymap.Mark)
	add(b.Replay != nil, keymap.Pause, keymap.Step, keymap.Rewind, keymap.Forward)
	add(s.subject.Name != "", keymap.YAML, keymap.Finalizers, keymap.Preflight, keymap.Report, keymap.Zoom, keymap.Sort)
	return hints
}
