package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

func (c *cli) releaseAll(ctx context.Context, kind string, flags *releaseFlags) error {
	selector, err := labels.Parse(flags.selector)
	if err != nil {
		return usageErrorf("--selector: %v", err)
	}
	if c.everywhere && c.kube.Context.Namespace != "" {
		return usageErrorf("-n and -A exclude each other for a write")
	}
	s, err := c.session(ctx, false)
	if err != nil {
		return err
	}
	question, what, err := c.terminating(ctx, s, kind, selector, flags.finalizer)
	if err != nil {
		return err
	}
	view, err := s.Settle(ctx, question)
	if err != nil {
		return err
	}
	var ready, skipped kube.Batch
	items := map[*kube.Plan]*answer.Item{}
	for i := range view.Focus {
		if _, held := view.Focus[i].Item.Finalizer(flags.finalizer); held {
			plan, err := s.Source.(*kube.Cluster).PlanRelease(&view.Focus[i], flags.finalizer)
			if err != nil {
				return err
			}
			ready, items[plan] = append(ready, plan), &view.Focus[i].Item
		}
	}
	if len(ready) == 0 {
		c.remark(fmt.Sprintf("No terminating %s has the finalizer %s.", what, flags.finalizer))
		return nil
	}
	if !flags.force {
		ready, skipped = ready.Split()
	}
	ready.Inspect(ctx)
	if err := c.print(present.BulkRelease(ready, skipped, items)); err != nil {
		return err
	}
	return c.applyAll(ctx, ready, len(skipped), &flags.writeFlags)
}

// terminating returns the question about every terminating object that may be meant, and words for the selection.
func (c *cli) terminating(ctx context.Context, s *session.Session, kind string, selector labels.Selector, finalizer string) (question answer.Question, what string, err error) {
	t, err := oneType(ctx, s, kind)
	if err != nil {
		return question, "", err
	}
	// Unlike a list, a write covers all namespaces only when asked to.
	if what = t.Name; t.Namespaced && !c.everywhere {
		question.Namespace = cmp.Or(s.Source.About().Namespace, "default")
		what += " in namespace " + question.Namespace
	}
	view, err := s.Settle(ctx, answer.Question{Namespace: question.Namespace, Index: []object.Kind{t.Kind}})
	if err != nil {
		return question, "", err
	}
	for _, spot := range view.BlindSpots {
		if spot.Cluster == "" && (spot.Reason.Outage() || spot.Group == t.Group && spot.Resource == t.Resource) {
			return question, "", fmt.Errorf("cannot list %s: %s", t.Resource, spot.Message)
		}
	}
	c.remarkAbsentNamespace(view)
	for _, o := range view.Index {
		// A Namespace also has finalizers in its spec.
		held := o.Deletion != nil && (o.Holds(finalizer) || t.Kind == object.Namespace)
		if held && (question.Namespace == "" || o.Namespace == question.Namespace) && selector.Matches(labels.Set(o.Labels.Map())) {
			question.Focus = append(question.Focus, o.Key())
		}
	}
	question.Release = true
	return question, what, nil
}

func oneType(ctx context.Context, s *session.Session, kind string) (*object.Type, error) {
	view, err := s.Settle(ctx, answer.Question{})
	if err != nil {
		return nil, err
	}
	types := names.Types(kind, view.Types)
	if len(types) == 0 {
		return nil, unknownKind(kind, view)
	}
	if len(types) > 1 && types[0].Group != "" {
		var choices []string
		for _, t := range types {
			choices = append(choices, names.Qualified(t))
		}
		return nil, fmt.Errorf("several API groups have the kind %s; choose one of %s", kind, strings.Join(choices, ", "))
	}
	return types[0], nil
}

func (c *cli) applyAll(ctx context.Context, batch kube.Batch, skipped int, flags *writeFlags) (err error) {
	count := strconv.Itoa(len(batch))
	if len(batch) > 0 && !flags.unattended() && c.prompt(ctx, flags, "Type the number of objects ("+count+") to remove the finalizer from all of them:") != count {
		return errors.New("that is not the number of objects, so nothing was written")
	}
	_ = c.print(spaced())
	progress := present.Progress{Total: len(batch), Skipped: skipped, DryRun: flags.dryRun}
	report := func(result kube.BatchResult) { _ = c.print([]text.Line{progress.Add(result)}) }
	if flags.dryRun {
		err = batch.DryRun(ctx, report)
	} else {
		err = batch.Apply(ctx, kube.Consent{Yes: true, Force: flags.force}, report)
	}
	_ = c.print([]text.Line{text.Of(text.Strong, progress.Summary()+".")})
	switch left := progress.Total - progress.Released - progress.Gone; {
	case left > 0 && ctx.Err() != nil:
		return c.fail(errors.New("interrupted; run it again for the rest"))
	case left > 0 && err != nil:
		return fmt.Errorf("stopped: %w", err)
	case left > 0:
		return fmt.Errorf("%s may still have the finalizer; it is safe to run this again", present.Count(left, "object"))
	case skipped > 0:
		return fmt.Errorf("refused without --force: %s", present.Count(skipped, "object"))
	}
	return nil
}
