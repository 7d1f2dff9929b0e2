package session

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// loopWith returns a loop that has diagnosed many objects, and that a test drives by hand.
func loopWith(numbered func(int) *object.Object) *loop {
	s := &Session{Source: &source{asked: map[object.Scope]bool{}}, views: make(chan View, 1)}
	l := &loop{Session: s, model: model.New(model.Settings{}), timer: time.NewTimer(time.Hour), rowsTimer: time.NewTimer(time.Hour)}
	l.ask = ask{answer.Question{Deletions: true, Problems: true, Brief: true}, 1}
	first := []object.Change{
		{Discovery: &object.Discovery{Types: []*object.Type{widgets}}},
		{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: widgets.Kind}}, State: object.Synced}},
	}
	for i := range 2 * manyRows {
		first = append(first, object.Change{Put: numbered(i)})
	}
	l.apply(first)
	l.diagnose()
	return l
}

func TestRenewedProblemsAgreeWithAWholeDiagnosis(t *testing.T) {
	began, random := time.Now().Add(-100*time.Hour).Truncate(time.Second), rand.New(rand.NewPCG(1, 2))
	// The first 30 form families of an owner and two parts.
	const inFamilies = 30
	widget := func(i int, failure string) *object.Object {
		name := "w" + strconv.Itoa(i)
		o := &object.Object{Type: widgets, Namespace: "a", Name: name, UID: name, Created: began.Add(time.Duration(i) * time.Minute)}
		if owner := "w" + strconv.Itoa(i-i%3); i < inFamilies && owner != name {
			o.Owners = []object.Owner{{Kind: widgets.Kind, Name: owner, UID: owner}}
		}
		o.ResourceVersion = strconv.Itoa(random.Int())
		o.Body = object.NewBody(fmt.Sprintf(`{"status":{"state":%q}}`, cmp.Or(failure, "Ready")), o.ResourceVersion)
		return o
	}
	l := loopWith(func(i int) *object.Object { return widget(i, "Invalid") })
	rows := func() (rows []string) {
		for _, item := range l.last.Problems {
			for _, cause := range item.Causes {
				rows = append(rows, item.Object.Name+": "+cause.Object.Name+": "+cause.Title)
			}
		}
		slices.Sort(rows)
		return rows
	}
	differed := 0
	for step := range 60 {
		i, before := random.IntN(inFamilies+5), rows()
		change := object.Change{Put: widget(i, []string{"", "Invalid", "Denied"}[random.IntN(3)])}
		if len(change.Put.Owners) > 0 && random.IntN(3) == 0 {
			change = object.Change{Gone: change.Put}
		}
		l.apply([]object.Change{change})
		l.renewRows()
		renewed := rows()
		if !slices.IsSortedFunc(l.last.Problems, func(a, b answer.Item) int { return a.Since.Compare(b.Since) }) {
			t.Fatalf("step %d: the rows are not oldest first", step)
		}
		l.diagnose()
		if whole := rows(); !slices.Equal(renewed, whole) {
			t.Fatalf("step %d, w%d: only renewed: %q", step, i, slices.DeleteFunc(renewed, func(row string) bool { return slices.Contains(whole, row) }))
		}
		if !slices.Equal(before, renewed) {
			differed++
		}
	}
	if differed < 20 {
		t.Errorf("only %d changes changed a row", differed)
	}
}

func TestRenewedRowsAgreeWithAWholeDiagnosis(t *testing.T) {
	began := time.Now().Add(-100 * time.Hour).Truncate(time.Second)
	widget := func(minute int, finalizer string) *object.Object {
		name, at := "w"+strconv.Itoa(minute), began.Add(time.Duration(minute)*time.Minute)
		return &object.Object{
			Type: widgets, Namespace: "a", Name: name, UID: name, Finalizers: []object.Finalizer{{Name: finalizer}},
			Deletion: &object.Deletion{Requested: at, Deadline: at}, Body: object.NewBody("{}", ""),
		}
	}
	l := loopWith(func(i int) *object.Object { return widget(2*i, "example.com/a") })

	rows := func() (rows []string) {
		for _, item := range l.last.Deletions {
			rows = append(rows, item.Object.Name+": "+item.Causes[0].Title)
		}
		return rows
	}
	before := rows()
	l.apply([]object.Change{{Put: widget(7, "example.com/a")}, {Put: widget(10, "example.com/b")}, {Gone: widget(20, "example.com/a")}})
	l.renewRows()
	renewed, gone := rows(), l.last.Gone
	l.diagnose()
	if whole := rows(); !slices.Equal(renewed, whole) || slices.Equal(renewed, before) {
		t.Errorf("renewed: %q\nwhole: %q", renewed[:12], whole[:12])
	}
	if len(gone) != 1 || gone[0].Object.Name != "w20" {
		t.Errorf("gone are %v", gone)
	}
}
