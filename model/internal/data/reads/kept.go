package reads

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/object"
)

// unlistedKinds is the entry of a version 1 recording for the kinds that have none of their own.
const unlistedKinds = ""

// Kept is the set in the form that a recording stores.
func (s Set) Kept() *object.Kept {
	kept := &object.Kept{Fields: map[string][]string{}}
	for _, read := range s {
		if kinds := string(read.Kinds); len(read.Paths) > 0 {
			kept.Fields[kinds] = append(kept.Fields[kinds], read.Paths...)
		}
		kept.Annotations = append(kept.Annotations, read.Annotations...)
	}
	for kinds, paths := range kept.Fields {
		kept.Fields[kinds] = distinct(paths)
	}
	kept.Annotations = distinct(kept.Annotations)
	return kept
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// Dropped returns what the set reads of a kind, and a recording does not hold.
func (s Set) Dropped(kept *object.Kept, kind object.Kind) (dropped []string) {
	var held [][]string
	_, listed := kept.Fields[string(KindsOf(kind))]
	for kinds, paths := range kept.Fields {
		if Kinds(kinds).Match(kind) || kinds == unlistedKinds && !listed {
			for _, path := range paths {
				held = append(held, Split(path))
			}
		}
	}
	for _, path := range s.PathsOf(kind) {
		if wanted := Split(path); !slices.ContainsFunc(held, func(parts []string) bool { return covers(parts, wanted) }) {
			dropped = append(dropped, path)
		}
	}
	for _, read := range s {
		for _, key := range read.Annotations {
			if !MatchAnnotation(kept.Annotations, key) {
				dropped = append(dropped, "the annotation "+key)
			}
		}
	}
	return dropped
}

// covers reports whether keeping one path keeps all that another names.
func covers(kept, wanted []string) bool {
	switch {
	case len(kept) == 0:
		return true
	case len(wanted) == 0:
		return false
	case kept[0] == "**":
		return covers(kept[1:], wanted) || covers(kept, wanted[1:])
	}
	return wanted[0] != "**" && MatchPart(kept[0], wanted[0]) && covers(kept[1:], wanted[1:])
}

// Literal is the path to keep for a field that a user names. Their paths may index or search a list, so it ends there.
func Literal(path string) string {
	var plain []string
	for _, part := range Split(path) {
		if strings.ContainsAny(part, "*?#@|,()\\") || strings.Trim(part, "0123456789") == "" {
			break
		}
		plain = append(plain, strings.ReplaceAll(part, ".", `\.`))
	}
	return strings.Join(plain, ".")
}
