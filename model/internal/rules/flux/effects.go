package flux

import (
	"cmp"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/helm"
	"github.com/holdup/holdup/model/object"
)

var effects = []rule.Effect{
	{Applies: rule.Is(kustomization), Reads: ownerReads, How: "is pruned by", Delete: pruned, Needs: needs},
	{Applies: rule.Is(helmRelease), Reads: ownerReads, How: "is uninstalled by", Delete: pruned, Needs: needs},
	{Applies: rule.Is(kustomization, helmRelease), Reads: dependencyReads, Needs: dependsOn},
}

// pruned is what the deletion takes along. A child's account may be among it, which is the race that loses releases.
func pruned(c *rule.Context) (result rule.Consequence) {
	if c.EnsureBody(c.Object) != answer.Found || !c.Object.Holds(finalizer) {
		return result
	}
	o := open(c)
	// A cleanup that hangs still deletes everything, once it is fixed.
	if ending := o.outcome().ending; ending != cleansUp && ending != hangs {
		return result
	}
	if !o.visible {
		if result.Elsewhere = o.inventory(); len(result.Elsewhere) == 0 {
			result.Elsewhere = []answer.Ref{{Kind: "Helm release", Namespace: o.release().Namespace, Name: o.release().Name}}
		}
		return result
	}
	for _, ref := range o.inventory() {
		if member, _ := o.Get(ref.Key()); member != nil && o.spares(member) {
			result.Keeps = append(result.Keeps, rule.Kept{Object: member, Why: "Flux does not delete it with " + c.Object.String()})
		} else {
			result.Deletes = append(result.Deletes, ref.Key())
		}
	}
	if c.Object.Type.Kind == helmRelease {
		result.Unchecked = []string{"what the delete hooks of " + c.Object.String() + " do, if its chart has any"}
		release := object.Key{Cluster: o.cluster, Namespace: o.Status.StorageNamespace, Name: o.release().Name}
		result.Afterwards = rule.Deletes(helm.Revisions(c.Reader, release)).Deletes
	}
	return result
}

// needs returns the source, and what the controller needs to reach the cluster.
func needs(c *rule.Context) []object.Key {
	o, spec := c.Object, object.As[body](c.Object).Spec
	var keys []object.Key
	if config := spec.KubeConfig; config == nil {
		keys = append(keys, o.Peer(fields.ServiceAccount, o.Namespace, spec.ServiceAccountName))
	} else if config.SecretRef != nil {
		keys = append(keys, o.Peer(object.Secret, o.Namespace, config.SecretRef.Name))
	} else if config.ConfigMapRef != nil {
		keys = append(keys, o.Peer(fields.ConfigMap, o.Namespace, config.ConfigMapRef.Name))
	}
	for _, path := range []string{"spec.sourceRef", "spec.chartRef", "spec.chart.spec.sourceRef"} {
		ref := fields.Get(o, path)
		kind := object.Kind{Group: helmChart.Group, Name: ref.Get("kind").Str}
		keys = append(keys, o.Peer(kind, cmp.Or(ref.Get("namespace").Str, o.Namespace), ref.Get("name").Str))
	}
	return keys
}
