package digest

import (
	"strconv"
	"strings"
)

// parseLogfmt reads key=value pairs, as logrus, slog and go-kit write them.
func (r *record) parseLogfmt(line string) bool {
	return !isIndented(line) && r.setPairs(line) && (r.hasLevel || r.message != "")
}

// setPairs reports whether the whole text is pairs.
func (r *record) setPairs(text string) bool {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, " \t") {
		key, rest, found := cutKey(text)
		if !found {
			return false
		}
		var value string
		value, text = cutValue(rest)
		r.set(key, value)
	}
	return true
}

// cutKey also takes the quoted keys of klogr.
func cutKey(text string) (key, rest string, found bool) {
	if key, rest, quoted := cutQuoted(text); quoted {
		rest, found = strings.CutPrefix(rest, "=")
		return key, rest, found
	}
	key, rest, found = strings.Cut(text, "=")
	return key, rest, found && key != "" && !strings.Contains(key, " ")
}

func cutValue(text string) (value, rest string) {
	if value, rest, quoted := cutQuoted(text); quoted {
		return value, rest
	}
	if hasAnyPrefix(text, "{", "[") {
		return cutBracketed(text)
	}
	value, rest, _ = strings.Cut(text, " ")
	return value, rest
}

// cutBracketed splits after the bracket that closes the leading one.
func cutBracketed(text string) (value, rest string) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == '{' || c == '['):
			depth++
		case !inString && (c == '}' || c == ']'):
			if depth--; depth == 0 {
				return text[:i+1], text[i+1:]
			}
		}
	}
	return text, ""
}

// cutQuoted splits off a leading string in Go's syntax.
func cutQuoted(text string) (value, rest string, quoted bool) {
	if !strings.HasPrefix(text, `"`) {
		return "", text, false
	}
	escaped := false
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			if escaped {
				if value, err := strconv.Unquote(text[:i+1]); err == nil {
					return value, text[i+1:], true
				}
			}
			return text[1:i], text[i+1:], true
		}
	}
	return "", text, false
}
