package write

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

const (
	// workers bounds the requests in flight.
	workers = 4
	// maxFailures in a row end a batch, since whatever refuses those will refuse the rest.
	maxFailures = 10
)

// Batch is many plans under one confirmation. Each has its own guards, backup and audit line.
type Batch []*Plan

// Result is how one plan of a batch ended. Gone is set, without an error, for an object that went by itself.
type Result struct {
	Plan *Plan
	Outcome
	Gone bool
	Err  error
}

// Split separates the plans that need force.
func (b Batch) Split() (ready, needForce Batch) {
	for _, p := range b {
		if len(p.Cautions) > 0 {
			needForce = append(needForce, p)
		} else {
			ready = append(ready, p)
		}
	}
	return ready, needForce
}

// Apply reports each result, one at a time. It returns why it left plans untried, if it did.
func (b Batch) Apply(ctx context.Context, consent Consent, report func(Result)) error {
	return b.each(ctx, report, func(p *Plan) (Outcome, error) { return p.Apply(ctx, consent) })
}

// Inspect is Plan.Inspect for each plan. An object that cannot be read fails later, at its write.
func (b Batch) Inspect(ctx context.Context) {
	_ = b.each(ctx, func(Result) {}, func(p *Plan) (Outcome, error) { return Outcome{}, p.Inspect(ctx) })
}

// DryRun is Apply that changes nothing.
func (b Batch) DryRun(ctx context.Context, report func(Result)) error {
	return b.each(ctx, report, func(p *Plan) (Outcome, error) { return Outcome{}, p.DryRun(ctx) })
}

func (b Batch) each(ctx context.Context, report func(Result), run func(*Plan) (Outcome, error)) error {
	var (
		mu       sync.Mutex
		group    sync.WaitGroup
		stopped  error
		failures int
	)
	take := func() (p *Plan) {
		mu.Lock()
		defer mu.Unlock()
		if len(b) > 0 && stopped == nil && ctx.Err() == nil {
			p, b = b[0], b[1:]
		}
		return p
	}
	finish := func(result Result) {
		mu.Lock()
		defer mu.Unlock()
		switch err := result.Err; {
		case err == nil:
			failures = 0
		case errors.Is(err, errGone):
			result.Gone, result.Err = true, nil
		case errors.Is(err, ErrChanged):
		case ctx.Err() != nil && !errors.Is(err, ErrUnknown):
			return // it was interrupted before its write, and counts as untried
		case errors.Is(err, errNotSaved):
			stopped = err
		default:
			if failures++; failures >= maxFailures {
				stopped = fmt.Errorf("%d writes in a row failed", maxFailures)
			}
		}
		report(result)
	}
	for range workers {
		group.Go(func() {
			for p := take(); p != nil; p = take() {
				outcome, err := run(p)
				finish(Result{Plan: p, Outcome: outcome, Err: err})
			}
		})
	}
	group.Wait()
	return errors.Join(stopped, ctx.Err())
}
