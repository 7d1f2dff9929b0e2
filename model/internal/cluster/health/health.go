// Package health reads an object's own status, by the conventions that most controllers follow.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// Reads are the fields that Of reads.
var Reads = reads.All(fields.Reads, ErrorReads, builtInReads, stateReads, kindReads,
	reads.Optional(reads.FieldsOf(reads.CustomKinds, "spec.replicas", "status.robustness,description,*Message", "status.*Errors.message", "status.*.errors.message")), reads.FieldsOf(reads.CustomKinds,
		"spec.paused,suspend", "status.observedGeneration,ready,readyToUse,replicas,readyReplicas", "status.conditions.severity",
		"status.*.conditions.type,status,reason,message,lastTransitionTime,observedGeneration"))

// Of returns an object's health. The object must have its body.
func Of(o *object.Object) answer.Health {
	if health, listed := builtIn(o); listed {
		return health
	}
	if o.Body == nil {
		return answer.Health{State: answer.HealthUnknown}
	}
	// The generation is metadata, which can move on while the body stays.
	cached := object.Summary[cache](o)
	if known := cached.Load(); known != nil && known.generation == o.Generation {
		return known.Health
	}
	health := byConvention(o, description{})
	health.Reason, health.Message = strings.Clone(health.Reason), strings.Clone(health.Message) // they may be parts of a large body
	cached.Store(&cacheEntry{health, o.Generation})
	return health
}

// cache is kept with a body, so that thousands of healthy objects are not read again in every diagnosis.
type cache struct{ atomic.Pointer[cacheEntry] }

type cacheEntry struct {
	answer.Health
	generation int64
}

func (*cache) UnmarshalJSON([]byte) error { return nil }

// byConvention lets the first convention that says anything decide.
func byConvention(o *object.Object, kind description) answer.Health {
	s := readStatus(o, kind)
	for _, convention := range []func() answer.Health{s.paused, s.failingCondition, s.failingState, s.unobserved, s.unready, s.unfinishedState, s.ready, s.otherThanGoal, s.nothingHolds} {
		if health := convention(); health.State != "" {
			return s.explained(s.unlessScaledToZero(health))
		}
	}
	if len(s.states) > 0 {
		return answer.Health{State: answer.HealthUnknown, Message: fmt.Sprintf("its status says %q, which holdup does not know", s.states[0].text)}
	} else if len(s.conditions) > 0 {
		return answer.Health{State: answer.HealthUnknown, Message: "holdup does not know its condition " + fields.Describe(s.conditions[0])}
	}
	return answer.Health{State: answer.HealthUnknown}
}

// unlessScaledToZero excuses an object that is not ready only because it is meant to have no Pods.
func (s *status) unlessScaledToZero(health answer.Health) answer.Health {
	if health.State == answer.Progressing && health.Reason != NotObserved && fields.Get(s.object, "spec.replicas").Raw == "0" {
		return answer.Health{State: answer.Suspended, Reason: "ScaledToZero", Message: "spec.replicas is 0"}
	}
	return health
}

// status is what the conventions read.
type status struct {
	object *object.Object
	kind   description
	// conditions are the object's own, and then those of nested lists. Those of an earlier generation are left out.
	conditions []answer.Condition
	states     []state
	// saysReady is set where a condition that speaks for the whole object is True, and none is otherwise.
	saysReady bool
}

func readStatus(o *object.Object, kind description) *status {
	s := &status{object: o, kind: kind, conditions: currentConditions(o), states: statesOf(o)}
	for _, f := range fieldsOf(o) {
		if _, printed := kind.states[f.Path]; printed {
			s.states = slices.Insert(s.states, 0, state{f.Value, cmp.Or(f.Message, statusMessage(o)), words.OfLabel(f.Value), true})
		}
	}
	for _, c := range fields.Conditions(o) {
		if s.sumsUp(c) {
			if s.saysReady = c.Status == "True"; !s.saysReady {
				break
			}
		}
	}
	return s
}

func (s *status) paused() answer.Health {
	for _, path := range []string{"spec.paused", "spec.suspend"} {
		if fields.Get(s.object, path).Type == gjson.True {
			return answer.Health{State: answer.Suspended, Reason: "Paused", Message: path + " is true"}
		}
	}
	if at := slices.IndexFunc(s.states, func(state state) bool { return state.primary && state.words.Have(words.Pause) }); at >= 0 {
		return s.states[at].as(answer.Suspended)
	}
	return s.firstCondition(answer.Suspended, func(c answer.Condition) bool {
		if c.Status == "True" || !speaksForAll(c) {
			return c.Status == "True" && (c.Type == "Paused" || c.Type == "Suspended")
		}
		reason := words.OfLabel(c.Reason)
		return reason.Have(words.Pause) || c.Type == "Succeeded" && reason.Have(words.Cancelled) && !reason.Have(words.Error)
	})
}

// Unobserved reports whether the controller last wrote the status for an earlier spec.
func Unobserved(o *object.Object) bool {
	var observed int64
	if field := fields.Get(o, "status.observedGeneration"); field.Type == gjson.Number { // some kinds keep a hash there
		observed = field.Int()
	}
	if observed == 0 {
		for _, c := range fields.Conditions(o) {
			observed = max(observed, c.ObservedGeneration)
		}
	}
	return observed != 0 && observed < o.Generation
}

func (s *status) unobserved() answer.Health {
	if !Unobserved(s.object) {
		return answer.Health{}
	}
	return answer.Health{State: answer.Progressing, Reason: NotObserved, Message: fmt.Sprintf("its controller has not seen generation %d", s.object.Generation)}
}

// NotObserved is the reason of an object whose only fault is a status about an earlier spec.
const NotObserved = "NotObserved"

func (s *status) ready() answer.Health {
	if at := slices.IndexFunc(s.states, func(state state) bool { return state.words.Have(words.Ready) }); at >= 0 {
		return answer.Health{State: answer.Healthy, Reason: s.states[at].text}
	}
	if fields.Get(s.object, "status.ready").Type == gjson.True || fields.Get(s.object, "status.readyToUse").Type == gjson.True {
		return answer.Health{State: answer.Healthy, Reason: "Ready"}
	}
	if health := s.firstCondition(answer.Healthy, func(c answer.Condition) bool { return s.sumsUp(c) && c.Status == "True" }); health.State != "" {
		return health
	}
	return s.firstCondition(answer.Healthy, func(c answer.Condition) bool { return isGoal(c) && c.Status == "True" })
}

func stateOf(o *object.Object) string {
	return cmp.Or(fields.Get(o, "status.state").Str, fields.Get(o, "status.phase").Str)
}

func statusMessage(o *object.Object) string {
	return cmp.Or(fields.Get(o, "status.message").Str, fields.Get(o, "status.reason").Str)
}
