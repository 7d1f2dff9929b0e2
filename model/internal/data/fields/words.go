package fields

import (
	"fmt"
	"strings"
)

// Some joins the first few of a list that may have thousands of entries.
func Some[T any](entries []T, most int) string {
	names := make([]string, 0, most)
	for _, entry := range entries[:min(most, len(entries))] {
		names = append(names, fmt.Sprint(entry))
	}
	text := strings.Join(names, ", ")
	if more := len(entries) - most; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Mentions reports whether text holds one of the lower-case words, in any letter case.
func Mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
