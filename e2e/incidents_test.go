package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/e2e/internal/controlplane"
	"github.com/holdup/holdup/e2e/internal/stage"
	"github.com/holdup/holdup/model/answer"
)

// TestIncidents stages every incident in one cluster. Until the manual's examples, it only reads.
func TestIncidents(t *testing.T) {
	staged := privateCluster(t, controlplane.Options{Context: homeContext, WithScheduler: true})
	expectations, err := staged.Stage(stage.Names()...)
	must(t, err)

	t.Run("every code and state is staged", func(t *testing.T) { testCoverage(t, slices.Concat(slices.Collect(maps.Values(expectations))...)) })
	t.Run("answers", func(t *testing.T) { testAnswers(staged.bench(t), expectations) })
	t.Run("lists", func(t *testing.T) { testLists(staged.bench(t)) })
	t.Run("a complete dump agrees", func(t *testing.T) { testDumpAgrees(staged.bench(t)) })
	t.Run("a recording agrees", func(t *testing.T) { testRecordingAgrees(staged.bench(t)) })
	t.Run("only reads are sent", func(t *testing.T) { testOnlyReads(staged.bench(t)) })
	t.Run("an access proxy hides only Secrets", func(t *testing.T) { testThroughAnAccessProxy(staged.bench(t)) })
	t.Run("the manual's examples run", func(t *testing.T) { testExamples(staged.bench(t)) })
}

func testCoverage(t *testing.T, expectations []stage.Expectation) {
	// TestDisruptions stages two that hold every namespace, and TestFullVolumes one that no list shows.
	hits := []answer.Code{answer.APIServiceUnavailable, answer.ConversionWebhookUnavailable, answer.VolumeFull}
	// TestHungEtcdIsNamed sees this one come and go.
	misses := []answer.Code{answer.ControlPlaneFailing}
	hits = append(hits, misses...)
	var states []answer.RemediationState
	for _, expected := range expectations {
		hits, misses = append(hits, expected.Cause.Code), append(misses, expected.NearMisses...)
		states = append(states, expected.Remediation)
	}
	for _, code := range answer.Codes() {
		if !slices.Contains(hits, code) || !slices.Contains(misses, code) {
			t.Errorf("%s lacks an incident or a near miss", code)
		}
	}
	for _, state := range []answer.RemediationState{
		answer.SoonMatching, answer.Kept, answer.Withheld, answer.Remediating, answer.Exhausted, answer.Recovering, answer.NodeGone,
	} {
		if !slices.Contains(states, state) {
			t.Errorf("no node is in state %s", state)
		}
	}
}

func testAnswers(b *bench, expectations map[string][]stage.Expectation) {
	outputs := map[string]*job{}
	for _, name := range stage.Names() {
		b.t.Run(name, func(t *testing.T) {
			for _, expected := range expectations[name] {
				call := strings.Join(expected.Arguments(), " ")
				if outputs[call] == nil {
					outputs[call] = b.start(expected.Arguments()...)
				}
				answered := outputs[call]
				answered.t = t
				if err := expected.Check(answered.exits(exitDone).stdout.String()); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func testLists(b *bench) {
	t := b.t
	all := ask[answer.Item](b.user, stage.ListStuck...)
	if len(all.BlindSpots) > 0 {
		t.Errorf("an administrator has blind spots: %+v", all.BlindSpots)
	}
	for _, item := range all.Items {
		if len(item.Causes) == 0 || item.Object.Cluster != "" || item.DeletionRequestedAt.IsZero() {
			t.Errorf("%s lacks a cause or a time, or names a cluster", item.Object)
		}
		for _, cause := range item.Causes {
			if cause.Summary == "" || len(cause.Chain) == 0 || cause.Chain[0].Object.String() != item.Object.String() || cause.Provisional {
				t.Errorf("%s has an unfinished cause: %+v", item.Object, cause)
			}
			if cause.Code == answer.ControllerMissing && cause.Confidence == answer.Certain {
				t.Errorf("%s: the controller may run outside the cluster", item.Object)
			}
		}
	}

	replica, claim := stage.Pod.In("storefront", "catalog-4kx9d"), "export-scratch"
	b.expect(stage.Expectation{
		Command: with(stage.ListStuck, "-n", replica.Namespace), Object: replica, Hides: []string{claim},
		Cause: stage.Cause{Code: answer.NodeUnreachable, Object: stage.Node.Named("worker-7")},
	}, stage.Expectation{
		Command: with(stage.ListStuck, "--cause", string(answer.NodeUnreachable)), Object: replica, Hides: []string{claim},
	})
	for _, command := range [][]string{stage.ListStuck, with(stage.ListStuck, "-o", "wide"), {"--older-than", "0s", "-o", "wide"}, {"report", "--older-than", "0s", "-o", "wide"}} {
		output := b.run(command...)
		wantText(t, output, replica.Name, claim, "worker-7")
		wantNoText(t, output, "\x1b")
	}
	var fromYAML document[answer.Item]
	must(t, yaml.Unmarshal([]byte(b.run(with(stage.ListStuck, "-o", "yaml")...)), &fromYAML))
	if len(fromYAML.Items) != len(all.Items) {
		t.Errorf("YAML has %d items, and JSON %d", len(fromYAML.Items), len(all.Items))
	}
	for _, list := range [][]string{stage.ListStuck, stage.ListProblems} {
		b.start(with(list, "--exit-code")...).exits(exitFindings)
	}
}
