// Package argocd knows Argo CD's Applications, and the marks that it puts on what they deploy.
package argocd

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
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
	Reads:      reads.All(reads.Annotations(trackingID), reads.Optional(reads.Fields(application, selfHeal))),
	Managers:   map[object.Kind]rule.Manager{application: advise},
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

const selfHeal = "spec.syncPolicy.automated.selfHeal"

func advise(c *rule.Context, key object.Key, _ *object.Object) rule.Management {
	m := rule.Management{Source: "the source of Argo CD's " + key.String(), Reaction: "Argo CD may revert it"}
	apps, _ := c.List(key)
	at := slices.IndexFunc(apps, func(app *object.Object) bool { return app.Name == key.Name })
	switch {
	case at < 0 || c.EnsureBody(apps[at]) != answer.Found:
	case fields.Get(apps[at], selfHeal).Bool():
		m.Reaction = "Argo CD reverts it at once, as selfHeal is on"
	default:
		m.Reaction = "Argo CD shows it as OutOfSync, and reverts it at the next sync"
	}
	return m
}
