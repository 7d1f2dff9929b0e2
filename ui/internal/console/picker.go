package console

import (
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/search"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

const (
	mostHits = 200
	// indexLife is how long a picker works on one list of the cluster's objects.
	indexLife = 3 * time.Second
)

// choices is what a picker offers.
type choices struct {
	index *search.Index
	// pick returns the message for a choice, and note what to show beside it.
	pick func(at int) tea.Msg
	note func(at int) string
	// objects, if set, are the choices, whose health is shown.
	objects []located[*object.Object]
}

// picker is fuzzy search. Indexing and matching run in commands, so that typing never waits for them.
type picker struct {
	*env
	title string
	query *prompt
	// kinds, if not nil, are those whose objects build turns into choices.
	kinds []object.Kind
	build func([]located[*object.Object]) choices
	// typed, if set, accepts text that matches no choice.
	typed func(string) tea.Msg

	choices  choices
	indexed  time.Time
	indexing bool
	result   foundMsg
	cursor   int
	// rows is how many hits the screen has room for.
	rows int
	// accepted is set where enter came before the hits for what was typed.
	accepted bool
}

type indexedMsg struct {
	picker *picker
	choices
}

type foundMsg struct {
	picker *picker
	query  string
	choices
	hits  []search.Hit
	total int
}

func newFinder(e *env) screen {
	return &picker{env: e, title: "Find any object, or paste an alert", query: newPrompt(e, "Find:", ""), kinds: []object.Kind{}, build: func(objects []located[*object.Object]) choices {
		labels := make([]string, len(objects))
		for i, o := range objects {
			labels[i] = text.Clean(o.in.tagged(o.value.String()))
		}
		return choices{
			index: search.New(labels), objects: objects,
			pick: func(at int) tea.Msg { return openMsg{objects[at].in, objects[at].value.Key()} },
			note: func(at int) string { return objects[at].value.Type.Group },
		}
	}}
}

func newNamespacePicker(e *env) screen {
	return &picker{
		env: e, title: "Namespace", query: newPrompt(e, "Namespace:", ""), kinds: []object.Kind{object.Namespace},
		typed: func(name string) tea.Msg { return namespaceMsg(name) }, // whoever may not list namespaces still knows their own
		build: func(objects []located[*object.Object]) choices {
			names, labels := []string{""}, []string{"all namespaces"}
			for _, o := range objects {
				names = append(names, o.value.Name)
			}
			slices.Sort(names)
			names = slices.Compact(names)
			for _, name := range names[1:] {
				labels = append(labels, text.Clean(name))
			}
			return choices{index: search.New(labels), pick: func(at int) tea.Msg { return namespaceMsg(names[at]) }}
		},
	}
}

func newContextPicker(e *env) screen {
	about := e.about()
	labels := make([]string, len(about.Contexts))
	for i, name := range about.Contexts {
		labels[i] = text.Clean(name)
	}
	p := &picker{env: e, title: "Context", query: newPrompt(e, "Context:", "")}
	p.choices = choices{index: search.New(labels), pick: func(at int) tea.Msg { return contextMsg(about.Contexts[at]) }, note: func(at int) string {
		switch about.Contexts[at] {
		case e.Pattern:
			return "all matching contexts"
		case about.Context:
			return "current; pick it to log in again"
		}
		return ""
	}}
	return p
}

func (p *picker) input() *prompt         { return p.query }
func (p *picker) hints() []keymap.Action { return nil }

func (p *picker) stale() bool {
	return p.kinds != nil && !p.indexing && time.Since(p.indexed) > indexLife
}

func (p *picker) ask(c *env, q *answer.Question) {
	if p.stale() {
		q.Index, q.IndexHealth = p.kinds, false
	}
	if _, hits := p.visible(); p.result.objects != nil {
		for _, hit := range hits {
			if o := p.result.objects[hit.At]; o.in == c {
				q.HealthOf = append(q.HealthOf, o.value.Key())
			}
		}
	}
}

// visible returns the hits that are on the screen, and the number of the first.
func (p *picker) visible() (first int, hits []search.Hit) {
	first = min(len(p.result.hits), max(0, p.cursor-p.rows+1))
	return first, p.result.hits[first:min(len(p.result.hits), first+p.rows)]
}

func (p *picker) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return p.press(msg)
	case session.View:
		if objects, answered := p.candidates(); answered {
			p.indexing = true
			return func() tea.Msg { return indexedMsg{p, p.build(objects)} }
		}
		if p.result.picker == nil {
			return p.find()
		}
	case indexedMsg:
		if msg.picker == p {
			p.choices, p.indexed, p.indexing = msg.choices, time.Now(), false
			return p.find()
		}
	case foundMsg:
		if msg.picker == p && msg.query == p.query.Value() {
			p.adopt(msg)
		}
	}
	return nil
}

