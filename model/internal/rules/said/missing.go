package said

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// missing follows an object that a statement calls not found.
func missing(c *rule.Context, s health.Statement, by Speaker) (r rule.Result) {
	key, referred := KeyOf(c, *s.Missing, by)
	switch {
	case key.Name == "":
	case s.Missing.Key != "":
		r.AddCause(common.MissingKey(c, key, s.Missing.Key, s.Quote))
	case by.Exact:
		common.Require(c, &r, key, by.Purpose, s.Quote)
	case common.Lacks(c, key) && !slices.Contains(c.Engine.Relations().Made(c.Object), key):
		if common.Require(c, &r, key, by.Purpose, s.Quote); !r.Decided() {
			r.AddCause(common.Missing(c, key, by.Purpose).WithEvidence(s.Quote))
		}
		// Where only the words name it, its namespace is a guess. And an error need not be what holds a deletion.
		if len(r.Causes) > 0 && (!referred || c.Deleting(c.Object)) {
			r.Causes[0] = r.Causes[0].AtMost(answer.Likely)
		}
	}
	return r
}

// Unserved follows a custom kind that a program calls unknown, while the cluster still lacks it.
func Unserved(c *rule.Context, name report.Name, quote string) (r rule.Result) {
	cluster, kind := c.Object.Type.Cluster, object.Kind{Group: name.Group, Name: name.Kind}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: name.Group, Kind: name.Kind})
	key := object.Key{Cluster: cluster, Kind: object.CRD, Name: plural.GroupResource().String()}
	// A tool that deploys to another cluster speaks of that one.
	if kind.BuiltIn() || c.Serves(cluster, kind) || fields.Get(c.Object, "spec.kubeConfig").Exists() {
		return r
	}
	c.Aside(func(c *rule.Context) {
		if _, presence := c.Get(key); presence == answer.Absent {
			r.AddCause(common.Missing(c, key, "for the kind "+name.Kind).AtMost(answer.Likely).WithEvidence(quote).Amend(func(text *finding.Text) {
				text.Next = []action.Step{{Text: "Install the CRDs of " + name.Group + " first. If a tool should have applied them, read its error"}}
			}))
		}
	})
	return r
}

// KeyOf returns the object that an error spells, if that can be told, and whether the context's object refers to it.
func KeyOf(c *rule.Context, name report.Name, by Speaker) (key object.Key, referred bool) {
	for _, ref := range relation.References(c.Reader, c.Object) {
		if ref.To.Name == name.Name && (strings.EqualFold(name.Kind, ref.To.Kind.Name) || name.Kind == c.Resource(ref.To)) {
			return ref.To, true
		}
	}
	kind, namespaced := kindNamed(c, name.Kind, name.Group)
	if key = c.Object.Peer(kind, name.Namespace, name.Name); key.Namespace == "" && namespaced {
		key.Namespace = c.Object.Namespace
		// The object may also belong beside the controller, and that it exists there shows that the error is outdated.
		if w := by.Controller(); w != nil {
			if o, _ := c.Fork().Get(c.Object.Peer(kind, w.Namespace, name.Name)); o != nil {
				return object.Key{}, false
			}
		}
	}
	if kind.Name == "" || namespaced != (key.Namespace != "") || key == c.Object.Key() {
		return object.Key{}, false
	}
	return key, false
}

type kindNameKey struct{ cluster, word, group string }

// plainKinds are those that a word without a group is taken to mean, and whether they have a namespace.
// A "user" or a "service" may as well be something outside the cluster.
var plainKinds = map[object.Kind]bool{
	object.Secret: true, fields.ServiceAccount: true, fields.ConfigMap: true, fields.Claim: true, fields.PriorityClass: false, fields.RuntimeClass: false, fields.StorageClass: false,
}

// kindNamed resolves "secrets", "Secret" or "Pool.example.com".
func kindNamed(c *rule.Context, word, group string) (kind object.Kind, namespaced bool) {
	for kind, namespaced := range plainKinds {
		if (group == "" || group == kind.Group) && (strings.EqualFold(word, kind.Name) || strings.EqualFold(word, kind.Name+"s")) {
			return kind, namespaced
		}
	}
	if group == "" && !slices.Contains([]string{"Service", "services", "Node", "nodes", "Namespace", "namespaces"}, word) {
		return object.Kind{}, false
	}
	t := query.Memo(c.Reader, kindNameKey{c.Object.Type.Cluster, word, group}, func(r *query.Reader) *object.Type {
		types := r.Types(c.Object.Type.Cluster)
		if at := slices.IndexFunc(types, func(t *object.Type) bool {
			return t.Group == group && (strings.EqualFold(t.Name, word) || t.Resource == word)
		}); at >= 0 {
			return types[at]
		}
		// A dump may lack a kind of which there is no object, and hold its cluster-wide twin.
		if at := slices.IndexFunc(types, func(t *object.Type) bool { return t.Group == group && strings.EqualFold(t.Name, "Cluster"+word) }); at >= 0 {
			return &object.Type{Kind: object.Kind{Group: group, Name: strings.TrimPrefix(types[at].Name, "Cluster")}, Namespaced: true}
		}
		return &object.Type{}
	})
	return t.Kind, t.Namespaced
}
