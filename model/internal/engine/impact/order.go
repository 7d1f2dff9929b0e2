package impact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

// fix is one step for the causes of one title.
type fix struct {
	step    answer.Step
	objects []answer.Ref
	has     map[answer.Ref]bool
	// registration is set where the step removes what would point to nothing, which the steps before it may still need.
	registration bool
}

// safeOrder returns the steps that reach the same end without a hang or a break: what a controller has to clean up, then
// what would point to nothing, then the target, and last the CRDs that it leaves. The items must have been reviewed.
func (a *Analysis) safeOrder(items []answer.Item, listed []*member) (order []answer.Step) {
	var first []*object.Object
	var fixes []*fix
	byTitle := map[string]*fix{}
	for _, item := range items {
		for _, cause := range item.Causes {
			if len(cause.Next) == 0 || cause.Actor == answer.Nobody {
				continue
			}
			step := cause.Next[0]
			if step.Role == answer.DeleteFirst {
				first = append(first, a.reader.Store().Get(step.Action.Object.Key()))
				continue
			}
			title := cause.Title + "\n" + step.Text
			if byTitle[title] == nil {
				byTitle[title] = &fix{step: step, has: map[answer.Ref]bool{}, registration: step.Action != nil && item.State == answer.WouldBreak}
				fixes = append(fixes, byTitle[title])
			}
			// A hang is fixed at its cause, and a break at the object that breaks.
			subject := cause.Object
			if item.State == answer.WouldBreak {
				subject = item.Object
			}
			if known := byTitle[title]; !known.has[subject] {
				known.has[subject], known.objects = true, append(known.objects, subject)
			}
		}
	}
	first = slices.Compact(store.Ordered(slices.Values(first)))
	// The cleanup of custom resources may need the built-in objects that the same operator holds.
	builtIn := func(o *object.Object) bool { return o.Type.BuiltIn() }
	first = append(slices.DeleteFunc(slices.Clone(first), builtIn), slices.DeleteFunc(first, func(o *object.Object) bool { return !builtIn(o) })...)
	var others, registrations []answer.Step
	for _, f := range fixes {
		if f.registration {
			registrations = append(registrations, f.step)
		} else {
			f.step.Text = "For " + fields.Some(f.objects, 2) + ": " + strings.ToLower(f.step.Text[:1]) + f.step.Text[1:]
			others = append(others, f.step)
		}
	}
	if len(others) > mostNamed {
		others = append(others[:mostNamed], answer.Step{Text: fmt.Sprintf("Clear the %d other causes in the same way", len(others)-mostNamed)})
	}
	order = slices.Concat(a.protect(listed), others, a.deleteByKind(first), registrations)
	if len(order) == 0 {
		return nil
	}
	return slices.Concat(order, []answer.Step{a.request(len(first) > 0)}, a.deleteDefinitions())
}

// protect is the step that comes before any data is lost.
func (a *Analysis) protect(listed []*member) []answer.Step {
	lost := listed[:max(0, slices.IndexFunc(append(slices.Clip(listed), &member{}), func(m *member) bool { return m.loss == "" }))]
	if len(lost) == 0 {
		return nil
	}
	if len(lost) == 1 && lost[0].protect != nil {
		return []answer.Step{a.now.Render(*lost[0].protect)}
	}
	step := answer.Step{Text: "Save what would be lost with " + fields.Some(lost, 3), OnlyIf: "it is still needed"}
	if slices.ContainsFunc(lost, func(m *member) bool { return m.protect != nil }) {
		step.Text += ", or set each volume and snapshot to Retain"
	}
	return []answer.Step{step}
}

// deleteByKind has one step for each kind. None waits, since the objects may wait for each other.
func (a *Analysis) deleteByKind(objects []*object.Object) (steps []answer.Step) {
	for len(objects) > 0 {
		t := objects[0].Type
		end := slices.IndexFunc(append(slices.Clip(objects), &object.Object{}), func(o *object.Object) bool { return o.Type != t })
		group := objects[:end]
		objects = objects[end:]
		step := action.Step{
			Text: "Delete " + fields.Some(group, 3), OnlyIf: "each object is meant to go, with all that it manages",
			Affects: joinParts("its cleanup runs, and deletes whatever it stands for", follow(a.now, group, "").destruction(), a.reapplied(group...)),
			Undo:    "none; applying them again does not bring data back",
		}
		if len(group) == 1 {
			step.Action = action.Delete(answer.RefTo(group[0]))
		} else {
			step.Command = a.deleteCommand(group)
		}
		steps = append(steps, a.now.Render(step))
	}
	return steps
}

