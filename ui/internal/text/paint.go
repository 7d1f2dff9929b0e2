package text

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Look is what a terminal can show, or its user wants it to.
type Look struct {
	// Styled is false for a pipe or a file. Colour is false under NO_COLOR, which leaves bold and reverse.
	Styled, Colour, ASCII bool
}

// Painter turns lines into bytes.
type Painter struct {
	Look
	styles [styleCount]lipgloss.Style
}

// NewPainter uses only the terminal's own palette, less the yellow and blue that vanish on a light or a dark background.
func NewPainter(look Look) *Painter {
	renderer := lipgloss.NewRenderer(io.Discard)
	if renderer.SetColorProfile(termenv.Ascii); look.Styled {
		renderer.SetColorProfile(termenv.ANSI)
	}
	plain := renderer.NewStyle()
	coloured := func(colour lipgloss.ANSIColor) lipgloss.Style {
		if look.Colour {
			return plain.Foreground(colour)
		}
		return plain
	}
	const red, green, magenta, cyan = 1, 2, 5, 6
	return &Painter{look, [styleCount]lipgloss.Style{
		Plain: plain, Strong: plain.Bold(true), Faint: plain.Faint(true), Selected: plain.Reverse(true),
		Bad: coloured(red).Bold(true), Warn: coloured(magenta), Good: coloured(green), Accent: coloured(cyan),
		Match: coloured(magenta).Bold(true).Underline(true),
	}}
}

// Style returns a style for a Bubbles component.
func (p *Painter) Style(style Style) lipgloss.Style { return p.styles[style] }

// Paint renders one line.
func (p *Painter) Paint(l Line) string {
	var out strings.Builder
	for _, s := range l.spans {
		if p.ASCII {
			s.text = ASCII(s.text)
		}
		if s.style == Plain || !p.Styled {
			out.WriteString(s.text)
		} else {
			out.WriteString(p.styles[s.style].Render(s.text))
		}
	}
	return out.String()
}

// Print writes lines for the scrollback, wrapped to a width unless that is zero.
func (p *Painter) Print(to io.Writer, lines []Line, cells int) error {
	var out strings.Builder
	for _, line := range lines {
		parts := []Line{line}
		if cells > 0 && !line.verbatim {
			parts = Wrap(parts, cells)
		}
		for _, part := range parts {
			out.WriteString(strings.TrimRight(p.Paint(part), " ") + "\n")
		}
	}
	_, err := io.WriteString(to, out.String())
	return err
}

var asciiGlyphs = map[rune]rune{
	'─': '-', '│': '|', '┬': '+', '┼': '+', '┴': '+', '└': '`', '›': '>', '▾': 'v', '▸': '>', '…': '~', '·': '-', '●': '*', '○': 'o', '↑': '^', '↓': 'v', '→': '>',
	'━': '=', '╍': '-', '┈': '.', '█': '#', '▄': '_', '▒': '%', '▲': '^', '▼': 'V', '‹': '<', '◆': '!', '┃': '|', '✓': '+', '✗': 'x', '•': '*',
}

// ASCII replaces every other character with as many cells of ASCII, so that layouts hold.
func ASCII(text string) string {
	if isPlainASCII(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if glyph, known := asciiGlyphs[r]; known {
			r = glyph
		}
		if r < utf8.RuneSelf {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Repeat("?", width(string(r))))
		}
	}
	return out.String()
}
