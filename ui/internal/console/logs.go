package console

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// logPage shows an object's own log, or that of the controller that holds it.
type logPage struct {
	*pager
	key              object.Key
	follow, unfolded bool
	// from is chosen once, so that the page stays with its Pod. containers are all of that Pod.
	from       answer.LogSource
	containers []string
	// previous is set once the user has asked for the container before this one.
	previous bool
	// reading is the present request. Its messages carry it, so that those of an earlier one are dropped.
	reading *reading
	lines   []text.Line
}

type reading struct {
	cancel                         context.CancelFunc
	pages                          chan []text.Line
	from                           answer.LogSource
	follow, onlyPrevious, unfolded bool
}

type logMsg struct {
	from  *reading
	lines []text.Line
}

func newLogs(e *env, key object.Key) screen        { return (&logPage{key: key}).on(e) }
func newFollowedLog(e *env, key object.Key) screen { return (&logPage{key: key, follow: true}).on(e) }
func newPreviousLog(e *env, key object.Key) screen { return (&logPage{key: key, previous: true}).on(e) }

func (p *logPage) on(e *env) screen {
	p.lines, p.pager = loading, &pager{env: e, title: "Log for " + p.key.String(), question: focusing(p.key), content: func() []text.Line { return p.lines }}
	return p
}

func (p *logPage) hints() []keymap.Action {
	return []keymap.Action{keymap.Back, keymap.Follow, keymap.Previous, keymap.NextPane, keymap.Unfold, keymap.Filter, keymap.Wrap, keymap.Copy}
}

func (p *logPage) close() {
	if p.reading != nil {
		p.reading.cancel()
		p.reading = nil
	}
}

func (p *logPage) update(msg tea.Msg) tea.Cmd {
	if arrived, ok := msg.(logMsg); ok && arrived.from == p.reading {
		if p.lines = arrived.lines; p.follow {
			p.scroll.offset = 1 << 30
		}
		return p.reading.next
	}
	switch action, _ := msg.(keymap.Action); action {
	case keymap.Follow:
		p.follow = !p.follow
	case keymap.Previous:
		p.previous, p.follow = !p.from.Previous, false
		p.from.Previous = p.previous
	case keymap.NextPane:
		if len(p.containers) < 2 {
			p.warn("The Pod has no other container.")
			return nil
		}
		p.from, p.previous = answer.LogSource{Pod: p.from.Pod, Container: p.containers[(slices.Index(p.containers, p.from.Container)+1)%len(p.containers)]}, false
	case keymap.Unfold:
		p.unfolded = !p.unfolded
	default:
		return tea.Batch(p.start(), p.pager.update(msg))
	}
	p.close()
	return p.start()
}

func (p *logPage) start() tea.Cmd {
	focus := p.focus(p.key)
	switch {
	case p.reading != nil:
	case absence(focus) != nil:
		p.lines = absence(focus)
	case focus.NoLog != "" && p.view.Pending:
	case focus.NoLog != "":
		p.lines = []text.Line{text.Of(text.Warn, "No log: "+focus.NoLog+".")}
	default:
		if p.from.Pod.Name == "" {
			p.from, p.containers = focus.Log, focus.Containers
		}
		p.from.Previous = (p.from.Previous || p.previous) && !p.follow // what has ended cannot be followed
		p.title = map[bool]string{false: "Log for ", true: "Following the log for "}[p.follow] + p.key.String()
		ctx, cancel := context.WithCancel(p.ctx)
		p.reading = &reading{cancel, make(chan []text.Line), p.from, p.follow, p.previous && !p.follow, p.unfolded}
		go p.reading.read(ctx, p.Session.Source, focus.Item.Object)
		return p.reading.next
	}
	return nil
}

// read digests the log away from the update loop.
func (r *reading) read(ctx context.Context, source kube.Source, subject answer.Ref) {
	defer close(r.pages)
	var lines []text.Line
	deliver := func() {
		select {
		case r.pages <- lines:
		case <-ctx.Done():
		}
	}
	from := r.from
	err := source.Log(ctx, from, r.follow, func(log kube.Log) {
		if lines = present.Log(log, from, subject, r.unfolded); r.onlyPrevious && !log.Previous {
			lines = slices.Insert(lines, 0, text.Of(text.Warn, "There is no previous log. This is the present one."))
		}
		deliver()
	})
	if err != nil {
		lines = append(lines[:len(lines):len(lines)], text.Of(text.Bad, "Cannot read the log of "+from.Pod.String()+": "+err.Error()))
		deliver()
	}
}

func (r *reading) next() tea.Msg {
	if lines, open := <-r.pages; open {
		return logMsg{r, lines}
	}
	return nil
}
