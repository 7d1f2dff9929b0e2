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
	"github.com/holdup/holdup/model/object"
)

// ErrorReads are the fields that Statements reads, besides conditions.
var ErrorReads = reads.FieldsOf(reads.CustomKinds, "status.state,phase,message,reason,error,errors,failureMessage,*Error,*ErrorMessage,errorMessage",
	"status.*.conditions.type,status,reason,message,lastTransitionTime")

// Tone is what sort of thing a controller says.
type Tone int

// An Error is a failure. A Block is a refusal on purpose, and Progress a note of what the controller does or waits for.
const (
	Error Tone = iota
	Block
	Progress
)

// ReportedError is what a controller wrote into a condition, a status field or an event.
type ReportedError struct {
	// Text is the words, and Quote adds where they were found.
	Text, Quote string
	At          time.Time
	// Current is set where the status shows that the words are about the object as it is now.
	Current bool
	// AboutDeletion is set where the words themselves speak of deleting.
	AboutDeletion bool
	// InStatus is set for words that stand until the controller replaces them, unlike an event's.
	InStatus bool
	Tone     Tone
}

// Summary is the start of the error.
func (e ReportedError) Summary() string { return fields.Summary(e.Text) }

// SpeaksOfDeletion reports whether a controller's words are about deleting.
func SpeaksOfDeletion(text string) bool {
	return fields.Mentions(text, "delet", "finaliz", "clean", "uninstall", "prun", "remov", "teardown", "tear down", "destroy", "deprovision", "detach",
		"deregist", "unregist", "decommission", "terminating", "unbind")
}

// phrase is a pattern behind a test for words of which it needs one. Most texts have none, and patterns are slow.
type phrase struct {
	needs   []string
	pattern *regexp.Regexp
}

func newPhrase(needs, pattern string) phrase {
	return phrase{strings.Split(needs, ","), regexp.MustCompile(pattern)}
}

func (p phrase) in(lower string) bool {
	return fields.Mentions(lower, p.needs...) && p.pattern.MatchString(lower)
}

var (
	// harmless matches words that hold a failure's spelling and mean none.
	harmless = newPhrase("over,safe,domain,no e,no f,noerror,nofail,0 e,0 f,without", `fail-?over|fail-?safe|failure ?domain|\b(?:no|0|without(?: any)?) ?(?:error|fail)`)
	// A refusal that the controller means. weakBlock counts only where nothing is said to have failed.
	strongBlock = newPhrase("will not,won't,block,prevent,dependents",
		`(?:will not|won't) be (?:deleted|removed) (?:until|while|because)|(?:deletion|delete|removal) ?(?:is ?|was )?(?:blocked|prevented)|`+
			`(?:block|prevent)(?:s|ing)? (?:the |its )?(?:\w+ )?(?:deletion|removal)|has ?dependents|dependents ?exist`)
	weakBlock = newPhrase("protect,use,refer,first,before,refus",
		`(?:deletion|delete|termination) ?protect|protected from|still (?:in use|used|referenced|being used)|in use by|refer(?:enced|red(?: to)?) by|inuse\b|`+
			`(?:delete|remove) .{1,80} (?:first|before)\b|refus(?:es|ing) to (?:delete|remove)`)
)

func isUnderWay(text string) bool {
	return fields.Mentions(text, "triggered", "started", "starting", "initiated", "requested", "scheduled", "marked for", "progress", "pending", "waiting", "await",
		"being ", "deleting", "terminating", "finalizing", "removing", "uninstalling", "deprovisioning", "draining", "cleaning", "success")
}

func speaksOfFailure(text string) bool {
	if text = strings.ToLower(text); harmless.in(text) {
		text = harmless.pattern.ReplaceAllString(text, "")
	}
	return fields.Mentions(text,
		"error", "fail", "denied", "forbidden", "refus", "cannot", "can't", "can not", "could not", "couldn't", "unable", "timeout", "timed out", "blocked",
		"invalid", "not found", "notfound", "unauthorized", "unreachable", "exceeded", "insufficient", "expired", "does not exist", "doesn't exist", "no such",
		"rejected", "not allowed", "not empty", "exception")
}

func reportsTrouble(conditionType string) bool {
	return speaksOfFailure(conditionType) || fields.Mentions(conditionType, "degraded", "stalled", "recoverable") || strings.HasSuffix(conditionType, "Terminal")
}

