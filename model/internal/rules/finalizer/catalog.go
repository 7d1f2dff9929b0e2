package finalizer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/drain"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file carries out what a catalog entry states as data.

type entryKey struct{ entry *catalog.Entry }

// readable reports whether the fields that the entry names can be read. Where they cannot, that is a gap.
func readable(c *rule.Context) bool {
	declared := query.Memo(c.Reader, entryKey{c.Entry}, func(*query.Reader) reads.Set { return c.Entry.Reads() })
	if c.Object.Type.Kind == object.Secret && len(declared.PathsOf(object.Secret)) > 0 {
		c.RecordNotKept(c.Object.Key(), "the catalog names a field of a Secret, of which only the metadata is ever requested")
		return false
	}
	return c.Keeps(declared, c.Object)
}

func paused(c *rule.Context, r *rule.Result) bool {
	for _, mark := range c.Entry.PausedBy {
		if common.PausedBy(c, r, c.Object, mark) {
			return true
		}
	}
	for _, need := range c.Entry.Needs {
		if key, named := prerequisite(c, need); named && need.PausedAt != "" {
			if holder, _ := c.GetFull(key); holder != nil && common.PausedBy(c, r, holder, catalog.Mark{Field: need.PausedAt, Value: "true"}) {
				return true
			}
		}
	}
	return false
}

func prerequisite(c *rule.Context, need catalog.Prerequisite) (object.Key, bool) {
	key := c.Object.Peer(catalog.ParseKind(need.Kind), c.Object.Namespace, fields.Text(c.Object, need.NamedAt))
	if need.Label != "" {
		key.Name = cmp.Or(key.Name, c.Object.Labels.Get(need.Label))
	}
	if at := slices.IndexFunc(c.Object.Owners, func(owner object.Owner) bool { return owner.Kind == key.Kind }); need.Owner && at >= 0 {
		key.Name = cmp.Or(key.Name, c.Object.Owners[at].Name)
	}
	if need.WithController && c.Controller.Workload != nil {
		key.Namespace = c.Controller.Workload.Namespace
	}
	// Where the kind itself is not installed, the entry does not fit this cluster.
	return key, key.Name != "" && (key.BuiltIn() || c.Serves(key.Cluster, key.Kind)) && (!need.WithController || c.Controller.Workload != nil)
}

func lacksPrerequisite(c *rule.Context, r *rule.Result) bool {
	for _, need := range c.Entry.Needs {
		key, named := prerequisite(c, need)
		if !named || !common.Lacks(c, key) {
			continue
		}
		// One with a finalizer of its own outlasts the deletion that it is part of.
		if going, _ := c.Get(key); going == nil || len(going.Finalizers) == 0 {
			r.AddCause(common.Missing(c, key, "(the catalog says so)").AtMost(answer.Likely))
		}
	}
	return r.Decided()
}

func catalogWaits(c *rule.Context, r *rule.Result) {
	for _, use := range c.Entry.UsedBy {
		for _, user := range usersOf(c, use) {
			if use.Deleted {
				gates.AwaitRemoval(c, r, user, "its "+user.Type.Name)
			} else {
				common.UsedBy(c, r, user, "names it")
			}
		}
	}
	if c.Entry.Drains {
		r.Merge(drain.Check(c))
	}
}

func usersOf(c *rule.Context, use catalog.User) (users []*object.Object) {
	within := c.Object.Peer(catalog.ParseKind(use.Kind), c.Object.Namespace, "")
	if use.NamedAt != "" {
		users = c.Naming(within, use.NamedAt, c.Object.Name)
	}
	if use.Label != "" {
		all, _ := c.List(within)
		for _, user := range all {
			if user.Labels.Get(use.Label) == c.Object.Name && !slices.Contains(users, user) {
				users = append(slices.Clip(users), user)
			}
		}
	}
	return users
}

// needsCreate applies where the catalog knows that cleanup makes objects, and the namespace takes no new ones.
func needsCreate(c *rule.Context, r *rule.Result) bool {
	if !c.Entry.Creates || c.Object.Namespace == "" {
		return false
	}
	namespace, _ := c.Get(c.Object.Peer(object.Namespace, "", c.Object.Namespace))
	if namespace == nil || !c.Deleting(namespace) {
		return false
	}
	r.AddCause(common.CannotCreate(c, namespace.Name, "The finalizer waits for "+c.Entry.WaitsFor).AtMost(answer.Likely))
	return true
}

// balancerPending applies to a Service that still has its load balancer's finalizer, with or without an event.
func balancerPending(c *rule.Context, r *rule.Result, errs []health.Statement) bool {
	if !c.Entry.Balancer || c.Object.Deletion == nil || c.Controller.State == answer.Missing {
		return false
	}
	errs = slices.DeleteFunc(slices.Clone(errs), func(e health.Statement) bool {
		return !e.AboutDeletion && !fields.Mentions(strings.ReplaceAll(e.Quote, " ", ""), "loadbalancer", "cleanup", "targetgroup")
	})
	if len(errs) == 0 {
		_, errs = said.InLog(c, c.Controller, "")
	}
	cause := finding.Finding{
		Code: answer.LoadBalancerCleanupFailing, Object: c.Self(), Discriminator: "load balancer", Confidence: answer.Possible, Title: "Load balancer cleanup fails",
		Text: func() finding.Text {
			text := finding.Text{
				Summary:  "The cloud has not released the load balancer of " + c.Object.String() + ", and no event says why.",
				Evidence: []string{"The Service still carries " + c.Finalizer},
				Next: []action.Step{{
					Text:    "Find the balancer in the cloud's console, and clear what blocks its deletion; the controller retries within five minutes",
					Command: action.Kubectl(c.Object.Key(), "describe"),
				}},
			}
			for _, e := range errs {
				text.Summary, text.Evidence = "The cloud has not released the load balancer of "+c.Object.String()+": "+errs[0].Summary(), append(text.Evidence, e.Quote)
			}
			return text
		},
	}
	if len(errs) > 0 {
		cause.Confidence, cause.Title = answer.Likely, cause.Title+": "+report.Signature(c.Object.Name, errs[0].Text)
		if errs[0].AboutDeletion {
			cause.Confidence = answer.Certain
		}
	}
	r.WaitsFor = cmp.Or(c.Entry.WaitsFor, "its load balancer to go")
	r.AddCause(cause)
	return true
}
