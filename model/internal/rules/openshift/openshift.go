// Package openshift knows that a Project is a view of the Namespace of its name.
package openshift

import (
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var project = object.Kind{Group: "project.openshift.io", Name: "Project"}

// System is OpenShift.
var System = rule.System{
	Kinds: map[object.Kind]rule.Kind{project: {Waits: func(c *rule.Context) (r rule.Result) {
		if namespace, _ := c.Get(namespaceOf(c)); namespace != nil && c.Object.Deletion != nil && namespace.Deletion != nil {
			r.WaitFor(namespace, "the Namespace that it stands for")
		}
		return r
	}}},
	Effects: []rule.Effect{{
		Applies: rule.Is(project), How: "is the same as",
		Delete: func(c *rule.Context) rule.Consequence { return rule.Consequence{Deletes: []object.Key{namespaceOf(c)}} },
	}},
}

func namespaceOf(c *rule.Context) object.Key {
	return c.Object.Peer(object.Namespace, "", c.Object.Name)
}
