package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/object"
)

// member is an object that goes.
type member struct {
	*object.Object
	// by takes it along, and is nil for what is asked for. how is the reason, up to the name of by.
	by  *object.Object
	how string
	// afterwards is set where it goes only once the rest no longer needs it.
	afterwards bool
	loss       string
	protect    *action.Step
	// keptWhile are objects of which one that stays prevents the loss.
	keptWhile []*object.Object
}

func (m *member) reason() string {
	if m.by == nil {
		return m.how
	}
	return m.how + " " + m.by.String()
}

// cascade is all that a deletion takes along.
type cascade struct {
	engine  Engine
	reader  *query.Reader
	members []*member
	byKey   map[object.Key]*member
	uids    map[string]bool
	kinds   map[object.Kind]bool

	// late are members that are followed once all others have been.
	late []*member
	// unreadable are listed in an inventory, and cannot be looked up.
	unreadable []answer.Deleted
	elsewhere  []remote
	keeps      []rule.Kept
	// unknownCleanups are the finalizers, and the custom kinds without one, of which nothing shows what they destroy.
	unknownCleanups map[string]bool
	unchecked       []string
}

// remote is what an object deletes in a cluster that is not visible.
type remote struct {
	by      *object.Object
	objects []answer.Ref
}

// follow returns the cascade of some objects. Its cost is linear in what it finds.
func follow(e Engine, roots []*object.Object, how string) *cascade {
	c := &cascade{
		engine: e, reader: e.Context(nil).Reader,
		byKey: map[object.Key]*member{}, uids: map[string]bool{}, kinds: map[object.Kind]bool{}, unknownCleanups: map[string]bool{},
	}
	for _, root := range roots {
		c.take(&member{Object: root, how: how})
	}
	for at := 0; at < len(c.members) || len(c.late) > 0; {
		if at == len(c.members) {
			for _, m := range c.late {
				c.take(m)
			}
			c.late = nil
			continue
		}
		m := c.members[at]
		at++
		c.followEffects(m)
		c.followDependents(m)
	}
	for _, m := range c.members {
		if slices.ContainsFunc(m.keptWhile, func(o *object.Object) bool { return !c.goes(o.Key()) }) {
			m.loss = ""
		}
	}
	return c
}

func (c *cascade) take(m *member) {
	if c.byKey[m.Key()] == nil {
		c.byKey[m.Key()], c.uids[m.UID], c.kinds[m.Type.Kind], c.members = m, true, true, append(c.members, m)
	}
}

func (c *cascade) goes(key object.Key) bool { return c.byKey[key] != nil }

// takesAny reports whether an object of one of the kinds goes.
func (c *cascade) takesAny(kinds ...object.Kind) bool {
	return slices.ContainsFunc(kinds, func(kind object.Kind) bool { return c.kinds[kind] })
}

func (c *cascade) followEffects(m *member) {
	var about *rule.Context
	noLoss, known := false, m.Type.BuiltIn()
	for _, effect := range c.engine.Effects() {
		if effect.Delete == nil || !effect.Applies(m.Object) {
			continue
		}
		about = cmp.Or(about, c.engine.Context(m.Object))
		about.Keeps(effect.Reads, m.Object)
		result := effect.Delete(about)
		c.takeAll(m, result.Deletes, effect.How, false)
		c.takeAll(m, result.Afterwards, effect.How, true)
		if len(result.Elsewhere) > 0 {
			c.elsewhere = append(c.elsewhere, remote{m.Object, result.Elsewhere})
		}
		c.keeps, c.unchecked, known = append(c.keeps, result.Keeps...), append(c.unchecked, result.Unchecked...), true
		m.loss, m.protect, noLoss = cmp.Or(m.loss, result.Loss), cmp.Or(m.protect, result.Protect), noLoss || result.NoLoss && len(result.While) == 0
		m.keptWhile = append(m.keptWhile, result.While...)
	}
	for _, f := range m.Finalizers {
		about = cmp.Or(about, c.engine.Context(m.Object))
		about.Finalizer, about.Entry = f.Name, c.engine.Entry(f.Name, m.Type)
		if entry := about.Entry; !entry.DestroysChecked && entry.Destroys == "" && !entry.Balancer {
			c.unknownCleanups[f.Name] = true
		}
		known = known || about.Entry.Runs != catalog.ControllerManager
		c.takeAll(m, rule.Deletes(finalizer.Deletes(about)).Deletes, "is deleted by the controller of", false)
		if m.loss == "" && !noLoss {
			m.loss = finalizer.Destroys(about)
		}
	}
	// An operator needs no finalizer to act on a delete, and may delete what it does not own.
	if !known && !c.engine.Entry("", m.Type).DestroysChecked {
		c.unknownCleanups[m.Type.Resource+"."+m.Type.Group] = true
	}
	if about != nil {
		c.reader.AddGaps(about.Gaps)
	}
}

