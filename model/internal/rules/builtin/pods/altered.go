package pods

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/admission"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/revision"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file finds that the value which fails is not the template's, so that correcting the template would not help.

const limitRangerNote = "kubernetes.io/limit-ranger"

var alteredReads = reads.Optional(reads.Annotations(limitRangerNote), revision.Reads, reads.Fields(fields.LimitRange, "spec.limits"),
	reads.Fields(fields.Job, "spec.template.spec.containers.name,image,resources", "spec.template.spec.initContainers.name,image,resources"))

// alteration is a value of a Pod that its template does not have.
type alteration struct {
	container string
	// what completes "Admission …". resource is set for a request or a limit, which a LimitRange may have given.
	what     string
	resource corev1.ResourceName
	value    resource.Quantity
}

// template returns the Pod spec that the Pod was made from, or nil.
func (k check) template(c *rule.Context) *corev1.PodSpec {
	owners := relation.Owners(c.Reader, k.Object)
	if len(owners) == 0 || !workload.HasPods(owners[0].Type.Kind) {
		return nil
	}
	source := owners[0]
	if kind := source.Type.Kind; kind == fields.StatefulSet || kind == fields.DaemonSet {
		revisions := revision.Of(c.Reader, source)
		at := slices.IndexFunc(revisions, func(r revision.Revision) bool { return r.Made(k.Object) })
		if at >= 0 {
			source = revisions[at].Object
		} else if c.EnsureBody(source); source.Generation > 1 {
			return nil
		}
	}
	if template := templateOf(c, source); template != nil {
		return &template.Spec
	}
	return nil
}

type templateKey struct{ source *object.Object }

// templateOf returns nil where the template cannot be read. Callers must not change it.
func templateOf(c *rule.Context, source *object.Object) *corev1.PodTemplateSpec {
	if c.EnsureBody(source) != answer.Found {
		return nil
	}
	return query.Memo(c.Reader, templateKey{source}, func(*query.Reader) *corev1.PodTemplateSpec {
		var template corev1.PodTemplateSpec
		// A field of the wrong type stays zero, as in object.As.
		if _ = json.Unmarshal([]byte(fields.Get(source, revision.TemplatePath(source.Type.Kind)).Raw), &template); len(template.Spec.Containers) == 0 {
			return nil
		}
		return &template
	})
}

func containerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	all := slices.Concat(spec.InitContainers, spec.Containers)
	if at := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == name }); at >= 0 {
		return &all[at]
	}
	return nil
}

// alterationBehind compares the value that a cause is about.
func (k check) alterationBehind(cause finding.Finding, template *corev1.PodSpec) *alteration {
	if cause.Code == answer.Unschedulable {
		for _, has := range k.pod.Spec.Containers {
			for name, request := range has.Resources.Requests {
				meant := cmp.Or(containerNamed(template, has.Name), &corev1.Container{}).Resources
				// The API server takes a limit for the request, where there is none.
				if !request.Equal(meant.Requests[name]) && !request.Equal(meant.Limits[name]) && strings.HasPrefix(cause.Detail, "fits no Node: no Node has "+string(name)+" "+request.String()) {
					return &alteration{has.Name, fmt.Sprintf("set the %s request of container %s to %s", name, has.Name, &request), name, request}
				}
			}
		}
		return nil
	}
	has, meant := containerNamed(&k.pod.Spec, cause.Discriminator), containerNamed(template, cause.Discriminator)
	switch {
	case has == nil:
	case meant == nil:
		return &alteration{container: has.Name, what: "added the container " + has.Name}
	case cause.Code == answer.ImagePullFailing && has.Image != meant.Image && meant.Image != "":
		return &alteration{container: has.Name, what: "changed the image from " + meant.Image + " to " + has.Image}
	case cause.Code == answer.OutOfMemory && !has.Resources.Limits.Memory().IsZero() && !has.Resources.Limits.Memory().Equal(*meant.Resources.Limits.Memory()):
		limit := has.Resources.Limits.Memory()
		return &alteration{has.Name, fmt.Sprintf("set the memory limit of container %s to %s", has.Name, limit), corev1.ResourceMemory, *limit}
	}
	return nil
}

// altered puts whatever altered the Pod in the place of a cause that blames its workload.
func (k check) altered(cause finding.Finding) finding.Finding {
	if k.Workload == k.Object || cause.Object.UID != k.Workload.UID || cause.Code == answer.InProgress || cause.Code == answer.Unknown || !k.Holds(alteredReads, object.Pod) {
		return cause
	}
	var change *alteration
	var by []*object.Object
	k.Aside(func(c *rule.Context) {
		if template := k.template(c); template != nil {
			if change = k.alterationBehind(cause, template); change != nil {
				by = alterers(c, k.Object, change)
			}
		}
	})
	if change == nil {
		return cause
	}
	return blameAlterer(cause, k.Workload, change, by)
}

