// Package flux exports what holdup knows of Flux. Every model has these rules already.
package flux

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules/flux"
)

// System is Flux.
var System = engine.System(flux.System)
