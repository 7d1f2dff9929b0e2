package health

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// ErrorReads are the fields that Statements reads, besides conditions.
var ErrorReads = reads.FieldsOf(reads.CustomKinds, "status.state,phase,message,reason,error,errors,failureMessage,*Error,*ErrorMessage,errorMessage",
	"status.*.conditions.type,status,reason,message,lastTransitionTime")

// Statement is what a controller wrote into a condition, a status field or an event.
type Statement struct {
	report.Report
	// Quote is the words with where they were found.
	Quote string
	At    time.Time
	// Current is set where the status shows that the words are about the object as it is now.
	Current bool
	// AboutDeletion is set where the words themselves speak of deleting.
	AboutDeletion bool
	// InStatus is set for words that stand until the controller replaces them, unlike an event's.
	InStatus bool
}

// IsError tells a failure from the ordinary Ready=False of something that is starting or stopping.
func IsError(c answer.Condition) bool {
	message := words.Of(c.Message)
	switch {
	case report.NotesProgress(message):
		return false
	case isFault(c) && words.OfLabel(c.Type).Have(words.Error):
		return c.Status == "True"
	}
	working := words.OfLabel(c.Type).Have(words.Deletion) || c.Type == "Reconciling"
	return (c.Status != "True" || working) && (words.OfLabel(c.Reason) | message).Have(words.Error)
}

// SpeaksOfDeletion reports whether a condition is about deleting.
func SpeaksOfDeletion(c answer.Condition) bool {
	return (words.OfLabel(c.Type+" "+c.Reason) | words.Of(c.Message)).Have(words.Deletion)
}

// statusError reads the fields that hold an error: a string in some kinds, and an object or a list in others.
func statusError(o *object.Object) (text string) {
	fields.Get(o, "status").ForEach(func(name, value gjson.Result) bool {
		if field := strings.ToLower(name.Str); strings.HasSuffix(field, "error") || strings.HasSuffix(field, "errormessage") || field == "errors" || field == "failuremessage" {
			fields.Each(value, "", func(one gjson.Result) {
				text = cmp.Or(text, one.Str, one.Get("message").Str, one.Get("description").Str)
			})
		}
		return text == ""
	})
	return text
}

// judged is kept with a body, so that its words are read once and not in every diagnosis.
type judged struct {
	once sync.Once
	// generation and deleting are the metadata that the statements depend on, which may change under one body.
	generation int64
	deleting   bool
	statements []Statement
}

func (*judged) UnmarshalJSON([]byte) error { return nil }

func inStatus(o *object.Object) (all []Statement) {
	if o.Type.Kind != object.Namespace && o.Type.Kind != object.Pod { // their conditions have other authors
		for _, condition := range fields.Conditions(o) {
			all = appendCondition(all, o, condition)
		}
	}
	if !o.Type.BuiltIn() {
		fields.Get(o, "status").ForEach(func(_, member gjson.Result) bool {
			fields.Each(member, "conditions", func(c gjson.Result) { all = appendCondition(all, o, fields.ParseCondition(c)) })
			return true
		})
		all = appendStatus(all, o)
	}
	return all
}

// Statements returns what an object's conditions, status and warnings report, other than good health.
func Statements(o *object.Object, warnings []answer.Event) []Statement {
	j := object.As[judged](o)
	j.once.Do(func() { j.generation, j.deleting, j.statements = o.Generation, o.Deletion != nil, inStatus(o) })
	all := slices.Clone(j.statements)
	if j.generation != o.Generation || j.deleting != (o.Deletion != nil) {
		all = inStatus(o)
	}
	for _, w := range warnings {
		if w.Source != "kubelet" {
			all = append(all, OfWarning(w))
		}
	}
	for i := range all {
		if all[i].Fails() && isConsequence(o, all[i].Report) {
			all[i].Kind = report.Progress
		}
	}
	return all
}

// OfWarning reads an Event.
func OfWarning(w answer.Event) Statement {
	r := report.Read(report.Statement{Label: w.Reason, Text: cmp.Or(w.Message, w.Reason), Failed: true})
	return Statement{Report: r, Quote: fields.DescribeEvent(w), At: w.LastSeen, AboutDeletion: r.Words.Have(words.Deletion)}
}

// OfError reads text that is known to be an error. Quote says where it was found.
func OfError(text, quote string) Statement {
	r := report.OfError(text)
	return Statement{Report: r, Quote: quote, AboutDeletion: r.Words.Have(words.Deletion)}
}

var isGoing = regexp.MustCompile(`([\w.-]+)["']? (?:is|was|has been) (?:terminating|being deleted|marked for deletion)`)

// isConsequence recognises "cannot take new jobs: the queue is terminating", which follows from the deletion and does not hold it.
func isConsequence(o *object.Object, r report.Report) bool {
	if !r.Words.Have(words.Deletion) || words.Of(r.Text).Have(words.Failure) {
		return false
	}
	m := isGoing.FindStringSubmatch(r.Text)
	return m != nil && (m[1] == o.Name || strings.HasSuffix(strings.ToLower(o.Type.Name), strings.ToLower(m[1])) && len(m[1]) > 2) &&
		!words.Of(strings.Replace(r.Text, m[0], "", 1)).Have(words.Deletion)
}

func appendCondition(all []Statement, o *object.Object, c answer.Condition) []Statement {
	c.Status = cmp.Or(c.Status, "True") // some kinds list a condition only while it holds
	label, holds := c.Reason, c.Status == "True"
	if holds {
		label = c.Type + " " + c.Reason
	}
	r, aboutDeletion := report.Read(report.Statement{Label: label, Text: c.Message, Failed: IsError(c)}), SpeaksOfDeletion(c)
	switch {
	case isFault(c) && !holds, r.Kind == report.Progress && c.Message == "":
		return all
	case r.Fails(), aboutDeletion:
	case holds, r.Kind == report.Progress && !words.Of(c.Message).Have(words.UnderWay): // such as InUse=True, which need not hold a deletion
		return all
	}
	r.Text = cmp.Or(c.Message, c.Reason, c.Type)
	return append(all, Statement{
		Report: r, Quote: fields.Describe(c), At: c.Since, AboutDeletion: aboutDeletion, InStatus: true,
		// Deleting raises the generation, so a condition of that generation was written since. One with no time cannot be placed before it.
		Current: o.Generation > 1 && c.ObservedGeneration == o.Generation || c.Since.IsZero() && !o.Type.BuiltIn(),
	})
}

func appendStatus(all []Statement, o *object.Object) []Statement {
	state, message, text := stateOf(o), statusMessage(o), statusError(o)
	said, prefix := report.Statement{Text: text, Failed: true}, ""
	switch own := words.Of(message); {
	case text != "":
	case words.OfLabel(state).Have(words.Failure | words.Blocked):
		if said.Text = cmp.Or(message, state); message != "" {
			prefix = state + ": "
		}
	case message != "" && (own.Have(words.Error) || (own | words.OfLabel(state)).Have(words.Deletion)):
		said.Text, said.Failed = message, own.Have(words.Error)
	default:
		return all
	}
	s := Statement{Report: report.Read(said), At: o.Created, Current: true, InStatus: true}
	if o.Deletion != nil {
		s.At = o.Deletion.Requested
	}
	s.Text = prefix + s.Text
	s.Quote, s.AboutDeletion = "Its status says: "+s.Text, (s.Words | words.OfLabel(prefix)).Have(words.Deletion)
	return append(all, s)
}
