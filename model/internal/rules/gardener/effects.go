package gardener

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var effects = []rule.Effect{{Applies: rule.Is(managedResource), Reads: resourceReads, How: "is managed by", Delete: managedObjects, Needs: manifestSecrets}}

func managedObjects(c *rule.Context) (result rule.Consequence) {
	c.EnsureBody(c.Object)
	m := open(c, &rule.Result{})
	if m.Spec.KeepObjects {
		return result
	}
	for _, listed := range m.Status.Resources {
		switch o, presence := m.find(listed.In(m.cluster)); {
		case o != nil && spared(o):
			result.Keeps = append(result.Keeps, rule.Kept{Object: o, Why: "Gardener does not delete it with " + c.Object.String()})
		case o != nil:
			result.Deletes = append(result.Deletes, o.Key())
		case !m.located:
			result.Elsewhere = append(result.Elsewhere, listed.In(""))
		case presence == answer.Unreadable:
			result.Deletes = append(result.Deletes, listed.In(m.cluster).Key())
		}
	}
	return result
}

func manifestSecrets(c *rule.Context) (keys []object.Key) {
	for _, ref := range object.As[resourceBody](c.Object).Spec.SecretRefs {
		keys = append(keys, c.Object.Peer(object.Secret, c.Object.Namespace, ref.Name))
	}
	return keys
}
