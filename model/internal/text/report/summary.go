package report

import (
	"regexp"
	"slices"
	"strings"
)

const (
	longestSummary = 300
	cut            = " ... "
)

var rpcPrefix = regexp.MustCompile(`rpc error: code = \w+ desc = `)

// Summary is an error in one short line. Each layer puts its own words before those that it was given, so a long one
// loses its middle: the start says what was tried, and the end why that failed.
func Summary(text string) string {
	const start = 60
	line := oneLine(text)
	if len(line) <= longestSummary {
		return line
	}
	head, tail := line[:start], line[len(line)-(longestSummary-start-len(cut)):]
	if at := strings.LastIndex(head, " "); at > 0 {
		head = head[:at]
	}
	if _, rest, found := strings.Cut(tail, " "); found {
		tail = rest
	}
	return strings.ToValidUTF8(head+cut+tail, "")
}

// mountDetail is what Kubernetes' mount helper puts between an exit status and the output that explains it.
var mountDetail = regexp.MustCompile(`\s+Mounting command: (?s:.*?)\sOutput: `)

// oneLine joins the lines of a list of errors. What follows the first line of any other text is detail, such as a trace.
func oneLine(text string) string {
	lines := strings.Split(mountDetail.ReplaceAllString(strings.TrimSpace(text), ": "), "\n")
	line := lines[0]
	for _, next := range lines[1:] {
		if !strings.HasSuffix(strings.TrimSpace(line), ":") {
			break
		}
		line += " " + next
	}
	if strings.Contains(line, "rpc error") {
		line = rpcPrefix.ReplaceAllString(line, "")
	}
	return strings.Join(strings.Fields(line), " ")
}

// Innermost is the end of a chain of wrapped errors, for a place that has room for little else.
func Innermost(text string) string {
	const enough, most = 30, 140
	clauses := strings.Split(strings.TrimSuffix(oneLine(text), ": unknown"), ": ")
	last := clauses[len(clauses)-1]
	for _, clause := range slices.Backward(clauses[:len(clauses)-1]) {
		if len(last) >= enough && len(clause)+len(last) > most/2 || len(clause)+len(last) > most {
			break
		}
		last = clause + ": " + last
	}
	return Summary(last)
}

// variablePart matches what differs between two reports of one error: request IDs, addresses, times and long numbers.
var variablePart = regexp.MustCompile(`\b[0-9a-f]*[0-9][0-9a-f]*(?:[-:.T][0-9a-f]+){2,}Z?\b|\b[0-9a-f]{8,}\b|\b[0-9]{5,}\b`)

// Signature is an error without an object's name and its other variable parts, so that objects with one fault share it.
func Signature(name, text string) string {
	text = oneLine(text)
	var out strings.Builder
	for len(text) > 0 {
		end := strings.IndexAny(text, " \"'/:,()[]")
		if end < 0 {
			end = len(text)
		}
		// A short name may also be a word of the sentence.
		if word := text[:end]; word == name && (len(word) > 3 || strings.ContainsAny(text[end:min(end+1, len(text))], `"'`)) {
			out.WriteString("...")
		} else {
			out.WriteString(word)
		}
		out.WriteString(text[end:min(end+1, len(text))])
		text = text[min(end+1, len(text)):]
	}
	if text = out.String(); strings.ContainsAny(text, "0123456789") {
		text = variablePart.ReplaceAllString(text, "...")
	}
	return Summary(text)
}

// Names returns the words of a text that may be the names of objects or of kinds.
func Names(text string) []string {
	const most = 400 // a message may be a whole stack trace
	names := strings.FieldsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.'
	})
	names = names[:min(len(names), most)]
	for i, name := range names {
		names[i] = strings.TrimRight(name, ".")
	}
	return names
}
