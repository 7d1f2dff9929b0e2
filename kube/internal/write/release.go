package write

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// PlanRelease plans the removal of one finalizer from the version that was shown, and sends nothing. The focus must
// answer a Question with Release. It is an error if force could not help.
func PlanRelease(cluster Cluster, focus *answer.Focus, finalizer string) (*Plan, error) {
	item, shown := &focus.Item, focus.Item.Subject
	switch _, held := item.Finalizer(finalizer); {
	case shown == nil:
		return nil, fmt.Errorf("%s is no longer visible", focus.Key)
	case shown.Deletion == nil:
		return nil, fmt.Errorf("refused: %s is not being deleted", item.Object)
	case !held:
		var names []string
		for _, f := range item.Finalizers {
			names = append(names, f.Name)
		}
		return nil, fmt.Errorf("%s has no finalizer %q; it has %q", item.Object, finalizer, names)
	}
	cautions := slices.Clone(focus.Cautions[finalizer])
	if slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool { return cause.Provisional }) {
		cautions = append(cautions, "what holds it has not finished loading")
	}
	return &Plan{
		Cluster: cluster.Label, Object: answer.RefTo(shown), Version: shown.ResourceVersion, Finalizer: finalizer,
		Irreversible: "a terminating object takes no new finalizers", Cautions: cautions, Confirmation: NameOrYes,
		cluster: cluster, kind: kindRelease,
		prepare: func(ctx context.Context) (*request, error) { return releaseRequest(ctx, cluster, shown, finalizer) },
	}, nil
}

func releaseRequest(ctx context.Context, cluster Cluster, shown *object.Object, finalizer string) (*request, error) {
	at := location{shown.Type, shown.Namespace, shown.Name}
	if served := cluster.typeOf(shown.Type.Kind); served != nil {
		at.Type = served
	}
	before, err := at.read(ctx, cluster.Client)
	switch {
	case err != nil:
		return nil, err
	case before == nil:
		return nil, errGone
	case before.meta("uid") != shown.UID || before.meta("resourceVersion") != shown.ResourceVersion || before.meta("deletionTimestamp") == "":
		return nil, ErrChanged
	}
	// A Namespace's own finalizers are in its spec, and change only through a subresource.
	field := fieldPath("metadata", "finalizers")
	inSpec := at.Type.Kind == object.Namespace && indexOf(before.list(field), finalizer) < 0
	if inSpec {
		field = fieldPath("spec", "finalizers")
	}
	if indexOf(before.list(field), finalizer) < 0 {
		return nil, ErrChanged
	}
	wanted := before.clone()
	if err := wanted.set(field, slices.DeleteFunc(wanted.list(field), func(name any) bool { return name == finalizer })); err != nil {
		return nil, err
	}
	r := patchRequest(cluster.Client, at, before, wanted)
	if inSpec {
		r.method, r.subresource, r.body = http.MethodPut, "finalize", wanted
	}
	r.applied = func(live document) bool {
		return live.meta("uid") != shown.UID || indexOf(live.list(field), finalizer) < 0
	}
	return r, nil
}

func (c Cluster) typeOf(kind object.Kind) *object.Type {
	for _, t := range c.Types() {
		if t.Kind == kind {
			return t
		}
	}
	return nil
}
