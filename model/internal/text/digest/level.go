package digest

import "strings"

// levelNamed reads the words that loggers have for a level.
func levelNamed(word string) (level Level, known bool) {
	switch strings.ToLower(word) {
	case "info", "inf", "information", "debug", "debu", "dbg", "dbug", "trace", "notice", "note", "log":
		return Info, true
	case "warn", "warning", "wrn":
		return Warning, true
	// A program may carry on after these, as zap does after dpanic outside development.
	case "error", "erro", "eror", "err", "severe", "fail", "crit", "critical", "alert", "dpanic":
		return Error, true
	case "fatal", "fata", "ftl", "panic", "pani", "emerg", "emergency":
		return Fatal, true
	}
	return Info, false
}

// levelCoded reads a level field that is no word: the numbers of pino and Bunyan, or one letter.
func levelCoded(code string) (level Level, known bool) {
	switch code {
	case "10", "20", "30", "D", "I", "N":
		return Info, true
	case "40", "W":
		return Warning, true
	case "50", "E", "C":
		return Error, true
	case "60", "F":
		return Fatal, true
	}
	return Info, false
}

// longestHeader is how far into a line its level is looked for.
const longestHeader = 100

// levelInHeader finds the level of a line in any layout: a level's word that is in capitals, in brackets, or first and before
// a colon. The search ends where a sentence begins.
func levelInHeader(line string) (level Level, found bool) {
	if isIndented(line) && !hasAnyPrefix(strings.TrimSpace(line), "INFO", "WARN") { // some loggers align their levels
		return Info, false
	}
	if len(line) > 2 && line[1:3] == " |" {
		return levelCoded(line[:1])
	}
	for at, proseWords := 0, 0; at < min(len(line), longestHeader) && proseWords < 2 && line[at] != '"'; at++ {
		start := at
		for at < len(line) && (isAlphanumeric(line[at]) || strings.IndexByte("_./=", line[at]) >= 0) {
			at++
		}
		before, word, after := line[:start], line[start:at], line[at:]
		if word == "" {
			continue
		}
		// PostgreSQL puts its level right after a prefix of the user's choice, which may end in "key=".
		if strings.HasPrefix(after, ":  ") {
			word = word[strings.LastIndexByte(word, '=')+1:]
		}
		if level, known := levelNamed(word); known && (word == strings.ToUpper(word) ||
			strings.HasSuffix(before, "[") && hasAnyPrefix(strings.TrimLeft(after, " "), "]") ||
			start == 0 && hasAnyPrefix(after, ":", " error:")) {
			return level, true
		}
		if strings.HasPrefix(after, " ") && (start == 0 || strings.HasSuffix(before, " ")) && isLetter(word[0]) && !isUpper(word[len(word)-1]) && !strings.ContainsAny(word, "0123456789_./=") {
			proseWords++
		} else {
			proseWords = 0
		}
	}
	return Info, false
}
