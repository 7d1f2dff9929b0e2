package helm

import (
	"cmp"
	"fmt"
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
	Applies: rule.Is(Release), Reads: reads.All(reads.Annotations(releaseName, releaseNamespace, resourcePolicy, hook), reads.Optional(reads.Annotations(resourcePolicy+reads.SetBy))),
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

// uninstall goes by the newest revision, whatever its status, as Helm does.
func uninstall(c *rule.Context) rule.Consequence {
	release, revisions := c.Object.Key(), Revisions(c.Reader, c.Object.Key())
	result, members := rule.Deletes(revisions), marked(c.Reader, release)
	var entries []entry
	if len(revisions) > 0 {
		last := revisions[len(revisions)-1]
		if entries = stored(c.Reader, last); entries == nil && last.Labels.Get("status") != "deployed" && last.Labels.Has("status") {
			result.Unchecked = append(result.Unchecked, fmt.Sprintf("what stays behind: Helm deletes only what its newest revision lists, and revision %d is %s", numberOf(last), last.Labels.Get("status")))
		}
	}
	if entries == nil {
		why := "--read-secrets reads them"
		if c.ReadsSecrets() {
			why = "they cannot be read"
		}
		result.Unchecked = append(result.Unchecked, "its delete hooks, and the stored manifest by which Helm decides; "+why)
		for _, member := range members {
			if why := whyKept(member); why != "" {
				result.Keeps = append(result.Keeps, rule.Kept{Object: member, Why: why})
			} else {
				result.Deletes = append(result.Deletes, member.Key())
			}
		}
		return result
	}
	why := map[object.Key]string{}
	for _, e := range entries[1:] {
		switch key := c.Scoped(e.key(release)); {
		case strings.Contains(e.Hook, "-delete"):
			result.Unchecked = append(result.Unchecked, "what its delete hook "+key.String()+" does")
		case e.Hook != "":
		case e.Kept:
			why[key] = "of the annotation " + resourcePolicy
		default:
			result.Deletes = append(result.Deletes, key)
		}
	}
	for _, member := range members {
		result.Keeps = append(result.Keeps, rule.Kept{Object: member, Why: cmp.Or(why[member.Key()], "the newest revision does not list it")})
	}
	return result
}

// MeantToStay reports whether anyone has marked an object of a release to outlive it.
func MeantToStay(o *object.Object) bool { return o.Annotations.Has(resourcePolicy) }

// Keeps reports whether an uninstall leaves an object of the release.
func Keeps(o *object.Object) bool { return whyKept(o) != "" }

func whyKept(o *object.Object) string {
	setBy := o.Annotations.Get(resourcePolicy + reads.SetBy)
	switch {
	// Helm leaves the object whatever the value. It reads its own manifest, and so does not see what was added by hand.
	case o.Annotations.Has(resourcePolicy) && (setBy == "" || slices.ContainsFunc(strings.Split(setBy, ", "), isHelm)):
		return "of the annotation " + resourcePolicy
	case o.Annotations.Has(hook):
		return "Helm leaves what its hooks made"
	case o.Type.Kind == object.CRD && !o.Annotations.Has(releaseName): // a templated CRD has the mark, and is deleted
		return "it comes from the chart's crds folder"
	}
	return ""
}