// deleteCommand deletes exactly these objects of one kind. Where no one command can, it lists the kind.
func (a *Analysis) deleteCommand(group []*object.Object) action.Command {
	t := group[0].Type
	at, resource := group[0].Peer(t.Kind, group[0].Namespace, ""), strings.TrimSuffix(t.Resource+"."+t.Group, ".")
	scope := []string{"--all"}
	if at.Namespace != group[len(group)-1].Namespace {
		at.Namespace, scope = "", append(scope, "--all-namespaces")
	}
	if len(scope) > 1 || len(group) > mostNamed {
		if all, complete := a.reader.List(at); complete && len(all) == len(group) {
			return action.KubectlIn(at, slices.Concat([]string{"delete", resource}, scope, []string{"--wait=false"})...)
		}
		return action.KubectlIn(at, slices.Concat([]string{"get", resource}, scope[1:])...)
	}
	words := []string{"delete"}
	for _, o := range group {
		words = append(words, action.Name(o.Key()))
	}
	return action.KubectlIn(at, append(words, "--wait=false")...)
}

// request is the step that the user asked about.
func (a *Analysis) request(afterDeletes bool) answer.Step {
	step := action.Step{Text: "Delete " + a.target.String(), Action: action.Delete(answer.RefTo(a.target)), Affects: a.destruction(), Undo: "none"}
	switch {
	case a.drain:
		command, drained := []string{"drain"}, a.nodes[:1]
		if a.together {
			drained = a.nodes
		}
		for _, node := range drained {
			command = append(command, node.Name)
		}
		command = append(command, "--ignore-daemonsets")
		if a.hasEmptyDir {
			command = append(command, "--delete-emptydir-data")
		}
		step = action.Step{
			Text: "Drain " + fields.Some(a.nodes, 3), Affects: joinParts("its Pods are evicted", a.destruction()), Undo: "uncordon it; the Pods do not move back",
			Command: action.KubectlIn(a.target.Key(), command...),
		}
	case standsIn(a.reader, a.target):
		step.Text, step.Action, step.Command = "Uninstall "+a.target.String(), nil, action.Helm(a.target.Key(), "uninstall", a.target.Name)
	}
	if afterDeletes {
		step.OnlyIf = "the objects that were deleted above are gone"
	}
	return a.now.Render(step)
}

// deleteDefinitions is the last step, for the CRDs whose every object loses its own controller.
func (a *Analysis) deleteDefinitions() (steps []answer.Step) {
	types := map[*object.Type]bool{}
	for o, own := range a.abandoned {
		types[o.Type] = types[o.Type] || own
	}
	var crds []*object.Object
	for t, own := range types {
		all, complete := a.reader.List(object.Key{Cluster: t.Cluster, Kind: t.Kind})
		served := slices.ContainsFunc(all, func(o *object.Object) bool { return !a.abandoned[o] && !a.goes(o.Key()) })
		if crd := a.reader.Store().Get(t.CRD()); own && complete && !served && crd != nil && !a.goes(crd.Key()) && a.byObject[crd] == nil {
			crds = append(crds, crd)
		}
	}
	if crds = store.Ordered(slices.Values(crds)); len(crds) == 0 {
		return nil
	}
	step := action.Step{
		Text: "Delete the operator's CRDs: " + fields.Some(crds, 3), OnlyIf: "no object of these kinds is left, and the operator will not be installed again",
		Affects: "any object of these kinds that is left is deleted, in every namespace", Undo: "none; applying them again does not bring objects back",
	}
	if len(crds) == 1 {
		step.Action = action.Delete(answer.RefTo(crds[0]))
	} else {
		words := []string{"delete", "crd"}
		for _, crd := range crds {
			words = append(words, crd.Name)
		}
		step.Command = action.KubectlIn(crds[0].Key(), words...)
	}
	return []answer.Step{a.now.Render(step)}
}
