package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	resourcehelpers "k8s.io/component-helpers/resource"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/builtin/nodes"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/builtin/rollout"
	"github.com/holdup/holdup/model/internal/rules/certificates"
	"github.com/holdup/holdup/model/object"
)

type explainer struct {
	*rule.Context
	rule.AlertAnswer
}

func (x *explainer) lead(accounts bool, format string, args ...any) {
	x.Accounted, x.Leads = x.Accounted || accounts, append(x.Leads, answer.Lead{Object: x.Self(), Text: fmt.Sprintf(format, args...)})
}

func (x *explainer) follow(what string, objects []*object.Object) {
	for _, o := range objects {
		if o != x.Object && x.Engine.HasReason(x.Context, o) {
			x.WaitFor(o, what)
		}
	}
}

// Explain answers the alerts of kubernetes-mixin that ask for more than the rules of their object's kind find.
func Explain(c *rule.Context, alert answer.Alert) rule.AlertAnswer {
	x := &explainer{Context: c}
	c.EnsureBody(c.Object)
	switch name := alert.Name(); {
	case strings.HasSuffix(name, "Overcommit"):
		x.overcommit(name)
	case name == "KubeVersionMismatch":
		x.versions()
	case name == "KubeletTooManyPods":
		x.podCount()
	case name == "KubeletDown", name == "KubeletInstanceUnreachable":
		x.kubelets()
	case strings.HasPrefix(name, "KubeAPI"):
		x.apiServer(name == "KubeAPIDown" || name == "KubeAPIInstanceUnreachable")
	case strings.HasPrefix(name, "KubeScheduler"):
		x.leader("kube-scheduler")
	case strings.HasPrefix(name, "KubeControllerManager"):
		x.leader("kube-controller-manager")
	case strings.HasPrefix(name, "KubeProxy") && c.Object.Key() == fields.APIServer:
		x.lead(!c.HasGaps(), "no DaemonSet runs kube-proxy; a network plugin may have replaced it")
	case strings.HasPrefix(name, "KubeProxy") && health.Of(c.Object).State == answer.Healthy:
		x.lead(true, "it is ready, so the fault is in how it is scraped")
	case strings.HasPrefix(name, "Kubelet") && strings.Contains(name, "Certificate"):
		x.follow("a new certificate", certificates.RequestsOf(c.Reader, "system:node:"+c.Object.Name))
	case name == "KubeNodeEviction":
		x.evictions()
	case strings.HasPrefix(name, "KubeQuota"):
		x.Accounted = fields.Get(c.Object, "status.used").Exists()
	case name == "KubeStatefulSetUpdateNotRolledOut", name == "KubeDaemonSetRolloutStuck":
		x.Result = rollout.HeldByStrategy(c)
	case name == "KubeHpaMaxedOut" && fields.Condition(c.Object, "ScalingLimited").Status == "False":
		x.lead(true, "it runs its maximum of %s Pods, and wants no more", fields.Text(c.Object, "spec.maxReplicas"))
	case name == "KubeJobNotCompleted" && health.Of(c.Object).State == answer.Progressing:
		x.Result = rollout.RunsLong(c)
	case name == "KubePdbNotEnoughHealthyPods":
		x.budget()
	}
	return x.AlertAnswer
}

func (x *explainer) nodes() []*object.Object {
	all, _ := x.ListFull(object.Key{Kind: object.Node})
	return all
}

func (x *explainer) overcommit(name string) {
	kind, byQuota := corev1.ResourceCPU, strings.Contains(name, "Quota")
	if strings.Contains(name, "Memory") {
		kind = corev1.ResourceMemory
	}
	var has, largest, wanted resource.Quantity
	for _, node := range x.nodes() {
		size := object.As[corev1.Node](node).Status.Allocatable[kind]
		if has.Add(size); size.Cmp(largest) > 0 {
			largest = size
		}
	}
	if byQuota {
		quotas, _ := x.ListFull(object.Key{Kind: fields.Quota})
		for _, o := range quotas {
			hard := object.As[corev1.ResourceQuota](o).Status.Hard
			wanted.Add(cmp.Or(hard["requests."+kind], hard[kind]))
		}
		x.lead(!x.HasGaps() && wanted.Cmp(has) > 0, "%d quotas allow requests for %s of %s, and the Nodes have %s", len(quotas), &wanted, kind, &has)
		return
	}
	all, _ := x.ListFull(object.Key{Kind: object.Pod})
	for _, pod := range all {
		if !workload.Finished(pod) {
			wanted.Add(resourcehelpers.PodRequests(object.As[corev1.Pod](pod), resourcehelpers.PodResourcesOptions{})[kind])
		}
	}
	spare := has.DeepCopy()
	spare.Sub(largest)
	x.lead(!x.HasGaps() && wanted.Cmp(spare) > 0, "Pods request %s of %s; the %d Nodes have %s, and without the largest %s", &wanted, kind, len(x.nodes()), &has, &spare)
}

