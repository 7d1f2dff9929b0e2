// Package crossplane follows Crossplane's waits: between claims, composites and their definitions, Usages, managed
// resources and the ProviderConfigs that they connect with.
package crossplane

import (
	"cmp"
	_ "embed"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/object"
)

const (
	extensionsGroup = "apiextensions.crossplane.io"
	inUseFinalizer  = "in-use.crossplane.io"
	configLabel     = "crossplane.io/provider-config"
	compositeLabel  = "crossplane.io/composite"
)

var definition = object.Kind{Group: extensionsGroup, Name: "CompositeResourceDefinition"}

var (
	definitionReads = reads.Fields(definition, "spec.group", "spec.names.kind,plural", "spec.claimNames.kind,plural")
	usageReads      = reads.FieldsOf("*Usage.*.crossplane.io", "spec.by.apiVersion,kind,resourceRef")
	// Providers and users define the kinds that have these fields.
	credentialReads = reads.FieldsOf(reads.CustomKinds, "spec.providerConfigRef.kind,name", "spec.credentials.secretRef.namespace,name")
	claimReads      = reads.FieldsOf(reads.CustomKinds, "spec.resourceRef.apiVersion,kind,namespace,name")
)

//go:embed finalizers.yaml
var rows []byte

// System is Crossplane.
var System = rule.System{
	Catalog: rows,
	Finalizers: []rule.Finalizer{
		{Names: []string{inUseFinalizer}, Check: configUsers},
		{Names: []string{"finalizer.managedresource.crossplane.io"}, Reads: credentialReads, Check: credentials},
		{Names: []string{"finalizer." + extensionsGroup}, Reads: claimReads, Check: composite},
		{Names: []string{"usage." + extensionsGroup}, Reads: usageReads, Check: usingResource},
		{Names: []string{"defined." + extensionsGroup}, Reads: definitionReads, Check: func(c *rule.Context) rule.Result { return awaitInstances(c, specOf(c.Object).Names) }},
		{Names: []string{"offered." + extensionsGroup}, Reads: definitionReads, Check: func(c *rule.Context) rule.Result { return awaitInstances(c, specOf(c.Object).ClaimNames) }},
	},
	Effects: effects,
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
func configUsers(c *rule.Context) (r rule.Result) {
	config := c.Object
	usages, _ := c.List(config.Peer(object.Kind{Group: config.Type.Group, Name: "ProviderConfigUsage"}, config.Namespace, ""))
	for _, used := range usages {
		kind := cmp.Or(used.Labels.Get(configLabel+"-kind"), config.Type.Name)
		// The provider itself deletes a usage that has no owner.
		if used.Labels.Get(configLabel) != config.Name || kind != config.Type.Name || len(used.Owners) == 0 {
			continue
		}
		if managed, _ := relation.Owner(c.Reader, used, used.Owners[0]); managed != nil {
			common.UsedBy(c, &r, managed, "connects with it")
		} else {
			common.UsedBy(c, &r, used, "counts as a user of it")
		}
	}
	return r
}

// credentials looks for what a managed resource needs to reach its cloud, and may have lost.
func credentials(c *rule.Context) (r rule.Result) {
	key, named := configOf(c)
	if !named || fields.Text(c.Object, "spec.deletionPolicy") == "Orphan" { // one that orphans goes without connecting
		return r
	}
	config, _ := c.GetFull(key)
	if common.Lacks(c, key) && (config == nil || !config.Holds(inUseFinalizer)) { // with that finalizer it outlasts its users
		r.AddCause(lost(c, key))
	} else if config != nil {
		ref := specOf(config).Credentials.SecretRef
		if secret := config.Peer(object.Secret, cmp.Or(config.Namespace, ref.Namespace), ref.Name); ref.Name != "" && common.Lacks(c, secret) {
			r.AddCause(lost(c, secret))
		}
	}
	return r
}

// lost is never certain: management policies may also let a resource go without connecting.
func lost(c *rule.Context, key object.Key) finding.Finding {
	return common.Missing(c, key, "to reach its external resource").AtMost(answer.Likely)
}

// configOf finds the ProviderConfig in the managed resource's own API group, or in the nearest above it.
func configOf(c *rule.Context) (key object.Key, named bool) {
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
func composite(c *rule.Context) (r rule.Result) {
	if bound, _ := c.Get(specOf(c.Object).ResourceRef.In(c.Object.Type.Cluster).Key()); bound != nil {
		gates.AwaitRemoval(c, &r, bound, "its composite")
	}
	return r
}

// usingResource holds a Usage only if that is part of a composition. One made by hand goes at once.
func usingResource(c *rule.Context) (r rule.Result) {
	by := specOf(c.Object).By
	user, _ := c.Get(c.Object.Peer(object.KindOf(by.APIVersion, by.Kind), c.Object.Namespace, by.ResourceRef.Name))
	if user != nil && c.Object.Labels.Get(compositeLabel) != "" {
		common.UsedBy(c, &r, user, "is its using resource")
	}
	return r
}

func instances(c *rule.Context, defined names) []*object.Object {
	if defined.Kind == "" {
		return nil
	}
	all, _ := c.List(c.Object.Peer(object.Kind{Group: specOf(c.Object).Group, Name: defined.Kind}, "", ""))
	return all
}

// awaitInstances is a definition's wait for the objects of one of its kinds, and then for their CRD.
func awaitInstances(c *rule.Context, defined names) (r rule.Result) {
	all := instances(c, defined)
	for _, o := range all {
		gates.AwaitRemoval(c, &r, o, "every "+defined.Kind+" to go")
	}
	if len(all) > 0 {
		return r
	}
	if crd, _ := c.Get(c.Object.Peer(object.CRD, "", defined.Plural+"."+specOf(c.Object).Group)); crd != nil {
		gates.AwaitRemoval(c, &r, crd, "its CRD to go")
	}
	return r
}
