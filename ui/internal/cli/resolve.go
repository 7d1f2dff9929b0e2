package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
)

// objectCommand is a command about one object.
func (c *cli) objectCommand(name, short string, work func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{Use: name + " KIND/NAME", Short: short, Args: oneObject, ValidArgsFunction: c.completeObject, RunE: c.runs(work)}
}

func oneObject(_ *cobra.Command, args []string) error {
	_, err := names.Parse(args)
	return err
}

// subject is an object that the user named, with the first answer about it.
type subject struct {
	*session.Session
	view  session.View
	focus *answer.Focus
	// standing is set once the session follows the question.
	standing bool
}

// resolve finds the object that the arguments name, and asks the question about it.
func (c *cli) resolve(ctx context.Context, args []string, follow bool, question answer.Question) (subject, error) {
	name, _ := names.Parse(args)
	if flag := c.kube.Context.Namespace; flag != "" && name.Namespace != "" && flag != name.Namespace {
		return subject{}, usageErrorf("the object is named in namespace %q, and -n says %q", name.Namespace, flag)
	}
	name.Namespace = cmp.Or(name.Namespace, c.kube.Context.Namespace)
	s, err := c.session(ctx, follow)
	if err != nil {
		return subject{}, err
	}
	return find(ctx, s, name, question)
}

func find(ctx context.Context, s *session.Session, name names.Name, question answer.Question) (subject, error) {
	view, err := s.Settle(ctx, answer.Question{})
	if err != nil {
		return subject{}, err
	}
	types := names.Types(name.Kind, view.Types)
	if len(types) == 0 {
		return subject{}, unknownKind(name.Kind, view)
	}
	namespace := cmp.Or(name.Namespace, s.Source.About().Namespace, "default")
	question.Focus, question.Namespace = nil, namespace
	for _, t := range types {
		key := object.Key{Kind: t.Kind, Name: name.Name}
		if t.Namespaced {
			key.Namespace = namespace
		}
		question.Focus = append(question.Focus, key)
	}
	if view, err = s.Settle(ctx, question); err != nil {
		return subject{}, err
	}
	var found []int
	for i, focus := range view.Focus {
		mirror := slices.ContainsFunc(found, func(j int) bool {
			return view.Focus[j].Item.Object.UID == focus.Item.Object.UID && focus.Item.Object.UID != ""
		})
		// A Node that is gone may still have a remediation to explain.
		if (focus.Presence == answer.Found || focus.Item.Remediation != nil) && !mirror {
			found = append(found, i)
		}
	}
	switch len(found) {
	case 0:
		return notFound(ctx, s, name, view)
	case 1:
		return subject{Session: s, view: view, focus: &view.Focus[found[0]]}, nil
	}
	var choices []string
	for _, i := range found {
		choices = append(choices, names.Qualified(types[i])+"/"+name.Name)
	}
	return subject{}, fmt.Errorf("several API groups have a %s named %q; choose one of %s", name.Kind, name.Name, strings.Join(choices, ", "))
}

func unknownKind(spelling string, view session.View) error {
	var known []string
	for _, t := range view.Types {
		known = append(known, strings.ToLower(t.Name), t.Resource)
	}
	message := fmt.Sprintf("unknown kind %q", spelling)
	if view.Status.Origin == object.Dump {
		message = fmt.Sprintf("the dump holds no kind %q", spelling)
	}
	if near := names.Near(spelling, known); len(near) > 0 {
		message += "; did you mean " + strings.Join(near, " or ") + "?"
	}
	for _, spot := range view.BlindSpots {
		if spot.Reason == object.DiscoveryFailed {
			message += " (the kinds of " + spot.Group + " cannot be discovered)"
		}
	}
	return errors.New(message)
}

// absentError says that the named object does not exist, and which one may have been meant.
type absentError struct {
	error
	ref     answer.Ref
	view    session.View
	session *session.Session
}

func notFound(ctx context.Context, s *session.Session, name names.Name, view session.View) (subject, error) {
	wanted, question := view.Focus[0].Key, view.Question
	var kinds []object.Kind
	for _, focus := range view.Focus {
		if outage := present.Outage(view.Diagnosis); outage != "" && view.Status.Origin == object.Live {
			return subject{}, fmt.Errorf("cannot read %s: %s", focus.Key, outage)
		}
		if focus.Presence == answer.Unreadable && view.Status.Origin != object.Dump {
			return subject{}, fmt.Errorf("cannot read %s: %s", focus.Key, focus.Hidden)
		}
		kinds = append(kinds, focus.Key.Kind)
	}
	absent := absentError{ref: view.Focus[0].Item.Object, view: view, session: s}
	view, err := s.Settle(ctx, answer.Question{Index: kinds})
	if err != nil {
		return subject{}, err
	}
	var elsewhere, neighbours []string
	for _, o := range view.Index {
		if o.Name == wanted.Name {
			elsewhere = append(elsewhere, o.Namespace)
		} else if o.Namespace == wanted.Namespace {
			neighbours = append(neighbours, o.Name)
		}
	}
	message := wanted.String() + " does not exist"
	if view.Status.Origin == object.Dump {
		// A dump has no context whose namespace could be meant.
		if name.Namespace == "" && len(elsewhere) == 1 && elsewhere[0] != "" {
			name.Namespace = elsewhere[0]
			return find(ctx, s, name, question)
		}
		message = wanted.String() + " is not in the dump"
	}
	if len(elsewhere) > 0 {
		message += "; there is one in namespace " + strings.Join(elsewhere[:min(len(elsewhere), 5)], ", ") + " (pass -n)"
	}
	if near := names.Near(wanted.Name, neighbours); len(near) > 0 {
		message += "; did you mean " + strings.Join(near, " or ") + "?"
	}
	absent.error = errors.New(message)
	return subject{}, absent
}

// again asks about the same object once more.
func (s *subject) again(ctx context.Context, question answer.Question) (err error) {
	question.Focus, question.Namespace = []object.Key{s.focus.Key}, s.view.Question.Namespace
	s.Ask(question)
	s.standing = true
	return s.next(ctx)
}

// next waits for the next answer about the object.
func (s *subject) next(ctx context.Context) error {
	if !s.standing {
		s.Ask(s.view.Question)
		s.standing = true
	}
	view, err := s.Next(ctx)
	if err == nil {
		s.view, s.focus = view, &view.Focus[slices.Index(view.Question.Focus, s.focus.Key)]
	}
	return err
}
