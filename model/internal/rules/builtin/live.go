package builtin

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/calls"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/builtin/rollout"
	"github.com/holdup/holdup/model/internal/rules/builtin/routes"
	"github.com/holdup/holdup/model/internal/rules/builtin/scaling"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/object"
)

// live are the rules of built-in objects that are not being deleted.
var live = []rule.Live{
	{Find: failingAPIServer, Applies: func(o *object.Object) bool { return o.Key() == fields.APIServer }, Check: failingChecks, StopsCluster: true},
	{Find: leaders, Applies: isLeader, Check: lapsed, StopsCluster: true},
	{Find: unseen, Applies: func(o *object.Object) bool {
		return o.Body == nil && o.ResourceVersion == "" && o.Key() != fields.APIServer
	}, Check: byWarningAlone},
	{Reads: rollout.Reads, Find: rollout.Find, Applies: rule.Is(rollout.Replicated...), Check: rollout.Check},
	reached(fields.Job, rollout.Reads, rollout.Job),
	reached(fields.CronJob, rollout.Reads, rollout.CronJob),
	reached(object.Pod, pods.Reads, func(c *rule.Context) rule.Result { return calls.Follow(c, pods.Rule(c)) }),
	{Find: calls.Callers, Applies: calls.IsCaller, Check: calls.Ready},
	rule.ForKind(fields.Claim, rule.Live{Reads: storage.Reads, Check: storage.Claim}),
	rule.ForKind(object.Node, rule.Live{Reads: nodeReads, Check: nodes.Check, Affects: nodes.Affects}),
	{Reads: nodeReads, Find: nodes.ShortBudgets, Applies: rule.Is(fields.Budget), Check: nodes.BudgetUsedUp},
	whereServed(fields.Autoscaler, scaling.Reads, scaling.Autoscaler),
	whereServed(fields.Quota, scaling.Reads, scaling.Quota),
	whereServed(fields.Volume, storage.Reads, storage.Volume),
	whereServed(fields.VolumeAttachment, storage.Reads, storage.Attachment),
	whereServed(fields.ResourceClaim, pods.Reads, pods.DeviceClaim),

	{Reads: traffic.ServiceReads, Find: traffic.Services, Applies: rule.Is(object.Service), Check: traffic.Service},
	reached(object.Service, nil, calls.Exposed),
	rule.ForKind(fields.Ingress, rule.Live{Reads: routes.Reads, Check: routes.Ingress}),
	rule.ForKind(fields.HTTPRoute, rule.Live{Reads: routes.Reads, Check: routes.Route}),
	rule.ForKind(fields.GRPCRoute, rule.Live{Reads: routes.Reads, Check: routes.Route}),
	rule.ForKind(fields.Gateway, rule.Live{Check: routes.Gateway}),
	{Reads: balancerReads, Find: balancers, Applies: rule.Is(object.Service), Check: balancerWithoutAddress, NeverFolded: true},

	// No namespace can finish deleting while an API is down.
	rule.ForKind(object.APIService, rule.Live{Check: deadAPI, Affects: func(*rule.Context, string) bool { return true }, NeverFolded: true}),
	rule.ForKind(fields.MutatingWebhooks, rule.Live{Check: deadWebhook, Affects: webhookReaches, NeverFolded: true}),
	rule.ForKind(fields.ValidatingWebhooks, rule.Live{Check: deadWebhook, Affects: webhookReaches, NeverFolded: true}),
	{Reads: crdReads, Find: unconvertibleCRDs, Applies: rule.Is(object.CRD), Check: deadConversion, Affects: conversionReaches, NeverFolded: true},
}

// A drain leads on to workloads, so a recording has to hold what their rules read too.
var nodeReads = reads.All(nodes.DrainReads, rollout.Reads)

func balancers(r *query.Reader, namespace string) []*object.Object {
	return r.Naming(object.Key{Kind: object.Service, Namespace: namespace}, "spec.type", string(corev1.ServiceTypeLoadBalancer))
}

// reached is a rule for objects that another rule finds, or that a chain leads to.
func reached(kind object.Kind, declared reads.Set, check rule.Check) rule.Live {
	return rule.Live{Reads: declared, Find: func(*query.Reader, string) []*object.Object { return nil }, Applies: rule.Is(kind), Check: check}
}

// whereServed is a rule for every object of a kind that many dumps lack, and that a list of one namespace needs only if it has one.
func whereServed(kind object.Kind, declared reads.Set, check rule.Check) rule.Live {
	return rule.Live{Reads: declared, Applies: rule.Is(kind), Check: check, Find: func(r *query.Reader, namespace string) []*object.Object {
		if t := r.Store().Type("", kind); t == nil || !t.Namespaced && namespace != "" {
			return nil
		}
		all, _ := r.ListFull(object.Key{Kind: kind, Namespace: namespace})
		return all
	}}
}
