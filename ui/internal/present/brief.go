package present

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// Brief is the short form of a cause: its path or chain, the cause, the suspect, the fixes and their preconditions.
type Brief struct {
	Cause Alike
	Path  []answer.Hop
	// Number counts from 1 to Of among the item's distinct causes.
	Number, Of int
	// CopyKey is named in place of a command that there is no room for.
	CopyKey string
}

// detail says how much of each part is shown. A limit of zero lines is none.
type detail struct {
	evidence, spacious bool
	steps              int
	// The most lines for the chain, and for the cause.
	chain, cause int
	// tight gives commands the whole width.
	tight, noCommands bool
}

// MainStep is the first step that has a command and is no last resort, or else the first.
func MainStep(steps []answer.Step) int {
	return max(0, slices.IndexFunc(steps, func(s answer.Step) bool { return (s.Command != "" || s.Action != nil) && !s.LastResort }))
}

func (b Brief) mainSteps() int { return min(len(b.Cause.Next), MainStep(b.Cause.Next)+1) }

// Needs is how many lines the answer takes up to its main step.
func (b Brief) Needs(width int) int {
	return len(b.draw(detail{steps: b.mainSteps(), chain: 2, tight: true}, width))
}

// Fit returns the fullest form that fits, already wrapped. The cause is the last to be cut, and the first step never is.
func (b Brief) Fit(width, height int) (lines []text.Line) {
	all := len(b.Cause.Next)
	forms := []detail{{evidence: true, spacious: true, steps: all}, {spacious: true, steps: all}}
	for steps := all; steps >= b.mainSteps(); steps-- {
		forms = append(forms, detail{steps: steps, chain: 2}, detail{steps: steps, chain: 2, tight: true})
	}
	for steps := b.mainSteps(); steps >= min(all, 1); steps-- {
		forms = append(forms, detail{steps: steps, chain: 1, tight: true}, detail{steps: steps, chain: 1, noCommands: true})
	}
	for cause := 4; cause > 0; cause-- {
		forms = append(forms, detail{steps: min(all, 1), chain: 1, cause: cause, noCommands: true})
	}
	for _, form := range forms {
		if lines = b.draw(form, width); len(lines) > height {
			continue
		}
		// A fix that does not fit whole still gets its first words, without the command.
		if room := height - len(lines); room > 0 && form.steps < all {
			next := append([]text.Line{stepHeading(b.Cause.Next, form.steps)}, precondition(b.Cause.Next[form.steps])...)
			lines = append(lines, text.Clamp(next, width, room)...)
		}
		break
	}
	return lines
}

// telling is the path up to where it breaks, less what is not known. It is empty where it would only repeat the cause.
func (b Brief) telling() []answer.Hop {
	for i, hop := range slices.Backward(b.Path) {
		if hop.State == answer.HopBroken && !strings.Contains(hop.Text, b.Cause.Title) && !strings.Contains(hop.Text+".", b.Cause.Summary) {
			return slices.DeleteFunc(slices.Clone(b.Path[:i+1]), func(hop answer.Hop) bool { return hop.State == answer.HopUnknown })
		}
	}
	return nil
}

func (b Brief) draw(form detail, width int) (lines []text.Line) {
	add := func(most int, more ...text.Line) { lines = append(lines, text.Clamp(more, width, most)...) }
	space := func() {
		if form.spacious {
			add(0, text.Line{})
		}
	}
	if path := b.telling(); form.spacious {
		add(0, chainBlock(b.Cause, -1)...)
		add(0, Path(path)...)
	} else if len(path) > 0 {
		for _, line := range Path(path[max(0, len(path)-form.chain):]) {
			add(form.chain, line)
		}
	} else if len(b.Cause.Chain) > 1 { // the pane's title names the first link
		add(form.chain, inlineChain(b.Cause.Cause, width, form.chain))
	}
	space()
	heading := "CAUSE"
	if b.Of > 1 {
		heading = fmt.Sprintf("CAUSE %d/%d", b.Number, b.Of)
	}
	// The confidence is a part of the cause, and so stays where the text is cut.
	sure := confidence(b.Cause.Cause)
	cause := label(text.Bad, heading).Add(text.Plain, b.Cause.Summary)
	if whole := cause.Join(sure); form.cause == 0 || len(text.Wrap([]text.Line{whole}, width)) <= form.cause {
		add(0, whole)
	} else {
		add(form.cause, cause)
		last := &lines[len(lines)-1]
		*last = last.Fit(min(last.Width(), width-sure.Width())).Join(sure)
	}
	add(form.chain, Suspect(b.Cause.Cause)...)
	for i, step := range b.Cause.Next[:form.steps] {
		space()
		add(0, stepHeading(b.Cause.Next, i))
		add(0, precondition(step)...)
		// A manifest in a command is not there to be read.
		switch long := !form.evidence && len(step.Command) > 3*width; {
		case step.Command == "":
		case (long || form.noCommands && i == form.steps-1) && b.CopyKey != "":
			add(1, label(text.Plain, "").Add(text.Faint, "Press "+b.CopyKey+" to copy the command."))
		case form.noCommands:
		case form.tight:
			add(0, text.Of(text.Plain, "  ").Hang().Add(text.Accent, step.Command).Verbatim())
		default:
			add(0, command(step))
		}
	}
	if form.evidence {
		add(0, Evidence(b.Cause.Cause)...)
	}
	return lines
}

func confidence(cause *answer.Cause) text.Line {
	style, words := text.Warn, string(cause.Confidence)
	if cause.Provisional {
		words = "still loading"
	} else if cause.Confidence == answer.Certain {
		style = text.Faint
	}
	if cause.Team != "" {
		words += "; team " + cause.Team
	}
	return text.Of(style, " ("+words+")")
}

// inlineChain leaves out links from the middle until the chain fits in so many lines.
func inlineChain(cause *answer.Cause, width, most int) (line text.Line) {
	names := make([]string, len(cause.Chain))
	for i, link := range cause.Chain {
		key := link.Object.Key()
		if i > 0 {
			if before := cause.Chain[i-1].Object; key.Namespace == before.Namespace || before.Kind == "Namespace" && key.Namespace == before.Name {
				key.Namespace = ""
			}
		}
		names[i] = key.String()
	}
	for cut := 0; ; cut++ {
		shown := names
		if omitted := cut + cause.ChainOmits; omitted > 0 && len(names) > 1 {
			shown = slices.Concat(names[:1], []string{fmt.Sprintf("%d more", omitted)}, names[1+cut:])
		}
		line = label(text.Faint, "CHAIN").Add(text.Strong, strings.Join(shown, " → "))
		if cut+2 >= len(names) || len(text.Wrap([]text.Line{line}, width)) <= most {
			return line
		}
	}
}
