// Package kyma follows a Kyma to its Manifests, and each Manifest to its module CR.
package kyma

import (
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/internal/workload"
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

// System is Kyma's Lifecycle Manager.
var System = engine.System{
	Intake: map[object.Kind]intake.Kind{
		kymaKind: {Whole: true, Shape: intake.Keep("status.state,lastOperation")},
		manifestKind: {Whole: true, Shape: intake.Keep(
			"spec.customResourcePolicy", "spec.resource.apiVersion,kind", "spec.resource.metadata.name,namespace", "status.state,lastOperation,synced")},
	},
	Finalizers: []engine.FinalizerRule{
		{Names: []string{group + "/Kyma"}, Kind: kymaKind, Check: manifests, OwnState: true},
		{Names: []string{purgeFinalizer}, Kind: kymaKind, Check: purge, OwnState: true},
		{Names: []string{"*.kyma-project.io/finalizer", "label-removal-finalizer"}, Kind: manifestKind, Check: module, OwnState: true, ReadsErrors: true},
	},
	Kinds: map[object.Kind]engine.KindRule{
		kymaKind:     {Cascade: manifestKeys},
		manifestKind: {Derive: warningCondition, Preflight: leftInRuntime, Cascade: defaultCR},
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

func manifestsOf(c *engine.Case) []*object.Object {
	all, _ := c.List(c.Object.Peer(manifestKind, c.Object.Namespace, ""))
	return slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return kymaOf(o) != c.Object.Name })
}

func manifestKeys(c *engine.Case) (keys []object.Key) {
	for _, o := range manifestsOf(c) {
		keys = append(keys, o.Key())
	}
	return keys
}

func manifests(c *engine.Case) {
	for _, o := range manifestsOf(c) {
		c.AwaitRemoval(o, "its modules")
	}
	if operation := object.As[manifestBody](c.Object).Status.LastOperation.Operation; !c.Decided() && operation != "" {
		c.Note("Its last operation: %s", operation)
	}
}

// purge is the finalizer that Lifecycle Manager drops after a timeout, up to version 1.20. Later ones never do.
func purge(c *engine.Case) {
	if manifests(c); c.Decided() || c.Object.Deletion == nil {
		return
	}
	if manager := c.Controller.Workload; manager != nil && workload.Version(manager).AtLeast(1, 21) {
		_, tag := workload.Image(manager)
		c.Blame(answer.Cause{
			Code: answer.ControllerMissing, Object: c.Self(), Confidence: answer.Likely, Title: "No controller for " + purgeFinalizer,
			Summary:  "Lifecycle Manager no longer has the controller that removed " + purgeFinalizer + ".",
			Evidence: []string{manager.String() + " runs version " + strings.TrimPrefix(tag, "v") + ", and the purge controller went in 1.21"},
			Next:     []answer.Step{{Text: "Run Lifecycle Manager's migration script, which removes the leftover from every Kyma"}},
		})
		return
	}
	c.InProgressUntil(c.Object.Deletion.Requested.Add(purgeTimeout), "the purge timeout")
}
