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
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

const stateFields = "state,phase,status,health,message"

// A path through "*State" also keeps the field where it is one plain word.
var stateReads = reads.All(reads.Derive(reads.CustomKinds, "states", statesIn), reads.FieldsOf(reads.CustomKinds, "status.state,phase,reason,errorDescription,failureReason", "status.*."+stateFields,
	"status.*State."+stateFields, "status.*Status."+stateFields, "status.*Phase."+stateFields, "status.*status."+stateFields, "status.*health."+stateFields))

// state is a word or a phrase in the status that says how the object is doing.
type state struct {
	text, message string
	words         words.Classes
	// primary is set for the object's own state, phase or health, as against that of a part or of its last operation.
	primary bool
}

func (s state) as(health answer.HealthState) answer.Health {
	return answer.Health{State: health, Reason: s.text, Message: s.message}
}

// isOwnState reports whether a field's name is that of the whole object's state, such as phase or currentState.
func isOwnState(field string) bool {
	for _, prefix := range []string{"current", "lifecycle", "overall", "printable"} {
		field = strings.TrimPrefix(field, prefix)
	}
	return slices.Contains([]string{"state", "phase", "status", "health"}, strings.ToLower(field))
}

func statesOf(o *object.Object) (states []state) {
	own := func() string {
		return cmp.Or(statusError(o), fields.Get(o, "status.errorDescription").Str, statusMessage(o))
	}
	fields.Get(o, "status").ForEach(func(name, value gjson.Result) bool {
		if value.Type != gjson.String && !value.IsObject() {
			return true
		}
		field := words.OfLabel(name.Str)
		primary := isOwnState(name.Str)
		switch {
		case field.Have(words.OtherField):
		case value.Type == gjson.String && field.Have(words.StateField):
			states = append(states, state{value.Str, own(), words.OfLabel(value.Str), primary})
		case value.IsObject():
			for _, inner := range []string{"state", "phase", "status", "health"} {
				if text := value.Get(inner).Str; text != "" {
					states = append(states, state{text, cmp.Or(value.Get("message").Str, own()), words.OfLabel(text), primary || inner == "health"})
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
		switch bad := state.words.Have(words.Error) || state.words.Have(words.BadState); {
		case !state.primary && s.saysReady:
		case bad, state.primary && state.words.Have(words.Progress) && reportsError(state.message, true):
			return state.as(answer.Failing)
		}
	}
	// Many controllers never clear their last error, so it counts only while nothing says that the object works.
	if text := cmp.Or(statusError(s.object), fields.Get(s.object, "status.failureReason").Str); text != "" && s.ready().State == "" {
		return answer.Health{State: answer.Failing, Reason: cmp.Or(stateOf(s.object), "Error"), Message: text}
	}
	return cmp.Or(s.failingPart(), s.failingField())
}

// failingField reads the fields that no convention names, while nothing says that the object works.
func (s *status) failingField() answer.Health {
	for _, f := range fieldsOf(s.object) {
		name, value := words.OfLabel(f.Path[strings.LastIndex(f.Path, ".")+1:]), words.OfLabel(f.Value)
		bad := value.Have(words.Fault|words.BadState) || f.Value == "true" && name.Have(words.Fault) && !name.Have(words.Averted) ||
			name.Have(words.StateField) && !value.Have(words.Ready|words.Progress|words.Pause) && reportsError(f.Message, false)
		if bad && !s.saysReady && (s.ready().State == "" || name.Have(words.StateField) && f.Message != "") {
			return answer.Health{State: answer.Failing, Reason: f.String(), Message: f.Message}
		}
	}
	return answer.Health{}
}

// failingPart reads the lists in a status, while nothing says that the object works. A part that failed may have been tried again.
func (s *status) failingPart() (health answer.Health) {
	if s.saysReady || s.ready().State != "" {
		return health
	}
	if text := listedError(s.object); text != "" {
		return answer.Health{State: answer.Failing, Reason: cmp.Or(stateOf(s.object), "Error"), Message: text}
	}
	if !slices.ContainsFunc(s.states, func(state state) bool { return state.words.Have(words.Progress) }) {
		return health
	}
	fields.Get(s.object, "status").ForEach(func(name, list gjson.Result) bool {
		if field := words.OfLabel(name.Str); list.IsArray() && field.Have(words.StateField) && !field.Have(words.PastField) {
			fields.Each(list, "", func(part gjson.Result) {
				if text := cmp.Or(part.Get("state").Str, part.Get("phase").Str, part.Get("status").Str); health.State == "" && words.OfLabel(text).Have(words.Fault) {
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
		return state.primary && (state.words.Have(words.Progress) || state.text == "New")
	}); at >= 0 {
		return s.states[at].as(answer.Progressing)
	}
	for _, f := range fieldsOf(s.object) {
		if (f.Value == short || f.Value == "false" && words.Head(f.Path).Have(words.Goal) && f.Path != "ready") && s.ready().State == "" {
			return answer.Health{State: answer.Progressing, Reason: f.String(), Message: cmp.Or(f.Message, statusMessage(s.object))}
		}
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
