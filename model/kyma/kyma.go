// Package kyma exports what holdup knows of Kyma's Lifecycle Manager. Every model has these rules already.
package kyma

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules/kyma"
)

// System is Kyma's Lifecycle Manager.
var System = engine.System(kyma.System)

// ModuleInWarning reports whether an item is a deleting Manifest whose module CR is in state Warning, and names its
// module and its Kyma.
func ModuleInWarning(item answer.Item) (module, owner string, warning bool) {
	return kyma.ModuleInWarning(item)
}
