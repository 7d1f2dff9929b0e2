package engine

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/admission"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/internal/store"
	"github.com/holdup/holdup/model/object"
)

// preflight runs the rules on a deletion that has not happened, and lists the objects that it would not end well for.
func (e *Engine) preflight(key object.Key) []answer.Item {
	root, _ := e.reader.Fresh().Get(key)
	if root == nil {
		return nil
	}
	objects, doomed := e.doom(root)
	imagined := newEngine(e.Config, e.reader.Imagine(doomed), 0)
	imagined.root = root
	var items []answer.Item
	for _, o := range objects {
		n := imagined.nodeOf(o)
		if causes := imagined.causesOf(imagined.reach(n)); len(causes) == 0 || inProgress(causes[0]) {
			continue
		}
		item := imagined.itemOf(o)
		if item.State = n.outcome; item.State == "" {
			item.State = answer.WouldHang
		}
		items = append(items, item)
		if o == root && n.outcome == answer.WouldBeRefused && item.Causes[0].Confidence != answer.Possible {
			break // nothing else would be touched
		}
	}
	return items
}

// doom returns all that a deletion takes along, the root first.
func (e *Engine) doom(root *object.Object) ([]*object.Object, map[object.Key]bool) {
	objects, doomed := []*object.Object{root}, map[object.Key]bool{root.Key(): true}
	uids := map[string]bool{root.UID: true}
	r := e.reader.Fresh()
	take := func(o *object.Object) {
		if o != nil && !doomed[o.Key()] {
			doomed[o.Key()], uids[o.UID], objects = true, true, append(objects, o)
		}
	}
	for i := 0; i < len(objects); i++ {
		o := objects[i]
		if cascade := e.kindRule(o.Type).Cascade; cascade != nil {
			e.guard(func() {
				for _, key := range cascade(e.newCase(&node{object: o})) {
					taken, _ := r.Get(key)
					take(taken)
				}
			})
		}
		for _, dependent := range r.Dependents(o) {
			keeps := func(owner object.Owner) bool { return !uids[owner.UID] && !ownerGone(r, dependent, owner) }
			if !slices.ContainsFunc(dependent.Owners, keeps) {
				take(dependent)
			}
		}
	}
	return append(objects[:1:1], store.Ordered(slices.Values(objects[1:]))...), doomed
}

// ownerGone reports whether an owner reference is shown to dangle. A namesake is not the owner.
func ownerGone(r *look.Reader, dependent *object.Object, owner object.Owner) bool {
	found, presence := r.Get(dependent.Peer(owner.Kind, dependent.Namespace, owner.Name))
	// The collector retries an owner of an unknown kind for ever.
	return found != nil && found.UID != owner.UID || presence == answer.Absent && r.Serves(dependent.Type.Cluster, owner.Kind)
}

// admitDelete judges the delete of the case's object. The root's comes first, while every backend is still there.
func (e *Engine) admitDelete(c *Case) admission.Verdict {
	gate := c.Gate()
	switch {
	case c.Object == e.root:
		gate.Reader = c.Imagine(nil)
	case e.root.Type.Kind == object.CRD: // the API server deletes its instances without admission
		return admission.Verdict{}
	}
	verdict := gate.Check(c.Object, admission.Delete, "")
	c.Share(gate.Doubt)
	return verdict
}

// foresee judges the delete request itself, and what the kind's rule says of its outcome.
func (e *Engine) foresee(c *Case, rule KindRule) {
	verdict := e.admitDelete(c)
	for _, cause := range verdict.Blocks {
		c.Refuse(cause)
	}
	if rule.Preflight != nil && !c.Decided() && c.Fill(c.Object) == answer.Found {
		rule.Preflight(c)
	}
	if !c.Decided() {
		for _, cause := range verdict.Suspects {
			c.Refuse(cause)
		}
	}
}
