package crossplane

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var effects = []rule.Effect{
	{Applies: rule.Is(definition), Reads: definitionReads, How: "is defined by", Delete: definedObjects},
	{Applies: func(o *object.Object) bool { return o.Holds("finalizer." + extensionsGroup) }, Reads: claimReads, How: "is claimed by", Delete: claimedComposite},
	{
		Applies: func(o *object.Object) bool { return o.Holds("finalizer.managedresource.crossplane.io") },
		Reads:   reads.FieldsOf(reads.CustomKinds, managementPolicies), Delete: externalResource,
	},
	{Applies: func(o *object.Object) bool { return o.Holds(inUseFinalizer) }, Reads: credentialReads, Needs: credentialsSecret},
}

const managementPolicies = "spec.managementPolicies"

func definedObjects(c *rule.Context) rule.Consequence {
	c.EnsureBody(c.Object)
	return rule.Deletes(slices.Concat(instances(c, specOf(c.Object).ClaimNames), instances(c, specOf(c.Object).Names)))
}

func claimedComposite(c *rule.Context) rule.Consequence {
	c.EnsureBody(c.Object)
	return rule.Consequence{Deletes: []object.Key{specOf(c.Object).ResourceRef.In(c.Object.Type.Cluster).Key()}}
}

// externalResource spares what the management policies do not allow to be deleted.
func externalResource(c *rule.Context) rule.Consequence {
	c.EnsureBody(c.Object)
	policies := fields.Get(c.Object, managementPolicies)
	mayDelete := slices.ContainsFunc(policies.Array(), func(policy gjson.Result) bool { return policy.Str == "*" || policy.Str == "Delete" })
	// The deletion policy Orphan wins only over the default list, ["*"].
	if slices.ContainsFunc(policies.Array(), func(policy gjson.Result) bool { return policy.Str == "Delete" }) {
		return rule.Consequence{Loss: "its cleanup destroys its external resource, because its managementPolicies list Delete"}
	}
	return rule.Consequence{NoLoss: policies.IsArray() && !mayDelete}
}

// credentialsSecret is the Secret with which the users of a ProviderConfig reach their cloud.
func credentialsSecret(c *rule.Context) []object.Key {
	ref := specOf(c.Object).Credentials.SecretRef
	return []object.Key{c.Object.Peer(object.Secret, cmp.Or(c.Object.Namespace, ref.Namespace), ref.Name)}
}
