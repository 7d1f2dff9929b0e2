package digest

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// mention is what one use of the subject's name shows. A line counts as its strongest mention.
type mention int

const (
	unrelated mention = iota
	// nameOnly is the name without a namespace, which the rest of the line may still place elsewhere.
	nameOnly
	// namesake is the name in another namespace.
	namesake
	exact
)

func (s Subject) occursIn(line string) bool { return strings.Contains(line, s.Name) }

// isNamedIn reports whether a record is about the subject. The content of a Namespace counts as the Namespace.
func (s Subject) isNamedIn(r *record) bool {
	strongest := max(s.mentionInText(r.message, ""), s.mentionInText(r.err, ""))
	for _, f := range r.fields {
		if strongest != exact && strings.Contains(f.value, s.Name) {
			strongest = max(strongest, s.mentionInField(f, r))
		}
	}
	if strongest == nameOnly && s.Namespace != "" {
		stated := statedNamespace(r)
		return stated == "" || stated == s.Namespace
	}
	return strongest == nameOnly || strongest == exact
}

func (s Subject) mentionInField(f field, r *record) mention {
	reconciled := r.value("controllerKind")
	switch {
	case f.key == "logger", f.key == "caller", strings.HasPrefix(f.key, "controller"):
		return unrelated
	case isNamespaceKey(f.key):
		return exactIf(s.Kind == "Namespace" && f.value == s.Name)
	case strings.HasPrefix(f.value, "{") && gjson.Get(f.value, "name").Exists():
		return s.mentionInReference(f, reconciled)
	case (f.key == "name" || f.key == reconciled) && reconciled != "" && !s.hasKind(reconciled):
		return unrelated
	case f.value != s.Name:
		return s.mentionInText(f.value, f.key)
	case s.isOtherKind(f.key):
		return unrelated
	case f.key == "name" && s.Namespace != "" && r.value("namespace") == s.Namespace:
		return exact
	case f.key == "name" && s.Namespace == "" && statedNamespace(r) != "":
		return namesake
	}
	return nameOnly
}

// mentionInReference reads {"name": …, "namespace": …}, whose key is often the kind.
func (s Subject) mentionInReference(f field, reconciled string) mention {
	name, namespace, kind := gjson.Get(f.value, "name").Str, gjson.Get(f.value, "namespace").Str, gjson.Get(f.value, "kind").Str
	if kind == "" && f.key == reconciled {
		kind = reconciled
	}
	switch {
	case s.Kind == "Namespace" && namespace == s.Name:
		return exact
	case name != s.Name, kind != "" && !s.hasKind(kind), s.isOtherKind(f.key):
		return unrelated
	case namespace == s.Namespace:
		return exact
	case namespace == "":
		return nameOnly
	}
	return namesake
}

// mentionInText weighs each whole-word use of the name. key is that of the field which holds the text, if any.
func (s Subject) mentionInText(text, key string) mention {
	strongest := unrelated
	for from := 0; ; {
		offset := strings.Index(text[from:], s.Name)
		if offset < 0 {
			return strongest
		}
		before, after := text[:from+offset], text[from+offset+len(s.Name):]
		from += offset + len(s.Name)
		switch {
		case before != "" && isNameByte(before[len(before)-1]), continuesName(after):
		case strings.HasPrefix(after, "/") && s.Kind == "Namespace":
			return exact
		case strings.HasPrefix(after, "/") && !hasAnyPrefix(after, "/status", "/finalize"):
		case strings.HasSuffix(before, "/"):
			strongest = max(strongest, s.mentionInPath(before[:len(before)-1], key))
		default:
			strongest = max(strongest, s.mentionInProse(before))
		}
	}
}

// mentionInPath reads what leads up to "/name": a namespace, Kind/namespace, a kind, or an API path.
func (s Subject) mentionInPath(path, key string) mention {
	path, parent := cutLastName(path)
	path, nested := strings.CutSuffix(path, "/")
	var grandparent string
	if nested {
		path, grandparent = cutLastName(path)
	}
	label := wordBefore(path)
	if path == "" {
		label = key
	}
	switch {
	case s.hasKind(parent) && strings.HasSuffix(path, "namespaces/"):
		return exactOrNamesake(grandparent == s.Namespace)
	case parent == s.Namespace && grandparent != "" && isUpper(grandparent[0]):
		return exactIf(s.hasKind(grandparent))
	case parent == s.Namespace:
		return exactIf(!s.isOtherKind(label))
	case s.Namespace == "" && parent == "default" && grandparent == s.Kind:
		return exact // Gardener writes cluster-scoped objects with this false namespace.
	case s.hasKind(parent) && (s.Namespace == "" || isUpper(parent[0])):
		return nameOnly
	}
	return namesake
}

// mentionInProse takes a plain word such as "web" for a name only when it is quoted or follows its kind.
func (s Subject) mentionInProse(before string) mention {
	label := wordBefore(before)
	quoted := strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'")
	const unique = 32 // a name as long as a hash belongs to one thing, whatever it is called
	if s.hasKind(label) || len(s.Name) > unique && strings.ContainsAny(s.Name, "0123456789") || !s.isOtherKind(label) && (quoted || strings.ContainsAny(s.Name, "-.0123456789")) {
		return nameOnly
	}
	return unrelated
}

var namespaceInProse = regexp.MustCompile(`(?i)(?:in (?:the )?namespace ["']?|namespace(?: ["']|"?[:=] ?"?)|serviceaccount:)([a-z0-9-]+)`)

// statedNamespace returns the namespace that a record says it is in, if any.
func statedNamespace(r *record) string {
	for _, f := range r.fields {
		if isNamespaceKey(f.key) {
			return f.value
		}
	}
	for _, text := range [...]string{r.message, r.err} {
		if mentionsAny(text, "namespace", "serviceaccount:") {
			// A refusal names the account's namespace first, and the object's last.
			if matches := namespaceInProse.FindAllStringSubmatch(text, 2); len(matches) > 0 && strings.HasPrefix(matches[0][0], "serviceaccount") {
				return matches[len(matches)-1][1]
			} else if len(matches) > 0 {
				return matches[0][1]
			}
		}
	}
	return ""
}

func isNamespaceKey(key string) bool {
	return key == "ns" || strings.HasSuffix(key, "namespace") || strings.HasSuffix(key, "Namespace")
}

func exactIf(matches bool) mention {
	if matches {
		return exact
	}
	return unrelated
}

func exactOrNamesake(matches bool) mention { return max(exactIf(matches), namesake) }
