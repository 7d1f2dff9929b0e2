package intake

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/reads"
)

// shape says what is kept of one value. A nil shape keeps nothing.
type shape struct {
	whole  bool
	fields map[string]*shape
	// suffixes are longest first, and other is for the members that nothing names.
	suffixes []suffix
	other    *shape
	// searching is set where a value is kept only for what is found deeper in it.
	searching bool
	// scalar keeps a plain value that stands where fields were expected, as in "secretRef: name".
	scalar bool
	// flags are those to keep of an argument list.
	flags []string
	// digests is set where a digest of each field is kept.
	digests bool
}

type suffix struct {
	text  string
	shape *shape
}

const (
	anyDepth = "**"
	// plainValue ends a path that keeps a value only if it is no object.
	plainValue = "="
)

func compile(paths []string) *shape {
	var split [][]string
	for _, path := range paths {
		parts := reads.Split(path)
		split = append(split, parts)
		for i, part := range parts[:len(parts)-1] {
			// A plain value under a name such as clientSecret may be the credential itself.
			if len(part) > 1 && part[0] == '*' && part != anyDepth && part != "*Secret" {
				split = append(split, append(slices.Clone(parts[:i+1]), plainValue))
			}
		}
	}
	if len(split) == 0 {
		return &shape{}
	}
	return compiler{}.shapeOf(split)
}

// compiler holds the shapes by their paths, so that a path of any depth ends in a loop.
type compiler map[string]*shape

func (c compiler) shapeOf(paths [][]string) *shape {
	if len(paths) == 0 {
		return nil
	}
	slices.SortFunc(paths, slices.Compare)
	paths = slices.CompactFunc(paths, slices.Equal)
	var key strings.Builder
	for _, path := range paths {
		key.WriteString(strings.Join(path, "\x00") + "\n")
	}
	if known := c[key.String()]; known != nil {
		return known
	}
	s := &shape{whole: len(paths[0]) == 0, fields: map[string]*shape{}, searching: true}
	if c[key.String()] = s; s.whole {
		return s
	}
	var deep, here [][]string
	for _, path := range paths {
		if path[0] == anyDepth {
			deep, path = append(deep, path), path[1:]
		} else {
			s.searching = false
		}
		here = append(here, path)
	}
	below := func(name string) *shape {
		rest := slices.Clone(deep)
		for _, path := range here {
			if reads.MatchPart(path[0], name) {
				rest = append(rest, path[1:])
			}
		}
		return c.shapeOf(rest)
	}
	for _, path := range here {
		switch text, wild := strings.CutPrefix(path[0], "*"); {
		case text == reads.Digests:
			s.digests = true
		case text == plainValue:
			s.scalar = true
		case strings.HasPrefix(text, "--"):
			s.flags = append(s.flags, text)
		case !wild:
			s.fields[text] = below(text)
		case !slices.ContainsFunc(s.suffixes, func(known suffix) bool { return known.text == text }):
			child := below(path[0])
			child.searching = child.searching || text == ""
			s.suffixes = append(s.suffixes, suffix{text, child})
		}
	}
	slices.SortFunc(s.suffixes, func(a, b suffix) int { return len(b.text) - len(a.text) })
	s.other = c.shapeOf(deep)
	return s
}

func (s *shape) member(name string) *shape {
	if s.whole {
		return s
	}
	if child := s.fields[name]; child != nil {
		return child
	}
	for _, suffix := range s.suffixes {
		if strings.HasSuffix(name, suffix.text) {
			return suffix.shape
		}
	}
	return s.other
}

// maxText bounds one string, such as a condition's message.
const maxText = 64 << 10

// prune appends the kept parts of value to out, as compact JSON. It appends nothing where a search finds nothing.
func (s *shape) prune(out []byte, value gjson.Result, mask func(string) string) []byte {
	searching := s.searching && !s.whole
	switch {
	case len(s.flags) > 0:
		return appendFlags(out, value, s.flags, mask)
	case value.Type != gjson.JSON && !s.whole && !s.scalar:
		return out
	case value.Type == gjson.String:
		return gjson.AppendJSONString(out, mask(strings.ToValidUTF8(value.Str[:min(len(value.Str), maxText)], "")))
	case value.Type != gjson.JSON:
		return append(out, value.Raw...)
	}
	array, start := value.IsArray(), len(out)
	out = append(out, value.Raw[0])
	value.ForEach(func(name, member gjson.Result) bool {
		child, before := s, len(out)
		if !array {
			if child = s.member(name.Str); child == nil {
				return true
			}
		}
		if len(out) > start+1 {
			out = append(out, ',')
		}
		if !array {
			out = append(append(out, name.Raw...), ':')
		}
		opened := len(out)
		if out = child.prune(out, member, mask); len(out) == opened {
			out = out[:before]
		}
		return true
	})
	if s.digests && !array {
		if len(out) > start+1 {
			out = append(out, ',')
		}
		out = appendDigests(out, value)
	}
	switch {
	case searching && len(out) == start+1:
		return out[:start]
	case array:
		return append(out, ']')
	}
	return append(out, '}')
}

// appendFlags writes each kept flag as "--name=value", however it was spelled. Other arguments may hold credentials.
func appendFlags(out []byte, list gjson.Result, kept []string, mask func(string) string) []byte {
	start, arguments := len(out), list.Array()
	out = append(out, '[')
	for i, argument := range arguments {
		name, value, joined := strings.Cut(argument.Str, "=")
		if i == 0 && !strings.HasPrefix(name, "-") && !strings.ContainsAny(argument.Str, " \t\n=:@") {
			name, value, joined = reads.Program, path.Base(name), true
		}
		if !slices.Contains(kept, name) {
			continue
		}
		if !joined && i+1 < len(arguments) && !strings.HasPrefix(arguments[i+1].Str, "-") {
			value = arguments[i+1].Str
		}
		if len(out) > start+1 {
			out = append(out, ',')
		}
		out = gjson.AppendJSONString(out, name+"="+mask(value))
	}
	return append(out, ']')
}
