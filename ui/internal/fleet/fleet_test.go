package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/session"
)

func TestMatch(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/prod-eu"
	contexts := []string{arn, "dev.1", "dev[1]", "devx1", `lab\a`, "prod-us", "prod-us2", "grün"}
	for patterns, want := range map[string][]string{
		"prod-*":          {"prod-us", "prod-us2"},
		"*prod-*":         {arn, "prod-us", "prod-us2"},
		"arn:*eu":         {arn},
		"prod-us":         {"prod-us"},
		"prod-us? gr?n":   {"prod-us2", "grün"},
		"prod-us prod-u*": {"prod-us", "prod-us2"},
		"dev.1 dev[1]":    {"dev.1", "dev[1]"},
		`lab\*`:           {`lab\a`},
		"*":               contexts,
		"prod":            nil,
		"prod-* prdo-*":   nil,
		"":                nil,
	} {
		got, err := Match(strings.Split(patterns, " "), contexts)
		if !slices.Equal(got, want) || want == nil && !strings.Contains(err.Error(), arn) {
			t.Errorf("%q: got %q and %v, want %q", patterns, got, err, want)
		}
	}
}

func TestShortNamesStayDistinct(t *testing.T) {
	for contexts, want := range map[string]string{
		"arn:aws:eks:eu-1:11:cluster/shop gke_acme_us-1_pay team/prod":      "shop pay team/prod",
		"arn:aws:eks:eu-1:11:cluster/shop arn:aws:eks:us-1:11:cluster/shop": "eu-1/shop us-1/shop",
		"gke_a_eu_shop gke_b_eu_shop gke_b_us_shop":                         "a/eu/shop b/eu/shop b/us/shop",
		"gke_a_b_shop gke_b_a_shop":                                         "gke_a_b_shop gke_b_a_shop",
		"gke_a_eu_shop shop":                                                "gke/a/eu/shop shop",
	} {
		if got := strings.Join(ShortNames(strings.Fields(contexts)), " "); got != want {
			t.Errorf("%s: got %s, want %s", contexts, got, want)
		}
	}
}

var widgets = &object.Type{Kind: object.Kind{Group: "example.com", Name: "Widget"}, Version: "v1", Resource: "widgets", Namespaced: true}

// source has one Widget that has been stuck for a while. Its list ends only if it is complete.
type source struct {
	kube.Source
	ahead, stuckFor time.Duration
	complete        bool
}

func (s source) Now() time.Time   { return time.Now().Add(s.ahead) }
func (source) Want([]object.Need) {}

func (s source) Run(_ context.Context, send func([]object.Change)) {
	at, state := s.Now().Add(-s.stuckFor), object.Loading
	if s.complete {
		state = object.Synced
	}
	send([]object.Change{
		{Discovery: &object.Discovery{Types: []*object.Type{widgets}}},
		{Put: &object.Object{
			Type: widgets, Namespace: "a", Name: "w", UID: "w", Body: object.NewBody("{}", ""),
			Finalizers: []object.Finalizer{{Name: "example.com/keep"}}, Deletion: &object.Deletion{Requested: at, Deadline: at},
		}},
		{Coverage: &object.Coverage{Scope: object.Scope{Key: object.Key{Kind: widgets.Kind}}, State: state}},
	})
}

func connect(ctx context.Context, name string) (*session.Session, error) {
	sources := map[string]source{
		"young": {ahead: -5 * time.Hour, stuckFor: time.Hour, complete: true},
		"old":   {stuckFor: 2 * time.Hour, complete: true},
		"slow":  {stuckFor: time.Minute},
	}
	if s, known := sources[name]; known {
		return session.Start(ctx, s, model.Settings{Context: name}), nil
	}
	if name == "silent" {
		<-ctx.Done()
	}
	return nil, errors.New("connection refused")
}

func TestAskWaitsNoLongerThanItMust(t *testing.T) {
	const limit = time.Minute
	for contexts, want := range map[string]struct {
		waits        bool
		items, blind string
	}{
		"young old":          {false, "old young", ""},
		"refusing old":       {false, "old", "refusing:Unreachable"},
		"silent slow young":  {true, "young slow", "silent:Timeout slow:Timeout"},
		"refusing refusing2": {false, "", "refusing:Unreachable refusing2:Unreachable"},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			members, err := Ask(t.Context(), strings.Fields(contexts), connect, answer.Question{Deletions: true}, limit)
			if took := time.Since(began); err != nil || took > limit || (took == limit) != want.waits {
				t.Errorf("%s: %v after %s", contexts, err, took)
			}
			view := Merge(members, time.Now())
			var items, blind []string
			for _, item := range view.Deletions {
				items = append(items, item.Object.Cluster)
			}
			for _, spot := range view.BlindSpots {
				blind = append(blind, spot.Cluster+":"+string(spot.Reason))
			}
			if strings.Join(items, " ") != want.items || strings.Join(blind, " ") != want.blind {
				t.Errorf("%s: items in %q and blind spots %q, want %+v", contexts, items, blind, want)
			}
		})
	}
}

func TestFollowKeepsTrying(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var back atomic.Bool
		f := Follow(t.Context(), []string{"old", "silent"}, func(ctx context.Context, name string) (*session.Session, error) {
			if name == "old" && !back.Load() {
				name = "refusing"
			}
			return connect(ctx, name)
		})
		want := func(states ...State) {
			t.Helper()
			synctest.Wait()
			for i, m := range f.Members() {
				if m.State() != states[i] {
					t.Fatalf("%s is %s, want %s", m.Context, m.State(), states[i])
				}
			}
		}
		want(Down, Connecting)
		time.Sleep(time.Hour)
		want(Down, Down)
		back.Store(true)
		time.Sleep(retryLimit)
		want(Loading, Down)
		f.Members()[0].Session.Ask(answer.Question{Deletions: true, AllKinds: true})
		time.Sleep(time.Second)
		want(Live, Down)
	})
}

// fill gives every list one entry and every reference a name.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[answer.Ref]():
		v.Set(reflect.ValueOf(answer.Ref{Name: "REF"}))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte("{}"))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fill(v.Field(i))
			}
		}
	}
}

func TestEveryReferenceNamesItsCluster(t *testing.T) {
	d := &answer.Diagnosis{}
	fill(reflect.ValueOf(d).Elem())
	encode := func(d *answer.Diagnosis) string {
		data, err := json.Marshal([]any{d.Deletions, d.Problems, d.Remediations, d.Changes})
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	d.Deletions[0].Finalizers[0].Controller.Object = answer.Ref{}
	before := encode(d)
	merged := encode(Merge([]Member{{Context: "prod", View: session.View{Diagnosis: d}}}, time.Now()).Diagnosis)
	if refs, named := strings.Count(before, "REF"), strings.Count(merged, `"cluster":"prod"`); refs == 0 || named != refs {
		t.Errorf("%d of %d references name the cluster:\n%s", named, refs, merged)
	}
	if encode(d) != before {
		t.Error("the member's own view was changed")
	}
}
