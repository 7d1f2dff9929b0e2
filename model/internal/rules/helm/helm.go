// Package helm knows the marks that Helm puts on a release's objects, and the labels of its Secrets. Their data is read only with the user's consent.
package helm

import (
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

const (
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
)

// Release stands for a Helm release in a key. No API serves it.
var Release = object.Kind{Group: "helm.sh", Name: "Helm release"}

// System is Helm.
var System = rule.System{
	Reads:       reads.Annotations(releaseName, releaseNamespace),
	SecretReads: reads.Derive(reads.KindsOf(object.Secret), "manifest", manifestIn),
	Effects:     effects,
	Members:     members,
	Live:        []rule.Live{{Find: unsettled, Applies: isRevision, Check: failing}},
	Kinds:       map[object.Kind]rule.Kind{object.Secret: {Health: revisionHealth, Preflight: heldByHook}},
	Managers:    map[object.Kind]rule.Manager{Release: advise},
	Relations:   relation.Table{Marks: []relation.Mark{{Tool: "Helm", Manager: releaseOf}}},
}

func releaseOf(o *object.Object) object.Key {
	return o.Peer(Release, o.Annotations.Get(releaseNamespace), o.Annotations.Get(releaseName))
}
