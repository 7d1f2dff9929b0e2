package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/gates"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/object"
)

func specFinalizers(c *rule.Context) (names []string) {
	for _, name := range object.As[corev1.Namespace](c.Object).Spec.Finalizers {
		names = append(names, string(name))
	}
	return names
}

type deadAPIsKey string

// namespaceContent counts the content itself, because the Namespace's conditions say "nothing remains" while Pods do.
func namespaceContent(c *rule.Context) (r rule.Result) {
	namespace := c.Object
	content, _ := c.Content(namespace.Type.Cluster, namespace.Name)
	podsRemain := slices.ContainsFunc(content, func(o *object.Object) bool { return o.Type.Kind == object.Pod })
	for _, o := range content {
		switch {
		case o.Type.Kind == object.Pod:
			gates.AwaitRemoval(c, &r, o, "its Pods, which go first")
		case c.Deleting(o) || !podsRemain:
			gates.AwaitRemoval(c, &r, o, "its content")
		}
	}
	r.WaitsFor = "its content to be listed and deleted"
	r.AddCause(query.Memo(c.Reader, deadAPIsKey(namespace.Type.Cluster), func(r *query.Reader) (causes []finding.Finding) {
		apis, _ := r.ListFull(namespace.Peer(object.APIService, "", ""))
		for _, api := range apis {
			if cause, dead := gates.DeadAPI(r, api); dead {
				causes = append(causes, cause)
			}
		}
		return causes
	})...)
	for _, t := range gates.Unconvertible(c.Reader, namespace.Type.Cluster) {
		gates.ConversionHolds(c.Reader, t, namespace.Name).AddTo(&r)
	}
	for _, condition := range fields.Conditions(namespace) {
		if condition.Status == "True" && !said.Recognise(c, &r, condition.Message) && !r.Decided() {
			r.Note("%s", fields.Describe(condition))
		}
	}
	return r
}

func protectedNamespace(c *rule.Context) (r rule.Result) {
	if slices.Contains([]string{"default", "kube-system", "kube-public"}, c.Object.Name) {
		r.Refuse(finding.Finding{
			Code: answer.AdmissionDenied, Object: c.Self(), Confidence: answer.Certain,
			Title: "Built-in namespace", Detail: "may not be deleted",
			Text: func() finding.Text {
				return finding.Text{
					Summary:  "The API server does not let " + c.Object.String() + " be deleted.",
					Evidence: []string{"NamespaceLifecycle admission protects it"},
				}
			},
		})
	}
	return r
}

// contentLeft asks for force where a Namespace that goes would leave something behind.
func contentLeft(c *rule.Context) []string {
	switch content, complete := c.Content(c.Object.Type.Cluster, c.Object.Name); {
	case len(content) > 0:
		return []string{fmt.Sprintf("the namespace still has content, which would be left behind: %s", fields.Some(content, maxNamed))}
	case !complete:
		return []string{"some kinds cannot be read, so the namespace may still have content, which would be left behind"}
	}
	return nil
}

const maxNamed = 5

// failingContent leads from a live Namespace to all that is wrong in it.
func failingContent(c *rule.Context) (r rule.Result) {
	for _, o := range c.Engine.Problems(c.Object.Name) {
		r.WaitFor(o, "its "+o.Type.Name)
	}
	return r
}

// contentHealth is that of the first object in a Namespace that is not ready. What has an owner is that one's matter.
func contentHealth(c *rule.Context) answer.Health {
	content, complete := c.Content(c.Object.Type.Cluster, c.Object.Name)
	for _, o := range content {
		if len(o.Owners) > 0 || o.Deletion != nil || o.Type.BuiltIn() && !health.HasStatus(o.Type.Kind) {
			continue
		}
		// What is idle on purpose holds nothing up.
		if h, lacks := c.Engine.HealthOf(c, o); lacks != "" && h.State != answer.Suspended {
			h.Message = o.String() + ": " + lacks
			return h
		}
	}
	if !complete {
		return answer.Health{State: answer.HealthUnknown, Message: "not all of its content can be read"}
	}
	return answer.Health{State: answer.Healthy}
}
