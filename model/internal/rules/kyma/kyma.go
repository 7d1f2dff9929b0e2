// Package kyma follows a Kyma to its Manifests, and each Manifest to its module CR.
package kyma

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

const (
	group          = "operator.kyma-project.io"
	kymaLabel      = group + "/kyma-name"
	moduleLabel    = group + "/module-name"
	purgeFinalizer = group + "/purge-finalizer"
	// purgeTimeout is Lifecycle Manager's default for --purge-finalizer-timeout.
	purgeTimeout = 5 * time.Minute
)

var (
	kymaKind     = object.Kind{Group: group, Name: "Kyma"}
	manifestKind = object.Kind{Group: group, Name: "Manifest"}
)

var (
	kymaReads     = reads.Watch(kymaKind, "status.state,lastOperation")
	manifestReads = reads.All(reads.Annotations(group+"/is-unmanaged", group+"/owned-by", "deprecated-"+group+"/owned-by"), reads.Watch(manifestKind,
		"spec.customResourcePolicy", "spec.resource.apiVersion,kind", "spec.resource.metadata.name,namespace", "status.state,lastOperation,synced"))
)

//go:embed finalizers.yaml
var rows []byte

// System is Kyma's Lifecycle Manager.
var System = rule.System{
	Catalog: rows,
	Finalizers: []rule.Finalizer{
		{Names: []string{group + "/Kyma"}, Kind: kymaKind, Reads: kymaReads, Check: manifests, OwnState: true},
		{Names: []string{purgeFinalizer}, Kind: kymaKind, Reads: kymaReads, Check: purge, OwnState: true},
		{Names: []string{"*.kyma-project.io/finalizer", "label-removal-finalizer"}, Kind: manifestKind, Reads: manifestReads, Check: module, OwnState: true, ReadsErrors: true},
	},
	Kinds: map[object.Kind]rule.Kind{
		manifestKind: {Reads: manifestReads, Derive: warningCondition, Preflight: leftInRuntime},
	},
	Effects: effects,
	Live: []rule.Live{
		rule.ForKind(kymaKind, rule.Live{Reads: liveReads, Check: modules}),
		rule.ForKind(manifestKind, rule.Live{Reads: liveReads, Check: liveModule}),
	},
}

// ModuleInWarning reports whether an item is a deleting Manifest whose module CR is in state Warning, and names its
// module and its Kyma.
func ModuleInWarning(item answer.Item) (module, kyma string, warning bool) {
	o := item.Subject
	if o == nil || o.Type.Kind != manifestKind || o.Deletion == nil {
		return "", "", false
	}
	warning = slices.ContainsFunc(item.Conditions, signalsWarning) && !slices.ContainsFunc(item.Conditions, clearsWarning)
	return o.Labels.Get(moduleLabel), kymaOf(o), warning
}

func kymaOf(manifest *object.Object) string {
	if at := slices.IndexFunc(manifest.Owners, func(owner object.Owner) bool { return owner.Kind == kymaKind }); at >= 0 {
		return manifest.Owners[at].Name
	}
	return manifest.Labels.Get(kymaLabel)
}

func manifestsOf(c *rule.Context) []*object.Object {
	all, _ := c.List(c.Object.Peer(manifestKind, c.Object.Namespace, ""))
	return slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return kymaOf(o) != c.Object.Name })
}

func manifests(c *rule.Context) (r rule.Result) {
	for _, o := range manifestsOf(c) {
		gates.AwaitRemoval(c, &r, o, "its modules")
	}
	if operation := object.As[manifestBody](c.Object).Status.LastOperation.Operation; !r.Decided() && operation != "" {
		r.Note("Its last operation: %s", operation)
	}
	return r
}

// purge is the finalizer that Lifecycle Manager drops after a timeout, up to version 1.20. Later ones never do.
func purge(c *rule.Context) (r rule.Result) {
	if r = manifests(c); r.Decided() || c.Object.Deletion == nil {
		return r
	}
	if manager := c.Controller.Workload; manager != nil && workload.Version(manager).AtLeast(1, 21) {
		_, tag := workload.Image(manager)
		r.AddCause(common.Leftover(c, "Lifecycle Manager no longer has the controller that removed "+purgeFinalizer+".",
			manager.String()+" runs version "+strings.TrimPrefix(tag, "v")+", and the purge controller was removed in 1.21",
			action.Step{Text: "Run Lifecycle Manager's migration script, which removes the leftover from every Kyma"}))
		return r
	}
	common.InProgressUntil(c, &r, c.Object.Deletion.Requested.Add(purgeTimeout), "the purge timeout")
	return r
}
