package nodes

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// This file reads what monitors other than the kubelet say of a Node, and what its past does.

var (
	// A problem detector's conditions are True while the problem lasts. Most say so in their names.
	namesProblem = regexp.MustCompile(`(?i)deadlock|readonly|corrupt|frequent|unhealthy|problem|error|fail|unavailable|unreachable|pressure`)
	namesGoal    = regexp.MustCompile(`(?:Ready|Healthy)$`)
	namesNews    = regexp.MustCompile(`Changed|Deprecated|Scheduled|Required|Swap|Voter|Leader|Enabled|Initialized|Drain|Terminat`)
)

type tallyKey string

// effectOf completes "It …" for a condition that is a fault, and is empty for any other.
func effectOf(r *query.Reader, node *object.Object, c answer.Condition) string {
	if effect, known := pressures[c.Type]; known && c.Status == "True" {
		return effect
	}
	if c.Type == "Ready" || pressures[c.Type] != "" || c.Status != map[bool]string{true: "False", false: "True"}[namesGoal.MatchString(c.Type)] {
		return ""
	}
	// Of a name that says nothing, the other Nodes show what is normal.
	if !namesGoal.MatchString(c.Type) && !namesProblem.MatchString(c.Type) && (namesNews.MatchString(c.Type) || query.Memo(r, tallyKey(node.Type.Cluster), func(r *query.Reader) map[string]int {
		tally := map[string]int{}
		for other := range r.Store().Within(node.Peer(object.Node, "", "")) {
			for _, each := range fields.Conditions(other) {
				tally[each.Type] += map[string]int{"True": -1, "False": 1}[each.Status]
			}
		}
		return tally
	})[c.Type] < 0 || !words.Of(c.Reason+" "+c.Message).Have(words.Error)) {
		return ""
	}
	return "is Ready, and its monitor reports " + report.Summary(cmp.Or(c.Message, c.Reason, "that"))
}

// flapTime is how long a Node has to stay Ready to count as steady.
const flapTime = 15 * time.Minute

// lapses returns the Event that counts how often a Node has lately left Ready. Only a Node that has just come back costs a request.
func lapses(c *rule.Context) (event answer.Event) {
	node := c.Object
	if since := Readiness(node).Since; since.After(node.Created.Add(joinTime)) && !c.PassedFor(node, since.Add(flapTime)) {
		c.Aside(func(c *rule.Context) {
			for _, each := range c.Events(node) {
				if each.Reason == "NodeNotReady" && each.Count > event.Count {
					event = each
				}
			}
		})
	}
	return event
}

func flaps(c *rule.Context) (r rule.Result) {
	const often = 3
	node, event := c.Object, lapses(c)
	// An Event counts on for as long as it is repeated, which may be for weeks.
	if event.Count < often || event.LastSeen.Sub(event.FirstSeen) > time.Duration(event.Count)*time.Hour/often {
		return r
	}
	r.Since = event.FirstSeen
	warnings := c.Warnings(node)
	r.AddCause(finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: c.Self(), Discriminator: "flaps", Confidence: answer.Likely, Title: "Node " + node.Name + " keeps leaving Ready", Detail: "keeps leaving Ready",
		Text: func() finding.Text {
			text := finding.Text{
				Summary:  fmt.Sprintf("%s is Ready now, and has left Ready %d times since %s.", node, event.Count, fields.Stamp(event.FirstSeen)),
				Evidence: []string{fields.DescribeEvent(event)},
				Next:     []action.Step{{Text: "Read the journals of its kubelet and its container runtime, or replace the node", Command: action.Kubectl(node.Key(), "describe")}},
			}
			if len(warnings) > 0 {
				text.Summary += fmt.Sprintf(" Its last warning is %s: %s", warnings[0].Reason, report.Summary(warnings[0].Message))
			}
			return text
		},
	})
	return r
}

// Leads are those of a Node.
func Leads(c *rule.Context) (trace rule.Trace) {
	if event := lapses(c); event.Count > 0 {
		trace.Leads = append(trace.Leads, answer.Lead{Object: c.Self(), At: event.LastSeen, Text: "it left Ready"})
	}
	if object.As[corev1.Node](c.Object).Spec.Unschedulable {
		trace.Leads = append(trace.Leads, answer.Lead{Object: c.Self(), Text: "it is cordoned"})
	}
	trace.NotChecked = []string{"its load, and the journals of its kubelet and its container runtime"}
	return trace
}
