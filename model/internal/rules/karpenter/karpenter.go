// Package karpenter explains the termination of Karpenter's Nodes.
package karpenter

import (
	_ "embed"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
)

const doNotDisrupt = "karpenter.sh/do-not-disrupt"

//go:embed finalizers.yaml
var rows []byte

// System is Karpenter.
var System = rule.System{
	Reads:      drainReads,
	Catalog:    rows,
	Relations:  relation.Table{DrainTaints: drainTaints},
	Finalizers: []rule.Finalizer{{Names: []string{terminationFinalizer}, Reads: reads.Annotations(doNotDisrupt), Check: termination}},
}

// drainTaints has the taint of v1, and that of earlier versions.
var drainTaints = []string{"karpenter.sh/disrupted", "karpenter.sh/disruption"}
