package digest

import (
	"strings"
	"unicode"
)

var levelNames = [...]string{Info: "INFO", Warning: "WARN", Error: "ERROR", Fatal: "FATAL"}

// appendText writes the record the same way whatever its format was.
func (r *record) appendText(out []byte) []byte {
	if r.time != "" {
		out = append(append(out, r.time...), ' ')
	}
	if r.hasLevel {
		out = append(append(out, levelNames[r.level]...), ' ')
	}
	out = append(out, r.message...)
	if r.message != "" && r.err != "" {
		out = append(out, ": "...)
	}
	out = append(out, r.err...)
	for _, f := range r.fields {
		out = append(append(append(out, ' '), f.key...), '=')
		if strings.Contains(f.value, " ") && !hasAnyPrefix(f.value, "{", "[") {
			out = append(append(append(out, '"'), f.value...), '"')
		} else {
			out = append(out, f.value...)
		}
	}
	if r.hasStack {
		out = append(out, " (with stack trace)"...)
	}
	return out
}

// oneLine blanks control characters. The caller cannot have stripped those that decoding an escape has just made.
func oneLine(text string) string {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return strings.Map(func(c rune) rune {
				if unicode.IsControl(c) {
					return ' '
				}
				return c
			}, text)
		}
	}
	return text
}
