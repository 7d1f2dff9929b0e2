package health

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// currentConditions also reads nested lists, such as those that a route has for each of its parents.
func currentConditions(o *object.Object) []answer.Condition {
	conditions := slices.Clone(fields.Conditions(o))
	fields.Get(o, "status").ForEach(func(name, member gjson.Result) bool {
		// A history keeps the conditions of the past.
		if strings.Contains(member.Raw, `"conditions"`) && !words.OfLabel(name.Str).Have(words.PastField) {
			fields.Each(member, "conditions", func(c gjson.Result) { conditions = append(conditions, fields.ParseCondition(c)) })
		}
		return true
	})
	var newest int64
	for _, c := range conditions {
		newest = max(newest, c.ObservedGeneration)
	}
	conditions = slices.DeleteFunc(conditions, func(c answer.Condition) bool { return c.ObservedGeneration > 0 && c.ObservedGeneration < newest })
	// A condition that speaks for the whole object has the words that its authors meant people to read.
	slices.SortStableFunc(conditions, func(a, b answer.Condition) int {
		rank := map[bool]int{false: 1}
		return rank[speaksForAll(a) && a.Message != ""] - rank[speaksForAll(b) && b.Message != ""]
	})
	return conditions
}

// speaksForAll reports whether a condition sums up the whole object.
func speaksForAll(c answer.Condition) bool {
	return slices.ContainsFunc([]string{"Ready", "Available", "Healthy", "Accepted", "Programmed", "Succeeded"}, func(name string) bool { return strings.EqualFold(name, c.Type) })
}

// sumsUp is speaksForAll, with the conditions that the kind prints.
func (s *status) sumsUp(c answer.Condition) bool {
	return speaksForAll(c) || slices.Contains(s.kind.conditions, c.Type) && !isFault(c) && !words.OfLabel(c.Type).Have(words.Progress|words.Pause)
}

// isGoal reports whether a condition has to be True for the object to work. Others, such as Active, may rightly be False.
func isGoal(c answer.Condition) bool {
	return speaksForAll(c) || !isFault(c) && words.OfLabel(c.Type).Have(words.Goal)
}

// isFault reports whether a condition is of the polarity in which True is bad. Good news is often named after what it
// averts, as in UnsupportedFlagsUpgradeable, so the last word decides.
func isFault(c answer.Condition) bool {
	name := c.Type[strings.LastIndex(c.Type, "/")+1:]
	if speaksForAll(c) || !words.OfLabel(name).Have(words.FaultType) {
		return false
	}
	if head := words.Head(name); head.Have(words.Goal|words.Averted) && !head.Have(words.FaultType) && !strings.Contains(name, "Not") && !strings.Contains(name, "Non") {
		return false
	}
	denied, negated := strings.CutPrefix(c.Reason, "No")
	return c.Status != "True" || c.Reason != "AsExpected" && (!negated || strings.HasPrefix(denied, "t") || strings.HasPrefix(denied, "n") || !words.OfLabel(denied).Have(words.Fault))
}

func (s *status) firstCondition(state answer.HealthState, matches func(answer.Condition) bool) answer.Health {
	at := slices.IndexFunc(s.conditions, matches)
	if at < 0 {
		return answer.Health{}
	}
	return from(state, s.conditions[at])
}

func (s *status) failingCondition() answer.Health {
	first := s.firstCondition(answer.Failing, s.reportsFault)
	if first.State == "" {
		return first
	}
	// Several often report one fault, and not all of them say what it is.
	telling := s.firstCondition(answer.Failing, func(c answer.Condition) bool {
		return c.Message != "" && (isGoal(c) || isFault(c)) && s.reportsFault(c)
	})
	// One that only counts the tries, or sums up another with the same reason, says less than one that wraps an error.
	if wrapping := s.firstCondition(answer.Failing, func(c answer.Condition) bool { return strings.Contains(c.Message, ": ") && s.reportsFault(c) }); wrapping.State != "" &&
		(words.OfLabel(telling.Reason).Have(words.Retry) || wrapping.Reason == telling.Reason && !strings.Contains(telling.Message, ": ")) {
		return wrapping
	} else if telling.State != "" {
		return telling
	}
	return first
}

