package engine

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
)

// beforeUnknownDeadline qualifies a cause that a rule found on the assumption that a known wait is over. One that rests on
// time alone is withdrawn, with its advice.
func beforeUnknownDeadline(c *rule.Context, cause finding.Finding, wait string) finding.Finding {
	o, doubt := c.Object, "The dump does not say when it was taken, so this may still be the ordinary wait for "+wait
	if !cause.Code.Info().ByTimeAlone {
		return cause.Amend(func(t *finding.Text) { t.Evidence = append(t.Evidence, doubt) })
	}
	return finding.Finding{
		Code: answer.Unknown, Object: c.Self(), Discriminator: "undated", Confidence: answer.Possible, Title: "The dump has no time",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  o.String() + " may be overdue, and nothing in the dump says why.",
				Evidence: []string{doubt},
				Next:     []action.Step{{Text: "Run this again with --at and the time when the dump was taken"}},
			}
		},
	}
}
