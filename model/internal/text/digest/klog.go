package digest

import (
	"strconv"
	"strings"
	"time"
)

// klogLetters are klog's severities, in the order of Level.
const klogLetters = "IWEF"

func hasKlogHeader(line string) bool {
	return line != "" && startsLike(line[1:], "0000 00:00:00") && strings.IndexByte(klogLetters, line[0]) >= 0
}

// parseKlog reads "Lmmdd hh:mm:ss.micros id file:line] text". A structured text is a quoted message and pairs.
func (r *record) parseKlog(line string) bool {
	if !hasKlogHeader(line) {
		return false
	}
	header, text, found := strings.Cut(line, "]")
	if !found {
		return false
	}
	clock, _ := cutWord(header[len("Lmmdd "):])
	r.time = header[1:3] + "-" + header[3:5] + " " + clock
	r.level, r.hasLevel = Level(strings.IndexByte(klogLetters, line[0])), true
	r.message = strings.TrimSpace(text)
	if message, pairs, quoted := cutQuoted(r.message); quoted {
		plain := *r
		if r.message = message; !r.setPairs(pairs) {
			*r = plain
		}
	}
	r.fields = append(r.fields, field{"caller", header[strings.LastIndexByte(header, ' ')+1:]})
	return true
}

// klogTime is when a klog line was written, in a leap year, since klog leaves the year out. It is zero for other lines.
func klogTime(line string) time.Time {
	if !hasKlogHeader(line) {
		return time.Time{}
	}
	at, _ := time.Parse("20060102 15:04:05", "2000"+line[1:len("Lmmdd hh:mm:ss")])
	return at
}

// joinKlogValues returns the message that starts at a line, and where it ends. klog writes a value that holds line
// breaks as "key=<", indented lines and " >"; each such value comes back quoted.
func joinKlogValues(lines []string, start int) (message string, end int) {
	rest, end := lines[start], start+1
	if !strings.HasSuffix(rest, "=<") || !hasKlogHeader(rest) {
		return rest, end
	}
	var joined strings.Builder
	for strings.HasSuffix(rest, "=<") {
		var value []string
		for ; end < len(lines) && isIndented(lines[end]) && !closesKlogValue(lines[end]); end++ {
			value = append(value, strings.TrimSpace(lines[end]))
		}
		joined.WriteString(strings.TrimSuffix(rest, "<"))
		joined.WriteString(strconv.Quote(strings.Join(value, "\n")))
		rest = ""
		if end < len(lines) && closesKlogValue(lines[end]) {
			rest, end = lines[end][len(" >"):], end+1
		}
	}
	return joined.String() + rest, end
}

func closesKlogValue(line string) bool { return strings.HasPrefix(line, " >") }
