package present

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

// Standing reads "deleting 3h", "live" or "would hang".
func Standing(item *answer.Item, now time.Time) text.Line {
	if item.Resolved {
		return text.Of(text.Good, "resolved")
	}
	switch item.State {
	case answer.Stuck:
		return text.Of(text.Bad, "stuck "+AgeOf(item, item.DeletionRequestedAt, now))
	case answer.Terminating:
		return text.Of(text.Plain, "terminating "+AgeOf(item, item.DeletionRequestedAt, now))
	case answer.Gone:
		return text.Of(text.Good, "gone")
	case answer.WouldHang:
		return text.Of(text.Bad, "would hang")
	case answer.WouldBeRefused:
		return text.Of(text.Bad, "would be refused")
	case answer.WouldOrphan:
		return text.Of(text.Bad, "would leave objects behind")
	case answer.WouldBreak:
		return text.Of(text.Bad, "would break")
	case answer.Live:
		if len(item.Causes) > 0 && item.Causes[0].Code == answer.InProgress {
			return text.Of(text.Plain, "in progress")
		} else if len(item.Causes) > 0 {
			return text.Of(text.Bad, "has had a problem for "+AgeOf(item, item.Since, now))
		}
	}
	switch item.Health {
	case answer.Healthy:
		if slices.ContainsFunc(item.Path, func(hop answer.Hop) bool { return hop.State == answer.HopBroken }) {
			return text.Of(text.Warn, "reports no trouble, but a hop on its path is broken")
		}
		return text.Of(text.Good, "reports no trouble")
	case answer.Failing:
		return text.Of(text.Bad, "is failing")
	case answer.Progressing:
		return text.Of(text.Warn, "is not ready yet")
	case answer.Suspended:
		return text.Of(text.Warn, "is suspended")
	case answer.HealthUnknown:
	}
	return text.Of(text.Plain, "does not say how it is")
}

// TooYoung tells of the problems that are younger than the threshold. It is empty if there are none.
func TooYoung(count int, threshold time.Duration) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%s began in the last %s; --older-than 0s shows them.", Count(count, "problem"), Age(time.Unix(0, 0), time.Unix(0, 0).Add(threshold)))
}

// AgeOf is Age for a time of an item. One that is only a lower bound reads ">=5m".
func AgeOf(item *answer.Item, since, now time.Time) string {
	if item.AgeIsLowerBound && !since.IsZero() {
		return ">=" + Age(since, now)
	}
	return Age(since, now)
}

// Outage says why the data is stale. It is empty if it is not.
func Outage(d *answer.Diagnosis) string {
	if d.Status.StaleSince.IsZero() {
		return ""
	}
	words := "stale since " + Stamp(d.Status.StaleSince)
	if at := slices.IndexFunc(d.BlindSpots, func(spot answer.BlindSpot) bool { return spot.Cluster == "" && spot.Reason.Outage() }); at >= 0 {
		words += fmt.Sprintf(" (%s): %s", d.BlindSpots[at].Reason, d.BlindSpots[at].Message)
	}
	return words
}
