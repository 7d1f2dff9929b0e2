package action

import (
	"fmt"
	"strings"
	"unicode"
)

// plain characters mean nothing to any shell.
func plain(r rune) bool {
	switch r {
	case '-', '_', '.', '/', ':', '=', '@', ',', '+':
		return true
	}
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

// Quote makes one shell word, on one line and with no control character in it.
func Quote(word string) string {
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, func(r rune) bool { return !plain(r) }) {
		return word
	}
	hidden := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if !strings.ContainsFunc(word, hidden) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Octal for all but the plain bytes leaves nothing to run, and no option or format for printf to read.
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if plain(rune(b)) && (b != '-' || escaped.Len() > 0) {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, `\%03o`, b)
		}
	}
	// Every shell has printf, but drops a final line break from its output. Most have $'…'.
	if strings.HasSuffix(word, "\n") {
		return "$'" + escaped.String() + "'"
	}
	return `"$(printf '` + escaped.String() + `')"`
}
