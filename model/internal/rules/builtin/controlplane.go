package builtin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// failingAPIServer returns the Service that stands for the control plane. Without etcd it may not have been read.
func failingAPIServer(r *query.Reader, _ string) []*object.Object {
	switch readiness := r.Readiness(); {
	case readiness == nil:
	case readiness.Reason != "":
		r.RecordFailure("/readyz", readiness)
	case len(readiness.FailingChecks) > 0:
		return []*object.Object{cmp.Or(r.Store().Get(fields.APIServer), common.APIServer())}
	}
	return nil
}

func failingChecks(c *rule.Context) (r rule.Result) {
	readiness := c.Readiness()
	if readiness == nil || len(readiness.FailingChecks) == 0 {
		return r
	}
	checks := strings.Join(readiness.FailingChecks, ", ")
	r.Since = readiness.Since
	r.AddCause(finding.Finding{
		Code: answer.ControlPlaneFailing, Object: c.Self(), Confidence: answer.Certain, Title: "The API server fails its check " + checks, Detail: "fails its check " + checks,
		Text: func() finding.Text {
			text := finding.Text{
				Summary: "The API server is not ready: /readyz fails its check " + checks + ".", Evidence: []string{"It was first seen at " + fields.Stamp(readiness.Since)},
				Next: []action.Step{{Text: "Fix what the check names, or ask the cluster's provider to", Command: action.KubectlIn(object.Key{}, "get", "--raw", "/readyz?verbose")}},
			}
			if readiness.StoreFails() {
				text.Summary += " Without etcd nothing can be changed, and what it still serves may be old."
			}
			return text
		},
	})
	return r
}

func leaders(r *query.Reader, _ string) (leases []*object.Object) {
	for _, program := range slices.Sorted(maps.Keys(common.Leaders)) {
		if lease, found := workload.SystemLease(r, "", program); found {
			leases = append(leases, lease.Object)
		}
	}
	return leases
}

func isLeader(o *object.Object) bool {
	return o.Type.Kind == object.Lease && o.Namespace == metav1.NamespaceSystem && common.Leaders[o.Name] != ""
}

func lapsed(c *rule.Context) (r rule.Result) {
	lease, found := workload.SystemLease(c.Reader, c.Object.Type.Cluster, c.Object.Name)
	if !found || !lease.Lapsed(c.Reader) {
		return r
	}
	r.Since = lease.Renewed
	r.AddCause(common.NoLeader(c.Object).WithEvidence("It was last renewed at " + fields.Stamp(lease.Renewed)))
	c.Aside(func(c *rule.Context) {
		if pod, _ := c.Get(c.Object.Peer(object.Pod, c.Object.Namespace, c.Object.Name+"-"+lease.Host)); pod != nil {
			if causes, _ := c.Engine.Beneath(c, pod); len(causes) > 0 {
				r.Causes[0].Log = causes[0].Log
				r.Causes[0] = r.Causes[0].Amend(func(text *finding.Text) { text.Summary += " " + causes[0].Text().Summary })
			}
		}
	})
	return r
}
