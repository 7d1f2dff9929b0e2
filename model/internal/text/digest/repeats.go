package digest

import (
	"fmt"
	"slices"
)

// longestRound is the most items that one pass of a retry loop may write and still be folded.
const longestRound = 12

// foldRepeats folds neighbours only, so that the entries keep the order of the log: an item that repeats, and the
// further rounds of a loop, whose first round stays in sight.
func foldRepeats(items []item, lines []string) []Entry {
	entries := make([]Entry, 0, len(items))
	for at := 0; at < len(items); {
		if length, rounds := loopAt(items[at:]); rounds > 0 {
			entries = appendRuns(entries, items[at:at+length], lines)
			further := items[at+length : at+length*rounds]
			text := fmt.Sprintf("the %d lines above, %d more times", linesOf(items[at:at+length]), rounds-1)
			entries = append(entries, foldOf(further, lines, text))
			at += length * rounds
			continue
		}
		count := roundsOf(items[at:], 1)
		entries = appendRuns(entries, items[at:at+count], lines)
		at += count
	}
	return entries
}

// loopAt finds the shortest round of several items that the items start with three times or more.
func loopAt(items []item) (length, rounds int) {
	for length = 2; length <= min(longestRound, len(items)); length++ {
		if roundsOf(items[:length], 1) == length {
			continue
		}
		if rounds = roundsOf(items, length); rounds > 2 {
			return length, rounds
		}
	}
	return 0, 0
}

// roundsOf counts how many times in a row the first length items occur.
func roundsOf(items []item, length int) int {
	end := length
	for end < len(items) && items[end].fingerprint == items[end-length].fingerprint {
		end++
	}
	return end / length
}

// appendRuns adds one entry for each run of equal items.
func appendRuns(entries []Entry, items []item, lines []string) []Entry {
	for len(items) > 0 {
		entry, count := items[0].Entry, roundsOf(items, 1)
		if count > 1 {
			entry = foldOf(items[:count], lines, withCount(entry.Text, count))
		}
		entries, items = append(entries, entry), items[count:]
	}
	return entries
}

// foldOf makes one entry of neighbouring items, at the gravest of their levels.
func foldOf(items []item, lines []string, text string) Entry {
	start := items[0].Line - 1
	fold := Entry{Line: start + 1, Text: text, Raw: slices.Clip(lines[start : start+linesOf(items)]), Folded: true}
	for i := range items {
		fold.Level = max(fold.Level, items[i].Level)
	}
	return fold
}

func linesOf(items []item) int {
	last := &items[len(items)-1]
	return last.Line + len(last.Raw) - items[0].Line
}

// gather picks items and folds equal ones, however far apart, into the latest of them.
func gather(items []item, wanted func(*item) bool) []Entry {
	type group struct {
		latest *item
		raw    []string
		count  int
	}
	groups := map[uint64]group{}
	var picked []*item
	for i := range items {
		if it := &items[i]; wanted(it) {
			g := groups[it.fingerprint]
			groups[it.fingerprint] = group{it, append(g.raw, it.Raw...), g.count + 1}
			picked = append(picked, it)
		}
	}
	entries := slices.Grow([]Entry(nil), len(groups))
	for _, it := range picked {
		if g := groups[it.fingerprint]; g.latest == it {
			entry := it.Entry
			if g.count > 1 {
				entry.Text, entry.Raw, entry.Folded = withCount(entry.Text, g.count), g.raw, true
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

func withCount(text string, count int) string { return fmt.Sprintf("%s (x%d)", text, count) }
