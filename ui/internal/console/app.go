package console

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

const noticeTime = 6 * time.Second

type app struct {
	*env
	browser *browser
	// stack has the browser at its bottom.
	stack []screen
	began time.Time

	notice      noticeMsg
	noticeUntil time.Time
	switchTo    string
}

func newApp(ctx context.Context, options Options) *app {
	a := &app{began: time.Now(), env: &env{
		shared: &shared{Options: options, ctx: ctx}, Session: options.Session, Cluster: options.Cluster,
		view: session.View{Diagnosis: &answer.Diagnosis{Pending: true}},
	}}
	if a.root, a.clusters = a.env, []*env{a.env}; options.Fleet != nil {
		a.enlist()
	}
	if a.opened = a.now(); options.StateDir != "" {
		var err error
		if a.acknowledged, err = kube.Acknowledged(options.StateDir); err != nil {
			options.Notice = cmp.Or(options.Notice, err.Error())
		}
	}
	a.browser = newBrowser(a.env)
	a.stack = []screen{a.browser}
	a.notice, a.noticeUntil = noticeMsg{text.Warn, options.Notice}, time.Now().Add(2*noticeTime)
	a.askAgain()
	return a
}

func (a *app) top() screen { return a.stack[len(a.stack)-1] }

func (a *app) Init() tea.Cmd { return a.readFixes() }

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var commands []tea.Cmd
	for a.post(msg); len(a.queue) > 0; {
		next := a.queue[0]
		a.queue = a.queue[1:]
		commands = append(commands, a.route(next))
	}
	a.askAgain()
	return a, tea.Batch(commands...)
}

func (a *app) route(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return a.press(msg)
	case actionMsg:
		return a.carryOut(keymap.Action(msg))
	case laterKeys:
		a.post(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg})
		return nil
	case tea.WindowSizeMsg:
		a.width, a.height = msg.Width, msg.Height
	case pushMsg:
		a.stack = append(a.stack, msg.screen)
		return msg.screen.update(msg.screen.place().view)
	case popMsg:
		if c, ok := a.top().(closer); ok {
			c.close()
		}
		a.stack = a.stack[:max(1, len(a.stack)-1)]
		return nil
	case noticeMsg:
		a.notice, a.noticeUntil = msg, time.Now().Add(noticeTime)
		return nil
	case contextMsg:
		a.switchTo = string(msg)
		return tea.Quit
	case namespaceMsg:
		a.Question.Namespace = string(msg)
	case fleetMsg:
		return a.route(a.absorb(msg))
	case tickMsg:
		if a.Fleet != nil && !a.view.Settled {
			a.post(fleetMsg(a.Fleet.Members())) // the grace may have ended
		}
	case pastedMsg:
		a.closePages()
	case session.View:
		a.view = msg
		a.forgetResolved()
	}
	commands := make([]tea.Cmd, len(a.stack))
	for i, s := range a.stack {
		commands[i] = s.update(msg)
	}
	return tea.Batch(append(commands, a.followWrites(msg))...)
}

func (a *app) press(key tea.KeyMsg) tea.Cmd {
	a.notice.text = ""
	if pasted := string(key.Runes); key.Paste && a.takesPage(pasted) {
		a.post(pastedMsg(pasted))
		return nil
	}
	if t, ok := a.top().(typist); ok && t.input() != nil && key.Type != tea.KeyCtrlC && key.Type != tea.KeyCtrlZ {
		return a.top().update(key)
	}
	// Over a slow link, several keys arrive as one message.
	if key.Type == tea.KeyRunes && len(key.Runes) > 1 && !key.Paste {
		a.post(tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[:1]})
		a.post(laterKeys(key.Runes[1:]))
		return nil
	}
	if key.Type == tea.KeyCtrlC {
		return tea.Quit
	}
	a.pressed = strings.ReplaceAll(key.String(), " ", "space")
	return a.carryOut(a.Keys.Action(key.String()))
}

// takesPage reports whether pasted text is meant as a page. In a search it has to be an alert, and in any other prompt it is just text.
func (a *app) takesPage(pasted string) bool {
	if t, ok := a.top().(typist); !ok || t.input() == nil {
		return len(a.stack) == 1
	}
	_, searches := a.top().(*picker)
	return (searches || len(a.stack) == 1 && a.browser.filter != nil) && isAlert(pasted)
}

func (a *app) carryOut(action keymap.Action) tea.Cmd {
	switch {
	case action == "":
		a.ignore()
	case action == keymap.Quit:
		return tea.Quit
	case action == keymap.Suspend:
		return tea.Suspend
	case a.play(action):
	case a.open(action):
	case action == keymap.GoTo || a.browser.tabFor(action) != nil:
		a.closePages()
		return a.browser.update(action)
	default:
		return a.top().update(action)
	}
	return nil
}

// open handles the screens that can be reached from anywhere.
func (a *app) open(action keymap.Action) bool {
	makers := map[keymap.Action]func(*env) screen{
		keymap.Help: newHelp, keymap.BlindSpots: newBlindSpots, keymap.Fixes: newFixes,
		keymap.Find: newFinder, keymap.Namespace: newNamespacePicker, keymap.Context: newContextPicker,
	}
	maker := makers[action]
	if maker == nil {
		return false
	}
	if action != keymap.Help && action != keymap.BlindSpots {
		a.closePages()
	}
	a.push(maker(a.env))
	return true
}

func (a *app) closePages() {
	for range a.stack[1:] {
		a.pop()
	}
}

func (a *app) askAgain() {
	for _, c := range a.clusters {
		if c.Session != nil {
			a.ask(c)
		}
	}
}

func (a *app) ask(c *env) {
	q := a.Question
	q.Deletions, q.Problems, q.Remediations, q.AllKinds, q.Brief = true, true, true, true, true
	q.Logs = true
	for _, s := range a.stack {
		if asker, ok := s.(asker); ok {
			asker.ask(c, &q)
		}
	}
	q.Focus = slices.Compact(q.Focus)
	if !reflect.DeepEqual(q, c.asked) {
		c.asked = q
		c.Session.Ask(q)
	}
}

func (a *app) View() string {
	if a.width == 0 {
		return ""
	}
	if err := Fits(a.width, a.height); err != nil {
		return err.Error()
	}
	height := a.height - 2
	body := a.top().draw(a.width, height)
	rows := make([]string, 0, a.height)
	rows = append(rows, a.Painter.Paint(a.header()))
	for _, line := range padded(body, height) {
		if line.Width() > a.width {
			line = line.Fit(a.width)
		}
		rows = append(rows, strings.TrimRight(a.Painter.Paint(line), " "))
	}
	return strings.Join(append(rows, a.footer()), "\n")
}

// padded returns exactly so many lines.
func padded(lines []text.Line, height int) []text.Line {
	result := make([]text.Line, max(0, height))
	copy(result, lines)
	return result
}
