package kyma

import (
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var effects = []rule.Effect{
	{Applies: rule.Is(kymaKind), How: "is a module of", Delete: func(c *rule.Context) rule.Consequence { return rule.Deletes(manifestsOf(c)) }},
	{Applies: rule.Is(manifestKind), Reads: manifestReads, How: "is installed by", Delete: uninstall},
}

// uninstall deletes the module's default resource, and once that has gone, all that was applied to the runtime.
func uninstall(c *rule.Context) (result rule.Consequence) {
	if unmanaged(c.Object) {
		return result
	}
	m := open(c, nil)
	if m.cr.Name != "" && m.deletesDefaultCR() {
		result.Deletes = []object.Key{m.cr.Key()}
	}
	for _, entry := range m.Status.Synced {
		if ref := entry.in(m.cr.Cluster); m.targeted {
			result.Afterwards = append(result.Afterwards, ref.Key())
		} else {
			result.Elsewhere = append(result.Elsewhere, ref)
		}
	}
	return result
}