func (x *explainer) versions() {
	byVersion := map[string][]string{}
	for _, node := range x.nodes() {
		version := cmp.Or(fields.Text(node, "status.nodeInfo.kubeletVersion"), "an unknown version")
		byVersion[version] = append(byVersion[version], node.Name)
	}
	minors := map[string]bool{}
	note := func(version, who string) {
		minors[strings.Join(strings.Split(version+"..", ".")[:2], ".")] = true
		x.lead(len(minors) > 1, "%s: %s", version, who)
	}
	if server := x.Store().Discovery("").ServerVersion; server != "" {
		note(server, "the API server")
	}
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		note(version, "the kubelet of "+fields.Some(byVersion[version], 3))
	}
}

func (x *explainer) podCount() {
	running := slices.DeleteFunc(slices.Clone(relation.PodsOn(x.Reader, "", x.Object.Name)), workload.Finished)
	most := object.As[corev1.Node](x.Object).Status.Allocatable.Pods().Value()
	x.lead(int64(len(running))*10 >= most*9, "it runs %d Pods, and takes at most %d", len(running), most)
}

func (x *explainer) kubelets() {
	asked := x.nodes()
	if x.Object.Type.Kind == object.Node {
		asked = []*object.Object{x.Object}
	}
	down := slices.DeleteFunc(slices.Clone(asked), func(node *object.Object) bool { return !nodes.IsDown(node) })
	// Without a controller manager, nobody would mark a Node whose kubelet is silent.
	if x.follow("its Nodes", down); len(down) == 0 && len(asked) > 0 && controller.Manager(x.Reader, "").Fault == nil {
		x.lead(true, "every kubelet that it is about reports to the API server, so the fault is in how they are scraped")
	}
}

func (x *explainer) apiServer(down bool) {
	if readiness := x.Readiness(); down && readiness != nil && readiness.Reason == "" && len(readiness.FailingChecks) == 0 {
		x.lead(true, "an API server answers and passes /readyz, so the fault is in how it is scraped, or in one instance of several")
	}
	for _, kind := range []object.Kind{object.APIService, fields.MutatingWebhooks, fields.ValidatingWebhooks} {
		if down || !x.Serves("", kind) {
			continue
		}
		all, _ := x.List(object.Key{Kind: kind})
		for _, o := range all {
			if causes, _ := x.Engine.Beneath(x.Context, o); len(causes) > 0 {
				x.lead(false, "%s", causes[0].Title)
			}
		}
	}
}

func (x *explainer) leader(program string) {
	lease, found := workload.SystemLease(x.Reader, "", program)
	switch {
	case !found:
		x.lead(false, "%s has no Lease that can be read; a managed control plane often cannot be scraped either", program)
	case lease.Lapsed(x.Reader):
		x.follow("a leader", []*object.Object{lease.Object})
	default:
		x.lead(true, "%s, so it has a leader, and the fault is in a standby or in how it is scraped", lease.Describe(x.Reader))
	}
}

func (x *explainer) evictions() {
	evicted := slices.DeleteFunc(slices.Clone(relation.PodsOn(x.Reader, "", x.Object.Name)), func(pod *object.Object) bool { return !pods.Thrown(pod) })
	slices.SortFunc(evicted, func(a, b *object.Object) int { return b.Created.Compare(a.Created) })
	x.follow("a Pod that it evicted", evicted[:min(len(evicted), 3)])
}

func (x *explainer) budget() {
	status := object.As[policyv1.PodDisruptionBudget](x.Object).Status
	x.lead(status.ExpectedPods < status.DesiredHealthy, "it wants %d healthy Pods; %d exist, and %d are healthy", status.DesiredHealthy, status.ExpectedPods, status.CurrentHealthy)
}
