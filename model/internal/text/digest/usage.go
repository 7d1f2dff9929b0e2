package digest

import "strings"

// usageEnd returns the end of the run of lines from start that could be help text, and whether it is.
func usageEnd(lines []string, start int) (end int, isUsage bool) {
	flagRows := 0
	announced := opensUsage(lines[start])
	if end = start; announced {
		end++
	}
	// A second opening line starts a block of its own, so that what led up to it stays in sight.
	for ; end < len(lines) && !opensUsage(lines[end]) && fitsUsage(lines[end]); end++ {
		if isFlagRow(lines[end]) {
			flagRows++
		}
	}
	// One flag row alone may be part of an error, unless the tail of the log was cut there.
	return end, announced || flagRows > 1 || flagRows == 1 && start == 0
}

func opensUsage(line string) bool {
	return hasAnyPrefix(line, "Usage:", "usage: ", "Usage of ", "USAGE:")
}

func fitsUsage(line string) bool {
	return line == "" || isIndented(line) || isHeading(line) || strings.HasPrefix(line, `Use "`)
}

// isHeading knows "Flags:" and "Secure serving flags:", but not the first line of an error that lists its parts.
func isHeading(line string) bool {
	title, found := strings.CutSuffix(line, ":")
	return found && title != "" && isUpper(title[0]) && !strings.ContainsAny(title, `:="`) && !soundsLikeFailure(title)
}

func isFlagRow(line string) bool {
	row := strings.TrimLeft(line, " \t")
	name := strings.TrimPrefix(strings.TrimPrefix(row, "-"), "-")
	return row != line && name != row && name != "" && isLetter(name[0])
}
