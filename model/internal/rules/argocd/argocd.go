// Package argocd knows Argo CD's Applications, and the marks that it puts on what they deploy.
package argocd

import (
	_ "embed"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

const trackingID = "argocd.argoproj.io/tracking-id"

var application = object.Kind{Group: "argoproj.io", Name: "Application"}

//go:embed finalizers.yaml
var rows []byte

// System is Argo CD.
var System = rule.System{
	Catalog:    rows,
	Effects:    effects,
	Kinds:      map[object.Kind]rule.Kind{application: {Preflight: leftRunning}},
	Reads:      reads.Annotations(trackingID),
	Live:       []rule.Live{rule.ForKind(application, rule.Live{Reads: liveReads, Check: unhealthy})},
	Relations:  relation.Table{Marks: []relation.Mark{{Tool: "Argo CD", Manager: tracker}}},
	Finalizers: []rule.Finalizer{{Names: []string{cascadeFinalizer, cascadeFinalizer + "/*"}, Kind: application, Check: pendingResources}},
}

// tracker reads the mark "application:group/Kind:namespace/name". An Application outside Argo CD's own namespace is
// written "namespace_application"; for any other, the mark does not tell the namespace, and the key has none.
func tracker(o *object.Object) object.Key {
	name, tracked, _ := strings.Cut(o.Annotations.Get(trackingID), ":")
	// A controller that copies annotations also copies the mark, which then names another object.
	if !strings.HasPrefix(tracked, o.Type.Group+"/"+o.Type.Name+":") || !strings.HasSuffix(tracked, "/"+o.Name) {
		return object.Key{}
	}
	if namespace, rest, qualified := strings.Cut(name, "_"); qualified {
		return o.Peer(application, namespace, rest)
	}
	return o.Peer(application, "", name)
}
