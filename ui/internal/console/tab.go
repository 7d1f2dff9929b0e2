package console

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// tab is one list of the browser.
type tab interface {
	state() *list
	// label is its name in the tab bar. A tab that does not apply to the cluster has none.
	label() string
	// ask adds what the tab needs while it is in front.
	ask(*answer.Question)
	// answered reports whether a cluster's view is an answer to that.
	answered(*session.View) bool
	build() []row
	columns() []text.Column
	// nothing says, with no full stop, that the list is empty.
	nothing() string
}

// The optional abilities of a tab.
type (
	// widener lists more on request. It names what, such as "Normal events".
	widener interface{ more() string }
	// captioned has a line above its list, and footnoted one after its last row.
	captioned interface{ caption() text.Line }
	footnoted interface{ footnote() string }
	// fetcher reads something for itself, and is told of every message.
	fetcher interface{ fetch(tea.Msg) tea.Cmd }
	// newestFirst keeps the cursor on the first row until the user moves it.
	newestFirst interface{ newestFirst() }
)

func ageCell(since, now time.Time) text.Line { return text.Of(text.Plain, present.Age(since, now)) }
