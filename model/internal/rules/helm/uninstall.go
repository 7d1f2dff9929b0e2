package helm

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

const (
	resourcePolicy = "helm.sh/resource-policy"
	hook           = "helm.sh/hook"
)

var effects = []rule.Effect{{
	Applies: rule.Is(Release), Reads: reads.Annotations(releaseName, releaseNamespace, resourcePolicy, hook),
	How: "is part of", Delete: uninstall, StandIn: standIn,
}}

// standIn returns an object for a release that has any objects or revisions.
func standIn(r *query.Reader, key object.Key) *object.Object {
	if len(marked(r, key)) == 0 && len(Revisions(r, key)) == 0 {
		return nil
	}
	return &object.Object{Type: &object.Type{Kind: Release, Version: "v3", Resource: "releases", Namespaced: true}, Namespace: key.Namespace, Name: key.Name}
}

// marked returns the objects that a release applied. Controllers copy the marks to what they own, which is left out.
func marked(r *query.Reader, release object.Key) []*object.Object {
	r.EnsureAllKinds(release.Cluster, "")
	// A user whose rights end at the namespace can still list that.
	r.EnsureAllKinds(release.Cluster, release.Namespace)
	own := func(o *object.Object) bool { return releaseOf(o) == release }
	var members []*object.Object
	for o := range r.Store().All(release.Cluster) {
		if own(o) && !slices.ContainsFunc(relation.Owners(r, o), own) {
			members = append(members, o)
		}
	}
	return store.Ordered(slices.Values(members))
}

// Revisions returns the Secrets in which Helm stores a release, oldest first. Only their labels are read.
func Revisions(r *query.Reader, release object.Key) (revisions []*object.Object) {
	secrets, _ := r.List(object.Key{Cluster: release.Cluster, Kind: object.Secret, Namespace: release.Namespace})
	for _, secret := range secrets {
		if strings.HasPrefix(secret.Name, "sh.helm.release.v1."+release.Name+".v") && secret.Labels.Get("name") == release.Name {
			revisions = append(revisions, secret)
		}
	}
	slices.SortFunc(revisions, func(a, b *object.Object) int { return numberOf(a) - numberOf(b) })
	return revisions
}

func uninstall(c *rule.Context) rule.Consequence {
	result := rule.Deletes(Revisions(c.Reader, c.Object.Key()))
	for _, member := range marked(c.Reader, c.Object.Key()) {
		if why := whyKept(member); why != "" {
			result.Keeps = append(result.Keeps, rule.Kept{Object: member, Why: why})
		} else {
			result.Deletes = append(result.Deletes, member.Key())
		}
	}
	return result
}

// Keeps reports whether an uninstall leaves an object of the release.
func Keeps(o *object.Object) bool { return whyKept(o) != "" }

func whyKept(o *object.Object) string {
	switch {
	case o.Annotations.Has(resourcePolicy): // Helm leaves the object whatever the value
		return "of the annotation " + resourcePolicy
	case o.Annotations.Has(hook):
		return "Helm leaves what its hooks made"
	case o.Type.Kind == object.CRD && !o.Annotations.Has(releaseName): // a templated CRD has the mark, and is deleted
		return "it comes from the chart's crds folder"
	}
	return ""
}
