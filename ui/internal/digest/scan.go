package digest

import (
	"fmt"
	"slices"
	"strings"
)

// form is what an item is made of.
type form int

const (
	bareLine   form = iota // written past the logger, with no time or level
	loggedLine             // written by a logger
	usageText
	startUpFlags
	stackTrace
)

// item is one message or one block of the log, before repeats are folded.
type item struct {
	Entry
	form form
	// message and err are empty for a block, so that no rule can find a cause in help text.
	message, err string
	logger       string
	fingerprint  uint64
	inReconcile  bool
	aboutSubject bool
}

// scanner cuts a log into items. Its record and buffer are reused from line to line.
type scanner struct {
	lines   []string
	subject Subject
	items   []item
	record  record
	buffer  []byte
	// noUsageBefore keeps a long indented run that is no help text from being searched once per line.
	noUsageBefore int
}

func scan(lines []string, subject Subject) []item {
	s := scanner{lines: lines, subject: subject, items: make([]item, 0, len(lines))}
	for at := 0; at < len(lines); {
		at = s.next(at)
	}
	return s.items
}

// next takes the item that starts at a line, and returns where the following one starts.
func (s *scanner) next(start int) int {
	if end := stackEnd(s.lines, start); end > start {
		s.addBlock(stackTrace, "stack trace", start, end)
		s.items[len(s.items)-1].Text += stackOrigin(s.lines[start:end])
		return end
	}
	if start >= s.noUsageBefore {
		end, isUsage := usageEnd(s.lines, start)
		if isUsage {
			s.addBlock(usageText, "usage text", start, end)
			return end
		}
		s.noUsageBefore = end
	}
	line, end := joinKlogValues(s.lines, start)
	s.record.parse(line)
	if !strings.HasPrefix(s.record.message, "FLAG: -") {
		s.addMessage(line, start, end)
		return end
	}
	if last := len(s.items) - 1; last >= 0 && s.items[last].form == startUpFlags {
		start, s.items = s.items[last].Line-1, s.items[:last]
	}
	s.addBlock(startUpFlags, "start-up flags", start, end)
	return end
}

func (s *scanner) addBlock(kind form, title string, start, end int) {
	text := title + ", " + countLines(end-start)
	it := item{Entry: Entry{Line: start + 1, Text: text, Raw: slices.Clip(s.lines[start:end]), Folded: true}, form: kind}
	s.buffer = append(s.buffer[:0], text...)
	if kind == stackTrace {
		s.buffer = appendLocations(s.buffer, it.Raw)
	}
	it.fingerprint = hash(s.buffer)
	s.items = append(s.items, it)
}

func (s *scanner) addMessage(line string, start, end int) {
	r := &s.record
	it := item{
		Entry:   Entry{Line: start + 1, Level: r.level, Raw: slices.Clip(s.lines[start:end]), Folded: r.hasStack || end-start > 1},
		message: r.message, err: r.err, logger: r.value("logger"),
		inReconcile:  r.message == "Reconciler error" || r.value("reconcileID") != "",
		aboutSubject: s.subject.Name != "" && strings.Contains(line, s.subject.Name) && s.subject.isNamedIn(r),
	}
	if r.logged {
		it.form = loggedLine
	}
	s.buffer = r.appendText(s.buffer[:0])
	it.Text = oneLine(string(s.buffer))
	s.buffer = r.appendLasting(s.buffer[:0])
	it.fingerprint = hash(s.buffer)
	s.items = append(s.items, it)
}

func countLines(count int) string {
	if count == 1 {
		return "1 line"
	}
	return fmt.Sprintf("%d lines", count)
}
