package medik8s

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

func remediations(r *query.Reader) (all []answer.Remediation) {
	if !r.Serves("", checkKind) {
		return nil
	}
	checks, _ := r.ListFull(object.Key{Kind: checkKind})
	for _, o := range checks {
		c := load(r, o)
		names := slices.Collect(maps.Keys(c.made))
		for _, e := range c.Status.UnhealthyNodes {
			names = append(names, e.Name)
		}
		for _, node := range c.nodes {
			if c.classify(node).applies() {
				names = append(names, node.Name)
			}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if item := c.evaluate(name); item.State != "" {
				all = append(all, item)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b answer.Remediation) int { return strings.Compare(a.Object.Name, b.Object.Name) })
	return all
}

func (c *check) evaluate(name string) answer.Remediation {
	key := object.Key{Kind: object.Node, Name: name}
	item := answer.Remediation{Object: c.Ref(key), Check: answer.RefTo(c.object), Remediations: c.attempts(name)}
	node, presence := c.GetFull(key)
	if node == nil {
		if presence == answer.Absent {
			c.nodeGone(&item)
		}
		return item
	}
	for _, taint := range object.As[corev1.Node](node).Spec.Taints {
		item.Taints = append(item.Taints, taint.ToString())
	}
	var k class
	selected := slices.Contains(c.nodes, node)
	if selected {
		k = c.classify(node)
	}
	item.MatchesAt, item.Condition = k.deadline, k.condition.Type
	switch {
	case k.matching:
		c.matching(&item, node, k)
	case k.applies() && len(item.Remediations) > 0:
		kept(&item, k)
	case k.applies():
		c.soonMatching(&item, node, k)
	case len(item.Remediations) == 0:
	case selected:
		c.recovering(&item, node)
	default:
		item.State, item.Summary = answer.Recovering, "The check no longer selects the node, so its remediation is deleted whatever the node's health."
	}
	return item
}

func (k class) String() string { return k.condition.Type + "=" + k.condition.Status }

// active returns the remediations that are not being deleted.
func active(item *answer.Remediation) []answer.Attempt {
	return slices.DeleteFunc(slices.Clone(item.Remediations), func(a answer.Attempt) bool { return a.Deleting })
}

func kept(item *answer.Remediation, k class) {
	fate := "Its remediation is kept meanwhile: neither deleted nor escalated, and no event says so."
	if len(active(item)) == 0 {
		fate = "Its last remediation is still terminating, and no new one is made until that is gone."
	}
	item.State, item.NextAt, item.Next = answer.Kept, k.deadline, "matches again"
	item.Summary = fmt.Sprintf("The node changed to %s at %s, so no rule matches until %s. %s", k, fields.Stamp(k.condition.Since), fields.Stamp(k.deadline), fate)
}

func (c *check) soonMatching(item *answer.Remediation, node *object.Object, k class) {
	item.State, item.NextAt, item.Next, item.Flapping = answer.SoonMatching, k.deadline, "matches", c.flaps(node, k)
	item.Summary = fmt.Sprintf("%s matches at %s. Until a remediation exists, a switch to another unhealthy status starts the full timer anew.", k, fields.Stamp(k.deadline))
	if item.Flapping {
		item.Summary = "The node is flapping between unhealthy statuses, and is never remediated while that goes on. " + item.Summary
	}
	if _, why := c.withheld(node); why != "" {
		item.Summary += " As things stand it would get no remediation: " + why + "."
	}
}

func (c *check) matching(item *answer.Remediation, node *object.Object, k class) {
	attempts := active(item)
	if len(attempts) == 0 {
		reason, why := c.withheld(node)
		why = cmp.Or(why, "nothing visible holds it back: it is due now, so check that the NodeHealthCheck operator runs")
		item.State, item.Reason = answer.Withheld, cmp.Or(reason, answer.ByUnknown)
		item.Summary = fmt.Sprintf("%s has matched since %s, and gets no remediation: %s.", k, fields.Stamp(k.deadline), why)
		return
	}
	last := attempts[len(attempts)-1]
	timedOut, final := !last.TimedOut.IsZero(), last.Step == last.Steps
	if timedOut && final {
		item.State, item.Summary = answer.Exhausted, fmt.Sprintf("%s still matches, and every remediation has timed out. Nothing more is tried: the node needs a person.", k)
		return
	}
	progress := "is at work"
	if timedOut {
		progress = "has timed out"
	}
	if last.Step > 0 {
		progress += fmt.Sprintf(" (step %d of %d)", last.Step, last.Steps)
	}
	item.State, item.Summary = answer.Remediating, fmt.Sprintf("%s matches, and %s %s.", k, last.Object, progress)
	switch _, why := c.heldBack(); {
	case why != "":
		item.Summary += " It is not escalated, because " + why + "."
	case !final:
		item.NextAt, item.Next = cmp.Or(last.TimesOutAt, last.TimedOut), "escalates"
	case !last.TimesOutAt.IsZero():
		item.NextAt, item.Next = last.TimesOutAt, "times out"
	}
}

func (c *check) recovering(item *answer.Remediation, node *object.Object) {
	first, delay := item.Remediations[0], c.Spec.HealthyDelay.Duration
	_, why := c.stopped()
	switch confirmed := node.Annotations.Has(prefix + "manually-confirmed-healthy"); {
	case first.Deleting:
		why = "it is terminating, held by " + strings.Join(first.Finalizers, ", ")
	case why != "":
	case delay < 0 && !confirmed:
		why = "healthyDelay is negative, so it stays until the node is annotated " + prefix + "manually-confirmed-healthy"
	case delay > 0 && !confirmed:
		why = "healthyDelay is " + delay.String()
		if made, _ := c.Get(first.Object.Key()); made != nil {
			if began := fields.ParseTime(made.Annotations.Get(prefix + "healthy-delay")); !began.IsZero() {
				item.NextAt, item.Next = began.Add(delay), "is released"
			}
		}
	default:
		why = "the controller has yet to delete it"
	}
	item.State, item.Summary = answer.Recovering, "The node is healthy again, but counts as unhealthy while its remediation exists: "+why+"."
}

func (c *check) nodeGone(item *answer.Remediation) {
	listed := len(c.listedFor(item.Object.Name)) > 0
	switch {
	case slices.ContainsFunc(active(item), replacesNode):
		item.Summary = "The Node is gone, as its remediation intends. The check keeps the remediation until it reports success."
	case len(item.Remediations) > 0 && listed:
		item.Summary = "The Node is gone and its remediation is not. The check still lists it, and cannot be deleted meanwhile."
	case len(item.Remediations) > 0:
		item.Summary = "The Node is gone and its remediation is not. The check's status no longer shows it."
	case listed:
		item.Summary = "The Node and its remediation are gone, but the check's status still lists both: it stays Remediating, and cannot be deleted."
	default:
		return
	}
	item.State = answer.NodeGone
}
