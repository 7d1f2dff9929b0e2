// Package text is styled lines. Whatever reaches a terminal is put into a Line, and that is where text from a cluster
// loses its control characters.
package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Style is the meaning of a span. None may be the only thing that tells a state.
type Style uint8

// The styles.
const (
	Plain Style = iota
	Strong
	Faint
	Bad
	Warn
	Good
	Accent
	Match
	Selected
	styleCount
)

type span struct {
	text  string
	style Style
}

// Line is one logical line.
type Line struct {
	spans []span
	hang  int
	// verbatim lines are commands: where the terminal can wrap them itself, they stay in one piece for copying.
	verbatim bool
}

// Of begins a line.
func Of(style Style, text string) Line { return Line{}.Add(style, text) }

// Add returns the line with more text.
func (l Line) Add(style Style, text string) Line {
	if text != "" {
		l.spans = append(slices.Clip(l.spans), span{Clean(text), style})
	}
	return l
}

// Join returns the line followed by another.
func (l Line) Join(other Line) Line {
	l.spans = slices.Concat(l.spans, other.spans)
	return l
}

// Hang makes the wrapped rest of the line align with where it now ends.
func (l Line) Hang() Line {
	l.hang = l.Width()
	return l
}

// Verbatim marks the line as a command.
func (l Line) Verbatim() Line {
	l.verbatim = true
	return l
}

// Restyle returns the line in one style.
func (l Line) Restyle(style Style) Line { return Of(style, l.String()) }

func (l Line) String() string {
	var plain strings.Builder
	for _, s := range l.spans {
		plain.WriteString(s.text)
	}
	return plain.String()
}

// Width is how many cells the line takes.
func (l Line) Width() (cells int) {
	for _, s := range l.spans {
		cells += width(s.text)
	}
	return cells
}

func width(text string) int {
	if isPlainASCII(text) {
		return len(text)
	}
	return ansi.StringWidth(text)
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// Clean makes text safe to show on one line: line breaks become spaces, and whatever else a terminal would act on, or
// a reader could not see, is spelled out.
func Clean(text string) string {
	if isPlainASCII(text) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			clean.WriteByte(' ')
		case unicode.IsGraphic(r):
			clean.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&clean, `\x%02x`, r)
		default:
			fmt.Fprintf(&clean, `\u%04x`, r)
		}
	}
	return clean.String()
}

// Highlight marks the bytes at the given offsets of the line's text.
func (l Line) Highlight(marked func(offset int) bool) Line {
	result, offset := Line{hang: l.hang}, 0
	for _, s := range l.spans {
		for i, r := range s.text {
			style := s.style
			if marked(offset + i) {
				style = Match
			}
			if n := len(result.spans); n > 0 && result.spans[n-1].style == style {
				result.spans[n-1].text += string(r)
			} else {
				result.spans = append(result.spans, span{string(r), style})
			}
		}
		offset += len(s.text)
	}
	return result
}
