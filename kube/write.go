package kube

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdup/holdup/kube/internal/write"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Every write is planned, shown, and then applied with the user's consent:
//
//	plan, err := cluster.PlanFix(ctx, cause, step, nil)
//	outcome, err := plan.Apply(ctx, kube.Consent{Yes: true})
type (
	// Plan is a write that has not been made yet.
	Plan = write.Plan
	// Consent is what the user gave for a Plan.
	Consent = write.Consent
	// Outcome is what applying a Plan did.
	Outcome = write.Outcome
	// Batch is many plans under one confirmation.
	Batch = write.Batch
	// BatchResult is how one plan of a Batch ended.
	BatchResult = write.Result
	// Fix is the record of a fix that can be undone.
	Fix = write.Fix
	// AuditLine is one line of the audit log.
	AuditLine = write.AuditLine
)

// ErrChanged is the error for an object that is no longer the one that was shown. Nothing was written.
var ErrChanged = write.ErrChanged

// ErrOtherCluster is the error for the undo of a fix that was made on another cluster.
var ErrOtherCluster = write.ErrOtherCluster

var errReadOnly = errors.New("holdup is read-only without --allow-writes")

// PlanRelease plans the removal of a finalizer, and sends nothing. The focus must answer a Question with Release.
func (c *Cluster) PlanRelease(focus *answer.Focus, finalizer string) (*Plan, error) {
	if !c.options.AllowWrites {
		return nil, errReadOnly
	}
	return write.PlanRelease(c.writeTo(focus.Key.Cluster), focus, finalizer)
}

// PlanFix plans the action of one of a cause's steps, and tries it as a dry run. A step that removes a finalizer needs a focus on the
// action's object, as PlanRelease does.
func (c *Cluster) PlanFix(ctx context.Context, cause *answer.Cause, step answer.Step, target *answer.Focus) (*Plan, error) {
	switch action := step.Action; {
	case !c.options.AllowWrites:
		return nil, errReadOnly
	case action == nil:
		return nil, errors.New("a person has to carry out this step")
	case !c.source.Has(action.Object.Cluster):
		return nil, fmt.Errorf("%s is in a cluster that holdup is not connected to", action.Object)
	case action.Finalizer == "":
		plan, err := write.PlanFix(ctx, c.writeTo(action.Object.Cluster), step, cause.Chain)
		if err == nil && cause.Provisional {
			plan.Cautions = append(plan.Cautions, "its cause has not finished loading")
		}
		return plan, err
	case target == nil || target.Item.Object.UID != action.Object.UID:
		return nil, ErrChanged
	}
	plan, err := c.PlanRelease(target, step.Action.Finalizer)
	if err != nil {
		return nil, err
	}
	plan.Text, plan.OnlyIf, plan.Affects, plan.Confirmation = step.Text, step.OnlyIf, step.Affects, write.NameOrForce
	if err := plan.Inspect(ctx); err != nil {
		return nil, err
	}
	return plan, plan.DryRun(ctx)
}

// PlanUndo plans the way back from a fix, and tries it as a dry run.
func (c *Cluster) PlanUndo(ctx context.Context, id string) (*Plan, error) {
	if !c.options.AllowWrites {
		return nil, errReadOnly
	}
	fix, err := write.FindFix(c.options.StateDir, id)
	if err != nil {
		return nil, err
	}
	cluster, match := c.clusterOf(ctx, fix)
	if match == write.Other {
		return nil, fmt.Errorf("%w, %s", ErrOtherCluster, fix.Server)
	}
	return write.PlanUndo(ctx, cluster, fix, match)
}

// Fixes returns the fixes on every cluster that have not been undone, newest first. Those that it can read come with
// the error for those that it cannot.
func Fixes(stateDir string) ([]*Fix, error) { return write.Fixes(stateDir) }

// Fixes is like the function Fixes, for this cluster and its targets.
func (c *Cluster) Fixes(ctx context.Context) (ours []*Fix, err error) {
	all, err := write.Fixes(c.options.StateDir)
	for _, fix := range all {
		if _, match := c.clusterOf(ctx, fix); match != write.Other {
			ours = append(ours, fix)
		}
	}
	return ours, err
}

func (c *Cluster) clusterOf(ctx context.Context, fix *Fix) (best write.Cluster, match write.Match) {
	for _, name := range c.source.Names() {
		cluster := c.writeTo(name)
		if found := fix.MadeOn(ctx, cluster); found > match || found == match && cluster.Context == fix.Context {
			best, match = cluster, found
		}
	}
	return best, match
}

func (c *Cluster) writeTo(name string) write.Cluster {
	client, config := c.source.Cluster(name)
	return write.Cluster{
		Client: client, Types: func() []*object.Type { return c.source.Types(name) }, StateDir: c.options.StateDir,
		Context: config.Context, Label: config.Label(), Flags: config.Overrides.Summary, Reach: config.Flags(), UID: client.ClusterUID,
	}
}

// UID tells this cluster from every other: it is that of the Namespace kube-system. It is empty where that cannot be read.
func (c *Cluster) UID(ctx context.Context) string { return c.writeTo("").UID(ctx) }

// Writes returns the writes to this cluster that the audit log holds, oldest first.
func (c *Cluster) Writes() ([]AuditLine, error) {
	return write.Outcomes(c.options.StateDir, c.writeTo("").Client.Server())
}
