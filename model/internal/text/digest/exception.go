package digest

import (
	"regexp"
	"strings"
)

// exception is what the lines that belong to a message add to it: the rest of its text, its stack and its causes.
// Go's traces are blocks of their own, since the runtime writes one for each goroutine.
type exception struct {
	end int
	// details are the further lines of the message. The root cause is the innermost exception.
	details   []string
	rootCause string
	hasStack  bool
	// uncaught is set where the runtime says that the exception ended the process.
	uncaught bool
}

const (
	// longestMessage is how many lines may stand between the first line of an exception and its stack.
	longestMessage = 20
	mostDetails    = 4
	springFailure  = "APPLICATION FAILED TO START"
)

var (
	exceptionName = regexp.MustCompile(`^([\w.$]*(Exception|Error|ExceptionGroup)( \[\w+\]| \(\w+\))?(: |:?$)|[A-Z]\w*(::[A-Z]\w*)+: |\*\* \([\w.]+\) )`)
	rustPanic     = regexp.MustCompile(`^thread '[^']*'( \(\d+\))? panicked at `)
	// stackFrame is one of Java, Node.js, .NET, Ruby, Elixir, Rust, PHP or a native trace.
	stackFrame = regexp.MustCompile(`^(\s+(at \S|from \S+:\d+|\(\w+ [\w.-]+\) \S+:\d+|\.\.\. \d+ )|\s*\d+: +0x|#\d+ +\S|\s*\S+:\d+:in \S[^']*'\s*$)`)
	causeLine  = regexp.MustCompile(`^\s*(?:Caused by:|\[cause\]:|--->)\s*(.*)`)
)

func isUncaught(line string) bool {
	return hasAnyPrefix(line, `Exception in thread "main"`, "Unhandled exception", "Unhandled Exception", "terminate called ", "PHP Fatal error", springFailure) ||
		strings.HasPrefix(line, "thread 'main'") && rustPanic.MatchString(line)
}

func opensException(line string) bool {
	return isUncaught(line) || hasAnyPrefix(line, "Exception in thread ", "FATAL ERROR: ") || rustPanic.MatchString(line) || exceptionName.MatchString(line)
}

// opensStack spares most lines the regular expression.
func opensStack(line string) bool {
	return (isIndented(line) || strings.HasPrefix(line, "#0 ") || strings.HasSuffix(line, "'")) && stackFrame.MatchString(line)
}

// isStackNote knows what runtimes write around their frames.
func isStackNote(line string) bool {
	return hasAnyPrefix(line, "stack backtrace:", "Stack backtrace:", "Stack trace:", "--- End of ", "----- Native stack") ||
		strings.HasPrefix(line, "note: ") && strings.Contains(line, "RUST_BACKTRACE")
}

// isLogged reports whether a line is a message of its own, and so no part of the one above.
func isLogged(line string) bool {
	var r record
	r.parse(line)
	return r.logged
}

// standsAlone also knows the lines with which a runtime ends a process.
func standsAlone(line string) bool {
	var r record
	r.parse(line)
	return r.logged || r.level == Fatal || isUncaught(line)
}

// exceptionAfter collects what belongs to the message that ends before line next. A message that is neither an error nor
// an exception takes only a stack that follows at once.
func exceptionAfter(lines []string, next int, r *record) exception {
	e := exception{end: next}
	opens := !r.logged && opensException(r.message) || strings.HasPrefix(r.message, "FATAL ERROR: ")
	// An error that ends in a colon goes on below.
	goesOn := strings.HasSuffix(r.message, ":") && (r.level >= Error || !r.graded() && soundsLikeFailure(r.message))
	if !opens && !goesOn && r.level < Error && (next == len(lines) || !opensStack(lines[next])) {
		return e
	}
	e.uncaught = opens && isUncaught(r.message)
	// undecided are lines that belong to the message only if more of the exception follows them.
	var undecided []string
	inCauses := false
	for at := next; at < len(lines) && at-e.end < longestMessage; at++ {
		line := lines[at]
		switch cause := causeLine.FindStringSubmatch(line); {
		case isLocation(line), isFlagRow(line), opensUsage(line), opensTraceback(line):
			return e
		case isBlank(line):
			continue
		case cause != nil:
			e.rootCause, inCauses, opens = cause[1], cause[1] == "", true
		case stackFrame.MatchString(line), isStackNote(line):
			e.addDetails(undecided...)
			e.hasStack, inCauses = true, false
		case e.hasStack && strings.HasPrefix(line, "Node.js v"):
			e.end, e.uncaught = at+1, true
			return e
		case e.hasStack && line == "}" && at == e.end:
		case isIndented(line) && at == e.end && !isLogged(line):
			if inCauses { // Rust's anyhow lists them, the innermost last
				e.rootCause = strings.TrimLeft(line, " 0123456789:")
			}
			e.addDetails(line)
		case at == next && rustPanic.MatchString(r.message) && strings.HasSuffix(r.message, ":"),
			r.message == springFailure && len(undecided) > 0 && undecided[len(undecided)-1] == "Description:":
			e.addDetails(line)
		case at == next && goesOn && !standsAlone(line):
			e.addDetails(line)
			opens = opens || opensException(line)
		case opens && !isLogged(line) && !opensException(line):
			undecided = append(undecided, line)
			continue
		default:
			return e
		}
		e.end, undecided = at+1, nil
	}
	return e
}