// candidates returns the objects to index, if a new index is due and every cluster that is connected has answered.
func (p *picker) candidates() (objects []located[*object.Object], answered bool) {
	if !p.stale() || slices.ContainsFunc(p.clusters, func(c *env) bool {
		q := &c.view.Question
		return c.Session != nil && (q.Index == nil || q.IndexHealth || !slices.Equal(q.Index, p.kinds))
	}) {
		return nil, false
	}
	for _, c := range p.clusters {
		for _, o := range c.view.Index {
			objects = append(objects, located[*object.Object]{c, o})
		}
	}
	return objects, true
}

func (p *picker) find() tea.Cmd {
	result := foundMsg{picker: p, query: p.query.Value(), choices: p.choices}
	if result.index == nil {
		return nil
	}
	return func() tea.Msg {
		result.hits, result.total = result.index.Find(result.query, mostHits)
		return result
	}
}

func (p *picker) adopt(result foundMsg) {
	if p.cursor > 0 && p.cursor < len(p.result.hits) {
		label := p.result.hits[p.cursor].Label
		p.cursor = max(0, slices.IndexFunc(result.hits, func(hit search.Hit) bool { return hit.Label == label }))
	}
	if p.result = result; p.accepted {
		p.accept()
	}
}

func (p *picker) accept() {
	switch p.accepted = p.result.picker == nil || p.result.query != p.query.Value(); {
	case p.accepted:
	case p.cursor < len(p.result.hits):
		p.pop()
		p.post(p.result.pick(p.result.hits[p.cursor].At))
	case p.typed != nil:
		p.pop()
		p.post(p.typed(p.query.Value()))
	}
}

func (p *picker) press(key tea.KeyMsg) tea.Cmd {
	moves := map[tea.KeyType]keymap.Action{
		tea.KeyUp: keymap.Up, tea.KeyCtrlP: keymap.Up, tea.KeyDown: keymap.Down, tea.KeyCtrlN: keymap.Down, tea.KeyPgUp: keymap.PageUp, tea.KeyPgDown: keymap.PageDown,
	}
	switch move := moves[key.Type]; {
	case key.Type == tea.KeyEsc:
		p.pop()
	case key.Type == tea.KeyEnter && isAlert(p.query.Value()):
		p.post(pastedMsg(p.query.Value()))
	case key.Type == tea.KeyEnter:
		p.accept()
	case move != "":
		p.cursor, _ = moved(move, p.cursor, len(p.result.hits), 10)
	case p.query.edit(key):
		p.cursor = 0
		return p.find()
	}
	return nil
}

func (p *picker) draw(width, height int) []text.Line {
	p.rows = height - 1
	note := text.Of(text.Faint, fmt.Sprintf("%d found · enter opens · esc closes", p.result.total))
	lines := []text.Line{rule(text.Of(text.Strong, p.title), note, true, width)}
	if p.result.picker == nil {
		return append(lines, loading...)
	}
	first, hits := p.visible()
	nameWidth := 0
	for _, hit := range hits {
		nameWidth = min(max(nameWidth, text.Of(text.Plain, hit.Label).Width()), width*2/3)
	}
	for i, hit := range hits {
		line, style := text.Of(text.Plain, "  "), text.Plain
		if first+i == p.cursor {
			line, style = text.Of(text.Selected, "›").Add(text.Plain, " "), text.Strong
		}
		name := text.Of(style, hit.Label).Highlight(func(offset int) bool { return slices.Contains(hit.Matched, offset) })
		line = line.Join(name.Shorten(nameWidth).Fit(nameWidth + text.Gap))
		if p.result.objects != nil {
			in, o := p.result.objects[hit.At].in, p.result.objects[hit.At].value
			health := in.view.Health[o.Key()]
			line = line.Join(present.HealthState(health, o.Deletion != nil).Fit(len(answer.Progressing) + text.Gap))
			if health.State != answer.Healthy && health.Reason != "" {
				line = line.Add(text.Plain, health.Reason+"  ")
			}
		}
		if p.result.note != nil {
			line = line.Add(text.Faint, p.result.note(hit.At))
		}
		lines = append(lines, line.TrimRight())
	}
	return lines
}
