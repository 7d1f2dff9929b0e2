package write

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

const holdsSecrets = "what it replaces holds secret values, which holdup does not save"

// PlanFix reads the object of a step's action, and tries the write as a dry run. The action must not be a release.
func PlanFix(ctx context.Context, cluster Cluster, step answer.Step, chain []answer.Link) (*Plan, error) {
	action := step.Action
	p := &Plan{
		Cluster: cluster.Label, Object: action.Object, Text: step.Text, OnlyIf: step.OnlyIf, Affects: step.Affects, Temporary: action.Temporary,
		cluster: cluster, kind: kindFix, clusterUID: cluster.UID(ctx), witnesses: cluster.witnessesIn(chain, action.Object.Cluster),
	}
	var err error
	if action.Verb == answer.Create {
		err = p.planCreate(action)
	} else {
		err = p.planChange(ctx, action)
	}
	if err == nil {
		err = p.tryOut(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !action.Reversible() && p.Irreversible == "" {
		p.Irreversible = "holdup has no way to reverse it"
	}
	for _, r := range p.requests {
		if r.inverse.note(r.after); p.Irreversible != "" {
			r.inverse = nil
		}
	}
	if p.OnlyIf != "" || p.Irreversible != "" {
		p.Confirmation = NameOrForce
	}
	return p, nil
}

// locate finds where the cluster serves an object.
func (c Cluster) locate(ref answer.Ref) (location, error) {
	served := c.typeOf(ref.Key().Kind)
	if served == nil {
		return location{}, fmt.Errorf("the cluster does not serve the kind of %s", ref)
	}
	at := location{new(*served), ref.Namespace, ref.Name}
	if at.Type.Aliases = nil; !served.Namespaced {
		at.Namespace = ""
	}
	return at, nil
}

func (p *Plan) planCreate(action *answer.Action) error {
	if len(action.Manifests) == 0 {
		return errors.New("the step has nothing to create")
	}
	for _, data := range action.Manifests {
		manifest, err := parseDocument(data)
		if err != nil {
			return err
		}
		apiVersion, _ := manifest["apiVersion"].(string)
		kind, _ := manifest["kind"].(string)
		at, err := p.cluster.locate(answer.Ref{APIVersion: apiVersion, Kind: kind, Namespace: manifest.meta("namespace"), Name: manifest.meta("name")})
		if err != nil {
			return err
		}
		if at.Type.Namespaced && at.Namespace == "" {
			at.Namespace = action.Object.Namespace
		}
		r := createRequest(p.cluster.Client, at, manifest)
		r.inverse = &inverse{location: at, Verb: answer.Delete}
		p.requests = append(p.requests, r)
	}
	return nil
}

func (p *Plan) planChange(ctx context.Context, action *answer.Action) error {
	at, err := p.cluster.locate(action.Object)
	if err != nil {
		return err
	}
	before, err := at.read(ctx, p.cluster.Client)
	if err != nil {
		return err
	}
	if before == nil || action.Object.UID != "" && before.meta("uid") != action.Object.UID {
		return ErrChanged
	}
	p.Object.UID, p.Version = before.meta("uid"), before.meta("resourceVersion")
	shown, err := before.scrubbed(at.Type.Kind)
	if err != nil {
		return err
	}
	switch action.Verb {
	case answer.Patch:
		return p.planPatch(ctx, action, at, before, shown)
	case answer.Delete, answer.Evict:
		p.planDelete(action, at, before, shown)
		return nil
	case answer.Create:
	}
	return fmt.Errorf("holdup cannot carry out the verb %q", action.Verb)
}

func (p *Plan) planPatch(ctx context.Context, action *answer.Action, at location, before, shown document) error {
	edits := action.Edits
	switch {
	case action.Rollback != nil:
		template, err := p.cluster.templateOf(ctx, action.Rollback.Source)
		if err != nil {
			return err
		}
		edits = []answer.Edit{{Op: answer.Set, Path: templatePath, Value: encode(template)}}
	case action.Restart:
		p.Irreversible = "the Pods that it replaces do not come back"
		edits = []answer.Edit{{
			Op: answer.Set, Path: slices.Concat(templatePath, fieldPath("metadata", "annotations", "kubectl.kubernetes.io/restartedAt")),
			Value: encode(p.cluster.Client.Now().UTC().Format(time.RFC3339)),
		}}
	case action.Trigger:
		p.Irreversible = "its controller acts on it at once"
	}
	wanted, undo := before.clone(), &inverse{location: at, Verb: answer.Patch, UID: before.meta("uid")}
	for _, edit := range edits {
		if at.Type.Kind == object.Secret && (len(edit.Path) == 0 || edit.Path[0].Field != "metadata") {
			return errors.New("holdup changes only the metadata of a Secret")
		}
		change, err := applyEdit(wanted, shown, edit)
		if err != nil {
			return err
		} else if change == nil {
			continue
		}
		// A template that cannot be saved is found again among the workload's revisions.
		if undo.Fields = append(undo.Fields, change); change.Hidden && action.Rollback == nil {
			p.Irreversible = holdsSecrets
		}
	}
	r := patchRequest(p.cluster.Client, at, before, wanted)
	r.inverse, r.applied = undo, func(live document) bool {
		return live.meta("uid") == undo.UID && !slices.ContainsFunc(undo.Fields, func(c *fieldChange) bool { return !c.stands(live) })
	}
	p.requests = []*request{r}
	return nil
}

func (p *Plan) planDelete(action *answer.Action, at location, before, shown document) {
	r, options := deleteRequest(p.cluster.Client, at, before)
	if action.Force {
		options.GracePeriodSeconds = new(int64(0))
	}
	if action.Verb == answer.Evict {
		r.method, r.subresource = http.MethodPost, "eviction"
		r.body = policyv1.Eviction{
			TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, ObjectMeta: metav1.ObjectMeta{Namespace: at.Namespace, Name: at.Name}, DeleteOptions: options,
		}
	}
	whole, saved := before.manifest(), shown.manifest()
	for _, manifest := range []document{whole, saved} {
		_ = manifest.set(fieldPath("metadata", "annotations", corev1.LastAppliedConfigAnnotation), nil)
	}
	switch {
	case !action.Restorable:
		p.Irreversible = "a deleted object does not come back"
	case at.Type.Kind == object.Secret || !equal(whole, saved):
		p.Irreversible = holdsSecrets
	default:
		r.inverse = &inverse{location: at, Verb: answer.Create, UID: before.meta("uid"), Manifest: encode(saved)}
	}
	p.requests = []*request{r}
}

// tryOut runs the dry run, and fills in the diff from its answers.
func (p *Plan) tryOut(ctx context.Context) error {
	if err := p.DryRun(ctx); err != nil {
		return err
	}
	for _, r := range p.requests {
		lines, err := r.diff()
		if err != nil {
			return err
		}
		if len(lines) == 0 {
			return fmt.Errorf("the write would not change %s, so nothing was written", r)
		}
		p.Diff = append(p.Diff, lines...)
	}
	return p.Inspect(ctx)
}
