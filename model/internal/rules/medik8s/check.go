package medik8s

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

type unhealthyCondition struct {
	Type, Status string
	Duration     fields.Duration
}

type step struct {
	RemediationTemplate fields.Reference
	Order               int
	Timeout             fields.Duration
}

type listed struct {
	Resource          fields.Reference
	Started, TimedOut fields.Time
	TemplateName      string
}

type entry struct {
	Name         string
	Remediations []listed
}

type checkBody struct {
	Spec struct {
		Selector                            metav1.LabelSelector
		UnhealthyConditions                 []unhealthyCondition
		MinHealthy, MaxUnhealthy            *intstr.IntOrString
		RemediationTemplate                 *fields.Reference
		EscalatingRemediations              []step
		PauseRequests                       []string
		HealthyDelay, StormCooldownDuration fields.Duration
	}
	Status struct {
		Phase, Reason               string
		ObservedNodes, HealthyNodes int
		UnhealthyNodes              []entry
	}
}

var (
	defaultDuration = fields.Duration{Duration: 5 * time.Minute}
	defaultRules    = []unhealthyCondition{{"Ready", "False", defaultDuration}, {"Ready", "Unknown", defaultDuration}}
)

// check is one NodeHealthCheck with its nodes and their remediation objects.
type check struct {
	*query.Reader
	*checkBody
	object *object.Object
	rules  []unhealthyCondition
	steps  []step
	nodes  []*object.Object
	// complete is set where every Node is visible, so that they can be counted.
	complete bool
	// made holds the check's remediations by node, and existing all objects of their kinds, whoever owns them.
	made     map[string][]*object.Object
	existing []*object.Object
}

func load(r *query.Reader, o *object.Object) *check {
	c := &check{Reader: r, checkBody: object.As[checkBody](o), object: o, rules: defaultRules, made: map[string][]*object.Object{}}
	if len(c.Spec.UnhealthyConditions) > 0 {
		c.rules = c.Spec.UnhealthyConditions
	}
	c.steps = slices.SortedStableFunc(slices.Values(c.Spec.EscalatingRemediations), func(a, b step) int { return cmp.Compare(a.Order, b.Order) })
	if template := c.Spec.RemediationTemplate; template != nil {
		c.steps = []step{{RemediationTemplate: *template}}
	}
	all, complete := r.ListFull(object.Key{Kind: object.Node})
	selector := relation.Selector(&c.Spec.Selector)
	c.nodes, c.complete = slices.DeleteFunc(slices.Clone(all), func(node *object.Object) bool { return !selector.Matches(node.Labels) }), complete
	for _, kind := range c.remediationKinds() {
		objects, _ := r.List(object.Key{Kind: kind})
		c.existing = append(c.existing, objects...)
		for _, made := range objects {
			if c.owns(made) {
				r.EnsureBody(made)
				c.made[nodeOf(made)] = append(c.made[nodeOf(made)], made)
			}
		}
	}
	return c
}

func (s step) kind() object.Kind {
	return object.KindOf(s.RemediationTemplate.APIVersion, strings.TrimSuffix(s.RemediationTemplate.Kind, "Template"))
}

func (c *check) remediationKinds() (kinds []object.Kind) {
	add := func(kind object.Kind) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, s := range c.steps {
		add(s.kind())
	}
	for _, e := range c.Status.UnhealthyNodes {
		for _, l := range e.Remediations {
			add(l.Resource.In("").Key().Kind)
		}
	}
	return kinds
}

func (c *check) owns(made *object.Object) bool {
	return slices.ContainsFunc(made.Owners, func(owner object.Owner) bool { return owner.Kind == checkKind && owner.Name == c.object.Name }) ||
		slices.ContainsFunc(c.listedFor(nodeOf(made)), func(l listed) bool { return l.Resource.In("").Key() == made.Key() })
}

func (c *check) listedFor(node string) []listed {
	if at := slices.IndexFunc(c.Status.UnhealthyNodes, func(e entry) bool { return e.Name == node }); at >= 0 {
		return c.Status.UnhealthyNodes[at].Remediations
	}
	return nil
}

// class is where a node stands against the rules. It has no memory: each change of status starts the full duration anew.
type class struct {
	// condition is the one whose deadline comes first, and is zero if no rule applies.
	condition answer.Condition
	deadline  time.Time
	matching  bool
}

func (k class) applies() bool { return k.condition.Type != "" }

func (c *check) classify(node *object.Object) (k class) {
	for _, rule := range c.rules {
		condition := fields.Condition(node, rule.Type)
		if condition.Type == "" || condition.Status != rule.Status {
			continue
		}
		if deadline := condition.Since.Add(rule.Duration.Duration); !k.applies() || deadline.Before(k.deadline) {
			k = class{condition: condition, deadline: deadline}
		}
	}
	k.matching = k.applies() && c.Passed(k.deadline)
	return k
}

// census counts as the controller does: a node that soon matches, or still has a remediation, is not healthy.
// Where some Nodes may be not visible, the controller's own last count stands in.
func (c *check) census() (healthy, selected int) {
	if !c.complete {
		return c.Status.HealthyNodes, c.Status.ObservedNodes
	}
	for _, node := range c.nodes {
		if !c.classify(node).applies() && len(c.made[node.Name]) == 0 {
			healthy++
		}
	}
	return healthy, len(c.nodes)
}

// required is how many of the selected nodes must be healthy. Percentages round up, for either field.
func (c *check) required(selected int) int {
	scaled := func(value *intstr.IntOrString) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(value, selected, true)
		return count
	}
	switch {
	case c.Spec.MinHealthy != nil:
		return scaled(c.Spec.MinHealthy)
	case c.Spec.MaxUnhealthy != nil:
		return selected - scaled(c.Spec.MaxUnhealthy)
	}
	return 0
}

// flaps reports whether holdup has seen the node go from one unhealthy status to another, and back or on, without a break.
func (c *check) flaps(node *object.Object, k class) bool {
	unhealthy := func(status string) bool {
		return slices.ContainsFunc(c.rules, func(r unhealthyCondition) bool { return r.Type == k.condition.Type && r.Status == status })
	}
	switches := 0
	for _, t := range c.Store().History(node).Transitions() {
		switch {
		case t.Type != k.condition.Type || t.From == t.To:
		case unhealthy(t.From) && unhealthy(t.To):
			switches++
		default:
			switches = 0
		}
	}
	return switches >= 2
}
