package gardener

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
)

// reported is an object that a ManagedResource's condition names, with what the message says of it.
type reported struct {
	ref      answer.Ref
	err      string
	warnings []answer.Event
}

var (
	cleanupFailed = regexp.MustCompile(`^Could not clean all old resources: (\d+) errors? occurred:\s*`)
	// An item is known by its opening words. Commas, quotes and brackets all occur within errors and events.
	pendingItem = regexp.MustCompile(`(?:^|, )(?:deletion of old resource "([^"\n]+)" is still pending|error during deletion of old resource "([^"\n]+)")`)
	eventsMark  = regexp.MustCompile(`\n\n?-> Events:`)
	eventLine   = regexp.MustCompile(`\n\* ([^\n:]*?) reported (\S+) ago(?: \(x(\d+) over (\S+)\))?: `)
	ageTerm     = regexp.MustCompile(`(\d{1,6})([smhdy])`)

	requiredObject  = regexp.MustCompile(`^Required (\w+) "([^"]+)" in namespace "([^"]*)" is (missing|unhealthy)[.:]? ?`)
	unhealthyObject = regexp.MustCompile(`^(?:Error executing health check for )?(\w+) "([^"/]*)/([^"]+)"(?: is unhealthy)?: `)
)

// parsePending reads a DeletionPending message. Its ages count back from when it was written.
func parsePending(message string, written time.Time) (items []reported, ok bool) {
	head := cleanupFailed.FindStringSubmatch(message)
	if head == nil {
		return nil, false
	}
	list := message[len(head[0]):]
	if head[1] != "1" {
		list = strings.TrimSuffix(strings.TrimPrefix(list, "["), "]")
	}
	marks := pendingItem.FindAllStringSubmatchIndex(list, -1)
	if head[1] == "1" { // any further opening words are quoted within the one item
		marks = marks[:min(1, len(marks))]
	}
	if len(marks) == 0 || marks[0][0] != 0 {
		return nil, false
	}
	for i, mark := range marks {
		ref, ok := parseRef(group(list, mark, 1) + group(list, mark, 2))
		if !ok {
			return nil, false
		}
		items = append(items, withDetails(ref, list[mark[1]:endOf(marks, i, len(list))], written))
	}
	return items, true
}

func group(text string, match []int, n int) string {
	if match[2*n] < 0 {
		return ""
	}
	return text[match[2*n]:match[2*n+1]]
}

func endOf(matches [][]int, i, last int) int {
	if i+1 < len(matches) {
		return matches[i+1][0]
	}
	return last
}

// parseRef splits "apiVersion/Kind/namespace/name" from the right, since the version may have a group before it.
func parseRef(text string) (answer.Ref, bool) {
	parts := strings.Split(text, "/")
	n := len(parts)
	if n != 4 && n != 5 || parts[n-1] == "" || parts[n-3] == "" {
		return answer.Ref{}, false
	}
	return answer.Ref{APIVersion: strings.Join(parts[:n-3], "/"), Kind: parts[n-3], Namespace: parts[n-2], Name: parts[n-1]}, true
}

// parseUnhealthy reads a ResourcesHealthy=False message, in either wording. It does not give the API version.
func parseUnhealthy(message string, written time.Time) (reported, bool) {
	if m := requiredObject.FindStringSubmatch(message); m != nil {
		item := withDetails(answer.Ref{Kind: m[1], Name: m[2], Namespace: m[3]}, message[len(m[0]):], written)
		if m[4] == "missing" {
			item.err = strings.TrimSuffix("it is missing: "+item.err, ": ")
		}
		return item, true
	}
	if m := unhealthyObject.FindStringSubmatch(message); m != nil {
		return withDetails(answer.Ref{Kind: m[1], Namespace: m[2], Name: m[3]}, message[len(m[0]):], written), true
	}
	return reported{}, false
}

func withDetails(ref answer.Ref, rest string, written time.Time) reported {
	item, events := reported{ref: ref}, ""
	if mark := eventsMark.FindStringIndex(rest); mark != nil {
		rest, events = rest[:mark[0]], rest[mark[1]:]
	}
	item.err = strings.TrimPrefix(rest, ": ")
	lines := eventLine.FindAllStringSubmatchIndex(events, -1)
	for i, line := range lines {
		warning := answer.Event{Object: ref, Source: group(events, line, 1), Message: events[line[1]:endOf(lines, i, len(events))], Count: 1}
		warning.LastSeen = before(written, group(events, line, 2))
		warning.FirstSeen = warning.LastSeen
		if count, err := strconv.Atoi(group(events, line, 3)); err == nil {
			warning.Count, warning.FirstSeen = count, before(written, group(events, line, 4))
		}
		item.warnings = append(item.warnings, warning)
	}
	return item
}

var ageUnits = map[string]int64{"s": 1, "m": 60, "h": 3600, "d": 24 * 3600, "y": 365 * 24 * 3600}

// before turns an age such as "3m20s" into a time. "<unknown>" and "<invalid>" give the zero time.
func before(written time.Time, age string) time.Time {
	terms := ageTerm.FindAllStringSubmatch(age, 2)
	if terms == nil || written.IsZero() {
		return time.Time{}
	}
	seconds := written.Unix()
	for _, term := range terms {
		count, _ := strconv.ParseInt(term[1], 10, 64)
		seconds -= count * ageUnits[term[2]]
	}
	return time.Unix(max(0, seconds), 0).UTC()
}
