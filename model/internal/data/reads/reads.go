// Package reads is how code declares the parts of objects that it reads. Intake keeps what is declared and drops the
// rest, so that a password in a field that nobody thought of never reaches memory, a recording or the screen.
//
//	reads.Fields(object.Node, "spec.taints", "status.addresses.type,address")
//
// A path is dotted, and passes through lists. Its last part may name several fields, as "a,b". A part "*Ref" matches
// by suffix, and also keeps a plain value that stands there. "**" stands for any depth, and a last part "--name" keeps one flag of an argument list.
package reads

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/object"
)

// Digests ends a path that keeps a member of that name, with a digest of each field beside it. The digests
// show that a value changed, and not what it is. Only those from one run of the program can be compared.
const Digests = "#"

// SetBy ends the key of an annotation that stands for the field managers of the one without it.
const SetBy = "@"

// Kinds is a pattern of "Kind.group", in which * matches anything.
type Kinds string

// The patterns that are about no group.
const (
	AnyKind     Kinds = "*"
	CustomKinds Kinds = "custom"
)

// Program is a flag that stands for the executable of a command: the last element of its first word.
const Program = "--program-name"

// KindsOf is the pattern that matches one kind.
func KindsOf(kind object.Kind) Kinds { return Kinds(strings.TrimSuffix(kind.Name+"."+kind.Group, ".")) }

// IsPattern reports whether they may be more than one kind.
func (k Kinds) IsPattern() bool { return k == CustomKinds || strings.ContainsAny(string(k), "*?[") }

// Match reports whether the kind is among them.
func (k Kinds) Match(kind object.Kind) bool {
	if k == CustomKinds {
		return !kind.BuiltIn()
	}
	matched, _ := path.Match(string(k), string(KindsOf(kind)))
	return matched
}

// Read is one declaration.
type Read struct {
	Kinds Kinds
	// Paths each name one field.
	Paths []string
	// Annotations are keys, on any kind. A * at either end matches the rest of the key.
	Annotations []string
	// Watched kinds are small and much read, so their bodies are watched. Others are fetched when a rule asks.
	Watched bool
	// Optional is set where the rule answers without it, so that it still runs on a recording that lacks it.
	Optional bool
	// Derive makes the JSON that is kept under the one path, or nil.
	Derive func(whole gjson.Result) []byte
}

// Derived is the member of a body that holds what was derived from fields that are not kept.
const Derived = "derived"

// Derive declares a value that is worked out as an object enters, where its fields are too large or too secret to keep.
// A body has it under "derived.NAME", unless it is empty.
func Derive[T any](kinds Kinds, name string, derive func(whole gjson.Result) []T) Set {
	return Set{{Kinds: kinds, Paths: []string{Derived + "." + name}, Optional: true, Derive: func(whole gjson.Result) (encoded []byte) {
		if values := derive(whole); len(values) > 0 {
			encoded, _ = json.Marshal(values) // they are this program's own types
		}
		return encoded
	}}}
}

// Set is what a rule or a package reads.
type Set []Read

// Fields declares fields of one kind.
func Fields(kind object.Kind, paths ...string) Set { return FieldsOf(KindsOf(kind), paths...) }

// FieldsOf declares fields of every kind that matches.
func FieldsOf(kinds Kinds, paths ...string) Set { return Set{{Kinds: kinds, Paths: Expand(paths...)}} }

// Watch declares fields of a kind whose bodies are watched.
func Watch(kind object.Kind, paths ...string) Set {
	return Set{{Kinds: KindsOf(kind), Paths: Expand(paths...), Watched: true}}
}

// Annotations declares annotations. Labels are always kept.
func Annotations(keys ...string) Set { return Set{{Annotations: keys}} }

// All joins declarations.
func All(sets ...Set) Set { return slices.Concat(sets...) }

// Optional joins declarations that only add to an answer. What a released rule comes to read has to be among them.
func Optional(sets ...Set) Set {
	all := All(sets...)
	for i := range all {
		all[i].Optional = true
	}
	return all
}

// Required returns the declarations that are not optional.
func (s Set) Required() Set {
	return slices.DeleteFunc(slices.Clone(s), func(read Read) bool { return read.Optional })
}

// Expand turns each "a.b,c" into "a.b" and "a.c".
func Expand(paths ...string) (single []string) {
	for _, path := range paths {
		first, others, several := strings.Cut(path, ",")
		if single = append(single, first); several {
			parent := first[:strings.LastIndex(first, ".")+1]
			for name := range strings.SplitSeq(others, ",") {
				single = append(single, parent+name)
			}
		}
	}
	return single
}

// Split returns the parts of a path. A dot behind a backslash belongs to its part.
func Split(path string) []string {
	const escapedDot = "\x00"
	parts := strings.Split(strings.ReplaceAll(path, `\.`, escapedDot), ".")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, escapedDot, ".")
	}
	return parts
}

// MatchPart reports whether a part of a path selects the field of that name.
func MatchPart(part, name string) bool {
	suffix, wild := strings.CutPrefix(part, "*")
	return part == name || wild && strings.HasSuffix(name, suffix)
}

// MatchAnnotation reports whether one of the patterns selects the key.
func MatchAnnotation(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return wild && strings.HasPrefix(key, prefix) || MatchPart(pattern, key)
	})
}

// PathsOf returns the paths that are declared of a kind, sorted.
func (s Set) PathsOf(kind object.Kind) (paths []string) {
	own := KindsOf(kind)
	for _, read := range s {
		// Most declarations name one kind, and need no matching.
		if len(read.Paths) > 0 && (read.Kinds == own || read.Kinds.IsPattern() && read.Kinds.Match(kind)) {
			paths = append(paths, read.Paths...)
		}
	}
	return distinct(paths)
}
