// Package write is the one path by which holdup changes a cluster. A release, a fix or an undo becomes a Plan, which
// is shown to the user. Applying it checks the guards, saves a backup and an audit line, and then writes against the
// UID and the version that were shown.
package write

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/holdup/holdup/kube/internal/api"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

var (
	// ErrChanged means that the object is no longer the one that was shown, and that nothing was written.
	ErrChanged = errors.New("the object has changed since it was shown, so nothing was written")
	// ErrUnknown means that the server did not confirm a write, and that reading the object again did not show it.
	ErrUnknown = errors.New("the outcome is unknown")

	errGone     = fmt.Errorf("%w", ErrChanged)
	errNotSaved = errors.New("nothing was written, because the backup or the audit line cannot be saved")
)

// Cluster is where a plan writes, and where it leaves its records.
type Cluster struct {
	Client *api.Client
	// Types are the kinds that the cluster serves.
	Types func() []*object.Type
	// Label names the cluster for people. Flags are the words that do so beside Context, and Reach all that a command needs.
	Context, Label string
	Flags, Reach   []string
	StateDir       string
	// UID returns that of the Namespace kube-system, or nothing where that cannot be read.
	UID func(context.Context) string
}

// Confirmation is what a user has to give before a plan is applied.
type Confirmation int

// The confirmations.
const (
	// Yes is a plain yes.
	Yes Confirmation = iota
	// NameOrYes is the object's name at a prompt, or --yes.
	NameOrYes
	// NameOrForce is the object's name at a prompt, or --yes with --force.
	NameOrForce
)

// Consent is what the user gave.
type Consent struct {
	Typed      string
	Yes, Force bool
}

// Plan is a write that has not been made yet.
type Plan struct {
	// Cluster names the cluster and the identity.
	Cluster string
	// Object has the UID, and Version the resourceVersion, that the write is bound to. A create has neither.
	Object  answer.Ref
	Version string
	// Text, OnlyIf and Affects are those of the step.
	Text, OnlyIf, Affects string
	// Finalizer is set for a release.
	Finalizer string
	// Diff is what the server's dry run changed, without anything secret. It is empty for a release, and for an undo
	// that has nothing left to do.
	Diff []DiffLine
	// Irreversible says why the write cannot be undone, if it cannot.
	Irreversible string
	Temporary    bool
	// BackupLacks names the secret fields that the backup will not have. For a release, Inspect sets it.
	BackupLacks string
	// Cautions are the reasons why it needs force.
	Cautions     []string
	Confirmation Confirmation

	cluster Cluster
	kind    kind
	// requests are made by prepare where a plan is too cheap to justify a read before the user has confirmed it.
	requests []*request
	prepare  func(context.Context) (*request, error)
	// undoes is the fix that an undo reverses.
	undoes *Fix
	// clusterUID and witnesses let an undo know the cluster again.
	clusterUID string
	witnesses  []witness
}

// Outcome is what applying a plan did. It may be set beside an error.
type Outcome struct {
	// Backup is the path of the saved object. A create has none.
	Backup, BackupLacks string
	// Fix is set where the write can be undone.
	Fix *Fix
	// Note says that the server did not confirm the write, and that a read showed it.
	Note string
}

// NeedsName reports whether a prompt has to ask for the object's name.
func (p *Plan) NeedsName() bool { return p.Confirmation != Yes }

// Check returns the guard that the consent does not pass.
func (p *Plan) Check(consent Consent) error {
	switch {
	case len(p.Cautions) > 0 && !consent.Force:
		return fmt.Errorf("refused without --force: %s", strings.Join(p.Cautions, "; "))
	case consent.Typed != "" && consent.Typed == p.Object.Name:
		return nil
	case !consent.Yes && p.Confirmation == Yes:
		return errors.New("not confirmed, so nothing was written")
	case !consent.Yes:
		return errors.New("that is not the object's name, so nothing was written")
	case p.Confirmation != NameOrForce || consent.Force:
		return nil
	case p.OnlyIf != "":
		return errors.New("refused: --yes needs --force here, since only you can check that " + p.OnlyIf)
	}
	return errors.New("refused: --yes needs --force here, since this cannot be undone")
}

// Inspect reads the object, to tell before the prompt what its backup will lack.
func (p *Plan) Inspect(ctx context.Context) error {
	requests, err := p.prepared(ctx)
	if err == nil {
		_, p.BackupLacks, err = backupOf(requests)
	}
	return err
}

// DryRun passes the server's admission, and changes nothing.
func (p *Plan) DryRun(ctx context.Context) error {
	requests, err := p.prepared(ctx)
	if err != nil {
		return err
	}
	for i, r := range requests {
		if err := r.dryRun(ctx, i > 0); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) prepared(ctx context.Context) ([]*request, error) {
	if p.prepare == nil {
		return p.requests, nil
	}
	r, err := p.prepare(ctx)
	return []*request{r}, err
}

// Apply checks the guards, saves what is needed to go back, and writes.
func (p *Plan) Apply(ctx context.Context, consent Consent) (Outcome, error) {
	if err := p.Check(consent); err != nil {
		return Outcome{}, err
	}
	requests, err := p.prepared(ctx)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return Outcome{}, err
	}
	log := auditLog{plan: p, forced: consent.Force}
	if err := log.before(requests); err != nil {
		return Outcome{}, fmt.Errorf("%w: %w", errNotSaved, err)
	}
	outcome, made := Outcome{Backup: log.backup, BackupLacks: log.backupLacks}, 0
	for _, r := range requests {
		var note string
		if note, err = r.write(ctx); err != nil {
			break
		}
		if made++; note != "" {
			outcome.Note = note
		}
	}
	if err != nil && made > 0 {
		// The error must not pass for ErrChanged, which promises that nothing was written.
		err = partialError{fmt.Sprintf("stopped after %d of %d writes: %s", made, len(requests), err), errors.Is(err, ErrUnknown)}
	}
	outcome.Fix = log.after(requests, made, outcome.Note, err)
	return outcome, err
}

type partialError struct {
	message string
	unknown bool
}

func (e partialError) Error() string        { return e.message }
func (e partialError) Is(target error) bool { return e.unknown && target == ErrUnknown }
