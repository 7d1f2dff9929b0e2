// Package medik8s exports what holdup knows of medik8s. Every model has these rules already.
package medik8s

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules/medik8s"
)

// System is medik8s.
var System = engine.System(medik8s.System)
