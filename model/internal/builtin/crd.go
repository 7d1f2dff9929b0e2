package builtin

import (
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

const crdCleanup = "customresourcecleanup.apiextensions.k8s.io"

func definedKind(crd *object.Object) object.Key {
	return crd.Peer(object.Kind{Group: fields.Text(crd, "spec.group"), Name: fields.Text(crd, "spec.names.kind")}, "", "")
}

// cleanupToCome is the finalizer that the API server adds only when the CRD is deleted.
func cleanupToCome(c *engine.Case) []string {
	if c.Imagined() && !c.Object.Holds(crdCleanup) {
		return []string{crdCleanup}
	}
	return nil
}

func instances(c *engine.Case) []*object.Object {
	if c.Fill(c.Object); c.Object.Body == nil {
		return nil
	}
	objects, _ := c.List(definedKind(c.Object))
	return objects
}

func crdCascade(c *engine.Case) []object.Key { return keysOf(instances(c)) }

// crdInstances waits for every instance. They are deleted without admission, so only their finalizers hold them.
func crdInstances(c *engine.Case) {
	for _, o := range instances(c) {
		if c.Deleting(o) {
			c.Follow(o, "its instances")
		}
	}
	c.WaitingFor("its instances")
	terminating := fields.Condition(c.Object, "Terminating")
	if !c.Recognise(terminating.Message) {
		deadConversion(c)
	}
	if !c.Decided() && terminating.Type != "" {
		c.Note("%s", fields.Describe(terminating))
	}
}