func (s *status) reportsFault(c answer.Condition) bool {
	if isFault(c) { // some kinds list only the conditions that hold, with no status
		// NotReady alone is also said while the controller is still at work.
		return (c.Status == "True" || c.Status == "") && (words.OfLabel(c.Type+" "+c.Reason).Have(words.Fault) || !isProgress(c))
	}
	if c.Status == "True" || c.Status == "" {
		return false
	}
	if severity := fields.Get(s.object, `status.conditions.#(type=="`+gjson.Escape(c.Type)+`").severity`).Str; severity == "Error" && c.Status == "False" {
		return true
	}
	if reason := words.OfLabel(c.Reason); reason.Have(words.Fault) {
		// An optional part may be missing while the whole works.
		return isGoal(c) || !s.saysReady || reason.Have(words.Failure|words.Expired) && !s.deniesFault()
	}
	return (isGoal(c) || !s.saysReady && c.Status == "False") && reportsError(c.Message, words.OfLabel(c.Reason).Have(words.Progress) || s.isWorkedOn(c))
}

// deniesFault reports whether the controller has summed up its conditions, and found that none is a fault.
func (s *status) deniesFault() bool {
	return slices.ContainsFunc(s.conditions, func(c answer.Condition) bool {
		return c.Status == "False" && (c.Type == "Degraded" || c.Type == "Failing")
	})
}

// isWorkedOn reports whether a condition such as Issuing gives the same words as its reason for being at work.
func (s *status) isWorkedOn(c answer.Condition) bool {
	return c.Message != "" && slices.ContainsFunc(s.conditions, func(work answer.Condition) bool {
		return work.Status == "True" && work.Reason == c.Reason && work.Message == c.Message && words.OfLabel(work.Type).Have(words.Progress)
	})
}

// reportsError reads a message. One that comes with a note of progress may mention what is not there yet.
func reportsError(message string, inProgress bool) bool {
	text := words.Of(message)
	if inProgress || text.Have(words.Waiting) {
		return text.Have(words.HardError)
	}
	return text.Have(words.Error)
}

func isProgress(c answer.Condition) bool {
	return words.OfLabel(c.Reason).Have(words.Progress) || words.Of(c.Message).Have(words.Progress)
}

// unready is an object that is not ready, and reports no error. With a reason that is no note of progress, it is failing.
func (s *status) unready() answer.Health {
	unmet := func(c answer.Condition) bool {
		open := c.Status == "False" || c.Status == "Unknown" && c.Message != ""
		return s.sumsUp(c) && c.Status != "True" && c.Status != "" || open && !s.saysReady && isGoal(c) || c.Status == "True" && isFault(c)
	}
	if health := s.firstCondition(answer.Failing, func(c answer.Condition) bool {
		// To be refused is final, with or without a message.
		if c.Status != "False" || !s.sumsUp(c) || c.Reason == "" || c.Message == "" && c.Type != "Accepted" {
			return false
		}
		return !words.OfLabel(c.Reason).Have(words.Bare) && !isProgress(c) && !s.isWorkedOn(c)
	}); health.State != "" {
		return health
	}
	return s.firstCondition(answer.Progressing, func(c answer.Condition) bool { return unmet(c) || c.Type == "Reconciling" && c.Status == "True" })
}

// nothingHolds is for an object whose conditions holdup does not know, where none is True and one explains why it is not.
func (s *status) nothingHolds() answer.Health {
	if len(s.states) > 0 || slices.ContainsFunc(s.conditions, func(c answer.Condition) bool { return c.Status == "True" }) {
		return answer.Health{}
	}
	return s.firstCondition(answer.Progressing, func(c answer.Condition) bool {
		return c.Status == "False" && c.Message != "" && !isFault(c) && !words.OfLabel(c.Type).Have(words.Progress|words.Pause|words.Deletion|words.Ready) && !words.OfLabel(c.Reason).Have(words.Ready|words.Pause)
	})
}
