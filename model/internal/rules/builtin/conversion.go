package builtin

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

func unconvertibleCRDs(r *query.Reader, namespace string) (crds []*object.Object) {
	if r.Hypothetical() && namespace == "" {
		return convertedCRDs(r)
	}
	for _, t := range gates.Unconvertible(r, "") {
		if crd, _ := r.Get(t.CRD()); crd != nil {
			crds = append(crds, crd)
		}
	}
	return crds
}

// convertedCRDs leaves out the groups that serve one version, and so have nothing to convert. CRDs are large.
func convertedCRDs(r *query.Reader) []*object.Object {
	versions := map[string]int{}
	apis, _ := r.ListFull(object.Key{Kind: object.APIService})
	for _, api := range apis {
		versions[fields.Text(api, "spec.group")]++
	}
	all, _ := r.List(object.Key{Kind: object.CRD})
	return slices.DeleteFunc(slices.Clone(all), func(crd *object.Object) bool {
		_, group, _ := strings.Cut(crd.Name, ".")
		return crd.Body == nil && versions[group] == 1
	})
}

// definedType returns the kind that the context's CRD defines, or nil where that is not known.
func definedType(c *rule.Context) *object.Type {
	c.EnsureBody(c.Object)
	key := definedKind(c.Object)
	return c.Store().Type(key.Cluster, key.Kind)
}

func deadConversion(c *rule.Context) (r rule.Result) {
	if t := definedType(c); c.Hypothetical() {
		if cause, dead := gates.ConversionWouldFail(c.Reader, c.Object); dead {
			r.AddCause(cause)
		}
	} else if t != nil {
		if cause, dead := gates.ConversionFails(c.Reader, t); dead {
			r.AddCause(cause)
		}
	}
	return r
}

func conversionReaches(c *rule.Context, namespace string) bool {
	verdict := gates.ConversionHolds(c.Reader, definedType(c), namespace)
	return len(verdict.Blocks)+len(verdict.Suspects) > 0
}

// collectorFixed is the release from which the garbage collector goes on without a kind that it cannot list.
var collectorFixed = version.MajorMinor(1, 32)

// stalledCollector explains work that the garbage collector has not done. Before 1.32 it stops altogether, from its next
// restart or the next change of the cluster's kinds, while any kind fails to convert.
func stalledCollector(c *rule.Context) (r rule.Result) {
	cluster := c.Object.Type.Cluster
	for _, t := range gates.Unconvertible(c.Reader, cluster) {
		served := c.Store().Discovery(cluster).ServerVersion
		release, err := version.ParseGeneric(served)
		if err == nil && release.AtLeast(collectorFixed) {
			break
		}
		cause, dead := gates.ConversionFails(c.Reader, t)
		if !dead {
			continue
		}
		cause = cause.WithFirstEvidence("Before Kubernetes 1.32, one kind that cannot be listed stalls the whole garbage collector; this server is " + cmp.Or(served, "of an unknown version"))
		if err != nil || c.Object.Deletion == nil {
			r.AddFallback(cause.AtMost(answer.Possible))
		} else {
			r.WaitsFor = "the garbage collector, which is stalled"
			r.AddCause(cause.AtMost(answer.Likely))
		}
	}
	return r
}