func (c *cascade) takeAll(by *member, keys []object.Key, how string, afterwards bool) {
	for _, key := range keys {
		o, presence := c.reader.Get(key)
		m := &member{Object: o, by: by.Object, how: how, afterwards: afterwards || by.afterwards}
		switch {
		case presence == answer.Unreadable && key.Kind != fields.Endpoints: // whether a Service has Endpoints is a guess
			c.unreadable = append(c.unreadable, answer.Deleted{Object: c.reader.Ref(key), Reason: m.reason() + ", and cannot be read"})
		case o == nil:
		case afterwards:
			c.late = append(c.late, m)
		default:
			c.take(m)
		}
	}
}

const ownedBy = "is owned by"

func (c *cascade) followDependents(m *member) {
	if standsIn(c.reader, m.Object) {
		return
	}
	for _, dependent := range relation.Dependents(c.reader, m.Object) {
		keeps := func(owner object.Owner) bool { return !c.uids[owner.UID] && !ownerGone(c.reader, dependent, owner) }
		switch {
		// A delete that states a policy, as kubectl's and every controller's does, drops the finalizer. The collector keeps it.
		case m.Holds(metav1.FinalizerOrphanDependents) && (m.Deletion != nil || m.how == ownedBy):
			c.keeps = append(c.keeps, rule.Kept{Object: dependent, Why: m.String() + " has the finalizer orphan"})
		case slices.ContainsFunc(dependent.Owners, keeps):
			c.keeps = append(c.keeps, rule.Kept{Object: dependent, Why: "it has another owner"})
		default:
			c.take(&member{Object: dependent, by: m.Object, how: ownedBy, afterwards: m.afterwards})
		}
	}
}

// ownerGone reports whether an owner is shown not to exist. The collector retries an owner of an unknown kind for ever.
func ownerGone(r *query.Reader, dependent *object.Object, owner object.Owner) bool {
	_, presence := relation.Owner(r, dependent, owner)
	return presence == answer.Absent && r.Serves(dependent.Type.Cluster, owner.Kind)
}

// replaced reports whether an owner that stays makes another object in place of one that goes.
func (c *cascade) replaced(o *object.Object) bool {
	return slices.ContainsFunc(o.Owners, func(reference object.Owner) bool {
		if reference.Secondary && !workload.MakesPods(reference.Kind) && o.Type.Kind == object.Pod {
			return false
		}
		owner, presence := relation.Owner(c.reader, o, reference)
		if owner == nil {
			return presence != answer.Absent
		}
		// A Deployment makes its ReplicaSet again.
		return !c.goes(owner.Key()) && owner.Deletion == nil || owner.Type.Kind == fields.ReplicaSet && o.Type.Kind == object.Pod && c.replaced(owner)
	})
}

// weighty are the built-in kinds that a reader wants to see first.
var weighty = []object.Kind{object.Namespace, object.CRD, fields.Claim, fields.StatefulSet, fields.Deployment, fields.DaemonSet}

// listed returns what goes, for a reader: data loss first, then the weighty kinds, then custom ones. Events are left out.
func (c *cascade) listed() []*member {
	rank := func(m *member) int {
		switch {
		case m.loss != "":
			return len(weighty) + 1
		case !m.Type.BuiltIn():
			return 0
		case slices.Contains(weighty, m.Type.Kind):
			return len(weighty) - slices.Index(weighty, m.Type.Kind)
		}
		return -1
	}
	members := slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m.Type.Name == object.Event.Name && m.Type.BuiltIn() && m.by != nil })
	members = slices.DeleteFunc(members, func(m *member) bool { return standsIn(c.reader, m.Object) })
	slices.SortFunc(members, func(a, b *member) int {
		if order := rank(b) - rank(a); order != 0 {
			return order
		}
		return a.Key().Compare(b.Key())
	})
	return members
}

// mostNamed bounds the objects that one sentence names.
const mostNamed = 8

// destruction says what goes besides the objects that are asked for, and what is lost. It is empty if that is nothing.
func (c *cascade) destruction() string {
	var lost, others []*member
	for _, m := range c.listed() {
		if m.loss != "" {
			lost = append(lost, m)
		} else if m.by != nil {
			others = append(others, m)
		}
	}
	var parts []string
	if len(lost) > 0 {
		parts = append(parts, fmt.Sprintf("DATA IS LOST with %s (%s)", fields.Some(lost, mostNamed), lost[0].loss))
	}
	if len(others) > 0 {
		parts = append(parts, "it also deletes "+fields.Some(others, mostNamed))
	}
	var unseen []answer.Ref
	for _, deleted := range c.unreadable {
		unseen = append(unseen, deleted.Object)
	}
	for _, r := range c.elsewhere {
		unseen = append(unseen, r.objects...)
	}
	if len(unseen) > 0 {
		parts = append(parts, "it also deletes, where they are not visible, "+fields.Some(unseen, mostNamed))
	}
	return strings.Join(parts, "; ")
}