// Injected is the same for a cause that an error gives, where that names only containers which the workload's template lacks.
func Injected(c *rule.Context, w *object.Object, message string, cause finding.Finding) finding.Finding {
	names := report.Containers(message)
	if len(names) == 0 || !workload.MakesPods(w.Type.Kind) || !c.Holds(alteredReads, object.Pod) {
		return cause
	}
	c.Aside(func(c *rule.Context) {
		template := templateOf(c, w)
		if template == nil || slices.ContainsFunc(names, func(name string) bool { return containerNamed(&template.Spec, name) != nil }) {
			return
		}
		pod := &object.Object{Type: &object.Type{Cluster: w.Type.Cluster, Kind: object.Pod, Version: "v1", Resource: "pods", Namespaced: true}, Namespace: w.Namespace}
		for key, value := range template.Labels {
			pod.Labels = append(pod.Labels, [2]string{key, value})
		}
		change := &alteration{container: names[0], what: "added the container " + names[0]}
		cause = blameAlterer(cause, w, change, alterers(c, pod, change))
	})
	return cause
}

func blameAlterer(cause finding.Finding, w *object.Object, change *alteration, by []*object.Object) finding.Finding {
	if len(by) == 0 {
		return cause.AtMost(answer.Likely).WithFirstEvidence("This is not its template's: something " + change.what + " as the Pod was created")
	}
	own := cause
	cause.Code, cause.Object, cause.Discriminator, cause.Actor = answer.AlteredAtAdmission, answer.RefTo(by[0]), w.Namespace+"/"+w.Name+"/"+change.container, answer.Operator
	cause.Title, cause.Detail = by[0].String()+" alters Pods so that they fail", change.what
	fix := action.Step{Text: "Correct what the webhook does, or leave this workload out of its selectors", Command: action.Kubectl(by[0].Key(), "describe")}
	if by[0].Type.Kind == fields.LimitRange {
		cause.Actor, fix = answer.User, action.Edit(w.Key(), "Give the container its own "+string(change.resource)+" request and limit, so that the default no longer applies")
	}
	if len(by) > 1 {
		cause = cause.AtMost(answer.Likely)
	}
	return cause.Amend(func(text *finding.Text) {
		text.Summary, text.Next = fmt.Sprintf("%s %s. %s", by[0], change.what, own.Text().Summary), []action.Step{fix}
		if text.Evidence = append(text.Evidence, "The template of "+w.String()+" does not have that"); len(by) > 1 {
			text.Evidence = append(text.Evidence, "These match the Pod too: "+fields.Some(by[1:], 3))
		}
	})
}

// alterers returns what may have made the change, the most likely first. A Pod that does not exist has no time of creation.
func alterers(c *rule.Context, pod *object.Object, change *alteration) (found []*object.Object) {
	if change.resource != "" && strings.Contains(pod.Annotations.Get(limitRangerNote), string(change.resource)) {
		ranges, _ := c.ListFull(pod.Peer(fields.LimitRange, pod.Namespace, ""))
		for _, o := range ranges {
			if slices.ContainsFunc(object.As[corev1.LimitRange](o).Spec.Limits, func(limit corev1.LimitRangeItem) bool {
				return change.value.Equal(limit.Default[change.resource]) || change.value.Equal(limit.DefaultRequest[change.resource])
			}) {
				return []*object.Object{o}
			}
		}
	}
	var named []*object.Object
	for _, hook := range admission.Hooks(c.Reader, pod.Type.Cluster) {
		if hook.Config.Type.Kind != fields.MutatingWebhooks || slices.Contains(found, hook.Config) || !pod.Created.IsZero() && hook.Config.Created.After(pod.Created) ||
			!hook.Sees(c.Reader, admission.Request{Of: pod.Type, Operation: admissionv1.Create}) || admission.Selects(c.Reader, pod, hook.NamespaceSelector, hook.ObjectSelector) == admission.No {
			continue
		}
		found = append(found, hook.Config)
		// A webhook tends to be named for what it adds, or for the registry that it points to.
		if slices.ContainsFunc(strings.FieldsFunc(hook.Config.Name, func(r rune) bool { return r == '-' || r == '.' }), func(word string) bool {
			return len(word) > 3 && word != "container" && strings.Contains(change.what, word) || word == "vpa" && change.resource != ""
		}) {
			named = append(named, hook.Config)
		}
	}
	if len(named) > 0 {
		return named
	}
	return found
}
