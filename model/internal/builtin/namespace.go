package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/object"
)

func specFinalizers(c *engine.Case) (names []string) {
	for _, name := range object.As[corev1.Namespace](c.Object).Spec.Finalizers {
		names = append(names, string(name))
	}
	return names
}

// namespaceContent counts the content itself, because the Namespace's conditions say "nothing remains" while Pods do.
func namespaceContent(c *engine.Case) {
	namespace := c.Object
	content, _ := c.Content(namespace.Type.Cluster, namespace.Name)
	podsRemain := slices.ContainsFunc(content, func(o *object.Object) bool { return o.Type.Kind == object.Pod })
	for _, o := range content {
		switch {
		case o.Type.Kind == object.Pod:
			c.AwaitRemoval(o, "its Pods, which go first")
		case c.Deleting(o) || !podsRemain:
			c.AwaitRemoval(o, "its content")
		}
	}
	c.WaitingFor("its content to be listed and deleted")
	apis, _ := c.ListWhole(namespace.Peer(object.APIService, "", ""))
	for _, api := range apis {
		if cause, dead := c.Gate().DeadAPI(api); dead {
			c.Blame(cause)
		}
	}
	for _, t := range c.Types(namespace.Type.Cluster) {
		if cause, dead := c.Gate().Unconvertible(t, namespace.Name); dead && t.Namespaced {
			c.Blame(cause)
		}
	}
	for _, condition := range fields.Conditions(namespace) {
		if condition.Status == "True" && !c.Recognise(condition.Message) && !c.Decided() {
			c.Note("%s", fields.Describe(condition))
		}
	}
}

func namespaceCascade(c *engine.Case) []object.Key {
	content, _ := c.Content(c.Object.Type.Cluster, c.Object.Name)
	return keysOf(content)
}

func keysOf(objects []*object.Object) []object.Key {
	keys := make([]object.Key, len(objects))
	for i, o := range objects {
		keys[i] = o.Key()
	}
	return keys
}

func protectedNamespace(c *engine.Case) {
	if slices.Contains([]string{"default", "kube-system", "kube-public"}, c.Object.Name) {
		c.Refuse(answer.Cause{
			Code: answer.AdmissionDenied, Object: c.Self(), Confidence: answer.Certain, Title: "Built-in namespace", Detail: "may not be deleted",
			Summary: "The API server does not let " + c.Object.String() + " be deleted.", Evidence: []string{"NamespaceLifecycle admission protects it"},
		})
	}
}

// contentLeft asks for force where a Namespace that goes would strand something.
func contentLeft(c *engine.Case) []string {
	switch content, complete := c.Content(c.Object.Type.Cluster, c.Object.Name); {
	case len(content) > 0:
		return []string{fmt.Sprintf("the namespace still has content, which would be stranded: %s", fields.Some(content, maxNamed))}
	case !complete:
		return []string{"some kinds cannot be read, so the namespace may still have content, which would be stranded"}
	}
	return nil
}

const maxNamed = 5
