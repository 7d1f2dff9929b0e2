package digest

import (
	"regexp"
	"strings"
)

// jvmReportAt reads what a Java VM writes as it dies, with # before each line. The headline is empty if none starts at the line.
func jvmReportAt(lines []string, start int) (headline string, e exception) {
	if !hasAnyPrefix(lines[start], "# A fatal error has been detected by", "# There is insufficient memory for") {
		return "", e
	}
	text := func(at int) string { return strings.Join(strings.Fields(lines[at][1:]), " ") }
	for e.end = start + 1; e.end < len(lines) && strings.HasPrefix(lines[e.end], "#"); e.end++ {
		if len(e.details) == 0 || text(e.end-1) == "Problematic frame:" {
			e.addDetails(text(e.end))
		}
	}
	e.uncaught = true
	return text(start), e
}

// erlangHeader is a time, a level and a process. Erlang's logger repeats it on every line of a message.
var erlangHeader = regexp.MustCompile(`^[\d:.+ -]+\[\w+\] <\d+\.\d+\.\d+>`)

// erlangReportAt joins the lines of one such message. Its end is zero if none of several lines starts at the line.
func erlangReportAt(lines []string, start int) (e exception) {
	if !strings.Contains(lines[start], "] <") {
		return e
	}
	header := erlangHeader.FindString(lines[start])
	// Milliseconds do not tell two messages apart.
	if header == "" || !startsLike(header, "0000-00-00 00:00:00.000000") {
		return e
	}
	for at := start + 1; at < len(lines) && strings.HasPrefix(lines[at], header); at++ {
		text := strings.TrimSpace(lines[at][len(header):])
		if e.rootCause == "" && hasAnyPrefix(text, "exception ", "reason: ") {
			e.rootCause = text
		}
		e.addDetails(text)
		e.end = at + 1
	}
	return e
}
