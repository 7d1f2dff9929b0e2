package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// selection names objects in other ways than one by one.
type selection struct {
	selector, release string
	files             []string
}

func (s selection) ways() int {
	return min(len(s.selector), 1) + min(len(s.release), 1) + min(len(s.files), 1)
}

// namesOf reads "KIND NAME", or any number of "KIND/NAME".
func namesOf(args []string) (all []names.Name, err error) {
	if len(args) < 2 || !strings.Contains(args[0], "/") {
		name, err := names.Parse(args)
		return []names.Name{name}, err
	}
	for _, arg := range args {
		name, err := names.Parse([]string{arg})
		if err != nil {
			return nil, err
		}
		all = append(all, name)
	}
	return all, nil
}

func (c *cli) whyCommand() *cobra.Command {
	var g gate
	var chosen selection
	command := c.objectCommand("why", "Explain objects: their root causes, or else their path, leads and what was not checked", func(ctx context.Context, args []string) error {
		switch wait := g.until != noGoal; {
		case wait && c.replayed():
			return usageErrorf("--wait needs a live cluster")
		case g.timeout < 0 || g.timeout > 0 && !wait:
			return usageErrorf("--timeout needs --wait, and must not be negative")
		case g.failFast && g.until != goalReady:
			return usageErrorf("--fail-fast needs --wait=ready")
		}
		return c.why(ctx, args, chosen, g)
	})
	command.Use = "why KIND/NAME... | [KIND] -l SELECTOR | -f FILE | --helm-release NAME"
	command.Args = func(_ *cobra.Command, args []string) (err error) {
		switch {
		case g.until == goalGone && (slices.Contains(args, string(goalReady)) || slices.Contains(args, string(goalGone))) && (len(args) != 2 || strings.Contains(args[0], "/")):
			return errors.New("write it with an equals sign, as --wait=ready")
		case chosen.ways() == 0:
			_, err = namesOf(args)
		case chosen.ways() > 1 || len(args) > min(len(chosen.selector), 1):
			err = errors.New("name the objects in one way: by name, with -l and perhaps a kind, with -f, or with --helm-release")
		}
		return err
	}
	flags := command.Flags()
	flags.Var(&g.until, "wait", "report changes until the objects are gone, or with --wait=ready until they are healthy")
	flags.Lookup("wait").NoOptDefVal = string(goalGone)
	durationVar(flags, &g.timeout, "timeout", 0, "with --wait, give up after this long and exit with 3; 0 waits for ever")
	flags.BoolVar(&g.failFast, "fail-fast", false, "with --wait=ready, exit with 3 at a certain cause that cannot heal")
	flags.StringVarP(&chosen.selector, "selector", "l", "", "explain what matches this `SELECTOR`")
	flags.StringArrayVarP(&chosen.files, "filename", "f", nil, "explain the objects of this manifest `FILE`, folder or -; may be repeated")
	flags.StringVar(&chosen.release, "helm-release", "", "explain the objects of the Helm release of this `NAME`")
	return c.addOutputFlags(command)
}

func (c *cli) why(ctx context.Context, args []string, chosen selection, g gate) error {
	question := c.question()
	question.Logs, question.Volumes, g.cli = true, true, c
	if all, _ := namesOf(args); chosen.ways() > 0 || len(all) > 1 {
		return c.whySeveral(ctx, args, chosen, question, g)
	}
	return c.whyOne(ctx, args, question, g)
}

func (c *cli) whyOne(ctx context.Context, args []string, question answer.Question, g gate) error {
	s, err := c.resolve(ctx, args, g.until != noGoal, question)
	if absent, is := errors.AsType[absentError](err); is && g.until == goalGone {
		c.remark(absent.Error()) // the name may be a typo
		return c.reportGone(absent.view, answer.Item{Object: absent.ref})
	} else if err != nil {
		return err
	}
	if g.until != noGoal {
		if err := s.again(ctx, question); err != nil {
			return err
		}
		return g.wait(ctx, s.Session, s.view)
	}
	return c.tell(s.view, []answer.Focus{*s.focus}, false)
}

