package builtin

import (
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/object"
)

const crdCleanup = "customresourcecleanup.apiextensions.k8s.io"

var crdReads = reads.Fields(object.CRD, "spec.group,names,scope")

func definedKind(crd *object.Object) object.Key {
	return crd.Peer(object.Kind{Group: fields.Text(crd, "spec.group"), Name: fields.Text(crd, "spec.names.kind")}, "", "")
}

// cleanupToCome is the finalizer that the API server adds only when the CRD is deleted.
func cleanupToCome(c *rule.Context) []string {
	if c.Simulated() && !c.Object.Holds(crdCleanup) {
		return []string{crdCleanup}
	}
	return nil
}

func instances(c *rule.Context) []*object.Object {
	if c.EnsureBody(c.Object); c.Object.Body == nil {
		return nil
	}
	objects, _ := c.List(definedKind(c.Object))
	return objects
}

// crdInstances waits for every instance. They are deleted without admission, so only their finalizers hold them.
func crdInstances(c *rule.Context) (r rule.Result) {
	for _, o := range instances(c) {
		if c.Deleting(o) {
			r.WaitFor(o, "its instances")
		}
	}
	r.WaitsFor = "its instances"
	terminating := fields.Condition(c.Object, "Terminating")
	if !said.Recognise(c, &r, terminating.Message) {
		r.Merge(deadConversion(c))
	}
	if !r.Decided() && terminating.Type != "" {
		r.Note("%s", fields.Describe(terminating))
	}
	return r
}
