package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

const stateFields = "state,phase,status,health,message"

// A path through "*State" also keeps the field where it is one plain word.
var stateReads = reads.FieldsOf(reads.CustomKinds, "status.state,phase,reason,errorDescription,failureReason", "status.*."+stateFields,
	"status.*State."+stateFields, "status.*Status."+stateFields, "status.*Phase."+stateFields, "status.*status."+stateFields, "status.*health."+stateFields)

// state is a word or a phrase in the status that says how the object is doing.
type state struct {
	text, message string
	words         words
	// primary is set for the object's own state, phase or health, as against that of a part or of its last operation.
	primary bool
}

func (s state) as(health answer.HealthState) answer.Health {
	return answer.Health{State: health, Reason: s.text, Message: s.message}
}

var stateNames = phrases("state, phase, status, health, robustness")

// isOwnState reports whether a field's name is that of the whole object's state, such as phase or currentState.
func isOwnState(field string) bool {
	for _, prefix := range []string{"current", "lifecycle", "overall", "printable"} {
		field = strings.TrimPrefix(field, prefix)
	}
	return slices.Contains([]string{"state", "phase", "status", "health"}, strings.ToLower(field))
}

func statesOf(o *object.Object) (states []state) {
	own := cmp.Or(statusError(o), fields.Get(o, "status.errorDescription").Str, statusMessage(o))
	fields.Get(o, "status").ForEach(func(name, value gjson.Result) bool {
		if value.Type != gjson.String && !value.IsObject() {
			return true
		}
		field := wordsOf(name.Str)
		primary := isOwnState(name.Str)
		switch {
		case field.have(phrases("previous, desired, target, history")):
		case value.Type == gjson.String && field.have(stateNames):
			states = append(states, state{value.Str, own, wordsOf(value.Str), primary})
		case value.IsObject():
			for _, inner := range []string{"state", "phase", "status", "health"} {
				if text := value.Get(inner).Str; text != "" {
					states = append(states, state{text, cmp.Or(value.Get("message").Str, own), wordsOf(text), primary || inner == "health"})
				}
			}
		}
		return true
	})
	slices.SortStableFunc(states, func(a, b state) int { return map[bool]int{false: 1}[a.primary] - map[bool]int{false: 1}[b.primary] })
	return states
}

func (s *status) failingState() answer.Health {
	for _, state := range s.states {
		switch bad := state.words.have(errorWords) || state.words.have(badStates); {
		case !state.primary && s.saysReady, state.words.have(phrases("fail over, failing over")):
		case bad, state.primary && state.words.have(progressWords) && reportsError(state.message, true):
			return state.as(answer.Failing)
		}
	}
	// Many controllers never clear their last error, so it counts only while nothing says that the object works.
	if text := cmp.Or(statusError(s.object), fields.Get(s.object, "status.failureReason").Str); text != "" && s.ready().State == "" {
		return answer.Health{State: answer.Failing, Reason: cmp.Or(stateOf(s.object), "Error"), Message: text}
	}
	return s.failingPart()
}

// failingPart reads the lists in a status, while nothing says that the object works. A part that failed may have been tried again.
func (s *status) failingPart() (health answer.Health) {
	if s.saysReady || s.ready().State != "" {
		return health
	}
	if text := listedError(s.object); text != "" {
		return answer.Health{State: answer.Failing, Reason: cmp.Or(stateOf(s.object), "Error"), Message: text}
	}
	if !slices.ContainsFunc(s.states, func(state state) bool { return state.words.have(progressWords) }) {
		return health
	}
	fields.Get(s.object, "status").ForEach(func(name, list gjson.Result) bool {
		if field := wordsOf(name.Str); list.IsArray() && field.have(stateNames) && !field.have(pastWords) {
			fields.Each(list, "", func(part gjson.Result) {
				if text := cmp.Or(part.Get("state").Str, part.Get("phase").Str, part.Get("status").Str); health.State == "" && wordsOf(text).have(faultWords) {
					health = answer.Health{State: answer.Failing, Reason: text, Message: part.Get("message").Str}
				}
			})
		}
		return health.State == ""
	})
	return health
}

func (s *status) unfinishedState() answer.Health {
	if s.saysReady {
		return answer.Health{}
	}
	if at := slices.IndexFunc(s.states, func(state state) bool {
		return state.primary && (state.words.have(progressWords) || state.text == "New")
	}); at >= 0 {
		return s.states[at].as(answer.Progressing)
	}
	status := fields.Get(s.object, "status")
	if status.Get("ready").Type == gjson.False || status.Get("readyToUse").Type == gjson.False {
		return answer.Health{State: answer.Progressing, Reason: "NotReady", Message: statusMessage(s.object)}
	}
	if ready, wanted := status.Get("readyReplicas"), status.Get("replicas").Int(); ready.Exists() && ready.Int() < wanted {
		return answer.Health{State: answer.Progressing, Reason: "NotReady", Message: fmt.Sprintf("%d of %d replicas are ready", ready.Int(), wanted)}
	}
	return answer.Health{}
}
