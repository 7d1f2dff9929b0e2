package dump

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// anchors holds the JSON of the anchored nodes of one document, which its items share though they are parsed apart.
type anchors map[string]string

// mayLink reports whether YAML may hold an anchor or an alias. It errs towards yes.
func mayLink(text string) bool {
	for _, sign := range []string{"&", "*"} {
		before, after, found := strings.Cut(text, sign)
		for ; found; before, after, found = strings.Cut(after, sign) {
			before = strings.TrimRight(before, " \t\r\n")
			if before != "" && strings.IndexByte(":-[{,", before[len(before)-1]) >= 0 && after != "" && !isSpace(after[0]) {
				return true
			}
		}
	}
	return false
}

var aliasPattern = regexp.MustCompile(`\*[\w-]+`)

// declare returns an entry, on one line, that makes the parser accept the entry's aliases of earlier anchors.
func (a anchors) declare(entry string) string {
	if len(a) == 0 {
		return ""
	}
	var declared strings.Builder
	for _, alias := range aliasPattern.FindAllString(entry, -1) {
		if _, known := a[alias[1:]]; known {
			declared.WriteString("&" + alias[1:] + " 0,")
		}
	}
	return entry[:strings.IndexByte(entry, '-')] + "- [" + declared.String() + "]\n"
}

// toJSON converts a job's YAML. If it cannot, it notes the flaw in the job's part or refuses the dump.
func (r *reading) toJSON(j job, known anchors) (job, bool) {
	declaration := known.declare(j.text)
	var root yaml.Node
	err := yaml.Unmarshal([]byte(declaration+j.text), &root)
	w := jsonWriter{reading: r, anchors: known, out: make([]byte, 0, len(j.text))}
	if err == nil && len(root.Content) > 0 {
		node := root.Content[0]
		if j.syntax == yamlEntry && len(node.Content) > 0 {
			node = node.Content[len(node.Content)-1]
		}
		err = w.write(node, 1)
	}
	if err == nil {
		return job{part: j.part, text: string(w.out), syntax: checkedJSON}, true
	}
	line, cause := locateYAML(err)
	line = j.part.fileLine(max(1, line-strings.Count(declaration, "\n")))
	if strings.Contains(cause, "exceeded max depth") {
		err = tooMany("levels of nesting", r.limits.nesting)
	}
	if limit, ok := errors.AsType[limitError](err); ok {
		r.refuse(fmt.Errorf("%s:%d: %w", j.part.file.name, line, limit))
	}
	j.part.flaws = append(j.part.flaws, flaw{line, cause, namesAPIVersion(j.text)})
	return job{}, false
}

var yamlPosition = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)

// locateYAML takes an error apart, since the parser gives its line in words only.
func locateYAML(err error) (line int, cause string) {
	match := yamlPosition.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1])
	return line, match[2]
}

// jsonWriter writes YAML nodes as JSON, with no maps in between.
type jsonWriter struct {
	*reading
	anchors anchors
	out     []byte
}

func (w *jsonWriter) write(node *yaml.Node, depth int) error {
	if depth > w.limits.nesting && len(node.Content) > 0 {
		return tooMany("levels of nesting", w.limits.nesting)
	}
	start := len(w.out)
	delete(w.anchors, node.Anchor)
	var err error
	switch node.Kind {
	case yaml.MappingNode:
		err = w.writeMapping(node, depth)
	case yaml.SequenceNode:
		err = w.writeSequence(node, depth)
	case yaml.AliasNode:
		err = w.writeAlias(node)
	case yaml.ScalarNode, yaml.DocumentNode:
		w.out = appendScalar(w.out, node)
	}
	if err != nil || node.Anchor == "" {
		return err
	}
	w.anchors[node.Anchor] = string(w.out[start:])
	return w.spendOnAliases(len(w.out) - start)
}

func (w *jsonWriter) writeAlias(node *yaml.Node) error {
	value, known := w.anchors[node.Value]
	if !known {
		return fmt.Errorf("line %d: alias *%s refers to no finished value", node.Line, node.Value)
	}
	if err := w.spendOnAliases(len(value)); err != nil {
		return err
	}
	w.out = append(w.out, value...)
	return nil
}

func (w *jsonWriter) spendOnAliases(size int) error {
	if w.spent.aliasBytes.Add(int64(size)) > w.limits.aliasBytes {
		return tooLarge("what YAML aliases stand for", w.limits.aliasBytes)
	}
	return nil
}

func (w *jsonWriter) writeSequence(node *yaml.Node, depth int) error {
	w.out = append(w.out, '[')
	for _, entry := range node.Content {
		w.separate()
		if err := w.write(entry, depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, ']')
	return nil
}

func (w *jsonWriter) separate() {
	if last := w.out[len(w.out)-1]; last != '[' && last != '{' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) writeMapping(node *yaml.Node, depth int) error {
	var merged []gjson.Result
	var seen []string
	start := len(w.out)
	w.out = append(w.out, '{')
	for pair := range slices.Chunk(node.Content, 2) {
		key, end := pair[0], len(w.out)
		// Two objects that have run together would otherwise pass for the first.
		if depth == 1 && slices.Contains(singleKeys, key.Value) {
			if slices.Contains(seen, key.Value) {
				return fmt.Errorf("line %d: key %q occurs twice", key.Line, key.Value)
			}
			seen = append(seen, key.Value)
		}
		w.separate()
		w.out = append(gjson.AppendJSONString(w.out, key.Value), ':')
		valueAt := len(w.out)
		if err := w.write(pair[1], depth+1); err != nil {
			return err
		}
		if key.Tag == "!!merge" {
			merged = append(merged, gjson.ParseBytes(w.out[valueAt:]).Array()...)
			w.out = w.out[:end]
		}
	}
	if merged != nil {
		w.merge(start, merged)
	}
	w.out = append(w.out, '}')
	return nil
}

// merge adds to the open mapping at start the members that it lacks, as the key << asks.
func (w *jsonWriter) merge(start int, sources []gjson.Result) {
	present := gjson.Parse(string(w.out[start:]) + "}").Map()
	for _, source := range sources {
		if !source.IsObject() {
			continue
		}
		source.ForEach(func(key, value gjson.Result) bool {
			if _, has := present[key.Str]; !has {
				present[key.Str] = value
				w.separate()
				w.out = append(append(append(w.out, key.Raw...), ':'), value.Raw...)
			}
			return true
		})
	}
}

func appendScalar(out []byte, node *yaml.Node) []byte {
	switch node.ShortTag() {
	case "!!null":
		return append(out, "null"...)
	case "!!bool", "!!int", "!!float":
		var value any
		if node.Decode(&value) == nil {
			if literal, err := json.Marshal(value); err == nil {
				return append(out, literal...)
			}
		}
	}
	return gjson.AppendJSONString(out, node.Value)
}
