package digest

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// undecorate returns the lines as the program meant them, without colour codes and without the time that the kubelet
// puts before each line on request. It returns those times too, or none if the log has no such prefix.
func undecorate(lines []string) (plain, times []string) {
	plain, times = make([]string, len(lines)), make([]string, len(lines))
	prefixed := 0
	for i, line := range lines {
		if times[i], plain[i] = cutKubeletTime(line); times[i] != "" {
			prefixed++
		}
	}
	// A program's own times are missing from its bare lines. The kubelet's are missing only where a tool added a line.
	if prefixed*10 < len(lines)*9 {
		copy(plain, lines)
		times = nil
	}
	for i, line := range plain {
		if strings.Contains(line, "\x1b") {
			plain[i] = ansi.Strip(line)
		}
	}
	return plain, times
}

// cutKubeletTime also knows the form of a node's own log files, "TIME stderr F text".
func cutKubeletTime(line string) (stamp, rest string) {
	stamp, rest, _ = strings.Cut(line, " ")
	if !startsLike(stamp, "0000-00-00T00:00:00") || strings.Contains(stamp, "\t") || len(stamp) > len("2006-01-02T15:04:05.999999999+07:00") {
		return "", line
	}
	if hasAnyPrefix(rest, "stdout F", "stderr F", "stdout P", "stderr P") {
		rest = strings.TrimPrefix(rest[len("stdout F"):], " ")
	}
	return stamp, rest
}
