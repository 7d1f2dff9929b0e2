// Package aws knows when AWS's controllers keep what their catalog rows say that they destroy.
package aws

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

const deletionPolicy = "services.k8s.aws/deletion-policy"

// System is the AWS Load Balancer Controller, and AWS Controllers for Kubernetes.
var System = rule.System{Effects: []rule.Effect{
	{Applies: func(o *object.Object) bool { return groupOf(o) != "" }, Delete: sharedBalancer},
	{
		Applies: func(o *object.Object) bool { return strings.HasSuffix(o.Type.Group, ".services.k8s.aws") },
		Reads:   reads.Optional(reads.Annotations("*" + deletionPolicy)), Delete: namespacePolicy,
	},
}}

func groupOf(o *object.Object) string {
	for _, f := range o.Finalizers {
		if strings.HasPrefix(f.Name, "group.ingress.k8s.aws/") {
			return f.Name
		}
	}
	return ""
}

// sharedBalancer keeps a group's load balancer while another Ingress is in the group.
func sharedBalancer(c *rule.Context) (result rule.Consequence) {
	all, _ := c.List(c.Object.Peer(fields.Ingress, "", ""))
	others := slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool { return o == c.Object || o.Deletion != nil || !o.Holds(groupOf(c.Object)) })
	return rule.Consequence{NoLoss: len(others) > 0, While: others}
}

// namespacePolicy applies the Namespace's policy for a service, where the object has none of its own.
func namespacePolicy(c *rule.Context) rule.Consequence {
	namespace, _ := c.Get(c.Object.Peer(object.Namespace, "", c.Object.Namespace))
	return rule.Consequence{NoLoss: namespace != nil && !c.Object.Annotations.Has(deletionPolicy) && namespace.Annotations.Get(c.Object.Type.Group+"/deletion-policy") == "retain"}
}
