package fields

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// FindEvent returns the first event that has one of the reasons, and whether there is one.
func FindEvent(events []answer.Event, reasons ...string) (answer.Event, bool) {
	for _, event := range events {
		if slices.Contains(reasons, event.Reason) {
			return event, true
		}
	}
	return answer.Event{}, false
}

// Earliest returns the earlier of two times, of which a zero one does not count.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

var rpcPrefix = regexp.MustCompile(`^.*?rpc error: code = \w+ desc = `)

// WithoutRPC returns what a runtime or a driver said, without the words of those who passed it on.
func WithoutRPC(message string) string { return rpcPrefix.ReplaceAllString(message, "") }

// ConfigNotFound matches the kubelet's report of an absent Secret or ConfigMap. Its groups are the word for ConfigKind, and the name.
var ConfigNotFound = regexp.MustCompile(`\b(secret|configmap)s? "([^"]+)" not found`)

// ConfigKind is the kind that the kubelet means by "secret", and by "configmap" or "config".
func ConfigKind(word string) object.Kind {
	if strings.EqualFold(word, "secret") {
		return object.Secret
	}
	return ConfigMap
}