// IsError tells a failure from the ordinary Ready=False of something that is starting or stopping.
func IsError(c answer.Condition) bool {
	if notesProgress(c.Message) {
		return false
	}
	if reportsTrouble(c.Type) {
		return c.Status == "True"
	}
	working := SpeaksOfDeletion(c.Type) || c.Type == "Reconciling"
	return (c.Status != "True" || working) && speaksOfFailure(c.Reason+" "+c.Message)
}

// notesProgress recognises "Deletion was triggered", which some controllers write under a reason that says Failed.
func notesProgress(message string) bool {
	return SpeaksOfDeletion(message) && !speaksOfFailure(message) && isUnderWay(message)
}

// toneOf judges words that do not report good health. Label is their reason, and the type of a condition that holds.
func toneOf(label, message string, failed bool) Tone {
	all := strings.ToLower(label + " " + message)
	switch {
	case strongBlock.in(all), SpeaksOfDeletion(all) && fields.Mentions(label, "blocked") && !speaksOfFailure(strings.ReplaceAll(all, "blocked", "")):
		return Block
	case !fields.Mentions(all, "error", "fail", "exception", "invalid", "recoverable", "status code") && weakBlock.in(all):
		return Block
	case !failed, notesProgress(message), message == "" && notesProgress(label), notesProgress(label) && !speaksOfFailure(message):
		return Progress
	}
	return Error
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
	statements []ReportedError
}

func (*judged) UnmarshalJSON([]byte) error { return nil }

func inStatus(o *object.Object) (all []ReportedError) {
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
func Statements(o *object.Object, warnings []answer.Event) []ReportedError {
	j := object.As[judged](o)
	j.once.Do(func() { j.generation, j.deleting, j.statements = o.Generation, o.Deletion != nil, inStatus(o) })
	all := slices.Clone(j.statements)
	if j.generation != o.Generation || j.deleting != (o.Deletion != nil) {
		all = inStatus(o)
	}
	for _, w := range warnings {
		if w.Source != "kubelet" {
			all = append(all, ReportedError{
				Text: cmp.Or(w.Message, w.Reason), Quote: fields.DescribeEvent(w), At: w.LastSeen,
				AboutDeletion: SpeaksOfDeletion(w.Reason + " " + w.Message), Tone: toneOf(w.Reason, w.Message, true),
			})
		}
	}
	return all
}

func appendCondition(all []ReportedError, o *object.Object, c answer.Condition) []ReportedError {
	c.Status = cmp.Or(c.Status, "True") // some kinds list a condition only while it holds
	label, holds := c.Reason, c.Status == "True"
	if holds {
		label = c.Type + " " + c.Reason
	}
	aboutDeletion := SpeaksOfDeletion(c.Type + " " + c.Reason + " " + c.Message)
	tone := toneOf(label, c.Message, IsError(c))
	switch {
	case reportsTrouble(c.Type) && !holds, tone == Progress && c.Message == "":
		return all
	case tone == Error, aboutDeletion:
	case holds, tone == Progress && !isUnderWay(c.Message): // such as InUse=True, which need not hold a deletion
		return all
	}
	return append(all, ReportedError{
		Text: cmp.Or(c.Message, c.Reason, c.Type), Quote: fields.Describe(c), At: c.Since, AboutDeletion: aboutDeletion, InStatus: true, Tone: tone,
		// Deleting raises the generation, so a condition of that generation was written since. One with no time cannot be placed before it.
		Current: o.Generation > 1 && c.ObservedGeneration == o.Generation || c.Since.IsZero() && !o.Type.BuiltIn(),
	})
}

func appendStatus(all []ReportedError, o *object.Object) []ReportedError {
	state := cmp.Or(fields.Get(o, "status.state").Str, fields.Get(o, "status.phase").Str)
	message := cmp.Or(fields.Get(o, "status.message").Str, fields.Get(o, "status.reason").Str)
	text, failed := statusError(o), true
	switch {
	case text != "":
	case fields.Mentions(state, "error", "fail", "blocked"):
		text = strings.TrimSuffix(state+": "+message, ": ")
	case speaksOfFailure(message) || SpeaksOfDeletion(state+" "+message):
		text, failed = message, speaksOfFailure(message)
	}
	if text == "" {
		return all
	}
	at := o.Created
	if o.Deletion != nil {
		at = o.Deletion.Requested
	}
	return append(all, ReportedError{
		Text: text, Quote: "Its status says: " + text, At: at, Current: true, InStatus: true,
		AboutDeletion: SpeaksOfDeletion(text), Tone: toneOf("", strings.TrimPrefix(text, state+": "), failed),
	})
}
