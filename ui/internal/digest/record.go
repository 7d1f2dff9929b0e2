package digest

import "strings"

// record is one message taken apart, whatever its format.
type record struct {
	time, message, err string
	level              Level
	fields             []field
	// logged is false for a bare line, and hasLevel for a line that states no level.
	logged, hasLevel bool
	// hasStack is set where a field held a stack trace, which is left out of fields.
	hasStack bool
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
	*r = record{fields: r.fields[:0], message: line, level: bareLevel(line)}
}

// bareLevel reads the prefixes of the Go runtime, of cobra and of simple loggers.
func bareLevel(line string) Level {
	switch {
	case hasAnyPrefix(line, "panic: ", "fatal error: ", "FATAL ", "FATAL: ", "[FATAL] ", "FATA["):
		return Fatal
	case hasAnyPrefix(line, "Error: ", "error: ", "ERROR ", "ERROR: ", "[ERROR] ", "ERRO["):
		return Error
	case hasAnyPrefix(line, "Warning: ", "warning: ", "WARNING: ", "WARN ", "[WARN] ", "WARN["):
		return Warning
	}
	return Info
}

// set files a key under the part of the record that it names. The first use of a well-known key wins.
func (r *record) set(key, value string) {
	var part *string
	switch key {
	case "ts", "time", "timestamp", "@timestamp":
		part = &r.time
	case "msg", "message":
		part = &r.message
	case "error", "err":
		part = &r.err
	case "level", "lvl", "severity":
		if !r.hasLevel && r.setLevel(value) {
			return
		}
	case "stacktrace", "stack", "errorVerbose":
		if strings.Contains(value, "\n") {
			r.hasStack = true
			return
		}
	}
	if part != nil && *part == "" {
		*part = value
		return
	}
	r.fields = append(r.fields, field{key, value})
}

// setLevel reports whether the word is a level.
func (r *record) setLevel(word string) bool {
	switch strings.ToLower(word) {
	case "info", "debug", "trace", "notice":
		r.level = Info
	case "warn", "warning":
		r.level = Warning
	case "error", "dpanic", "critical": // outside development, zap carries on after dpanic
		r.level = Error
	case "fatal", "panic":
		r.level = Fatal
	default:
		return false
	}
	r.hasLevel = true
	return true
}

func (r *record) value(key string) string {
	for _, f := range r.fields {
		if f.key == key {
			return f.value
		}
	}
	return ""
}
