package pods

import (
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// WithLogs adds to the causes of a workload or a Pod what their logs say. A list reads one log for each workload.
func WithLogs(c *rule.Context, r rule.Result) rule.Result {
	left := 1
	if c.Engine.Thorough() {
		left = 3
	}
	for i, cause := range r.Causes {
		if cause.Log.Container == "" || left == 0 {
			continue
		}
		left--
		if line := leadingLine(c.ReadLog(cause.Log), cause.Log); line != "" {
			r.Causes[i] = cause.Amend(func(text *finding.Text) { text.Summary += " Its log says: " + report.Summary(line) })
		}
	}
	return r
}

// leadingLine is the fatal line, or the last of a container that still runs.
func leadingLine(log *object.LogReport, from object.LogSource) string {
	switch {
	case log == nil:
	case len(log.Fatal) > 0:
		return log.Fatal[0].Text
	case !from.Previous:
		return log.Last.Text
	}
	return ""
}
