// Package fields reads the parts of a body that many kinds share.
package fields

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Time is a timestamp that is zero, not an error, where a custom resource holds something else.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	t.Time = ParseTime(gjson.ParseBytes(data).Str)
	return nil
}

// ParseTime reads RFC 3339 to the second, in UTC. Anything else is the zero time, and so is 1970, which schemas give as a default.
func ParseTime(text string) time.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil || parsed.Year() <= 1970 {
		return time.Time{}
	}
	return parsed.UTC().Truncate(time.Second)
}

// Stamp writes a time for evidence. Answers hold no ages, so that they stay true as the clock runs.
func Stamp(t time.Time) string {
	if t.IsZero() {
		return "an unknown time"
	}
	return t.UTC().Format(time.RFC3339)
}

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Duration is a Go duration that is zero where it cannot be read.
type Duration struct{ time.Duration }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	d.Duration, _ = time.ParseDuration(gjson.ParseBytes(data).Str)
	return nil
}

// Reference is an object reference inside a body.
type Reference struct{ APIVersion, Kind, Namespace, Name, UID string }

// In places the reference in a cluster.
func (r Reference) In(cluster string) answer.Ref {
	return answer.Ref{Cluster: cluster, APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, UID: r.UID}
}

// Text returns the value at a dotted path, for paths that come from data. It is empty if there is none.
func Text(o *object.Object, path string) string {
	return Get(o, path).String()
}

// Get returns the value at a dotted path.
func Get(o *object.Object, path string) gjson.Result {
	if o.Body == nil {
		return gjson.Result{}
	}
	return gjson.Get(o.Body.JSON(), path)
}

// Each calls visit for the values at a dotted path that passes through lists. A list at its end gives its members.
func Each(value gjson.Result, path string, visit func(gjson.Result)) {
	switch first, rest, _ := strings.Cut(path, "."); {
	case value.IsArray():
		value.ForEach(func(_, member gjson.Result) bool {
			Each(member, path, visit)
			return true
		})
	case !value.Exists():
	case path == "":
		visit(value)
	default:
		Each(value.Get(first), rest, visit)
	}
}

// Reads are the fields of conditions. The times of probes and heartbeats are left out, since they change all the time.
var Reads = reads.FieldsOf(reads.AnyKind, "status.conditions.type,status,reason,message,lastTransitionTime,observedGeneration")

type conditionList []answer.Condition

var _ json.Unmarshaler = (*conditionList)(nil)

func (l *conditionList) UnmarshalJSON(body []byte) error {
	listed := gjson.GetBytes(body, "status.conditions")
	if !listed.IsArray() {
		return nil
	}
	listed.ForEach(func(_, c gjson.Result) bool {
		if condition := ParseCondition(c); condition.Type != "" {
			*l = append(*l, condition)
		}
		return true
	})
	return nil
}

// ParseCondition reads one member of a list of conditions.
func ParseCondition(c gjson.Result) (condition answer.Condition) {
	c.ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "type":
			condition.Type = value.String()
		case "status":
			condition.Status = value.String()
		case "reason":
			condition.Reason = value.String()
		case "message":
			condition.Message = value.String()
		case "lastTransitionTime":
			condition.Since = ParseTime(value.Str)
		case "observedGeneration":
			condition.ObservedGeneration = value.Int()
		}
		return true
	})
	switch condition.Status { // unquoted YAML turns these into booleans
	case "true":
		condition.Status = "True"
	case "false":
		condition.Status = "False"
	}
	return condition
}

// Conditions returns the conditions that can be read. Callers must not change them.
func Conditions(o *object.Object) []answer.Condition { return *object.As[conditionList](o) }

// Condition returns the condition of that type, or the zero value.
func Condition(o *object.Object, conditionType string) answer.Condition {
	for _, condition := range Conditions(o) {
		if condition.Type == conditionType {
			return condition
		}
	}
	return answer.Condition{}
}

// Describe quotes a condition as evidence.
func Describe(c answer.Condition) string {
	text := c.Type + "=" + c.Status
	if c.Reason != "" {
		text += " (" + c.Reason + ")"
	}
	if !c.Since.IsZero() {
		text += " since " + Stamp(c.Since)
	}
	if c.Message != "" {
		text += ": " + c.Message
	}
	return text
}

// DescribeEvent quotes an event as evidence.
func DescribeEvent(e answer.Event) string {
	return cmp.Or(e.Source, "An event") + " reported " + e.Reason + " at " + Stamp(e.LastSeen) + ": " + e.Message
}
