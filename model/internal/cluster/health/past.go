package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// retryTime is above the longest back-off of a controller, so an older warning has not been repeated.
const retryTime = 20 * time.Minute

// withPast dates a failure from its first sign. Many controllers renew their condition with each retry, and call the
// object merely unready while one runs.
func withPast(r *query.Reader, o *object.Object, h answer.Health) answer.Health {
	if o.Type.BuiltIn() {
		return h
	}
	var lastWell, firstSeen time.Time
	for _, t := range r.Store().History(o).Transitions() {
		switch c := (answer.Condition{Type: t.Type}); {
		case !speaksForAll(c):
		case t.To == "True":
			lastWell, firstSeen = t.At, time.Time{}
		case t.To == "False":
			firstSeen = cmp.Or(firstSeen, t.At)
		}
	}
	var warnings []answer.Event
	r.Aside(func(r *query.Reader) { warnings = r.Warnings(o) })
	if h.State == answer.Progressing {
		if len(warnings) == 0 || !retries(o) && !followsFailures(o, h, warnings[0]) || !warnings[0].LastSeen.After(lastWell) {
			return h
		}
		h = answer.Health{State: answer.Failing, Reason: warnings[0].Reason, Message: warnings[0].Message, Since: warnings[0].LastSeen}
	}
	h.Since = fields.Earliest(h.Since, firstSeen)
	for _, w := range warnings {
		same := w.Reason == h.Reason || w.Message == h.Message
		if same && w.LastSeen.After(lastWell) && w.LastSeen.After(h.Since.Add(-retryTime)) {
			h.Since = fields.Earliest(h.Since, fields.Latest(w.FirstSeen, lastWell))
		}
	}
	return h
}

// retries reports whether a controller says that its present work follows a failure.
func retries(o *object.Object) bool {
	return slices.ContainsFunc(fields.Conditions(o), func(c answer.Condition) bool {
		return c.Status == "True" && words.OfLabel(c.Reason).Have(words.Retry)
	})
}

// followsFailures reports whether the present work began just after the last of several like failures, with no success between.
func followsFailures(o *object.Object, h answer.Health, warning answer.Event) bool {
	gap := h.Since.Sub(warning.LastSeen)
	return warning.Count > 1 && gap >= 0 && gap < 2*time.Minute && !slices.ContainsFunc(fields.Conditions(o), func(c answer.Condition) bool {
		return isGoal(c) && c.Status == "True" && c.Since.After(warning.FirstSeen)
	})
}
