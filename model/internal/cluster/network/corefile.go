package network

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// directive is what is kept of a Corefile: the cluster's domain, or a rule that rewrites names.
type directive struct {
	// Match is "exact", "prefix", "suffix", "substring" or "regex". It is empty for the domain, which From then holds.
	Match string `json:"match,omitempty"`
	From  string `json:"from"`
	To    string `json:"to,omitempty"`
}

var (
	domainLine  = regexp.MustCompile(`(?m)^\s*kubernetes\s+([a-z][a-z0-9.-]*)`)
	rewriteLine = regexp.MustCompile(`(?m)^\s*rewrite\s+(?:(?:stop|continue)\s+)?(?:\{\s*)?name\s+(?:(exact|prefix|suffix|substring|regex)\s+)?(\S+)\s+(\S+)`)
)

// corefiles are the ConfigMaps of kube-system that hold it, as kubeadm, k3s and the clouds name them.
var corefiles = []string{"coredns", "coredns-custom"}

func corefileIn(whole gjson.Result) (directives []directive) {
	if whole.Get("metadata.namespace").Str != metav1.NamespaceSystem || !slices.Contains(corefiles, whole.Get("metadata.name").Str) {
		return nil
	}
	whole.Get("data").ForEach(func(_, file gjson.Result) bool {
		for _, m := range domainLine.FindAllStringSubmatch(file.Str, -1) {
			directives = append(directives, directive{From: strings.TrimSuffix(m[1], ".")})
		}
		for _, m := range rewriteLine.FindAllStringSubmatch(file.Str, -1) {
			directives = append(directives, directive{cmp.Or(m[1], "exact"), m[2], m[3]})
		}
		return true
	})
	return directives
}

// rewrite is a directive that is ready to apply to a name with a dot at its end.
type rewrite struct {
	from *regexp.Regexp
	to   string
	in   *object.Object
}

type corefile struct {
	// domain is empty where it is not known.
	domain   string
	rewrites []rewrite
}

type corefileKey string

var group = regexp.MustCompile(`\{(\d)\}`)

func corefileOf(r *query.Reader, cluster string) corefile {
	return query.Memo(r, corefileKey(cluster), func(r *query.Reader) (file corefile) {
		for _, name := range corefiles {
			var o *object.Object
			if r.Serves(cluster, fields.ConfigMap) {
				r.Aside(func(r *query.Reader) {
					o, _ = r.GetFull(object.Key{Cluster: cluster, Kind: fields.ConfigMap, Namespace: metav1.NamespaceSystem, Name: name})
				})
			}
			if o == nil {
				continue
			}
			for _, d := range object.As[struct {
				Derived struct{ Corefile []directive }
			}](o).Derived.Corefile {
				plain := regexp.QuoteMeta(strings.TrimSuffix(d.From, "."))
				from, to := map[string]string{"exact": "^" + plain + `\.$`, "prefix": "^" + plain, "suffix": plain + `\.$`, "substring": plain}[d.Match], d.To
				if d.Match == "regex" {
					from, to = "^.*?(?:"+d.From+").*$", group.ReplaceAllString(d.To, "$${$1}")
				}
				if d.Match == "" {
					file.domain = cmp.Or(file.domain, d.From)
				} else if compiled, err := regexp.Compile(from); err == nil {
					file.rewrites = append(file.rewrites, rewrite{compiled, to, o})
				}
			}
		}
		return file
	})
}

// apply returns the name that the first matching rule makes of it, with that rule's ConfigMap, or nil.
func (c corefile) apply(name string) (string, *object.Object) {
	for _, rule := range c.rewrites {
		if rule.from.MatchString(name + ".") {
			return strings.TrimSuffix(rule.from.ReplaceAllString(name+".", rule.to), "."), rule.in
		}
	}
	return name, nil
}
