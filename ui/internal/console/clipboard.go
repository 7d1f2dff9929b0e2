package console

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/aymanbagabas/go-osc52/v2"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/ui/internal/text"
)

// copy puts text on the clipboard of the machine that the user sits at, by OSC 52.
func (e *env) copy(content, notice string) tea.Cmd {
	return func() tea.Msg {
		sequence := osc52.New(content)
		bytes := sequence.String()
		if os.Getenv("TMUX") != "" {
			// By default tmux drops a program's OSC 52, but sends its own for a buffer loaded with -w.
			bytes += sequence.Tmux().String()
			ctx, cancel := context.WithTimeout(e.ctx, 2*time.Second)
			defer cancel()
			load := exec.CommandContext(ctx, "tmux", "load-buffer", "-w", "-")
			load.Stdin = strings.NewReader(content)
			_ = load.Run() // an old or absent tmux still gets the two sequences
		}
		if _, err := io.WriteString(e.Out, bytes); err != nil {
			return noticeMsg{text.Bad, "Cannot copy: " + err.Error()}
		}
		return noticeMsg{text.Good, notice}
	}
}
