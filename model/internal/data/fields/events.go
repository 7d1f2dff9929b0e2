package fields

import (
	"slices"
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

// LastEdit is when an object was created or last changed, apart from its status.
func LastEdit(o *object.Object) time.Time {
	last := o.Created
	for _, write := range o.Writes {
		if write.Role() != object.StatusReport {
			last = Latest(last, write.At())
		}
	}
	return last
}
