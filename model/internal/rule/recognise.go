package rule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// The API server's and the client libraries' own wording, as controllers copy it into conditions and events.
var (
	createRefused = regexp.MustCompile(`unable to create new content in namespace (\S+) because it is being terminated`)
	notFound      = regexp.MustCompile(`\b([A-Za-z][A-Za-z0-9]*)(?:\.([a-z0-9.-]+))? \\?["'](?:([a-z0-9-]+)/)?([a-z0-9][a-z0-9.:-]*)\\?["'] (?:was |is )?(?:not found|does not exist|doesn't exist)`)
	// secretNotFound is a controller's own wording, in which only the slash shows that a word is a name.
	secretNotFound = regexp.MustCompile(`(?i)\b(secret|configmap)() ([a-z0-9-]+)/([a-z0-9][a-z0-9.-]*[a-z0-9]):? (?:was |is )?(?:not found|does not exist|doesn't exist)`)
	forbidden      = regexp.MustCompile(`User \\?"([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)\\?" in API group \\?"([^"\\]*)\\?"(?: in the namespace \\?"([^"\\]+))?`)
)

// Recognise adds the causes that an error names, and reports whether there were any.
func (r *Result) Recognise(c *Context, text string) bool {
	causes := admission.Recorded(c.Reader, c.Object.Type.Cluster, text)
	if m := createRefused.FindStringSubmatch(text); m != nil {
		causes = append(causes, CannotCreate(c, m[1], text))
	}
	if key, named := notFoundIn(c, text); named && Lacks(c, key) {
		causes = append(causes, Missing(c, key, "(its controller says so)").AtMost(answer.Likely).WithEvidence(text))
	}
	if len(causes) == 0 {
		causes = lackingRight(c, text)
	}
	r.AddCause(causes...)
	return len(causes) > 0
}

// notFoundIn returns the object that an error calls not found. Most errors do not give its namespace.
func notFoundIn(c *Context, text string) (object.Key, bool) {
	if !fields.Mentions(text, "not found", "exist") { // spares most errors two slow patterns
		return object.Key{}, false
	}
	m := notFound.FindStringSubmatch(text)
	if m == nil {
		m = secretNotFound.FindStringSubmatch(text)
	}
	if m == nil {
		return object.Key{}, false
	}
	word, group, namespace, name := m[1], m[2], m[3], m[4]
	for _, ref := range relation.References(c.Reader, c.Object) {
		if ref.To.Name == name && (strings.EqualFold(word, ref.To.Kind.Name) || word == c.Resource(ref.To)) {
			return ref.To, true
		}
	}
	kind, namespaced := kindNamed(c, word, group)
	if namespace == "" && namespaced {
		namespace = c.Object.Namespace
		// The object may also belong beside the controller, and that it exists there shows that the error is outdated.
		if c.Controller != nil && c.Controller.Workload != nil {
			if o, _ := c.Fork().Get(c.Object.Peer(kind, c.Controller.Workload.Namespace, name)); o != nil {
				return object.Key{}, false
			}
		}
	}
	key := c.Object.Peer(kind, namespace, name)
	return key, kind.Name != "" && namespaced == (namespace != "") && key != c.Object.Key()
}

type kindNameKey struct{ cluster, word, group string }

// kindNamed resolves "secrets", "Secret" or "Pool.example.com". Without a group it is one of the few core kinds that
// cleanups read, since "user" or "service" may as well be something outside the cluster.
func kindNamed(c *Context, word, group string) (kind object.Kind, namespaced bool) {
	if group == "" {
		for _, kind := range []object.Kind{object.Secret, fields.ServiceAccount, fields.ConfigMap, fields.Claim} {
			if strings.EqualFold(strings.TrimSuffix(word, "s"), kind.Name) {
				return kind, true
			}
		}
		if word != "Service" && word != "services" && word != "Node" && word != "nodes" && word != "Namespace" && word != "namespaces" {
			return object.Kind{}, false
		}
	}
	t := query.Memo(c.Reader, kindNameKey{c.Object.Type.Cluster, word, group}, func(r *query.Reader) *object.Type {
		types := r.Types(c.Object.Type.Cluster)
		if at := slices.IndexFunc(types, func(t *object.Type) bool { return t.Group == group && (t.Name == word || t.Resource == word) }); at >= 0 {
			return types[at]
		}
		return &object.Type{}
	})
	return t.Kind, t.Namespaced
}

// lackingRight applies where the error refuses the controller's own account, and RBAC still does.
func lackingRight(c *Context, text string) []finding.Finding {
	m := forbidden.FindStringSubmatch(text)
	if m == nil || c.Controller == nil || c.Controller.Workload == nil {
		return nil
	}
	w, access := c.Controller.Workload, rbac.Access{Resource: m[3], Group: m[4], Namespace: m[5]}
	if policy, account := rbac.Load(c.Reader, w.Type.Cluster), workload.Account(w); account.User() != m[1] || policy.Allows(account, access, m[2]) {
		return nil
	}
	return []finding.Finding{controller.Forbidden(c.Reader, w, access, m[2]).WithFirstEvidence(text)}
}
