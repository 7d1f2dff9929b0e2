package digest

import (
	"slices"
	"strings"
)

func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isUpper(c byte) bool        { return c >= 'A' && c <= 'Z' }
func isLetter(c byte) bool       { return isUpper(c) || c >= 'a' && c <= 'z' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isSpace(c byte) bool        { return c == ' ' || c == '\t' }

func isIndented(line string) bool { return line != "" && isSpace(line[0]) }
func isBlank(line string) bool    { return strings.TrimSpace(line) == "" }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// mentionsAny looks for lower-case phrases in text of any case.
func mentionsAny(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// startsLike matches the start of text against a layout in which 0 stands for any digit. It runs on every line,
// where a regular expression would cost more than all the rest.
func startsLike(text, layout string) bool {
	if len(text) < len(layout) {
		return false
	}
	for i := range len(layout) {
		if text[i] != layout[i] && (layout[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// cutWord splits at the first run of spaces and tabs.
func cutWord(text string) (word, rest string) {
	for i := range len(text) {
		if isSpace(text[i]) {
			return text[:i], strings.TrimLeft(text[i:], " \t")
		}
	}
	return text, ""
}
