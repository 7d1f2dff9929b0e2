package intake

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/internal/data/reads"
)

// TestMain seeds the property tests. The flag -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "3"); err != nil {
		panic(err)
	}
	m.Run()
}

var fieldNames = rapid.SampledFrom([]string{"a", "b", "aRef", "bRef"})

// drawDocument returns JSON in which each leaf is a string that spells its own path.
func drawDocument(t *rapid.T, path []string, leaves *[][]string) string {
	if len(path) == 4 || len(path) > 0 && rapid.Bool().Draw(t, "leaf") {
		*leaves = append(*leaves, slices.Clone(path))
		return strconv.Quote("(" + strings.Join(path, ".") + ")")
	}
	var members []string
	for _, name := range rapid.SliceOfNDistinct(fieldNames, 1, 3, rapid.ID).Draw(t, "names") {
		value := drawDocument(t, append(path, name), leaves)
		if rapid.Bool().Draw(t, "list") {
			value = "[" + value + "]"
		}
		members = append(members, strconv.Quote(name)+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// selects is the plain meaning of a path.
func selects(pattern, leaf []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(leaf) == 0:
		return false
	case pattern[0] == anyDepth:
		return selects(pattern[1:], leaf) || selects(pattern, leaf[1:])
	}
	return reads.MatchPart(pattern[0], leaf[0]) && selects(pattern[1:], leaf[1:])
}

func TestShapesKeepWhatPathsSelect(t *testing.T) {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "aRef", "*Ref", "**.a", "**.*Ref"}), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		var paths []string
		for _, path := range rapid.SliceOfN(parts, 1, 3).Draw(t, "paths") {
			paths = append(paths, "a."+strings.Join(path, "."))
		}
		var leaves [][]string
		kept := string(compile(paths).prune(nil, gjson.Parse(drawDocument(t, nil, &leaves)), strings.Clone))
		if !gjson.Valid(kept) {
			t.Fatalf("%q keep %s, which is no JSON", paths, kept)
		}
		for _, leaf := range leaves {
			want := slices.ContainsFunc(paths, func(path string) bool { return selects(reads.Split(path), leaf) })
			// A reference that is a plain name may be kept where its fields were declared.
			if got := strings.Contains(kept, "("+strings.Join(leaf, ".")+")"); want && !got ||
				got && !want && !strings.HasSuffix(leaf[len(leaf)-1], "Ref") {
				t.Fatalf("%q keep %s, and %q should be kept: %t", paths, kept, leaf, want)
			}
		}
	})
}
