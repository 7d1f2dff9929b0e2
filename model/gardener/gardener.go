// Package gardener exports what holdup knows of Gardener. Every model has these rules already.
package gardener

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules/gardener"
)

// System is Gardener.
var System = engine.System(gardener.System)
