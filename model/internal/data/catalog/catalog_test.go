package catalog

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests. The command line can still set another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		`[{finalizers: [a], waitFor: b}]`:           "waitFor not found",
		`[{finalizers: [a]}, {controller: b}]`:      "entry 2: finalizers is empty",
		`[{finalizers: ["a["]}]`:                    "no valid pattern",
		`[{finalizers: [a], runs: cloud}]`:          `runs is "cloud"`,
		`[{finalizers: [a], pausedBy: [{}]}]`:       "pausedBy",
		`[{finalizers: [a], needs: [{kind: B}]}]`:   "namedAt",
		`[{finalizers: [a], usedBy: [{label: b}]}]`: "usedBy",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestParseReadsBackWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-z0-9*./-]{1,12}`), 1, 3).Draw(t, "names")
		phrase := rapid.StringMatching(`[ -~]{0,30}`).Draw(t, "phrase")
		text, err := yaml.Marshal(Catalog{{Finalizers: names, WaitsFor: phrase}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := Parse(text)
		if err != nil || len(got) != 1 || !slices.Equal(got[0].Finalizers, names) || got[0].WaitsFor != phrase {
			t.Fatalf("%s gave %+v, %v", text, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("[{finalizers: [a/*], kinds: [B.c], pausedBy: [{label: d}]}]")
	f.Add("- &a {finalizers: [a]}\n- <<: *a\n  runs: outside")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse([]byte(text))
		if err != nil {
			return
		}
		written, err := yaml.Marshal(entries)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(written)
		sameNames := func(a, b Entry) bool { return slices.Equal(a.Finalizers, b.Finalizers) }
		if err != nil || !slices.EqualFunc(entries, again, sameNames) {
			t.Errorf("%q was accepted, but reads back as %+v, %v", text, again, err)
		}
	})
}
