package mask

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Mode says what becomes of a value that holds a secret.
type Mode int

const (
	// Replace puts the Placeholder in its place, for a reader.
	Replace Mode = iota
	// Omit leaves it out, for a file that may be applied to a cluster.
	Omit
)

// Document hides the secrets in decoded JSON, in place, and returns their paths. Fields named in always are hidden whatever they hold.
func Document(tree map[string]any, always []string, mode Mode) (hidden []string) {
	w := walk{always: always, mode: mode}
	w.object(tree, "")
	return w.hidden
}

// JSON applies Text to each string of a well-formed document.
func JSON(document []byte) []byte {
	var out []byte
	copied := 0
	for start := bytes.IndexByte(document, '"'); start >= 0; {
		end := start + 1
		for ; end < len(document) && document[end] != '"'; end++ {
			if document[end] == '\\' {
				end++
			}
		}
		if end++; end > len(document) {
			break
		}
		text := gjson.ParseBytes(document[start:end]).Str
		if shown := Text(text); shown != text {
			out, copied = gjson.AppendJSONString(append(out, document[copied:start]...), shown), end
		}
		if start = bytes.IndexByte(document[end:], '"'); start >= 0 {
			start += end
		}
	}
	if copied == 0 {
		return document
	}
	return append(out, document[copied:]...)
}

type walk struct {
	always []string
	mode   Mode
	hidden []string
}

// value returns what stands for a value, and false if nothing does.
func (w *walk) value(node any, path string, secret bool) (any, bool) {
	switch node := node.(type) {
	case map[string]any:
		return node, w.object(node, path+".")
	case []any:
		return w.list(node, path), true
	case string:
		shown := Text(node)
		if secret && node != "" && !isSwitch(node) {
			shown = Placeholder
		}
		if shown != node {
			w.hidden = append(w.hidden, path)
		}
		return shown, shown == node || w.mode == Replace
	}
	return node, true
}

// object reports false for a variable that has lost its value, and would else be applied as an empty one.
func (w *walk) object(fields map[string]any, path string) (kept bool) {
	variable, _ := fields["name"].(string)
	kept = true
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		member, isValue := fields[name], name == "value" && variable != ""
		always := slices.Contains(w.always, name)
		if always {
			member = name // any text, since the whole member goes
		}
		secret := always || SecretName(name) || isValue && (SecretName(variable) || strings.EqualFold(variable, "authorization"))
		if shown, stays := w.value(member, path+name, secret); stays {
			fields[name] = shown
		} else {
			delete(fields, name)
			kept = kept && !isValue
		}
	}
	return kept
}

func (w *walk) list(members []any, path string) []any {
	kept, afterFlag := make([]any, 0, len(members)), false
	for i, member := range members {
		label := strconv.Itoa(i)
		if fields, isObject := member.(map[string]any); isObject {
			if name, named := fields["name"].(string); named {
				label = name
			}
		}
		word, _ := member.(string)
		isFlag := strings.HasPrefix(word, "-")
		shown, stays := w.value(member, path+"["+label+"]", afterFlag && !isFlag)
		if stays {
			kept = append(kept, shown)
		} else if afterFlag && !isFlag { // the flag would take the next word for its value
			kept = kept[:len(kept)-1]
		}
		afterFlag = stays && isFlag && !strings.ContainsAny(word, "= ") && SecretName(word)
	}
	return kept
}
