package store

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/object"
)

// The journal keeps this many edits of one object, and of this many objects. The object edited longest ago goes first.
const (
	maxEdits  = 16
	maxEdited = 2000
)

// Edit is a write to an object's spec or metadata.
type Edit struct {
	At     time.Time
	By     string
	Role   object.WriteRole
	Fields []string
	// Exact is set where every one of the fields is known to have changed. Otherwise one or more of them did.
	Exact bool
	// From and To are the values of one of the Switches.
	From, To string
	Observed bool
}

// Switches are the fields whose values are told. They hold a number, a flag or taints, and so nothing secret.
var Switches = []string{"spec.replicas", "spec.unschedulable", "spec.suspend", "spec.paused", "spec.taints"}

// SwitchValue is the value of one of the Switches, in an object that has its body.
func SwitchValue(o *object.Object, path string) string {
	value := gjson.Get(o.Body.JSON(), path)
	switch {
	case path == "spec.taints":
		var taints []string
		for _, taint := range value.Array() {
			taints = append(taints, taint.Get("key").Str+":"+taint.Get("effect").Str)
		}
		return strings.Join(taints, " ")
	case path == "spec.replicas" && value.Type == gjson.Number:
		return strings.Clone(value.Raw)
	case path == "spec.replicas":
		return ""
	case value.Type == gjson.True:
		return "true"
	}
	return "false"
}

// journal holds, by UID, the edits that were seen, since managedFields keep only the last write of each manager.
type journal struct {
	edits map[string][]Edit
	// order has the UIDs, the one edited longest ago first.
	order []string
}

func editOf(w object.Write) Edit {
	return Edit{At: w.At(), By: w.By(), Role: w.Role(), Fields: w.Fields()}
}

func (e Edit) is(w object.Write) bool {
	return e.By == w.By() && e.At.Equal(w.At()) && e.Role == w.Role()
}

// Edits returns an object's creation and edits, as far as they are known, oldest first.
func (s *Store) Edits(o *object.Object) []Edit {
	edits := slices.Clone(s.journal.edits[o.UID])
	for _, w := range o.Writes {
		if w.Role() != object.StatusReport && !slices.ContainsFunc(edits, func(e Edit) bool { return e.is(w) }) {
			edits = append(edits, editOf(w))
		}
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.At.Compare(b.At) })
	return edits
}

// LastSeenChange is when an edit or a transition of the object was last seen, or zero.
func (s *Store) LastSeenChange(o *object.Object) (at time.Time) {
	if edits := s.journal.edits[o.UID]; len(edits) > 0 {
		at = edits[len(edits)-1].At
	}
	if seen := s.histories[o.Key()]; seen != nil && (*seen)[len(*seen)-1].At.After(at) {
		at = (*seen)[len(*seen)-1].At
	}
	return at
}

// recordEdits reports whether there were any.
func (s *Store) recordEdits(before, after *object.Object, change object.Change) bool {
	seen := slices.Concat(newWrites(before, after, change), switched(before, after, change))
	if len(seen) == 0 || after.UID == "" {
		return false
	}
	for i := range seen {
		seen[i].Observed = !change.Listed
	}
	j := &s.journal
	if j.edits == nil {
		j.edits = map[string][]Edit{}
	}
	all := append(s.Edits(before), seen...)
	if _, known := j.edits[after.UID]; known {
		j.order = slices.DeleteFunc(j.order, func(uid string) bool { return uid == after.UID })
	} else if len(j.order) == maxEdited {
		delete(j.edits, j.order[0])
		j.order = j.order[1:]
	}
	j.edits[after.UID], j.order = slices.Clone(all[max(0, len(all)-maxEdits):]), append(j.order, after.UID)
	return true
}

func newWrites(before, after *object.Object, change object.Change) (edits []Edit) {
	var scaler string
	newScaler := false
	for _, w := range after.Writes {
		if w.Role() == object.Scaling && w.At().IsZero() {
			scaler, newScaler = w.By(), !slices.Contains(before.Writes, w)
			continue
		}
		// An entry that only loses a field to another manager keeps its time.
		earlier := slices.IndexFunc(before.Writes, func(old object.Write) bool { return old.By() == w.By() && old.Role() == w.Role() })
		if w.Role() != object.Edit && w.Role() != object.Scaling || earlier >= 0 && before.Writes[earlier].At().Equal(w.At()) {
			continue
		}
		edit := editOf(w)
		if earlier >= 0 {
			owned := before.Writes[earlier].Fields()
			if gained := slices.DeleteFunc(w.Fields(), func(path string) bool { return slices.Contains(owned, path) }); len(gained) > 0 {
				edit.Fields = gained
			}
		} else {
			// A manager that creates an object, and later edits it, owns all of it.
			edit.Exact = len(before.Writes) > 0 && !slices.ContainsFunc(before.Writes, func(old object.Write) bool { return old.By() == w.By() })
		}
		edits = append(edits, edit)
	}
	// A deletion raises the generation too.
	if len(edits) > 0 || after.Generation <= before.Generation || before.Generation == 0 || after.Deletion != nil || after.Type.Kind == object.Pod {
		return edits
	}
	// The spec changed, and no entry has a new time: it was scaled, or a field was removed.
	sameEdits := !slices.ContainsFunc(before.Writes, func(w object.Write) bool { return w.Role() == object.Edit && !slices.Contains(after.Writes, w) })
	if scaler != "" && (newScaler || sameEdits) {
		return []Edit{{At: seconds(change.At), By: scaler, Role: object.Scaling}}
	}
	return []Edit{{At: seconds(change.At), Role: object.Edit, Fields: []string{"spec"}}}
}

func switched(before, after *object.Object, change object.Change) (edits []Edit) {
	if before.Body == nil || after.Body == nil || after.Type.Kind == object.Pod || before.Body.JSON() == after.Body.JSON() {
		return nil
	}
	for _, path := range Switches {
		from, to := SwitchValue(before, path), SwitchValue(after, path)
		if from == to {
			continue
		}
		edit := Edit{At: seconds(change.At), Role: object.Edit, Fields: []string{path}, Exact: true, From: from, To: to}
		for _, w := range after.Writes {
			if w.Role() == object.Scaling && path == "spec.replicas" || w.Role() == object.Edit && slices.Contains(w.Fields(), path) {
				edit.By = cmp.Or(edit.By, w.By())
			}
		}
		edits = append(edits, edit)
	}
	return edits
}
