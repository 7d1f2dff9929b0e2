// Package crossplane exports what holdup knows of Crossplane. Every model has these rules already.
package crossplane

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules/crossplane"
)

// System is Crossplane.
var System = engine.System(crossplane.System)
