package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// inverse is how one write is taken back.
type inverse struct {
	location
	// Verb is the request that takes it back.
	Verb answer.Verb `json:"verb"`
	// UID is empty for a create that the server did not confirm.
	UID    string         `json:"uid,omitempty"`
	Fields []*fieldChange `json:"fields,omitempty"`
	// Content is the hash of what was created, and Manifest is what was deleted.
	Content  string          `json:"content,omitempty"`
	Manifest json.RawMessage `json:"manifest,omitempty"`
}

// note remembers what the server stores. It is called with the dry run's answer first, so that a kill loses nothing.
func (i *inverse) note(stored document) {
	if i == nil {
		return
	}
	for _, change := range i.Fields {
		change.After = hash(stored.get(change.Path))
	}
	if i.Verb == answer.Delete {
		i.Content = contentHash(stored)
	}
}

// contentHash leaves out metadata and status, which controllers change on their own.
func contentHash(d document) string {
	content := d.manifest()
	delete(content, "metadata")
	return hash(content)
}

// PlanUndo reads what a fix changed, and tries the way back as a dry run. What is already as before is left out.
func PlanUndo(ctx context.Context, cluster Cluster, fix *Fix, match Match) (*Plan, error) {
	if fix.record.State == undone {
		return nil, fmt.Errorf("fix %s has already been undone", fix.ID)
	}
	p := &Plan{Cluster: cluster.Label, Object: fix.Object, Text: fix.Text, cluster: cluster, kind: kindUndo, undoes: fix}
	if match != Same {
		p.Cautions = append(p.Cautions, "nothing but its address or its name shows that this is the cluster on which the fix was made")
	}
	for _, step := range slices.Backward(fix.record.Inverses) {
		live, err := step.read(ctx, cluster.Client)
		if err != nil {
			return nil, err
		}
		r, err := p.reverse(ctx, step, live)
		if err != nil {
			return nil, err
		} else if r != nil {
			p.requests = append(p.requests, r)
			if step.Name == p.Object.Name && step.Type.Name == p.Object.Kind {
				p.Object.UID, p.Version = live.meta("uid"), live.meta("resourceVersion")
			}
		}
	}
	if err := p.tryOut(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) reverse(ctx context.Context, step *inverse, live document) (*request, error) {
	terminating := live.meta("deletionTimestamp") != ""
	switch {
	case step.Verb == answer.Create && live == nil:
		manifest, err := parseDocument(step.Manifest)
		return createRequest(p.cluster.Client, step.location, manifest), err
	case live == nil:
		return nil, nil
	case step.UID != "" && live.meta("uid") != step.UID:
		return nil, fmt.Errorf("refused: %s has been created again since the fix, so it is another object", step)
	case step.Verb == answer.Create && terminating:
		return nil, fmt.Errorf("refused: %s is still being deleted; try again when it is gone", step)
	case step.Verb == answer.Create, step.Verb == answer.Delete && terminating:
		return nil, nil
	case step.Verb == answer.Patch:
		return p.reversePatch(ctx, step, live)
	case step.Verb != answer.Delete:
		return nil, errors.New("the record of the fix is damaged")
	case contentHash(live) != step.Content:
		return nil, fmt.Errorf("refused: someone has changed %s since the fix created it", step)
	}
	if step.UID == "" {
		p.Cautions = append(p.Cautions, fmt.Sprintf("the fix was never confirmed, so someone else may have created %s", step))
	}
	if step.Type.Kind == object.Namespace {
		p.Affects = "everything in the namespace is deleted with it"
		if content := p.cluster.contentOf(ctx, step.Name); content != "" {
			p.Cautions = append(p.Cautions, content)
		}
	}
	r, _ := deleteRequest(p.cluster.Client, step.location, live)
	return r, nil
}

func (p *Plan) reversePatch(ctx context.Context, step *inverse, live document) (*request, error) {
	wanted := live.clone()
	for _, recorded := range slices.Backward(step.Fields) {
		change := *recorded
		switch {
		case change.reverted(live):
			continue
		case !change.stands(live):
			return nil, fmt.Errorf("refused: someone has changed %s of %s since the fix", change.Path, step)
		case change.Hidden:
			template, err := p.cluster.findTemplate(ctx, step.location, live, change.Before)
			if err != nil {
				return nil, err
			}
			change.Value = encode(template)
		}
		if err := change.revert(wanted); err != nil {
			return nil, err
		}
	}
	if equal(live, wanted) {
		return nil, nil
	}
	r := patchRequest(p.cluster.Client, step.location, live, wanted)
	r.applied = func(now document) bool {
		return now.meta("uid") == step.UID && !slices.ContainsFunc(step.Fields, func(c *fieldChange) bool { return !c.reverted(now) })
	}
	return r, nil
}

// contentOf names something in a namespace that Kubernetes did not put there itself, or a kind that cannot be read.
func (c Cluster) contentOf(ctx context.Context, namespace string) string {
	discovery, err := c.Client.Discover(ctx, "")
	if err != nil {
		return "the namespace may not be empty: " + err.Error()
	} else if len(discovery.Failed) > 0 {
		return "the namespace may not be empty: " + discovery.Failed[0].Message
	}
	for _, t := range discovery.Types {
		if !t.Namespaced || t.Kind == object.Event {
			continue
		}
		items, err := c.list(ctx, t, namespace, "", false)
		if err != nil {
			return "the namespace may not be empty: holdup " + err.Error()
		}
		for _, item := range items {
			if key := (object.Key{Kind: t.Kind, Name: item.meta("name")}); !key.InEveryNamespace() && item.meta("deletionTimestamp") == "" {
				return "the namespace holds " + key.String()
			}
		}
	}
	return ""
}