func (e *exception) addDetails(lines ...string) {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && !e.hasStack && e.rootCause == "" && len(e.details) < mostDetails {
			e.details = append(e.details, line)
		}
	}
}

func opensTraceback(line string) bool {
	return hasAnyPrefix(line, "Traceback (most recent call last)", "  + Exception Group Traceback", `  File "`)
}

func chainsTraceback(line string) bool {
	return hasAnyPrefix(line, "During handling of the above exception", "The above exception was the direct cause")
}

// tracebackAt reads a Python traceback and those that are chained to it. Python names an exception below its stack,
// and the root cause first. The headline is empty if no traceback starts at the line.
func tracebackAt(lines []string, start int) (headline string, e exception) {
	if !opensTraceback(lines[start]) {
		return "", e
	}
	var raised []string
	for at := start; at < len(lines) && opensTraceback(lines[at]); {
		grouped := isIndented(lines[at]) && strings.Contains(lines[at], "Group")
		for at++; at < len(lines) && isIndented(lines[at]); at++ {
			if member := strings.TrimLeft(lines[at], " |"); grouped && exceptionName.MatchString(member) {
				raised = append(raised, member)
			}
		}
		if !grouped && at < len(lines) && !isBlank(lines[at]) && (!isLogged(lines[at]) || exceptionName.MatchString(lines[at])) {
			raised, at = append(raised, lines[at]), at+1
		}
		// The message may go on, which is certain only if the chain or the log ends it.
		e.end, e.details = at, nil
		for at < len(lines) && at-e.end < longestMessage && !chainsTraceback(lines[at]) && !opensTraceback(lines[at]) && !isLogged(lines[at]) {
			at++
		}
		if at == len(lines) {
			e.addDetails(lines[e.end:]...)
			e.end = at
		}
		if at == len(lines) || !chainsTraceback(lines[at]) {
			break
		}
		for at++; at < len(lines) && isBlank(lines[at]); at++ {
			continue
		}
	}
	e.hasStack = true
	if len(raised) == 0 {
		return strings.TrimSpace(lines[start]), e
	}
	if len(raised) > 1 {
		e.rootCause = raised[0]
	}
	return raised[len(raised)-1], e
}

// addException completes a record with the lines that belong to it.
func (r *record) addException(e exception) {
	r.message = strings.Join(append([]string{r.message}, e.details...), " ")
	if e.rootCause != "" && !strings.Contains(r.message, e.rootCause) {
		r.message += "; caused by " + e.rootCause
	}
	r.hasStack = r.hasStack || e.hasStack
	if e.uncaught {
		r.level = Fatal
	} else if !r.graded() {
		r.level = Error
	}
}

// exceptionIn sums up a trace that a structured logger wrote as one value. It is empty for Go's, which name no error.
func exceptionIn(trace string) string {
	lines := strings.Split(strings.TrimSpace(trace), "\n")
	headline, e := tracebackAt(lines, 0)
	r := record{message: headline}
	if headline == "" {
		r.message = lines[0]
		if e = exceptionAfter(lines, 1, &r); !e.hasStack {
			return ""
		}
	}
	r.addException(e)
	return r.message
}
