package digest

import "strings"

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' || c == '.' }

// continuesName tells web-2 and web.v1 from a "web." that ends a sentence.
func continuesName(after string) bool {
	after = strings.TrimLeft(after, ".")
	return after != "" && isNameByte(after[0])
}

// cutLastName splits off the name that text ends with.
func cutLastName(text string) (rest, name string) {
	start := len(text)
	for start > 0 && isNameByte(text[start-1]) {
		start--
	}
	return text[:start], text[start:]
}

// wordBefore returns the last word of text, past any quote or separator.
func wordBefore(text string) string {
	_, word := cutLastName(strings.TrimRight(text, ` "'=:\`))
	return word
}

// hasKind reports whether a word is the subject's kind, in any case, singular or plural, with or without its group.
func (s Subject) hasKind(word string) bool {
	word, _, _ = strings.Cut(word, ".")
	stem := strings.TrimSuffix(s.Kind, "y")
	if s.Kind == "" || len(word) < len(stem) || !strings.EqualFold(word[:len(stem)], stem) {
		return false
	}
	switch word[len(stem):] {
	case s.Kind[len(stem):], "s", "es", "ys", "ies":
		return true
	}
	return false
}

// commonKinds are the one-word kinds that controllers log most. Longer ones give themselves away by their capitals.
var commonKinds = map[string]bool{
	"pod": true, "node": true, "namespace": true, "service": true, "secret": true, "configmap": true,
	"deployment": true, "job": true, "ingress": true, "lease": true, "lock": true,
}

// isOtherKind reports whether a word is surely a kind, and not the subject's.
func (s Subject) isOtherKind(word string) bool {
	if word == "" || s.Kind == "" || s.hasKind(word) {
		return false
	}
	lower := strings.ToLower(word)
	camelCase := isUpper(word[0]) && word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)
	return commonKinds[strings.TrimSuffix(lower, "s")] || commonKinds[lower] ||
		camelCase && !strings.Contains(lower, "name") && !strings.HasSuffix(word, "Key")
}
