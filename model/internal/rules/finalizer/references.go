package finalizer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// This file finds references to objects that have gone.

const (
	// maxHops reaches from an object through its parent and the parent's configuration to a credential.
	maxHops = 3
	// maxDangling bounds the causes that one object gets from its references.
	maxDangling = 3
)

type danglingKey struct {
	from *object.Object
	hops int
}

// dangling returns the references to absent objects: the object's own, or else those of the custom resources that it names.
func dangling(c *rule.Context, from *object.Object, hops int) []relation.Reference {
	return query.Memo(c.Reader, danglingKey{from, hops}, func(r *query.Reader) (absent []relation.Reference) {
		var present []*object.Object
		made := c.Engine.Relations().Made(from)
		for _, ref := range slices.Concat(relation.References(r, from), relation.LooseReferences(r, from)) {
			// Of what a built-in kind names, a controller needs only the class to know that the object is its own.
			if ref.Optional || ref.PointsBack() || slices.Contains(made, ref.To) || from.Type.BuiltIn() && !strings.HasSuffix(ref.To.Kind.Name, "Class") {
				continue
			}
			switch target, presence := r.Get(ref.To); {
			case presence == answer.Absent && !slices.ContainsFunc(absent, func(known relation.Reference) bool { return known.To == ref.To }):
				if absent = append(absent, ref); len(absent) == maxDangling {
					return absent
				}
			case target != nil && !target.Type.BuiltIn() && len(present) < rule.MaxNotes:
				present = append(present, target)
			}
		}
		if len(absent) > 0 || hops == 1 {
			return absent
		}
		inner := &rule.Context{Reader: r, Engine: c.Engine, Object: c.Object}
		for _, target := range r.WithBodies(present) {
			if further := dangling(inner, target, hops-1); len(further) > 0 {
				return further
			}
		}
		return nil
	})
}

// absentPrerequisites looks ever further from the object, and returns what the first search finds.
func absentPrerequisites(c *rule.Context, errs []health.Statement) (absent []relation.Reference) {
	o := c.Object
	for _, e := range errs {
		for _, ref := range relation.NamedInError(c.Reader, o, e.Text) {
			if _, presence := c.Get(ref.To); presence == answer.Absent && e.Words.Have(words.Absent) {
				return []relation.Reference{ref}
			}
		}
	}
	if absent = dangling(c, o, maxHops); len(absent) > 0 {
		return absent
	}
	for _, need := range c.Entry.Needs {
		if key, named := prerequisite(c, need); named && !key.BuiltIn() {
			if needed, _ := c.GetFull(key); needed != nil {
				absent = append(absent, dangling(c, needed, maxHops-1)...)
			}
		}
	}
	// An operator that puts its finalizer on a Pod or a Secret often removes it only while it reconciles their owner.
	for _, owner := range o.Owners {
		if len(absent) == 0 && o.Type.BuiltIn() && controller.OwnsKind(c.Finalizer, owner.Kind) {
			key := c.Scoped(o.Peer(owner.Kind, o.Namespace, owner.Name))
			if _, presence := c.Get(key); presence == answer.Absent {
				absent = append(absent, relation.Reference{From: o, To: key, Field: "metadata.ownerReferences"})
			}
		}
	}
	return absent
}

// missingReferences gives a likely cause where an error agrees that the object is absent, and else a possible one.
func missingReferences(c *rule.Context, errs []health.Statement) (agreed, possible []finding.Finding) {
	for _, ref := range absentPrerequisites(c, errs) {
		purpose := "(named in " + ref.Field + ")"
		if ref.From != c.Object {
			purpose = fmt.Sprintf("(named in %s of %s)", ref.Field, ref.From)
		}
		cause := common.Missing(c, ref.To, purpose)
		if at := slices.IndexFunc(errs, func(e health.Statement) bool { return agrees(e, ref) }); at >= 0 {
			agreed = append(agreed, cause.AtMost(answer.Likely).WithEvidence(errs[at].Quote))
			continue
		}
		if ref.IsOutput() {
			continue
		}
		possible = append(possible, cause.AtMost(answer.Possible).Amend(func(text *finding.Text) {
			text.Summary = fmt.Sprintf("Cleanup of %s may need %s %s, which does not exist.", c.Object, ref.To, purpose)
			text.Evidence = append(text.Evidence, "No error says so; its controller's logs may")
			text.Next = slices.Insert(text.Next, 0, common.LogStep(c.Object))
		}))
	}
	return agreed, possible
}

// agrees reports whether an error says that the object, one of its kind, or a reference cannot be had.
func agrees(e health.Statement, ref relation.Reference) bool {
	return e.Words.Have(words.Lookup) && (slices.Contains(report.Names(e.Text), ref.To.Name) ||
		fields.Mentions(strings.ReplaceAll(e.Quote, " ", ""), strings.ToLower(ref.To.Kind.Name), "reference", "dependency"))
}