// tell prints the answer about objects, and sets the exit code.
func (c *cli) tell(view session.View, all []answer.Focus, several bool) error {
	findings, items := false, itemsOf(all)
	for _, focus := range all {
		item := focus.Item
		findings = findings || item.State == answer.Stuck || item.State == answer.Live && focus.Health.State == answer.Failing || item.Remediation != nil || several && focus.Presence == answer.Absent
		if c.exitCode && item.Health == answer.HealthUnknown && !focus.Ready {
			c.code = exitBlindSpots
		}
	}
	return emit(c, view, items, findings, func() error { return c.print(explanation(items, several, view.ObservedAt)) })
}

func explanation(items []answer.Item, several bool, now time.Time) []text.Line {
	if several || len(items) != 1 {
		return present.Several(items, now)
	}
	return present.Why(&items[0], now)
}

func (c *cli) whySeveral(ctx context.Context, args []string, chosen selection, question answer.Question, g gate) error {
	if slices.Contains(chosen.files, "-") && slices.Contains(c.from, "-") {
		return usageErrorf("-f and --from cannot both read stdin")
	}
	s, err := c.session(ctx, g.until != noGoal)
	if err != nil {
		return err
	}
	view, err := s.Settle(ctx, answer.Question{})
	if err != nil {
		return err
	}
	namespace := cmp.Or(c.kube.Context.Namespace, s.Source.About().Namespace, "default")
	if question.Namespace = namespace; c.everywhere || c.kube.Context.Namespace == "" && c.replayed() {
		question.Namespace = ""
	}
	switch g.several = true; {
	case chosen.release != "":
		question.Members = model.HelmRelease(namespace, chosen.release)
		g.none = fmt.Sprintf("no visible object belongs to a Helm release %q in namespace %q", chosen.release, namespace)
	case chosen.selector != "":
		if question.Selector, err = labels.Parse(chosen.selector); err != nil {
			return usageErrorf("--selector: %v", err)
		}
		g.none = fmt.Sprintf("nothing in %s has the labels %s", cmp.Or(question.Namespace, "any namespace"), question.Selector)
		question.Kinds, err = kindsOf(args, view)
	case len(chosen.files) > 0:
		question.Focus, err = kube.ObjectsIn(chosen.files, c.In)
		placeIn(namespace, question.Focus, view.Types)
	default:
		question.Focus, err = c.keysOf(ctx, s, args, g.until == goalGone)
	}
	if err != nil {
		return err
	}
	if view, err = s.Settle(ctx, question); err != nil {
		return err
	} else if g.until != noGoal {
		return g.wait(ctx, s, view)
	} else if len(view.Focus) == 0 {
		c.blindSpots(view.BlindSpots)
		return errors.New(g.none)
	}
	return c.tell(view, view.Focus, true)
}

func kindsOf(args []string, view session.View) (kinds []object.Kind, err error) {
	for spelling := range strings.FieldsFuncSeq(strings.Join(args, ","), func(r rune) bool { return r == ',' }) {
		types := names.Types(spelling, view.Types)
		if len(types) == 0 {
			return nil, unknownKind(spelling, view)
		}
		kinds = append(kinds, types[0].Kind)
	}
	return kinds, nil
}

// placeIn gives a namespace to the objects of a manifest that need one, as kubectl does.
func placeIn(namespace string, keys []object.Key, types []*object.Type) {
	for i, key := range keys {
		if keys[i].Namespace = cmp.Or(key.Namespace, namespace); slices.ContainsFunc(types, func(t *object.Type) bool { return t.Kind == key.Kind && !t.Namespaced }) {
			keys[i].Namespace = ""
		}
	}
}

func (c *cli) keysOf(ctx context.Context, s *session.Session, args []string, mayBeGone bool) (keys []object.Key, err error) {
	all, _ := namesOf(args)
	for _, name := range all {
		name.Namespace = cmp.Or(name.Namespace, c.kube.Context.Namespace)
		found, err := find(ctx, s, name, answer.Question{})
		if absent, is := errors.AsType[absentError](err); is && mayBeGone {
			c.remark(absent.Error())
			keys = append(keys, absent.ref.Key())
		} else if err != nil {
			return nil, err
		} else if !slices.Contains(keys, found.focus.Key) {
			keys = append(keys, found.focus.Key)
		}
	}
	return keys, nil
}
