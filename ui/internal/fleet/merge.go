package fleet

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/session"
)

// Overview is what holds for the fleet as a whole: its blind spots, kinds and counts. It lists no objects.
func Overview(members []Member, now time.Time) session.View {
	view := session.View{Diagnosis: &answer.Diagnosis{ObservedAt: now, NamespaceAbsent: true, NamespaceUnknown: true}}
	// A cluster that is missing as a whole matters more than any one kind, so it comes first.
	var whole, partial []answer.BlindSpot
	served := map[object.Kind]bool{}
	for _, m := range members {
		if m.Failure != nil {
			whole = append(whole, *m.Failure)
		}
		for _, spot := range m.View.BlindSpots {
			if spot.Cluster = cmp.Or(spot.Cluster, m.Context); spot.Reason.Outage() {
				whole = append(whole, spot)
			} else {
				partial = append(partial, spot)
			}
		}
		for _, t := range m.View.Types {
			if !served[t.Kind] {
				served[t.Kind], view.Types = true, append(view.Types, t)
			}
		}
		if m.Observed() {
			view.Question = m.View.Question
		}
		view.InTime, view.TooYoung, view.YoungDeletions = view.InTime+m.View.InTime, view.TooYoung+m.View.TooYoung, view.YoungDeletions+m.View.YoungDeletions
		view.NamespaceUnknown = view.NamespaceUnknown && m.View.NamespaceUnknown
		view.Pending = view.Pending || m.Awaited()
		view.MoreChanges = view.MoreChanges || m.View.MoreChanges
		view.NamespaceAbsent = view.NamespaceAbsent && m.View.NamespaceAbsent
	}
	view.BlindSpots, view.Settled = slices.Concat(whole, partial), !view.Pending
	return view
}

// Merge adds the members' lists to their Overview, with the context in every reference. Ages decide the order, since
// times from different clocks cannot be compared.
func Merge(members []Member, now time.Time) session.View {
	view := Overview(members, now)
	clocks := map[string]time.Time{}
	for _, m := range members {
		clocks[m.Context] = m.View.ObservedAt
		view.Deletions = append(view.Deletions, inCluster(m.Context, m.View.Deletions)...)
		view.Problems = append(view.Problems, inCluster(m.Context, m.View.Problems)...)
		view.Remediations = append(view.Remediations, inCluster(m.Context, m.View.Remediations)...)
		view.Changes = append(view.Changes, inCluster(m.Context, m.View.Changes)...)
	}
	age := func(of answer.Ref, since time.Time) time.Duration { return clocks[of.Cluster].Sub(since) }
	oldestFirst := func(a, b answer.Item) int { return cmp.Compare(age(b.Object, b.Since), age(a.Object, a.Since)) }
	slices.SortStableFunc(view.Deletions, oldestFirst)
	slices.SortStableFunc(view.Problems, oldestFirst)
	slices.SortStableFunc(view.Changes, func(a, b answer.Timeline) int {
		return cmp.Compare(age(a.Object, a.Headline().At), age(b.Object, b.Headline().At))
	})
	return view
}

// inCluster copies answers, and names the cluster in each reference that their JSON has. It goes by reflection so that
// a reference that is added to an answer cannot be missed.
func inCluster[T any](name string, answers []T) []T {
	qualify(reflect.ValueOf(&answers).Elem(), name)
	return answers
}

// qualify replaces what a value shares with others by a copy before it changes it.
func qualify(v reflect.Value, name string) {
	if ref, is := reflect.TypeAssert[*answer.Ref](v.Addr()); is {
		if *ref != (answer.Ref{}) {
			ref.Cluster = cmp.Or(ref.Cluster, name)
		}
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("json") != "-" {
				qualify(v.Field(i), name)
			}
		}
	case kind == reflect.Pointer && !v.IsNil():
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		v.Set(own)
		qualify(own.Elem(), name)
	case kind == reflect.Slice && v.Len() > 0:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			qualify(v.Index(i), name)
		}
	}
}
