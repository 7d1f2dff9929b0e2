// Package finding is what a rule says of a wait's end. A finding's identity and title are made at once, and the rest of
// its text only when someone reads it.
package finding

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule/action"
)

// Finding is a cause before it has a chain.
type Finding struct {
	Code   answer.Code
	Object answer.Ref
	// Discriminator tells apart findings with the same code and object. For Unknown and ControllerMissing it
	// defaults to the finalizer.
	Discriminator string
	Confidence    answer.Confidence
	// Actor defaults to the code's.
	Actor      answer.Actor
	HealsAlone bool
	// MayPass is set where a retry, or a rollout that is under way, may yet end it.
	MayPass bool
	// Since is when it began, where that is not when its holder's wait did.
	Since time.Time

	// Title is a few words that findings with the same fix share. Detail is the object's state in a few words.
	Title, Detail string
	// Log is the container log that says more, if there is one.
	Log answer.LogSource
	// Answers is set for a container that serves and refuses its probe's request. A mere warning in its log is no reason for that.
	Answers bool
	// Text runs after the diagnosis, perhaps on another goroutine. It may read objects, and must look nothing up.
	Text func() Text
}

// Text is the part of a finding that only a reader needs.
type Text struct {
	Summary  string
	Evidence []string
	// Next has the safest step first.
	Next []action.Step
}

// ID returns the finding's identity.
func (f *Finding) ID() answer.CauseID {
	return answer.CauseID{Code: f.Code, Object: f.Object.Key(), Discriminator: f.Discriminator}
}

// Amend returns the finding with a change to its text.
func (f Finding) Amend(change func(*Text)) Finding {
	original := f.Text
	f.Text = func() Text {
		text := original()
		// The original may share its slices with other findings.
		text.Evidence, text.Next = slices.Clone(text.Evidence), slices.Clone(text.Next)
		change(&text)
		return text
	}
	return f
}

// WithEvidence returns the finding with more evidence at the end.
func (f Finding) WithEvidence(evidence ...string) Finding {
	return f.Amend(func(t *Text) { t.Evidence = append(t.Evidence, evidence...) })
}

// WithFirstEvidence returns the finding with more evidence at the start.
func (f Finding) WithFirstEvidence(evidence ...string) Finding {
	return f.Amend(func(t *Text) { t.Evidence = slices.Concat(evidence, t.Evidence) })
}

// WithSteps returns the finding with other steps.
func (f Finding) WithSteps(steps ...action.Step) Finding {
	return f.Amend(func(t *Text) { t.Next = steps })
}

// AtMost returns the finding with a confidence no higher than the limit.
func (f Finding) AtMost(limit answer.Confidence) Finding {
	f.Confidence = f.Confidence.AtMost(limit)
	return f
}
