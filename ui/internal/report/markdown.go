package report

import (
	"fmt"
	"strings"

	"github.com/holdup/holdup/ui/internal/text"
)

type writer struct {
	strings.Builder
	Content
}

func (w *writer) table(headings ...string) {
	w.line("\n| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|")
}

func (w *writer) row(cells ...string) { w.line(strings.Repeat("| %s ", len(cells))+"|", cells...) }

// line formats markup. Its arguments are text.
func (w *writer) line(format string, args ...string) {
	escaped := make([]any, len(args))
	for i, arg := range args {
		escaped[i] = escape(arg)
	}
	fmt.Fprintf(&w.Builder, format+"\n", escaped...)
}

// escaper also breaks what trackers turn into links and mentions.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "|", `\|`, "#", `\#`, "~", `\~`,
	"&", `\&`, "$", `\$`, "@", `\@`, "://", `\://`, "www.", `www\.`)

func escape(value string) string {
	value = escaper.Replace(strings.TrimSpace(text.Clean(value)))
	// At the start of a line, these would begin a list or underline the line above.
	if digits := strings.TrimLeft(value, "0123456789"); digits != value && (strings.HasPrefix(digits, ". ") || strings.HasPrefix(digits, ") ")) {
		return value[:len(value)-len(digits)] + `\` + digits
	}
	if value != "" && strings.ContainsRune("-+=", rune(value[0])) {
		return `\` + value
	}
	return value
}

// code writes a block that no run of backticks within it can close.
func (w *writer) code(script string) {
	fence := "```"
	for strings.Contains(script, fence) {
		fence += "`"
	}
	fmt.Fprintf(&w.Builder, "\n   %ssh\n", fence)
	for line := range strings.SplitSeq(script, "\n") {
		fmt.Fprintf(&w.Builder, "   %s\n", text.Clean(line))
	}
	fmt.Fprintf(&w.Builder, "   %s\n\n", fence)
}
