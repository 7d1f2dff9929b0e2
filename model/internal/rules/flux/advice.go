package flux

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var adviceReads = reads.Optional(reads.Fields(helmRelease, "spec.driftDetection.mode"))

func advise(c *rule.Context, key object.Key, managed *object.Object) rule.Management {
	m := rule.Management{Source: "the source of Flux's " + key.String(), Reaction: "Flux reverts it at its next reconciliation, where the source sets these fields"}
	manager, _ := c.GetFull(key)
	marked := func(name string, values ...string) bool {
		value := managed.Annotations.Get(kustomization.Group + "/" + name)
		return slices.ContainsFunc(values, func(wanted string) bool { return strings.EqualFold(value, wanted) })
	}
	switch {
	case manager == nil:
		m.Reaction = "Flux may revert it"
	case key.Kind == helmRelease && fields.Text(manager, "spec.driftDetection.mode") != "enabled":
		m.Reaction = "Flux corrects no drift here, so it stays until the next upgrade of " + key.String() + ", which overwrites the fields that the chart sets"
	case key.Kind == kustomization && (marked("reconcile", "disabled") || marked("ssa", "ignore", "ifNotPresent")):
		m.Reaction = "Flux leaves it, as an annotation tells it not to apply this object"
	case object.As[body](manager).Spec.Suspend:
		m.Reaction = "Flux reverts it once " + key.String() + " is resumed"
	}
	return m
}
