package drain

import (
	"regexp"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

var budgetNamed = regexp.MustCompile(`The disruption budget (\S+) (?:needs|is still)`)

// Reported adds a cause where a controller passes on the eviction API's refusal. It serves controllers that the catalog
// does not know to drain, and Nodes in another cluster.
func Reported(c *rule.Context, r *rule.Result, said []health.Statement) bool {
	for _, statement := range said {
		if !strings.Contains(statement.Text, "violate the pod's disruption budget") {
			continue
		}
		if seen := Check(c); len(seen.Causes) > 0 {
			r.Merge(seen)
			return true
		}
		subject, budget := c.Self(), "a budget"
		if m := budgetNamed.FindStringSubmatch(statement.Text); m != nil {
			budget = "the budget " + m[1]
			within := c.Object.Peer(fields.Budget, "", "")
			if namesakes := c.Indexed(within, "name", m[1], func(o *object.Object) []string { return []string{o.Name} }); len(namesakes) == 1 {
				subject = answer.RefTo(namesakes[0])
			}
		}
		r.AddCause(finding.Finding{
			Code: answer.DrainBlocked, Object: subject, Confidence: answer.Likely, Title: "A drain is blocked by " + budget, Detail: "blocks a drain",
			Text: func() finding.Text {
				return finding.Text{
					Summary: "The controller of " + c.Object.String() + " reports that " + budget + " refuses an eviction.", Evidence: []string{statement.Quote},
					Next: []action.Step{{Text: "In the cluster of its Node, have the budget's owner add a healthy replica on another node, or loosen the budget"}},
				}
			},
		})
		return true
	}
	return false
}
