package storage

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/rules/said"
)

// backend waits for the storage system behind a driver, where a custom resource stands for that and reports a fault.
// Such a kind is named for a word of the driver's name, as CephCluster is. A vendor's domain alone is too little.
func backend(c *rule.Context, driver string) (r rule.Result) {
	parts := strings.Split(driver, ".")
	c.Aside(func(c *rule.Context) {
		for _, t := range c.Types(c.Object.Type.Cluster) {
			if system := strings.TrimSuffix(strings.TrimSuffix(t.Name, "Cluster"), "Backend"); system == t.Name || !slices.Contains(parts, strings.ToLower(system)) {
				continue
			}
			all, _ := c.List(c.Object.Peer(t.Kind, "", ""))
			for _, o := range all {
				if o.Deletion == nil && c.Engine.HasReason(c, o) {
					r.WaitFor(o, "the storage behind "+driver)
				}
			}
		}
	})
	r.AtMost(answer.Likely)
	return r
}

// helpers is for a provisioner that makes each volume with a Pod.
func helpers(c *rule.Context, name string) (r rule.Result) {
	c.Aside(func(c *rule.Context) {
		var namespaces []string
		if w := provider.OfProvisioner(c.Reader, c.Object.Type.Cluster, name, LeaseName(name)); w != nil {
			namespaces = []string{w.Namespace}
		}
		r = common.Helpers(c, namespaces...)
	})
	return r
}

// fromProvisioner is for a claim that has no warning. Its provisioner may be down, or tell only its log.
func fromProvisioner(c *rule.Context, name string) (r rule.Result) {
	c.Aside(func(c *rule.Context) {
		w := provider.OfProvisioner(c.Reader, c.Object.Type.Cluster, name, LeaseName(name))
		if w == nil {
			return
		} else if providers.IsDown(c, w) {
			r.AddCause(providers.Down(c, w, "the provisioner "+name).AtMost(answer.Likely))
			return
		}
		pods, _ := workload.Pods(c.Reader, w)
		var errs []health.Statement
		if r, errs = said.InLog(c, &controller.Result{Workload: w, Leader: workload.Leader(pods, workload.Leases(c.Reader, w.Type.Cluster))}, "provisioner"); !r.Decided() && len(errs) > 0 {
			r.AddCause(provisionerFails(c, name, answer.Event{Source: w.Name, Reason: "an error in its log", Message: errs[0].Text, LastSeen: errs[0].At}))
		}
	})
	return r
}
