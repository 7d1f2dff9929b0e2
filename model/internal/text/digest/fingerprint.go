package digest

import (
	"hash/maphash"
	"strings"
	"time"
)

var hashSeed = maphash.MakeSeed()

func hash(content []byte) uint64 { return maphash.Bytes(hashSeed, content) }

// appendLasting writes the record less its times and ids, which is what repeats have in common. Other numbers stay:
// web-1 is not web-2, and status 403 is not 500.
func (r *record) appendLasting(out []byte) []byte {
	out = appendMasked(append(out, byte(r.level)), r.message)
	out = appendMasked(append(out, 0), r.err)
	for _, f := range r.fields {
		out = append(append(out, 0), f.key...)
		if !isPassingKey(f.key) && !isTimeOrDuration(f.value) {
			out = append(append(out, 0), f.value...)
		}
	}
	return out
}

// isPassingKey lists the ids of one pass or request. An id such as volumeID tells objects apart, and is not among them.
func isPassingKey(key string) bool {
	switch key {
	case "reconcileID", "requestID", "requestId", "request_id", "traceID", "traceId", "trace_id", "spanID", "span_id",
		"correlationID", "correlation_id", "resourceVersion", "worker":
		return true
	}
	return false
}

// appendMasked writes text without the words that are times, durations or ids.
func appendMasked(out []byte, text string) []byte {
	written := 0
	for start := 0; start < len(text); start++ {
		end, hasDigit := start, false
		for ; end < len(text) && inMaskableWord[text[end]]; end++ {
			hasDigit = hasDigit || isDigit(text[end])
		}
		if hasDigit {
			word := strings.TrimRight(text[start:end], ".:")
			// After a slash or a quote, an id is the name of an object.
			isName := start > 0 && (text[start-1] == '/' || text[start-1] == '"')
			if isTimeOrDuration(word) || !isName && isID(word) || strings.HasSuffix(text[:start], "resourceVersion=") {
				out, written = append(out, text[written:start]...), end
			}
		}
		start = end
	}
	return append(out, text[written:]...)
}

var inMaskableWord = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlphanumeric(byte(c)) || strings.IndexByte(".:+-_µ", byte(c)) >= 0
	}
	return table
}()

func isTimeOrDuration(word string) bool {
	if word == "" || !isDigit(word[0]) {
		return false
	}
	if strings.HasSuffix(word, "s") {
		_, err := time.ParseDuration(word)
		return err == nil
	}
	return startsLike(word, "0000-00-00T00:00") || startsLike(word, "00:00:00")
}

// shortestID keeps short numbers, such as ports and counts, from being taken for ids.
const shortestID = 12

// isID knows UUIDs, hashes and pointers.
func isID(word string) bool {
	return len(word) >= shortestID && strings.Trim(strings.TrimPrefix(word, "0x"), "0123456789abcdef-") == ""
}
