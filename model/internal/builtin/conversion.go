package builtin

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/admission"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

// unconvertibleCRDs finds CRDs by the errors of their lists. Fetching every CRD would cost more than all else together.
func unconvertibleCRDs(r *look.Reader) (crds []*object.Object) {
	for _, t := range r.Types("") {
		if !t.BuiltIn() && admission.FailsToConvert(r, t, "") != "" {
			if crd, _ := r.Get(admission.CRDOf(t)); crd != nil {
				crds = append(crds, crd)
			}
		}
	}
	return crds
}

func deadConversion(c *engine.Case) {
	if c.Fill(c.Object) != answer.Found {
		return
	}
	key := definedKind(c.Object)
	if t := c.Store().Type(key.Cluster, key.Kind); t != nil {
		if cause, dead := c.Gate().Unconvertible(t, ""); dead {
			c.Blame(cause)
		}
	}
}
