package console

import (
	"cmp"
	"context"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/keymap"
	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/fleet"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// screen is what fills the frame. Only the topmost gets keys; all get every other message.
type screen interface {
	update(msg tea.Msg) tea.Cmd
	draw(width, height int) []text.Line
	// hints are the actions for the footer, the most useful first.
	hints() []keymap.Action
	// place is the cluster that it shows, or the fleet.
	place() *env
}

// The optional abilities of a screen.
type (
	// asker adds to a cluster's standing question.
	asker interface{ ask(*env, *answer.Question) }
	// typist has a text input open, which gets keys as they are.
	typist interface{ input() *prompt }
	closer interface{ close() }
)

// The messages by which screens navigate and talk to the root. A key reaches a screen as its keymap.Action.
type (
	pushMsg   struct{ screen screen }
	popMsg    struct{}
	noticeMsg struct {
		style text.Style
		text  string
	}
	// actionMsg is an action that no key was pressed for.
	actionMsg    keymap.Action
	openMsg      located[object.Key]
	namespaceMsg string
	contextMsg   string
	// pastedMsg is the text of a page.
	pastedMsg string
	// laterKeys are typed characters that wait until the one before them has had its effect.
	laterKeys []rune
)

// env is the cluster that a screen works on. A page gets the env of the row that it is opened from, and so can read
// and write no other cluster. With a fleet, the browser's own env has no session, and its view lists no objects.
type env struct {
	*shared
	// Session and Cluster hide those of Options. They are nil until the cluster has answered.
	Session *session.Session
	Cluster *kube.Cluster
	view    session.View
	asked   answer.Question

	// The rest is set only for a cluster of a fleet. Its clock is ahead of this machine's by so much.
	name   string
	member fleet.Member
	ahead  time.Duration
}

// shared is what all screens share.
type shared struct {
	Options
	writeState
	ctx context.Context
	// root is the browser's env. Without a fleet it is also the only one of clusters.
	root          *env
	clusters      []*env
	width, height int
	// queue holds navigation until the present message is done. A tea.Cmd would let the next key overtake it.
	queue []tea.Msg
	// opened is when the console was, on the clock of root.
	opened       time.Time
	acknowledged []kube.Acknowledgement
	// pressed is the name of the last key.
	pressed string
}

func (e *env) post(msg tea.Msg) { e.queue = append(e.queue, msg) }
func (e *env) push(s screen)    { e.post(pushMsg{s}) }
func (e *env) pop()             { e.post(popMsg{}) }
func (e *env) warn(what string) { e.post(noticeMsg{text.Warn, what}) }
func (e *env) tell(what string) { e.post(noticeMsg{text.Plain, what}) }

// ignore says that the last key has no meaning on the present screen.
func (e *env) ignore() {
	e.warn(fmt.Sprintf("The key %s does nothing here. Press %s for help.", e.pressed, e.keyFor(keymap.Help)))
}

func (e *env) place() *env { return e }

func (e *env) now() time.Time {
	if e.Session == nil {
		return time.Now()
	}
	return e.Session.Source.Now()
}

// keyFor names the key of an action, for hints within text.
func (e *env) keyFor(action keymap.Action) string {
	return cmp.Or(e.Keys.Binding(action).Help().Key, "(no key)")
}

// focus returns the full answer about an object that some screen has asked for, or nil until it comes.
func (e *env) focus(key object.Key) *answer.Focus {
	for i := range e.view.Focus {
		if focus := &e.view.Focus[i]; focus.Key == key && focus.Presence != answer.Pending {
			return focus
		}
	}
	return nil
}

var loading = []text.Line{text.Of(text.Faint, "Loading…")}

// absence says why there is nothing to show of an object, if so.
func absence(focus *answer.Focus) []text.Line {
	switch {
	case focus == nil:
		return loading
	case focus.Presence == answer.Absent && !focus.Item.Since.IsZero():
		return []text.Line{text.Of(text.Plain, focus.Key.String()+" has been gone since "+present.Stamp(focus.Item.Since)+".")}
	case focus.Presence == answer.Absent:
		return []text.Line{text.Of(text.Plain, focus.Key.String()+" does not exist.")}
	case focus.Presence == answer.Unreadable:
		return []text.Line{text.Of(text.Warn, focus.Key.String()+" is not visible: "+focus.Hidden)}
	}
	return nil
}
