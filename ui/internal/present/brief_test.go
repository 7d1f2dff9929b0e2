package present

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

func joined(lines []text.Line) string {
	var all []string
	for _, line := range lines {
		all = append(all, strings.Fields(line.String())...)
	}
	return strings.Join(all, " ")
}

// Thirteen lines of 78 cells are what the Why pane has at 80x24.
func TestBriefFitsAndNeverCutsAPrecondition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(word string, most int) string {
		return strings.TrimSpace(strings.Repeat(word+" ", 1+random.IntN(most)))
	}
	for range 500 {
		cause := &answer.Cause{Summary: words("summary", 40), Confidence: answer.Possible, Evidence: []string{words("evidence", 30)}}
		for i := range 2 + random.IntN(12) {
			cause.Chain = append(cause.Chain, answer.Link{Object: answer.Ref{Kind: "Pod", Name: fmt.Sprint("link-", i)}, WaitsFor: words("waits", 9)})
		}
		for i := range 1 + random.IntN(4) {
			step := answer.Step{Text: words(fmt.Sprint("do", i), 30), OnlyIf: words(fmt.Sprint("if", i), 40), Undo: "kubectl undo"}
			if random.IntN(2) == 0 {
				step.Command = words(fmt.Sprint("run", i), 70)
			}
			cause.Next = append(cause.Next, step)
		}
		lines := Brief{Cause: Alike{cause, 1}, Number: 1, Of: 1, CopyKey: "c"}.Fit(78, 13)
		got, main := joined(lines), cause.Next[0]
		for _, want := range []string{"link-0", fmt.Sprint("link-", len(cause.Chain)-1), cause.Summary, "(possible)", main.Text + ".", main.OnlyIf + "."} {
			if !strings.Contains(got, want) || len(lines) > 13 || strings.Contains(got, "undo") {
				t.Fatalf("want %q, no undo and 13 lines, got %d: %s", want, len(lines), got)
			}
		}
		for i, step := range cause.Next {
			if strings.Contains(got, fmt.Sprint("run", i)) && !strings.Contains(got, step.OnlyIf+".") {
				t.Fatalf("command %d shows without its precondition: %s", i, got)
			}
		}
	}
}

func TestConditionsThatAreFineAreLeftOutBesideACause(t *testing.T) {
	item := &answer.Item{Causes: []answer.Cause{{}}, Conditions: []answer.Condition{
		{Type: "NamespaceDeletionDiscoveryFailure", Status: "False"}, {Type: "NamespaceContentRemaining", Status: "True"},
	}}
	if got := joined(Facts(item, now)); got != "Conditions - NamespaceContentRemaining=True" {
		t.Errorf("got %q", got)
	}
}

func TestGroups(t *testing.T) {
	item := func(kind, name string, titles ...string) answer.Item {
		item := answer.Item{Object: answer.Ref{Kind: kind, Name: name}, State: answer.Stuck}
		for _, title := range titles {
			item.Causes = append(item.Causes, answer.Cause{Title: title, Actor: answer.Operator})
		}
		return item
	}
	var grouper Grouper
	grouper.Add([]answer.Item{
		item("Topic", "a", "topics"), item("Topic", "b", "topics"), item("Topic", "c", "topics", "webhook"),
		item("Pod", "a", "node"), item("Pod", "b", "node"), item("Pod", "c", "node"), item("Namespace", "orders", "node", "node"),
	})
	var got []string
	for _, g := range grouper.Groups() {
		got = append(got, fmt.Sprintf("%s: %s (%s)", g.Title, g.Affects(30), g.Lead.Object))
	}
	want := "node: 3 Pods, namespace/orders (Namespace orders); topics: 3 Topics (Topic a); webhook: topic/c (Topic c)"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestWhatWaitsForAControllerJoinsTheCauseOfItsFailure(t *testing.T) {
	operator, other := answer.Ref{Kind: "Deployment", Name: "operator"}, answer.Ref{Kind: "Deployment", Name: "other"}
	down := func(name string, controller answer.Ref) answer.Item {
		return answer.Item{Object: answer.Ref{Kind: "Namespace", Name: name}, Causes: []answer.Cause{{Code: answer.ControllerDown, Object: controller, Title: controller.Name + " is down"}}}
	}
	var grouper Grouper
	grouper.Add([]answer.Item{down("a", operator), down("b", other), {Object: operator, Causes: []answer.Cause{{Code: answer.OutOfMemory, Object: operator, Title: "memory"}}}})
	if groups := grouper.Groups(); len(groups) != 2 || groups[0].Title != "memory" || len(groups[0].Members) != 2 || groups[0].Lead.Object != operator {
		t.Errorf("got %+v", groups)
	}
}

func TestRankKeepsEveryGroupAndTheWidestInSight(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var groups []*Group
		for i := range 1 + random.IntN(30) {
			harm := 1 + random.IntN(1<<random.IntN(8))
			groups = append(groups, &Group{Title: fmt.Sprint(i), Harm: harm, newHarm: harm * random.IntN(2)})
		}
		widest := slices.MaxFunc(groups, func(a, b *Group) int { return a.Harm - b.Harm }).Harm
		newest := slices.MaxFunc(groups, func(a, b *Group) int { return a.newHarm - b.newHarm }).newHarm
		ranked := Rank(slices.Clone(groups))
		inSight := slices.ContainsFunc(ranked[:min(len(ranked), FirstScreen)], func(g *Group) bool { return g.Harm == widest })
		if !inSight || ranked[0].newHarm != newest || len(ranked) != len(groups) || slices.ContainsFunc(groups, func(g *Group) bool { return !slices.Contains(ranked, g) }) {
			t.Fatalf("got %+v", ranked)
		}
	}
}
