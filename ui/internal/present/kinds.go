package present

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// longKind is the length from which a kind is written by its short name, if it has one.
const longKind = 9

func shortKind(item *answer.Item) string {
	if strings.HasSuffix(item.Object.Kind, "WebhookConfiguration") {
		return "webhook"
	}
	if item.Subject != nil && len(item.Object.Kind) >= longKind {
		for _, alias := range item.Subject.Type.Aliases {
			if len(alias) < longKind {
				return alias
			}
		}
	}
	return strings.ToLower(item.Object.Kind)
}

func pluralKind(item *answer.Item) string {
	if item.Subject == nil {
		return item.Object.Kind + "s"
	}
	initials := strings.Map(func(r rune) rune {
		if r < 'A' || r > 'Z' {
			return -1
		}
		return r
	}, item.Object.Kind)
	if len(initials) > 2 && strings.EqualFold(initials, shortKind(item)) {
		return initials + "s"
	}
	return Plural(item.Subject.Type)
}

// Plural is a kind's resource in the kind's letter case, such as "NetworkPolicies".
func Plural(t *object.Type) string {
	same := 0
	for same < min(len(t.Name), len(t.Resource)) && strings.EqualFold(t.Name[same:same+1], t.Resource[same:same+1]) {
		same++
	}
	return t.Name[:same] + t.Resource[same:]
}

func typeOf(item *answer.Item) *object.Type {
	if item.Subject == nil {
		return nil
	}
	return item.Subject.Type
}

// ofKind is the objects of one kind.
type ofKind struct {
	plural string
	refs   []answer.Ref
}

func (k *ofKind) count() string {
	if len(k.refs) == 1 {
		return "1 " + k.refs[0].Kind
	}
	return fmt.Sprintf("%d %s", len(k.refs), k.plural)
}

// String reads "Pod shop/web" or "150 Pods: shop/a, shop/b, shop/c +147".
func (k *ofKind) String() string { return k.some(3) }

func (k *ofKind) some(most int) string {
	if len(k.refs) == 1 {
		return k.refs[0].String()
	}
	names := make([]string, len(k.refs))
	for i, ref := range k.refs[:min(most, len(k.refs))] {
		names[i] = strings.TrimPrefix(ref.String(), ref.Kind+" ")
	}
	return k.count() + ": " + Some(names, most)
}

// byKind sorts objects by kind, in the order in which the kinds first appear.
type byKind []*ofKind

func (t *byKind) add(ref answer.Ref, of *object.Type) {
	for _, k := range slices.Backward(*t) {
		if k.refs[0].Kind == ref.Kind && k.refs[0].APIVersion == ref.APIVersion {
			k.refs = append(k.refs, ref)
			return
		}
	}
	k := &ofKind{ref.Kind + "s", []answer.Ref{ref}}
	if of != nil {
		k.plural = Plural(of)
	}
	*t = append(*t, k)
}

// counts reads "3 Databases, 1 Secret and 12 other objects".
func (t byKind) counts(most int) string {
	var parts []string
	rest := 0
	for i, k := range t {
		if i < most || len(t) == most+1 {
			parts = append(parts, k.count())
		} else {
			rest += len(k.refs)
		}
	}
	if rest > 0 {
		parts = append(parts, Count(rest, "other object"))
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

// KindsOf reads "3 Deployments, 1 Node and 12 other objects", with what weighs most first.
func KindsOf(items []answer.Item) string {
	const most = 6
	var kinds byKind
	for i := range items {
		kinds.add(items[i].Object, typeOf(&items[i]))
	}
	slices.SortStableFunc(kinds, func(a, b *ofKind) int { return len(b.refs)*weight(b.refs[0].Kind) - len(a.refs)*weight(a.refs[0].Kind) })
	return kinds.counts(most)
}
