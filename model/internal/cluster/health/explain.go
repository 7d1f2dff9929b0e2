package health

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// explained gives a health that has no message, or one that only points to another field, the words that stand elsewhere in the status.
func (s *status) explained(health answer.Health) answer.Health {
	if health.State != answer.Failing && health.State != answer.Progressing {
		return health
	}
	// A condition that sums others up may only list them, as in "Registered=Unknown".
	if part := s.firstCondition(health.State, func(c answer.Condition) bool {
		return c.Message != "" && c.Status != "True" && strings.Contains(health.Message, c.Type+"="+c.Status) && !strings.Contains(health.Message, c.Message)
	}); part.Message != "" {
		health.Message += ": " + part.Message
	}
	if health.Message != "" && !strings.Contains(health.Message, "for details") {
		return health
	}
	unmet := s.firstCondition(health.State, func(c answer.Condition) bool { return speaksForAll(c) && c.Status == "False" })
	health.Message = cmp.Or(statusError(s.object), listedError(s.object), health.Message, unmet.Message, describedIn(s.object))
	return health
}

// listedError returns the first entry of a list of errors: the status's own, or one that a part of it has.
func listedError(o *object.Object) (text string) {
	fields.Get(o, "status").ForEach(func(name, value gjson.Result) bool {
		path := "errors"
		if strings.HasSuffix(name.Str, "Errors") {
			path = ""
		} else if !strings.Contains(value.Raw, `"errors"`) {
			return true
		}
		if !words.OfLabel(name.Str).Have(words.PastField) {
			fields.Each(value, path, func(one gjson.Result) { text = cmp.Or(text, one.Str, one.Get("message").Str) })
		}
		return text == ""
	})
	return text
}

func describedIn(o *object.Object) (text string) {
	fields.Get(o, "status").ForEach(func(name, value gjson.Result) bool {
		if name.Str == "description" || strings.HasSuffix(name.Str, "Message") {
			text = value.Str
		}
		return text == ""
	})
	return text
}
