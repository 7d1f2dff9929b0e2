// Package intake trims objects as they enter. It keeps what is listed and drops the rest, so that a password in a
// field nobody thought of never reaches memory, a recording or the screen.
package intake

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Shape is the set of fields that are kept of a kind.
type Shape struct {
	fields   map[string]*Shape
	suffixes map[string]*Shape
	// flags turns a container's arguments into only those that rules read.
	flags bool
}

// Keep builds a shape from dotted paths. A path passes through arrays, its last part may be a list "a,b", a part
// "*Ref" matches by suffix, and a last part "--" keeps the known flags of an argument list. Conditions are always kept.
func Keep(paths ...string) *Shape {
	root := &Shape{}
	for _, path := range paths {
		parts := strings.Split(path, ".")
		parent := root
		for _, part := range parts[:len(parts)-1] {
			parent = parent.child(part)
		}
		for leaf := range strings.SplitSeq(parts[len(parts)-1], ",") {
			if leaf == "--" {
				parent.flags = true
			} else {
				parent.child(leaf)
			}
		}
	}
	// Naming a member would narrow a status that is kept whole.
	if status := root.fields["status"]; status == nil || status.fields != nil {
		root.child("status").child("conditions")
	}
	return root
}

func (s *Shape) child(part string) *Shape {
	if s.fields == nil {
		s.fields, s.suffixes = map[string]*Shape{}, map[string]*Shape{}
	}
	table := s.fields
	if suffix, ok := strings.CutPrefix(part, "*"); ok {
		table, part = s.suffixes, suffix
	}
	if table[part] == nil {
		table[part] = &Shape{}
	}
	return table[part]
}

func (s *Shape) lookup(name string) *Shape {
	if child := s.fields[name]; child != nil {
		return child
	}
	for suffix, child := range s.suffixes {
		if strings.HasSuffix(name, suffix) {
			return child
		}
	}
	return nil
}

// maxText bounds one string, such as a condition's message.
const maxText = 64 << 10

// prune appends the kept parts of value to out, as compact JSON.
func (s *Shape) prune(out []byte, value gjson.Result) []byte {
	switch {
	case s.flags:
		return appendFlags(out, value)
	case value.Type == gjson.String:
		return gjson.AppendJSONString(out, Redact(strings.ToValidUTF8(value.Str[:min(len(value.Str), maxText)], "")))
	case value.Type != gjson.JSON:
		return append(out, value.Raw...)
	}
	array, start := value.IsArray(), len(out)
	out = append(out, value.Raw[0])
	value.ForEach(func(name, member gjson.Result) bool {
		shape := s
		if !array && s.fields != nil {
			if shape = s.lookup(name.Str); shape == nil {
				return true
			}
		}
		if len(out) > start+1 {
			out = append(out, ',')
		}
		if !array {
			out = append(append(out, name.Raw...), ':')
		}
		out = shape.prune(out, member)
		return true
	})
	if array {
		return append(out, ']')
	}
	return append(out, '}')
}

// keptFlags are the controller flags that rules read. Other arguments may hold credentials.
var keptFlags = map[string]bool{
	"--default-service-account": true, "--watch-label-selector": true, "--watch-all-namespaces": true,
	"--resource-class": true, "--namespace": true,
}

// appendFlags writes each kept flag as "--name=value", however it was spelled.
func appendFlags(out []byte, list gjson.Result) []byte {
	start, arguments := len(out), list.Array()
	out = append(out, '[')
	for i, argument := range arguments {
		name, value, joined := strings.Cut(argument.Str, "=")
		if !keptFlags[name] {
			continue
		}
		if !joined && i+1 < len(arguments) && !strings.HasPrefix(arguments[i+1].Str, "-") {
			value = arguments[i+1].Str
		}
		if len(out) > start+1 {
			out = append(out, ',')
		}
		out = gjson.AppendJSONString(out, name+"="+value)
	}
	return append(out, ']')
}
