package digest

import (
	"fmt"
	"slices"
	"strings"
	"time"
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
	// graded is set where the line states its level, and thrown where it has taken in the lines of an exception.
	graded, thrown bool
	// quoted is set for a line of another process, which this one only repeats.
	quoted       bool
	inReconcile  bool
	aboutSubject bool
}

// scanner cuts a log into items. Its record and buffer are reused from line to line.
type scanner struct {
	// lines are the raw ones without their decoration. Times are the kubelet's, or nil.
	raw, lines, times []string
	subject           Subject
	items             []item
	record            record
	buffer            []byte
	// noUsageBefore keeps a long indented run that is no help text from being searched once per line.
	noUsageBefore int
	// newest is the latest time of a klog line so far.
	newest time.Time
}

func scan(lines []string, subject Subject) []item {
	s := scanner{raw: lines, subject: subject, items: make([]item, 0, len(lines))}
	s.lines, s.times = undecorate(lines)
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
	for _, reportAt := range [...]func([]string, int) (string, exception){tracebackAt, jvmReportAt} {
		if headline, e := reportAt(s.lines, start); headline != "" {
			s.record = record{message: headline}
			s.addMessage(start, e, true)
			return e.end
		}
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
		e := erlangReportAt(s.lines, start)
		if e.end == 0 {
			e = exceptionAfter(s.lines, end, &s.record)
		}
		s.addMessage(start, e, e.end > end || e.uncaught)
		return e.end
	}
	if last := len(s.items) - 1; last >= 0 && s.items[last].form == startUpFlags {
		start, s.items = s.items[last].Line-1, s.items[:last]
	}
	s.addBlock(startUpFlags, "start-up flags", start, end)
	return end
}

func (s *scanner) addBlock(kind form, title string, start, end int) {
	text := title + ", " + countLines(end-start)
	it := item{Entry: Entry{Line: start + 1, Text: text, Raw: slices.Clip(s.raw[start:end]), Folded: true}, form: kind}
	s.buffer = append(s.buffer[:0], text...)
	if kind == stackTrace {
		s.buffer = appendLocations(s.buffer, s.lines[start:end])
	}
	it.fingerprint = hash(s.buffer)
	s.items = append(s.items, it)
}

func (s *scanner) addMessage(start int, e exception, thrown bool) {
	r := &s.record
	if thrown {
		r.addException(e)
	}
	if r.time == "" && s.times != nil {
		r.time = s.times[start]
	}
	it := item{
		Entry:   Entry{Line: start + 1, Level: r.level, Raw: slices.Clip(s.raw[start:e.end]), Folded: r.hasStack || e.end-start > 1},
		message: r.message, err: r.err, logger: r.value("logger"),
		graded: r.graded(), thrown: thrown, quoted: s.goesBackInTime(s.lines[start]),
		inReconcile:  r.message == "Reconciler error" || r.value("reconcileID") != "",
		aboutSubject: s.subject.Name != "" && slices.ContainsFunc(s.lines[start:e.end], s.subject.occursIn) && s.subject.isNamedIn(r),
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

// goesBackInTime spots a quoted klog line: an operator that repeats the log of a failed Pod writes old times after newer ones.
func (s *scanner) goesBackInTime(line string) bool {
	// A step back of more than half a year is a new year.
	const halfYear = 183 * 24 * time.Hour
	at := klogTime(line)
	if at.IsZero() {
		return false
	}
	// Times are whole seconds, and goroutines may write out of turn across the end of one.
	if back := s.newest.Sub(at); back > 0 && back < halfYear {
		return back > time.Second
	}
	s.newest = at
	return false
}

func countLines(count int) string {
	if count == 1 {
		return "1 line"
	}
	return fmt.Sprintf("%d lines", count)
}
