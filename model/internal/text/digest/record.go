package digest

import "strings"

// record is one message taken apart, whatever its format.
type record struct {
	time, message, err string
	level              Level
	fields             []field
	// logged is false for a bare line.
	logged bool
	// hasLevel is set where the level was cut out of the line, and levelInMessage where it was left in.
	hasLevel, levelInMessage bool
	// hasStack is set where a field held a stack trace, which is left out of fields.
	hasStack bool
	// thrown is the exception that such a field names.
	thrown string
}

// field is a key and its value. An object or a list is kept as JSON.
type field struct{ key, value string }

// parse replaces the record with a line's content.
func (r *record) parse(line string) {
	for _, parseAs := range [...]func(*record, string) bool{(*record).parseJSON, (*record).parseKlog, (*record).parseConsole, (*record).parseLogfmt} {
		*r = record{fields: r.fields[:0], logged: true}
		if parseAs(r, line) {
			return
		}
	}
	*r = record{fields: r.fields[:0], message: line}
	if hasAnyPrefix(line, "SIGSEGV: ", "SIGABRT: ", "SIGBUS: ", "SIGILL: ", "SIGQUIT: ") { // how Go's runtime dies of a signal
		r.level = Fatal
		return
	}
	r.level, r.levelInMessage = levelInHeader(line)
	// These come from cobra and the Go runtime, which bypass the program's logger.
	r.logged = r.levelInMessage && !hasAnyPrefix(line, "Error: ", "error: ", "panic: ", "fatal error: ")
}

// graded reports whether the line states its level.
func (r *record) graded() bool { return r.hasLevel || r.levelInMessage }

// set files a key under the part of the record that it names. The first use of a well-known key wins.
func (r *record) set(key, value string) {
	var part *string
	switch strings.ToLower(key) {
	case "ts", "time", "timestamp", "@timestamp", "@t", "asctime":
		part = &r.time
	case "msg", "message", "@message", "@m", "@mt":
		part = &r.message
	case "level", "lvl", "severity", "log.level", "loglevel", "log_level", "levelname", "level_name", "@level", "@l", "l", "s":
		if !r.hasLevel && r.setLevel(value) {
			return
		}
	case "error", "err", "error.message", "err.message":
		part = &r.err
	case "stacktrace", "stack", "errorverbose", "stack_trace", "error.stack_trace", "error.stack", "err.stack", "exception", "exc_info", "@x":
		if strings.Contains(value, "\n") {
			r.hasStack, r.thrown = true, exceptionIn(value)
			return
		}
	}
	if part != nil && *part == "" {
		*part = value
		return
	}
	r.fields = append(r.fields, field{key, value})
}

// setLevel reports whether the value of a field is a level.
func (r *record) setLevel(value string) bool {
	if r.level, r.hasLevel = levelNamed(value); !r.hasLevel {
		r.level, r.hasLevel = levelCoded(value)
	}
	return r.hasLevel
}

func (r *record) value(key string) string {
	for _, f := range r.fields {
		if f.key == key {
			return f.value
		}
	}
	return ""
}
