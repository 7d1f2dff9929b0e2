package medik8s

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

// singleTimeout is when the controller gives up the node's Lease for a template with no timeout: three times ten minutes.
const singleTimeout = 30 * time.Minute

// attempts returns a node's remediations in the order of the escalation.
func (c *check) attempts(node string) []answer.Attempt {
	var attempts []answer.Attempt
	status := c.listedFor(node)
	for _, made := range c.made[node] {
		attempt := answer.Attempt{Object: answer.RefTo(made), Started: made.Created, TimedOut: fields.ParseTime(made.Annotations.Get(timedOutMark))}
		template := made.Annotations.Get(prefix + "template-name")
		if at := slices.IndexFunc(status, func(l listed) bool { return l.Resource.In("").Key() == made.Key() }); at >= 0 {
			attempt.Started, attempt.TimedOut = cmp.Or(status[at].Started.Time, attempt.Started), cmp.Or(status[at].TimedOut.Time, attempt.TimedOut)
		}
		describe(&attempt, made)
		attempts = append(attempts, c.placed(attempt, template))
	}
	// What cannot be read is taken from the status. What is shown to be gone is not.
	for _, l := range status {
		if _, presence := c.Get(l.Resource.In("").Key()); presence == answer.Unreadable {
			attempts = append(attempts, c.placed(answer.Attempt{Object: l.Resource.In(""), Started: l.Started.Time, TimedOut: l.TimedOut.Time}, l.TemplateName))
		}
	}
	slices.SortStableFunc(attempts, func(a, b answer.Attempt) int { return cmp.Or(a.Step-b.Step, a.Started.Compare(b.Started)) })
	return attempts
}

func (c *check) placed(attempt answer.Attempt, template string) answer.Attempt {
	at := slices.IndexFunc(c.steps, func(s step) bool {
		return s.kind() == attempt.Object.Key().Kind && (template == "" || template == s.RemediationTemplate.Name)
	})
	if at < 0 {
		return attempt
	}
	attempt.Step, attempt.Steps, attempt.Template = at+1, len(c.steps), c.steps[at].RemediationTemplate.In("")
	if attempt.TimedOut.IsZero() {
		attempt.TimesOutAt = attempt.Started.Add(cmp.Or(c.steps[at].Timeout.Duration, singleTimeout))
		// An escalation does not wait out a step that reports its own failure.
		if succeeded := conditionOf(attempt, "Succeeded"); succeeded.Status == "False" && len(c.Spec.EscalatingRemediations) > 0 {
			attempt.TimesOutAt = fields.Latest(attempt.Started, succeeded.Since)
		}
	}
	return attempt
}

func conditionOf(attempt answer.Attempt, conditionType string) answer.Condition {
	if at := slices.IndexFunc(attempt.Conditions, func(c answer.Condition) bool { return c.Type == conditionType }); at >= 0 {
		return attempt.Conditions[at]
	}
	return answer.Condition{}
}

// replacesNode reports whether the remediation is under way, and is meant to delete the Node.
func replacesNode(attempt answer.Attempt) bool {
	return conditionOf(attempt, "PermanentNodeDeletionExpected").Status == "True" && conditionOf(attempt, "Succeeded").Status != "True"
}

var phases = map[string]string{
	"":                     "Fencing has begun: the node is being tainted",
	"Pre-Reboot-Completed": "The node is tainted; the remediator waits until it must have rebooted",
	"Reboot-Completed":     "The node is taken to have rebooted; its workloads are being cleared",
	"Fencing-Completed":    "Fencing is done; the taint stays until this object is deleted",
}

// describe adds what is known of the three remediators. Fence agents' parameters never enter the store.
func describe(attempt *answer.Attempt, made *object.Object) {
	body := object.As[remediationBody](made)
	attempt.Phase, attempt.Deleting, attempt.Conditions = body.Status.Phase, made.Deletion != nil, fields.Conditions(made)
	for _, f := range made.Finalizers {
		attempt.Finalizers = append(attempt.Finalizers, f.Name)
	}
	note := func(label, value string) {
		if value != "" {
			attempt.Notes = append(attempt.Notes, label+value)
		}
	}
	switch made.Type.Kind {
	case selfNode:
		if body.Status.Phase != "" || len(attempt.Conditions) > 0 {
			note("", phases[body.Status.Phase])
		}
		if rebooted := body.Status.TimeAssumedRebooted; !rebooted.IsZero() {
			note("Assumed rebooted at ", fields.Stamp(rebooted.Time))
		}
	case fenceAgents:
		note("Fence agent: ", body.Spec.Agent)
		note("Its action succeeded: ", fields.Condition(made, "FenceAgentActionSucceeded").Status)
	case machineDeletion:
		note("Deletes Machine ", made.Annotations.Get(machineDeletion.Group+"/machineNameNamespace"))
		note("To be replaced by ", made.Annotations.Get(machineDeletion.Group+"/machineOwner"))
		note("The Node is expected to go permanently: ", fields.Condition(made, "PermanentNodeDeletionExpected").Status)
	}
	note("Strategy: ", body.Spec.RemediationStrategy)
	note("Last error: ", body.Status.LastError)
}
