package storage

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule"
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
