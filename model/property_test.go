package model_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fixture"
)

// waitGraph is ConfigMaps in foreground deletion that own each other at random. Each also owns one leaf, a stuck
// object whose cause is known.
type waitGraph struct {
	waitsFor  [][]int
	leafCause []string
	documents []string
}

func member(i int) string { return "member-" + strconv.Itoa(i) }

func drawGraph(t *rapid.T) waitGraph {
	size := rapid.IntRange(1, 6).Draw(t, "size")
	g := waitGraph{waitsFor: make([][]int, size), documents: []string{node("dead", "Unknown"), node("well", "True")}}
	g.documents = slices.AppendSeq(g.documents, strings.SplitAfterSeq(operator{name: "db", replicas: "0", lease: "db.example.com", renewed: "@-2h"}.String(), "---\n"))
	for i := range size {
		var owners []string
		for _, owner := range rapid.SliceOfNDistinct(rapid.IntRange(0, size-1), 0, min(size, 2), rapid.ID).Draw(t, "owners") {
			owners, g.waitsFor[owner] = append(owners, member(owner)), append(g.waitsFor[owner], i)
		}
		leaf, owned := "leaf-"+strconv.Itoa(i), ", "+ownedBy("ConfigMap", member(i))
		choice := rapid.SampledFrom([][2]string{
			{pod(leaf, pastGrace+owned, "nodeName: dead"), "NodeUnreachable Node dead"},
			{pod(leaf, pastGrace+owned, "nodeName: well"), "KubeletNotConfirming Node well"},
			{doc("db.example.com/v1", "Database", "shop/"+leaf, heldBy(cleanup)+owned, ""), "ControllerDown Deployment ops/db"},
			{configMap(leaf, heldBy("example.org/hold")+owned), "ControllerMissing ConfigMap shop/" + leaf},
		}).Draw(t, "leaf")
		g.documents = append(g.documents, choice[0], configMap(member(i), heldBy("foregroundDeletion")+", "+ownedBy("ConfigMap", owners...)))
		g.leafCause = append(g.leafCause, choice[1])
	}
	return g
}

// reachable holds the members at least one wait away.
func (g waitGraph) reachable(from int) map[int]bool {
	reached := map[int]bool{}
	for queue := slices.Clone(g.waitsFor[from]); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]], queue = true, append(queue, g.waitsFor[queue[0]]...)
		}
	}
	return reached
}

func (g waitGraph) expectedCauses(from int) []string {
	causes := map[string]bool{g.leafCause[from]: true}
	for i := range g.reachable(from) {
		causes[g.leafCause[i]] = true
		for first := range i + 1 {
			if g.reachable(i)[first] && g.reachable(first)[i] {
				causes["Cycle ConfigMap shop/"+member(first)] = true
				break
			}
		}
	}
	return slices.Sorted(maps.Keys(causes))
}

func TestCausesAreWhatTheWaitsReach(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		g := drawGraph(r)
		items := fixture.New(t, model.Settings{}, g.documents...).Ask(overdue).Deletions
		for i := range g.waitsFor {
			name := "ConfigMap shop/" + member(i)
			if got, want := slices.Sorted(slices.Values(fixture.Causes(items, name))), g.expectedCauses(i); !slices.Equal(got, want) {
				r.Fatalf("%s has the causes %q, want %q", name, got, want)
			}
			for _, cause := range fixture.Item(items, name).Causes {
				if cause.Chain[0].Object.String() != name || cause.Chain[len(cause.Chain)-1].Object != cause.Object {
					r.Fatalf("the chain %v does not lead from %s to %s", cause.Chain, name, cause.Object)
				}
			}
		}
	})
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		answerTo := func(documents []string) string {
			text, err := json.Marshal(fixture.New(t, model.Settings{}, documents...).Ask(overdue).Deletions)
			if err != nil {
				r.Fatal(err)
			}
			return string(text)
		}
		documents := drawGraph(r).documents
		if first, second := answerTo(documents), answerTo(rapid.Permutation(documents).Draw(r, "order")); first != second {
			r.Fatalf("two orders give\n%s\n%s", first, second)
		}
	})
}

func TestBlindnessNeverAddsCertainty(t *testing.T) {
	confidences := func(d *answer.Diagnosis) map[string]answer.Confidence {
		all := map[string]answer.Confidence{}
		for _, item := range d.Deletions {
			for _, cause := range item.Causes {
				all[fmt.Sprint(item.Object, cause.Code, cause.Object)] = cause.Confidence
			}
		}
		return all
	}
	rapid.Check(t, func(r *rapid.T) {
		cluster := fixture.New(t, model.Settings{}, drawGraph(r).documents...)
		before := cluster.Ask(overdue)
		hidden := rapid.SampledFrom(before.Types).Draw(r, "hidden")
		cluster.Forbid(hidden.APIVersion(), hidden.Name, hidden.Namespaced)
		after, was := cluster.Ask(overdue), confidences(before)
		for claim, confidence := range confidences(after) {
			// A cause that full sight did not give may be no more than a guess.
			limit, known := was[claim]
			if !known {
				limit = answer.Possible
			}
			if confidence.AtMost(limit) != confidence {
				r.Fatalf("without %s, %s is %s, above %s", hidden.Resource, claim, confidence, limit)
			}
		}
		if !slices.ContainsFunc(after.BlindSpots, func(spot answer.BlindSpot) bool { return spot.Resource == hidden.Resource }) {
			r.Fatalf("%s is no blind spot", hidden.Resource)
		}
	})
}
