package console

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/ui/internal/text"
)

// Writes says whether the console may write.
type Writes int

// The modes. A change of context turns WritesAllowed into WritesOff, until the user confirms.
const (
	ReadOnly Writes = iota
	WritesAllowed
	WritesOff
)

// fixesLife is how often the records are read again, since a command in another shell may add or undo a fix.
const fixesLife = 5 * time.Second

// writeState is what the console knows of its writes.
type writeState struct {
	// fixes are those that stand on the clusters that are shown.
	fixes     fixesMsg
	fixesRead time.Time
	// running keeps the program alive until each write has its audit line.
	running sync.WaitGroup
}

type fixesMsg struct {
	standing []*kube.Fix
	// in has the cluster of each.
	in  map[string]*env
	err error
}

func (e *env) readFixes() tea.Cmd {
	connected := slices.DeleteFunc(slices.Clone(e.clusters), func(c *env) bool { return c.Cluster == nil })
	if len(connected) == 0 {
		return nil
	}
	e.fixesRead = time.Now()
	return func() tea.Msg {
		msg := fixesMsg{in: map[string]*env{}}
		for _, c := range connected {
			standing, err := c.Cluster.Fixes(e.ctx)
			msg.err = cmp.Or(msg.err, err)
			for _, fix := range standing {
				// Where two contexts lead to one cluster, the one that made the fix undoes it.
				if msg.in[fix.ID] == nil {
					msg.standing, msg.in[fix.ID] = append(msg.standing, fix), c
				} else if fix.Context == c.Cluster.About().Context {
					msg.in[fix.ID] = c
				}
			}
		}
		slices.SortStableFunc(msg.standing, func(a, b *kube.Fix) int { return b.At.Compare(a.At) })
		return msg
	}
}

// followWrites sees every message that is not a key, whichever pages are open.
func (e *env) followWrites(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tickMsg:
		if time.Since(e.fixesRead) > fixesLife {
			return e.readFixes()
		}
	case fixesMsg:
		e.fixes = msg
	case appliedMsg:
		if msg.page.closed && msg.err != nil {
			e.post(noticeMsg{text.Bad, msg.err.Error()})
		} else if msg.page.closed && !msg.dryRun {
			e.post(noticeMsg{text.Good, msg.page.done})
		}
		return e.readFixes()
	}
	return nil
}

// inBackground starts a write at once, so that quitting can wait for it.
func (e *env) inBackground(write func() tea.Msg) tea.Cmd {
	result := make(chan tea.Msg, 1)
	e.running.Go(func() { result <- write() })
	return func() tea.Msg { return <-result }
}

// writeMode is the right end of the header. Only that of a read-only console may be left out.
func (e *env) writeMode() text.Line {
	switch e.Writes {
	case WritesAllowed:
		return text.Of(text.Bad, "  writes allowed ")
	case WritesOff:
		return text.Of(text.Warn, "  writes off ")
	case ReadOnly:
	}
	return text.Of(text.Faint, "  read-only ")
}

func (e *env) temporaryFixes() (line text.Line) {
	open := slices.DeleteFunc(slices.Clone(e.fixes.standing), func(fix *kube.Fix) bool { return !fix.Temporary || fix.Dismissed })
	if len(open) == 0 {
		return line
	}
	what := "1 temporary fix"
	if len(open) > 1 {
		what = fmt.Sprintf("%d temporary fixes", len(open))
	}
	return text.Of(text.Warn, "  "+what).Add(text.Faint, " ("+e.keyFor(keymap.Fixes)+")")
}

// pushWrite opens a page that writes, if the console may. Purpose reads "remove a finalizer".
func (e *env) pushWrite(purpose string, page func() screen) {
	switch {
	case e.Cluster == nil && e.Fleet == nil:
		e.warn("A dump or a recording cannot be changed. It takes a live cluster and --allow-writes to " + purpose + ".")
	case e.Writes == ReadOnly:
		e.warn("holdup is read-only. Start it with --allow-writes to " + purpose + ".")
	case e.Writes == WritesOff:
		e.push(newAllowWrites(e.root, page))
	default:
		e.push(page())
	}
}

// allowWritesPage turns writes on again after a change of context.
type allowWritesPage struct {
	confirmPage
	then func() screen
}

func newAllowWrites(e *env, then func() screen) screen {
	about := e.about()
	page := &allowWritesPage{then: then}
	page.pager = &pager{env: e, title: "Allow writes", content: func() []text.Line {
		return append(slices.Clone(page.status),
			text.Of(text.Plain, "Writes are off, because the context has changed."),
			text.Of(text.Plain, "Allow them on ").Add(text.Strong, about.Label).Add(text.Plain, "? Each write is still shown and confirmed first."))
	}}
	page.expect("Type the context's name to allow writes:", about.Context)
	return page
}

func (p *allowWritesPage) update(msg tea.Msg) tea.Cmd {
	if key, typed := msg.(tea.KeyMsg); typed && p.press(key) == confirmed {
		p.Writes = WritesAllowed
		p.pop()
		p.push(p.then())
	}
	return nil
}
