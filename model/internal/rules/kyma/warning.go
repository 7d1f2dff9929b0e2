package kyma

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

const (
	warningType    = "ModuleCRWarning"
	warningMessage = "Module CR is in Warning state"
)

// signalsWarning also knows the condition that versions 1.2.3 to 1.2.7 wrote under the type ModuleCR. Today that type
// means "created" and may keep the old reason, so only the message tells them apart.
func signalsWarning(c answer.Condition) bool {
	return c.Status == "True" && (c.Type == warningType || c.Type == "ModuleCR" && c.Message == warningMessage)
}

func clearsWarning(c answer.Condition) bool {
	return c.Derived && c.Type == warningType && c.Status == "False"
}

func carriesWarning(manifest *object.Object) bool {
	return slices.ContainsFunc(fields.Conditions(manifest), signalsWarning)
}

func inWarning(cr *object.Object) bool {
	return cr != nil && fields.Text(cr, "status.state") == "Warning"
}

// warningCondition derives ModuleCRWarning, which current Kyma does not write, from the module CR itself.
func warningCondition(c *rule.Context) []answer.Condition {
	if c.Object.Deletion == nil {
		return nil
	}
	m := open(c, nil)
	cr, presence := m.defaultCR()
	known := cr != nil || m.targeted && presence == answer.Absent
	derived := answer.Condition{Type: warningType, Since: c.Object.Deletion.Requested, ObservedGeneration: c.Object.Generation, Derived: true}
	switch {
	case inWarning(cr) && fields.Condition(c.Object, warningType).Status != "True":
		derived.Status, derived.Reason, derived.Message = "True", "Warning", warningMessage
		if cr.Deletion != nil {
			derived.Since = fields.Latest(derived.Since, cr.Deletion.Requested)
		}
	case known && !inWarning(cr) && carriesWarning(c.Object):
		// The condition on the Manifest is never reset, so the CR has the last word.
		derived.Status, derived.Reason, derived.Message = "False", "NotWarning", "Module CR has left the Warning state"
	default:
		return nil
	}
	return []answer.Condition{derived}
}
