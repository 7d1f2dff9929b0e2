package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/catalog"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

// This file carries out what a catalog entry states as data.

func (c *Case) paused() bool {
	for _, mark := range c.Entry.PausedBy {
		if c.PausedBy(c.Object, mark) {
			return true
		}
	}
	for _, need := range c.Entry.Needs {
		if key, named := c.prerequisite(need); named && need.PausedAt != "" {
			if holder, _ := c.Whole(key); holder != nil && c.PausedBy(holder, catalog.Mark{Field: need.PausedAt, Value: "true"}) {
				return true
			}
		}
	}
	return false
}

// PausedBy blames a mark, if the object of the case or one above it carries it.
func (c *Case) PausedBy(o *object.Object, mark catalog.Mark) bool {
	var value, what, lift, undo string
	var set bool
	switch key := o.Key(); {
	case mark.Label != "":
		value, set = o.Labels.Lookup(mark.Label)
		what, lift, undo = "label "+mark.Label, c.Commands.On(key, "label", mark.Label+"-"), c.Commands.On(key, "label", mark.Label+"="+value)
	case mark.Annotation != "":
		value, set = o.Annotations.Lookup(mark.Annotation)
		what, lift, undo = "annotation "+mark.Annotation, c.Commands.On(key, "annotate", mark.Annotation+"-"), c.Commands.On(key, "annotate", mark.Annotation+"="+value)
	default:
		value = fields.Text(o, mark.Field)
		what, set = "field "+mark.Field, value != "" && value != "false"
		lift, undo = c.Commands.Set(key, mark.Field, "false"), c.Commands.Set(key, mark.Field, "true")
	}
	if !set || mark.Value != "" && value != mark.Value {
		return false
	}
	c.Blame(c.Paused(what, o, answer.Step{
		Text: "Lift the pause", OnlyIf: "whoever paused it is done, for example with a migration",
		Affects: "its controller resumes work on " + o.String() + ", and deletes what the object manages", Command: lift, Undo: undo,
	}))
	return true
}

// Paused is the cause for a mark, such as "label x", on the object or on one above it.
func (c *Case) Paused(mark string, on *object.Object, lift answer.Step) answer.Cause {
	return answer.Cause{
		Code: answer.Paused, Object: c.Self(), Confidence: answer.Certain, Title: "Paused by " + mark,
		Summary:  fmt.Sprintf("The %s makes the controller skip %s, its deletion included.", mark, c.Object),
		Evidence: []string{on.String() + " has the " + mark}, Next: []answer.Step{lift},
	}
}

func (c *Case) prerequisite(need catalog.Prerequisite) (object.Key, bool) {
	key := c.Object.Peer(catalog.ParseKind(need.Kind), c.Object.Namespace, fields.Text(c.Object, need.NamedAt))
	if need.WithController && c.Controller.Workload != nil {
		key.Namespace = c.Controller.Workload.Namespace
	}
	// Where the kind itself is not installed, the entry does not fit this cluster.
	return key, key.Name != "" && (key.BuiltIn() || c.Serves(key.Cluster, key.Kind)) && (!need.WithController || c.Controller.Workload != nil)
}

func (c *Case) lacksPrerequisite() bool {
	for _, need := range c.Entry.Needs {
		key, named := c.prerequisite(need)
		if !named || !c.Lacks(key) {
			continue
		}
		// One with a finalizer of its own outlasts the deletion that it is part of.
		if doomed, _ := c.Get(key); doomed == nil || len(doomed.Finalizers) == 0 {
			c.Blame(c.Missing(key, "(named in "+need.NamedAt+")"))
		}
	}
	return c.Decided()
}

func (c *Case) catalogWaits() {
	for _, use := range c.Entry.UsedBy {
		users, _ := c.List(c.Object.Peer(catalog.ParseKind(use.Kind), c.Object.Namespace, ""))
		if use.NamedAt != "" {
			users = c.Filled(users)
		}
		for _, user := range users {
			switch {
			case user.Labels.Get(use.Label) != c.Object.Name && (use.NamedAt == "" || fields.Text(user, use.NamedAt) != c.Object.Name):
			case use.Deleted:
				c.AwaitRemoval(user, "its "+user.Type.Name)
			default:
				c.UsedBy(user, "names it")
			}
		}
	}
	if c.Entry.Drains {
		c.Drain()
	}
}

// needsCreate applies where the catalog knows that cleanup makes objects, and the namespace takes no new ones.
func (c *Case) needsCreate() bool {
	if !c.Entry.Creates || c.Object.Namespace == "" {
		return false
	}
	namespace, _ := c.Get(c.Object.Peer(object.Namespace, "", c.Object.Namespace))
	if namespace == nil || !c.Deleting(namespace) {
		return false
	}
	cause := c.cannotCreate(namespace.Name, "The finalizer waits for "+c.Entry.WaitsFor)
	cause.Confidence = answer.Likely
	c.Blame(cause)
	return true
}

func (c *Case) cannotCreate(namespace, evidence string) answer.Cause {
	key := c.Object.Peer(object.Namespace, "", namespace)
	step := answer.Step{Text: "Do the cleanup by hand, or from another namespace: a namespace's deletion cannot be called off"}
	if c.Doomed(key) && c.Object.Deletion == nil {
		step = c.Missing(key, "").Next[0]
	}
	return answer.Cause{
		Code: answer.CleanupNeedsCreate, Object: c.Ref(key), Confidence: answer.Certain, Evidence: []string{evidence}, Next: []answer.Step{step},
		Title: "Cleanup cannot create in " + namespace, Detail: "takes no new objects",
		Summary: fmt.Sprintf("Cleanup of %s has to create something in %s, which is terminating and refuses that.", c.Object, key),
	}
}

// balancerPending applies to a Service that still has its load balancer's finalizer, with or without an event.
func (c *Case) balancerPending(complaints []Complaint) bool {
	if !c.Entry.Balancer || c.Object.Deletion == nil || c.Controller.State == answer.Missing {
		return false
	}
	cause := answer.Cause{
		Code: answer.LoadBalancerCleanupFailing, Object: c.Self(), Confidence: answer.Possible, Title: "Load balancer cleanup fails",
		Summary:  "The cloud has not released the load balancer of " + c.Object.String() + ", and no event says why.",
		Evidence: []string{"The Service still carries " + c.Finalizer},
		Next: []answer.Step{{
			Text:    "Find the balancer in the cloud's console, and clear what blocks its deletion; the controller retries within five minutes",
			Command: c.Commands.On(c.Object.Key(), "describe"),
		}},
	}
	for _, complaint := range complaints {
		if fields.Mentions(strings.ReplaceAll(complaint.Quote, " ", ""), "loadbalancer", "cleanup", "targetgroup") {
			if cause.Confidence == answer.Possible {
				cause.Confidence, cause.Summary = answer.Likely, "The cloud has not released the load balancer of "+c.Object.String()+": "+complaint.Gist()
			}
			if cause.Evidence = append(cause.Evidence, complaint.Quote); complaint.AboutDeletion {
				cause.Confidence = answer.Certain
			}
		}
	}
	c.WaitingFor(cmp.Or(c.Entry.WaitsFor, "its load balancer to go"))
	c.Blame(cause)
	return true
}
