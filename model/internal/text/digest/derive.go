package digest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// maxFindings bounds each list of what is kept of a log, and longestLine each line.
const (
	maxFindings = 6
	maxErrors   = 3
	longestLine = 2000
)

// Lost reports whether the kubelet answered with its own excuse in place of a log.
func Lost(lines []string) bool {
	return len(lines) == 0 || len(lines) == 1 && strings.HasPrefix(lines[0], "unable to retrieve container logs for ")
}

// Derive keeps of a log the few lines that rules act on. Failed is as for Read, and now places a time without a year.
func Derive(lines []string, subject Subject, failed bool, now time.Time) *object.LogReport {
	derived := &object.LogReport{}
	if Lost(lines) {
		return derived
	}
	lines, stamps := withoutStamps(lines)
	items := scan(lines, subject)
	d := leadsOf(items, failed)
	timeOf := func(entry Entry) time.Time { return cmp.Or(stamps[entry.Line-1], timeAt(lines[:entry.Line], now)) }
	keep := func(entry Entry) object.LogLine {
		text := mask.Text(leadingTime.ReplaceAllString(entry.Text, "")) // decoding a JSON line can bring out a secret that its escapes hid
		if len(text) > longestLine {
			text = strings.ToValidUTF8(text[:longestLine/2]+" ... "+text[len(text)-longestLine/2:], "")
		}
		return object.LogLine{Text: text, At: timeOf(entry), Error: entry.Level >= Warning, Mild: entry.Level == Warning}
	}
	for _, entry := range d.Fatal[:min(len(d.Fatal), maxFindings)] {
		derived.Fatal = append(derived.Fatal, keep(entry))
	}
	if len(d.Fatal) > 0 {
		if addressed := withAddress(d.Fatal[0]); addressed.Text != d.Fatal[0].Text {
			derived.Fatal = append(derived.Fatal, keep(addressed))
		}
	}
	derived.Marked = len(d.Fatal) > 0 && d.Basis == MarkedFatal
	for _, entry := range d.About[max(0, len(d.About)-maxFindings):] {
		derived.About = slices.Insert(derived.About, 0, keep(entry))
	}
	const mostRead = 300
	seen, told := map[string]int{}, map[uint64]bool{}
	for _, it := range slices.Backward(items[max(0, len(items)-mostRead):]) {
		entry := withAddress(it.Entry)
		if derived.Last.Text == "" {
			derived.Last = keep(it.Entry)
		}
		r := report.OfError(entry.Text)
		identity := fmt.Sprint(r.Call, r.Refusal)
		if at, known := seen[identity]; known {
			derived.Failures[at].Repeats++
			derived.Failures[at].First = timeOf(entry)
		} else if (r.Call != nil || r.Refusal != nil) && len(derived.Failures) < maxFindings {
			seen[identity], derived.Failures = len(derived.Failures), append(derived.Failures, keep(entry))
		} else if (it.Level >= Error || strings.Contains(it.Text, " ERROR: ")) && !told[it.fingerprint] && len(derived.Errors) < maxErrors {
			// A program often passes on the output of one that it runs, at a level of its own.
			told[it.fingerprint], derived.Errors = true, append(derived.Errors, keep(it.Entry))
		}
	}
	return derived
}

// withAddress lets a line of a trace stand for it, where only that one says which address could not be reached.
func withAddress(entry Entry) Entry {
	addressed := func(text string) bool {
		call := report.OfError(text).Call
		return call != nil && len(call.Addresses) > 0
	}
	if len(entry.Raw) > 1 && !addressed(entry.Text) {
		for _, line := range entry.Raw[:min(len(entry.Raw), 200)] {
			if !strings.HasPrefix(strings.TrimSpace(line), "at ") && addressed(line) {
				entry.Text = strings.TrimSpace(line)
				break
			}
		}
	}
	return entry
}

// withoutStamps takes off the times that the kubelet was asked to put before each line.
func withoutStamps(lines []string) (bare []string, stamps []time.Time) {
	bare, stamps = make([]string, len(lines)), make([]time.Time, len(lines))
	for i, line := range lines {
		stamp, rest, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if err != nil || len(stamp) < len("2006-01-02T15:04:05.000000000Z") {
			return lines, make([]time.Time, len(lines))
		}
		bare[i], stamps[i] = rest, at.UTC().Truncate(time.Second)
	}
	return bare, stamps
}

var (
	dated       = regexp.MustCompile(`(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,]\d+)?([+-]\d\d:\d\d)?`)
	leadingTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+Z `)
	klogAt      = regexp.MustCompile(`^[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d)`)
)

// timeAt is the time of the last line. An exception often stands just below the line that has the time.
func timeAt(lines []string, now time.Time) time.Time {
	own := timeIn(lines[len(lines)-1], now)
	if own.IsZero() && len(lines) > 1 {
		return timeIn(lines[len(lines)-2], now)
	}
	return own
}

// timeIn reads a line's own time. One with no zone is taken for UTC, which containers have by default.
func timeIn(line string, now time.Time) time.Time {
	var text string
	if m := klogAt.FindStringSubmatch(line); m != nil {
		text = fmt.Sprintf("%d-%s-%sT%sZ", now.Year(), m[1], m[2], m[3])
	} else if m := dated.FindStringSubmatch(line); m != nil {
		text = m[1] + "-" + m[2] + "-" + m[3] + "T" + m[4] + cmp.Or(m[5], "Z")
	}
	at, _ := time.Parse(time.RFC3339, text)
	return at.UTC()
}
