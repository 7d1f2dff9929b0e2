package intake

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/object"
)

const redacted = "[redacted]"

// lastApplied repeats the object as it was applied, a Secret's data included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// passwordFlag keeps the flag and any opening quote in its groups. Quotes may be escaped, as they are inside JSON.
var passwordFlag = regexp.MustCompile(
	`(--[\w-]*passw(?:or)?d(?:\\?["']\s*[:,]\s*|[=:]| +))` + // the flag, as a word, a map's key or a list's entry
		`(?:(\\?")(?:[^"\\]|\\[^"])+|(')[^']+|\[redacted\]|[^\s"'\\\]]+)`)

// A URL carries credentials before its host, or in its query. A password may itself hold an @.
var (
	urlPassword = regexp.MustCompile(`(://[^\s/:@"']*:)[^\s/"']+@`)
	urlToken    = regexp.MustCompile(`(https?://)[\w.~%+-]{16,}@`)
	urlQuery    = regexp.MustCompile(`(?i)([?&;][\w.-]*(?:passw(?:or)?d|pwd|token|secret|api[_-]?key|access[_-]?key|signature|credential|sig)=)(?:\[redacted\]|[^\s&;"'\\]+)`)
)

// passwordMember is a password in JSON or YAML that stands inside a string.
var passwordMember = regexp.MustCompile(`(?i)("[\w-]*passw(?:or)?d\\?"\s*:\s*\\?")(?:[^"\\]|\\[^"])+`)

// Redact hides passwords in flags, URLs and quoted JSON, which controllers repeat in errors and logs.
func Redact(text string) string {
	if strings.Contains(text, "://") {
		text = urlPassword.ReplaceAllString(text, "${1}"+redacted+"@")
		text = urlToken.ReplaceAllString(text, "${1}"+redacted+"@")
		text = urlQuery.ReplaceAllString(text, "${1}"+redacted)
	}
	if strings.Contains(text, "assw") {
		text = passwordFlag.ReplaceAllString(text, "${1}${2}${3}"+redacted)
		text = passwordMember.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}

var (
	// passwordField is narrower than secretVariable, since a field named secret or token often holds only a name.
	passwordField  = regexp.MustCompile(`(?i)passw(or)?d$`)
	secretVariable = regexp.MustCompile(`(?i)(passw(or)?d|pwd|[_.-]pass|secret|token|credentials?|(api|access|private|secret)[_.-]?key)$`)
)

// Scrub makes a whole object fit to show or save: no Secret data, no copy of a manifest, no password, and no value under
// any of the secret field names.
func (in *Intake) Scrub(kind object.Kind, document []byte, secretFields []string) ([]byte, error) {
	var tree map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(document)))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	if kind == object.Secret {
		tree = map[string]any{"apiVersion": "v1", "kind": kind.Name, "metadata": tree["metadata"]}
	}
	if meta, ok := tree["metadata"].(map[string]any); ok {
		delete(meta, "managedFields")
		annotations, _ := meta["annotations"].(map[string]any)
		for key, value := range annotations {
			text, _ := value.(string)
			mayLeak := kind == object.Secret || slices.ContainsFunc(secretFields, func(name string) bool { return strings.Contains(text, name) })
			if key == lastApplied || mayLeak && !in.keepsAnnotation(key, text) {
				delete(annotations, key)
			}
		}
	}
	return json.Marshal(hide(tree, secretFields))
}

func hide(node any, secretFields []string) any {
	switch node := node.(type) {
	case map[string]any:
		variable, _ := node["name"].(string)
		for name, member := range node {
			node[name] = hide(member, secretFields)
			text, _ := member.(string)
			if slices.Contains(secretFields, name) || text != "" && (passwordField.MatchString(name) || name == "value" && secretVariable.MatchString(variable)) {
				node[name] = redacted
			}
		}
	case []any:
		for i, member := range node {
			node[i] = hide(member, secretFields)
		}
	case string:
		return Redact(node)
	}
	return node
}
