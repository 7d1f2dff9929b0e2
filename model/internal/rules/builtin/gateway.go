package builtin

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var (
	referenceGrant = object.Kind{Group: fields.GatewayGroup, Name: "ReferenceGrant"}

	grantReads = reads.Fields(referenceGrant, "spec.from.group,kind,namespace", "spec.to.group,kind,name")
)

// routeNeeds returns a route's backends and Gateways, a Gateway's class and certificates, and the grants that it loses.
func routeNeeds(c *rule.Context) (keys []object.Key) {
	o := c.Object
	for _, reference := range []struct {
		path  string
		usual object.Kind
	}{
		{"rules.backendRefs", object.Service},
		{"parentRefs", fields.Gateway},
		{"listeners.tls.certificateRefs", object.Secret},
	} {
		fields.Each(fields.Get(o, "spec"), reference.path, func(ref gjson.Result) {
			kind := object.Kind{Group: reference.usual.Group, Name: cmp.Or(ref.Get("kind").Str, reference.usual.Name)}
			if group := ref.Get("group"); group.Exists() {
				kind.Group = group.Str
			}
			key := o.Peer(kind, cmp.Or(ref.Get("namespace").Str, o.Namespace), ref.Get("name").Str)
			keys = append(keys, key)
			// A Gateway itself says which namespaces may attach routes, so a parent needs no grant.
			if key.Namespace != o.Namespace && reference.usual != fields.Gateway {
				if c.Store().Lost(referenceGrant) && len(grantsOf(c, key)) == 0 {
					keys = append(keys, rule.Deletes(grantsOf(&rule.Context{Reader: c.Over(c.Store().Base()), Object: o}, key)).Deletes...)
				}
			}
		})
	}
	return append(keys, o.Peer(fields.GatewayClass, "", fields.Text(o, "spec.gatewayClassName")))
}

// grantsOf returns the ReferenceGrants that let the context's object name a key in another namespace.
func grantsOf(c *rule.Context, to object.Key) []*object.Object {
	if !c.Serves(to.Cluster, referenceGrant) {
		return nil
	}
	kindOf := func(entry gjson.Result) object.Kind {
		return object.Kind{Group: entry.Get("group").Str, Name: entry.Get("kind").Str}
	}
	all, _ := c.ListFull(c.Object.Peer(referenceGrant, to.Namespace, ""))
	return slices.DeleteFunc(slices.Clone(all), func(grant *object.Object) bool {
		return !slices.ContainsFunc(fields.Get(grant, "spec.from").Array(), func(entry gjson.Result) bool {
			return kindOf(entry) == c.Object.Type.Kind && entry.Get("namespace").Str == c.Object.Namespace
		}) || !slices.ContainsFunc(fields.Get(grant, "spec.to").Array(), func(entry gjson.Result) bool {
			return kindOf(entry) == to.Kind && cmp.Or(entry.Get("name").Str, to.Name) == to.Name
		})
	})
}
