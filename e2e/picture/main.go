// Command picture draws the real console, running the demo, as SVG.
//
//	picture HOLDUP OUT.svg
package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/holdup/holdup/e2e/internal/terminal"
)

const (
	columns, rows         = 140, 38
	cellWidth, cellHeight = 8.4, 18
	background, plain     = "#1c1f26", "#d8dee9"
)

var (
	palette = map[string]string{"31": "#f0787e", "32": "#98c379", "35": "#d19ae8", "36": "#5fc9d4"}
	piece   = regexp.MustCompile(`\x1b\[([0-9;]*)m|[^\x1b]+`)
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: picture HOLDUP OUT.svg")
	}
	home, err := os.MkdirTemp("", "holdup-picture-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	command := exec.Command(args[0], "--demo", "--at", "-1s")
	command.Env = []string{"TERM=xterm-256color", "XDG_CONFIG_HOME=" + home}
	console, err := terminal.Start(command, terminal.Options{Width: columns, Height: rows})
	if err != nil {
		return err
	}
	defer console.Close()
	// The picture is of the row of a blocked call.
	if err := console.Await(func(screen string) error {
		switch {
		case strings.Contains(screen, "SUSPECT") && strings.Contains(screen, "NetworkPolicy webshop/lockdown"):
			return nil
		case strings.Contains(screen, "CAUSE  "):
			return errors.Join(errors.New("no such chain is on the screen"), console.Press(terminal.Down))
		}
		return errors.New("no answer is on the screen")
	}); err != nil {
		return err
	}
	return os.WriteFile(args[1], []byte(draw(console.Styled())), 0o644)
}

// pen is the graphic rendition that the console uses.
type pen struct {
	colour               string
	bold, faint, reverse bool
}

func (p *pen) set(codes string) {
	for code := range strings.SplitSeq(codes, ";") {
		switch code {
		case "", "0":
			*p = pen{}
		case "1":
			p.bold = true
		case "2":
			p.faint = true
		case "22":
			p.bold, p.faint = false, false
		case "7", "27":
			p.reverse = code == "7"
		default:
			p.colour = palette[code]
		}
	}
}

func (p *pen) attributes() string {
	attributes := ""
	if p.reverse {
		attributes = ` fill="` + background + `"`
	} else if p.colour != "" {
		attributes = ` fill="` + p.colour + `"`
	}
	if p.bold {
		attributes += ` font-weight="bold"`
	}
	if p.faint {
		attributes += ` opacity=".6"`
	}
	return attributes
}

func draw(screen string) string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-8 -8 %.0f %d" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14" fill="%s" xml:space="preserve">`+"\n",
		columns*cellWidth+16, rows*cellHeight+16, plain)
	fmt.Fprintf(&svg, `<rect x="-8" y="-8" width="100%%" height="100%%" rx="6" fill="%s"/>`+"\n", background)
	var p pen
	for row, line := range strings.Split(screen, "\n") {
		column := 0
		for _, match := range piece.FindAllStringSubmatch(strings.TrimSuffix(line, "\r"), -1) {
			if match[0][0] == '\x1b' {
				p.set(match[1])
				continue
			}
			cells := utf8.RuneCountInString(match[0])
			x, width := float64(column)*cellWidth, float64(cells)*cellWidth
			if column += cells; p.reverse {
				fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="%d"/>`, x, row*cellHeight, width, cellHeight)
			}
			if strings.TrimSpace(match[0]) != "" {
				fmt.Fprintf(&svg, `<text x="%.1f" y="%d" textLength="%.1f"%s>%s</text>`, x, row*cellHeight+14, width, p.attributes(), html.EscapeString(match[0]))
			}
		}
		svg.WriteString("\n")
	}
	return svg.String() + "</svg>\n"
}
