package engine

import (
	"testing"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

func TestPanicCostsOneAnswer(t *testing.T) {
	pods, s := &object.Type{Kind: object.Pod}, store.New()
	s.Apply(object.Change{Discovery: &object.Discovery{Types: []*object.Type{pods}}})
	for _, name := range []string{"faulty", "sound"} {
		s.Apply(object.Change{Put: &object.Object{Type: pods, Name: name, Deletion: &object.Deletion{}, Finalizers: []object.Finalizer{{Name: name}}}})
	}
	system := rule.System{
		Finalizers: []rule.Finalizer{{Names: []string{"faulty"}, Check: func(*rule.Context) rule.Result { panic("rule") }}},
		Kinds:      map[object.Kind]rule.Kind{object.Pod: {Cautions: func(*rule.Context) []string { panic("cautions") }}},
		Live:       []rule.Live{{Find: func(*query.Reader, string) []*object.Object { panic("search") }}},
	}
	question := answer.Question{Deletions: true, Problems: true, Release: true, Focus: []object.Key{{Kind: object.Pod, Name: "sound"}}}
	d := Diagnose(&Config{Systems: []rule.System{system}, Renderer: &action.Renderer{}}, s, question, time.Unix(0, 0))
	if faulty, sound := d.Deletions[0].Causes[0], d.Deletions[1].Causes[0]; faulty.Title != "A rule failed" || sound.Code != answer.ControllerMissing {
		t.Errorf("the causes are %q and %q", faulty.Title, sound.Title)
	}
	if len(d.BlindSpots) != 1 || d.BlindSpots[0].Reason != object.RuleFailed {
		t.Errorf("the blind spots are %v", d.BlindSpots)
	}
	if len(d.Focus[0].Cautions["sound"]) == 0 {
		t.Error("a check that failed lets the finalizer go without force")
	}
}
