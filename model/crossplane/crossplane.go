// Package crossplane follows Crossplane's waits: between claims, composites and their definitions, Usages, managed
// resources and the ProviderConfigs that they connect with.
package crossplane

import (
	"cmp"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/intake"
	"github.com/holdup/holdup/model/object"
)

const (
	extensionsGroup = "apiextensions.crossplane.io"
	protectionGroup = "protection.crossplane.io"
	inUseFinalizer  = "in-use.crossplane.io"
	configLabel     = "crossplane.io/provider-config"
	compositeLabel  = "crossplane.io/composite"
)

var (
	definition = object.Kind{Group: extensionsGroup, Name: "CompositeResourceDefinition"}
	usage      = intake.Kind{Shape: intake.Keep("spec.by.apiVersion,kind,resourceRef")}
)

// System is Crossplane.
var System = engine.System{
	Intake: map[object.Kind]intake.Kind{
		definition:                                     {Shape: intake.Keep("spec.group", "spec.names.kind,plural", "spec.claimNames.kind,plural")},
		{Group: extensionsGroup, Name: "Usage"}:        usage,
		{Group: protectionGroup, Name: "Usage"}:        usage,
		{Group: protectionGroup, Name: "ClusterUsage"}: usage,
	},
	Finalizers: []engine.FinalizerRule{
		{Names: []string{inUseFinalizer}, Check: configUsers},
		{Names: []string{"finalizer.managedresource.crossplane.io"}, Check: credentials},
		{Names: []string{"finalizer." + extensionsGroup}, Check: composite},
		{Names: []string{"usage." + extensionsGroup}, Check: usingResource},
		{Names: []string{"defined." + extensionsGroup}, Check: func(c *engine.Case) { awaitInstances(c, specOf(c.Object).Names) }},
		{Names: []string{"offered." + extensionsGroup}, Check: func(c *engine.Case) { awaitInstances(c, specOf(c.Object).ClaimNames) }},
	},
	Kinds: map[object.Kind]engine.KindRule{definition: {Cascade: definedObjects}},
}

type names struct{ Kind, Plural string }

// spec joins the fields of several kinds, most of which a provider or a user defines.
type spec struct {
	ProviderConfigRef, ResourceRef fields.Reference
	Credentials                    struct{ SecretRef fields.Reference }
	By                             struct {
		APIVersion, Kind string
		ResourceRef      fields.Reference
	}
	Group             string
	Names, ClaimNames names
}

func specOf(o *object.Object) spec { return object.As[struct{ Spec spec }](o).Spec }

// configUsers goes from a ProviderConfig through its usages to the managed resources that own them.
func configUsers(c *engine.Case) {
	config := c.Object
	usages, _ := c.List(config.Peer(object.Kind{Group: config.Type.Group, Name: "ProviderConfigUsage"}, config.Namespace, ""))
	for _, used := range usages {
		kind := cmp.Or(used.Labels.Get(configLabel+"-kind"), config.Type.Name)
		// The provider itself deletes a usage that has no owner.
		if used.Labels.Get(configLabel) != config.Name || kind != config.Type.Name || len(used.Owners) == 0 {
			continue
		}
		owner := used.Owners[0]
		if managed, _ := c.Get(used.Peer(owner.Kind, used.Namespace, owner.Name)); managed != nil && managed.UID == owner.UID {
			c.UsedBy(managed, "connects with it")
		} else {
			c.UsedBy(used, "counts as a user of it")
		}
	}
}

// credentials looks for what a managed resource needs to reach its cloud, and may have lost.
func credentials(c *engine.Case) {
	key, named := configOf(c)
	if !named {
		return
	}
	config, _ := c.Whole(key)
	if c.Lacks(key) && (config == nil || !config.Holds(inUseFinalizer)) { // with that finalizer it outlasts its users
		blameLoss(c, key)
	} else if config != nil {
		ref := specOf(config).Credentials.SecretRef
		if secret := config.Peer(object.Secret, cmp.Or(config.Namespace, ref.Namespace), ref.Name); ref.Name != "" && c.Lacks(secret) {
			blameLoss(c, secret)
		}
	}
}

func blameLoss(c *engine.Case, key object.Key) {
	cause := c.Missing(key, "to reach its external resource")
	// A resource that is set to orphan its external one goes without connecting.
	cause.Confidence = cause.Confidence.AtMost(answer.Likely)
	c.Blame(cause)
}

// configOf finds the ProviderConfig in the managed resource's own API group, or in the nearest above it.
func configOf(c *engine.Case) (key object.Key, named bool) {
	ref := specOf(c.Object).ProviderConfigRef
	for group := c.Object.Type.Group; group != "" && ref.Name != ""; _, group, _ = strings.Cut(group, ".") {
		key = c.Object.Peer(object.Kind{Group: group, Name: cmp.Or(ref.Kind, "ProviderConfig")}, c.Object.Namespace, ref.Name)
		if c.Serves(key.Cluster, key.Kind) {
			return key, true
		}
	}
	return object.Key{}, false
}

// composite is what a claim deletes. A claim that outlives the request waits for it, under the policy Foreground.
func composite(c *engine.Case) {
	if bound, _ := c.Get(specOf(c.Object).ResourceRef.In(c.Object.Type.Cluster).Key()); bound != nil {
		c.AwaitRemoval(bound, "its composite")
	}
}

// usingResource holds a Usage only if that is part of a composition. One made by hand goes at once.
func usingResource(c *engine.Case) {
	by := specOf(c.Object).By
	user, _ := c.Get(c.Object.Peer(object.KindOf(by.APIVersion, by.Kind), c.Object.Namespace, by.ResourceRef.Name))
	if user != nil && c.Object.Labels.Get(compositeLabel) != "" {
		c.UsedBy(user, "is its using resource")
	}
}

func instances(c *engine.Case, defined names) []*object.Object {
	if defined.Kind == "" {
		return nil
	}
	all, _ := c.List(c.Object.Peer(object.Kind{Group: specOf(c.Object).Group, Name: defined.Kind}, "", ""))
	return all
}

// awaitInstances is a definition's wait for the objects of one of its kinds, and then for their CRD.
func awaitInstances(c *engine.Case, defined names) {
	all := instances(c, defined)
	for _, o := range all {
		c.AwaitRemoval(o, "every "+defined.Kind+" to go")
	}
	if len(all) > 0 {
		return
	}
	if crd, _ := c.Get(c.Object.Peer(object.CRD, "", defined.Plural+"."+specOf(c.Object).Group)); crd != nil {
		c.AwaitRemoval(crd, "its CRD to go")
	}
}

func definedObjects(c *engine.Case) (keys []object.Key) {
	c.Fill(c.Object)
	for _, defined := range []names{specOf(c.Object).ClaimNames, specOf(c.Object).Names} {
		for _, o := range instances(c, defined) {
			keys = append(keys, o.Key())
		}
	}
	return keys
}
