// Package report is the one reader of what programs say. A condition, a status field, an Event, a termination message
// and a log line are all statements, and Read turns each into a typed report:
//
//	switch r := report.Read(report.Statement{Text: message, Failed: true}); r.Kind {
//	case report.Missing: // r.Missing names the object
//	}
package report

import (
	"regexp"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/text/words"
)

// Statement is something that a program wrote.
type Statement struct {
	// Label is its reason, and the type of a condition that holds.
	Label, Text string
	// Failed is set where its place shows that it reports a failure, as that of a warning does.
	Failed bool
}

// Kind is what a statement reports.
type Kind int

// The kinds. All from Error on are failures.
const (
	// Progress is a note of what a controller does or waits for, and Block a refusal on purpose.
	Progress Kind = iota
	Block
	Error
	Unreachable
	Missing
	Quota
	Forbidden
	Denied
)

// Report is a statement as data. One error may wrap several; Kind is the one that says most.
type Report struct {
	Kind Kind
	Text string
	// Words are the classes of its words, those of the label included.
	Words words.Classes

	Gates   []Gate
	Refusal *Refusal
	Quota   *Exceeded
	Missing *Name
	Call    *Call
	// Unserved is a kind that the API server does not know. Its name is empty.
	Unserved *Name
}

// Fails reports whether it tells of a failure.
func (r Report) Fails() bool { return r.Kind >= Error }

// Carries is the confidence of a cause that ends at this error. It is lower where the error names something further.
func (r Report) Carries() answer.Confidence {
	if r.Call != nil && r.Call.Failure != BadCertificate || r.Refusal != nil || gaveUpWaiting.MatchString(r.Text) {
		return answer.Likely
	}
	return answer.Certain
}

// Summary is the text in one short line, which ends with the innermost error.
func (r Report) Summary() string { return Summary(r.Text) }

// Read reads a statement.
func Read(s Statement) Report {
	label, text := words.OfLabel(s.Label), words.Of(s.Text)
	r := Report{Kind: toneOf(s, label, text), Text: s.Text, Words: label | text}
	if r.Kind != Error {
		return r
	}
	r.Gates, r.Refusal, r.Quota, r.Missing, r.Call = gatesIn(s.Text), refusalIn(s.Text), quotaIn(s.Text), missingIn(s.Text, text), callIn(s.Text)
	if m := noSuchKind.FindStringSubmatch(s.Text); m != nil {
		r.Unserved = &Name{Kind: m[1], Group: m[2]}
	}
	switch {
	case len(r.Gates) > 0:
		r.Kind = Denied
	case r.Refusal != nil:
		r.Kind = Forbidden
	case r.Quota != nil:
		r.Kind = Quota
	case r.Missing != nil:
		r.Kind = Missing
	case r.Call != nil:
		r.Kind = Unreachable
	}
	return r
}

// OfError reads text that is known to be an error, whatever its words.
func OfError(text string) Report { return Read(Statement{Label: "Error", Text: text, Failed: true}) }

func toneOf(s Statement, label, text words.Classes) Kind {
	all, deleting := label|text, (label | text).Have(words.Deletion)
	switch {
	case all.Have(words.Block), text.Have(words.Prevention) && text.Have(words.Deletion) && !text.Have(words.Failure),
		deleting && label.Have(words.Blocked) && !all.Have(words.Fault|words.Inability):
		return Block
	case !all.Have(words.Failure) && (all.Have(words.Protection) || text.Have(words.Deletion) && text.Have(words.Order) && !text.Have(words.UnderWay)):
		return Block
	case !s.Failed, NotesProgress(text), NotesProgress(label) && !text.Have(words.Error):
		return Progress
	}
	return Error
}

// NotesProgress recognises "Deletion was triggered", which some controllers write under a reason that says Failed.
func NotesProgress(text words.Classes) bool {
	return text.Have(words.Deletion) && text.Have(words.UnderWay) && !text.Have(words.Error)
}

// gaveUpWaiting is an error that leaves open what took so long.
var gaveUpWaiting = regexp.MustCompile(`(?i)deadline exceeded|\btime(?:d )?out (?:after|waiting)\b`)

// noSuchKind is how client-go tells of a custom kind that discovery lacks.
var noSuchKind = regexp.MustCompile(`no matches for kind \\*"(\w+)\\*" in (?:version|group) \\*"([a-z0-9-]+(?:\.[a-z0-9-]+)+)[/"\\]`)
