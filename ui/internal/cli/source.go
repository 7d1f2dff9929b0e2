package cli

import (
	"context"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/settings"
)

// open returns the source that the flags name. Without follow, a cluster is read once.
func (c *cli) open(ctx context.Context, follow bool) (kube.Source, error) {
	if !c.replayed() {
		return kube.Connect(ctx, kube.Options{
			Flags: c.kube, Targets: c.targets, Follow: follow, Unattended: c.unattended,
			AllowWrites: c.allowWrites, StateDir: settings.StateDir(), Catalog: c.settings.Finalizers, ReadSecrets: c.readSecrets,
		})
	}
	open := func() (*kube.Replay, error) {
		return kube.OpenFiles(c.from, kube.FileOptions{Stdin: c.In, Complete: c.complete, Catalog: c.settings.Finalizers, ReadSecrets: c.readSecrets})
	}
	if c.demo {
		open = kube.Demo
	}
	replay, err := interruptible(ctx, open)
	if err != nil {
		return nil, err
	}
	if c.at != "" {
		return replay, setTime(replay, c.at)
	}
	return replay, nil
}

// interruptible lets ctrl+c end a read that knows no context.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := read()
		done <- outcome{value, err}
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

func (c *cli) start(ctx context.Context, source kube.Source) *session.Session {
	about := source.About()
	return session.Start(ctx, source, model.Settings{
		Program: c.program, Kubeconfig: about.Kubeconfig, Context: about.Context, Server: about.Server, ConnectionFlags: about.Flags,
		Targets: about.Targets, TeamLabel: c.settings.TeamLabel, Catalog: c.settings.Finalizers, ReadSecrets: c.readSecrets,
	})
}

func (c *cli) session(ctx context.Context, follow bool) (s *session.Session, err error) {
	connect := c.shared
	if connect == nil {
		connect = func() (*session.Session, error) { return c.connect(ctx, follow) }
	}
	if s, err = connect(); err != nil {
		return nil, err
	}
	if skipped := s.Source.About().Skipped; skipped > 0 {
		c.remark("Skipped " + present.Count(skipped, "file") + " with no Kubernetes objects.")
	}
	if s.Source.About().Undated && !c.output.isData() {
		c.remark("The dump does not say when it was taken, so every age is a lower bound; --at TIME tells it.")
	}
	return s, nil
}

func (c *cli) connect(ctx context.Context, follow bool) (*session.Session, error) {
	source, err := c.open(ctx, follow)
	if err != nil {
		return nil, err
	}
	return c.start(ctx, source), nil
}

// ask answers one question.
func (c *cli) ask(ctx context.Context, question answer.Question) (session.View, error) {
	if c.fleet.on() {
		return c.askFleet(ctx, question)
	}
	s, err := c.session(ctx, false)
	if err != nil {
		return session.View{}, err
	}
	return s.Settle(ctx, question)
}
