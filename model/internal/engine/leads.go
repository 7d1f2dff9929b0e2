package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/engine/changes"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file gives the object that a person asks about its path, its leads and its suspects.

const (
	// leadTime is how long a warning or a restart is worth telling of, and editTime the same for a change.
	leadTime = time.Hour
	editTime = 24 * time.Hour
	maxLeads = 12
)

func (e *Engine) addLeads(item *answer.Item) {
	o, trace := item.Subject, rule.Trace{}
	c := e.newContext(o)
	if tell := e.kindRule(o.Type).Trace; tell != nil && o.Deletion == nil && o.Body != nil && o.Key() != fields.APIServer {
		trace = tell(c)
	}
	passes := append([]*object.Object{o}, trace.Passes...)
	for _, n := range e.reach(e.nodeOf(o))[:min(len(e.reach(e.nodeOf(o))), maxLeads)] {
		passes = append(passes, n.object)

	}
	var seen []*object.Object
	for _, each := range passes {
		if !slices.Contains(seen, each) && e.reader.Store().Current(each) {
			seen = append(seen, each)
			trace.Leads = append(trace.Leads, e.leadsOf(c.About(each), item)...)
		}
	}
	// What stands as it is comes before what happened, and of that the newest first.
	slices.SortStableFunc(trace.Leads, func(a, b answer.Lead) int {
		if a.At.IsZero() || b.At.IsZero() {
			return a.At.Compare(b.At)
		}
		return b.At.Compare(a.At)
	})
	leads := slices.Compact(trace.Leads)
	item.Path, item.Leads = append(answer.List[answer.Hop]{}, trace.Hops...), append(answer.List[answer.Lead]{}, leads[:min(len(leads), maxLeads)]...)
	if item.NotChecked = slices.Clone(trace.NotChecked); len(c.Unread()) > 0 {
		item.NotChecked = append(item.NotChecked, "what could not be read of "+strings.Join(c.Unread(), ", "))
	}
	if len(trace.NotChecked) == 0 && len(item.Causes) == 0 {
		item.NotChecked = append(item.NotChecked, "whatever its status and its Events do not tell")
	}
}

// leadsOf returns those of one object on the way. Where there is a cause, its own evidence tells of warnings and restarts.
func (e *Engine) leadsOf(c *rule.Context, item *answer.Item) (leads []answer.Lead) {
	o := c.Object
	add := func(of *object.Object, at time.Time, format string, args ...any) {
		leads = append(leads, answer.Lead{Object: answer.RefTo(of), At: at, Text: fmt.Sprintf(format, args...)})
	}
	if !slices.ContainsFunc(item.Causes, func(cause answer.Cause) bool {
		return cause.Code == answer.ControllerFailing && cause.Confidence != answer.Certain
	}) {
		lines := slices.DeleteFunc(slices.Clone(c.ReadLogAbout(e.controllerPod(c), "")), func(line object.LogLine) bool { return !line.Error })
		for _, line := range lines[:min(len(lines), 2)] {
			add(o, line.At, "its controller's log says: %s", report.Summary(line.Text))
		}
	}
	if len(item.Causes) > 0 && item.Causes[0].Code != answer.Unknown {
		return leads
	}
	for _, condition := range fields.Conditions(o) {
		if health.IsError(condition) {
			add(o, condition.Since, "%s", report.Summary(fields.Describe(answer.Condition{Type: condition.Type, Status: condition.Status, Reason: condition.Reason, Message: condition.Message})))
		}
	}
	members := []*object.Object{o}
	if workload.MakesPods(o.Type.Kind) {
		members = append(members, workload.TroubledOf(c.Reader, o)...)
		// One restart does not make a Pod troubled, and a few Pods are cheap to read.
		if all := workload.Owned(c.Reader, o); len(all) <= 2*rule.MaxNotes {
			members = append([]*object.Object{o}, c.WithBodies(all)...)
		}
	}
	for _, member := range members[:min(len(members), 2*rule.MaxNotes+1)] {
		if warnings := c.Warnings(member); len(warnings) > 0 && !c.Passed(warnings[0].LastSeen.Add(leadTime)) && member != item.Subject {
			add(member, warnings[0].LastSeen, "warning %s: %s", warnings[0].Reason, report.Summary(warnings[0].Message))
		}
		for _, container := range object.As[corev1.Pod](member).Status.ContainerStatuses {
			if exit := container.LastTerminationState.Terminated; exit != nil && !c.Passed(exit.FinishedAt.Add(editTime)) {
				add(member, exit.FinishedAt.UTC(), "container %s ended with %s (exit code %d); restarts so far: %d", container.Name, exit.Reason, exit.ExitCode, container.RestartCount)
			}
		}
	}
	read := []*object.Object{o}
	c.Aside(func(c *rule.Context) {
		for _, reference := range configOf(c.Reader, o) {
			if found, presence := c.Get(reference.To); found != nil {
				read = append(read, found)
			} else if presence == answer.Absent && !reference.Optional && c.Serves(reference.To.Cluster, reference.To.Kind) && o.Type.BuiltIn() {
				add(o, time.Time{}, "it needs %s, which does not exist: its Pods keep running, and no new one can start", reference.To)
			}
		}
	})
	for _, each := range read {
		if change := changes.Last(c.Reader, each, time.Time{}); change != nil && !c.Passed(change.At.Add(editTime)) && (each != item.Subject || change.At.After(o.Created)) {
			add(each, change.At, "%s", strings.TrimSuffix(change.Text+", by "+change.By, ", by "))
		}
	}
	return leads
}

// controllerPod returns the Pod whose log tells of an object, or nil.
func (e *Engine) controllerPod(c *rule.Context) (pod *object.Object) {
	o := c.Object
	for _, f := range e.nodeOf(o).finalizers {
		if f.controller.Leader != nil && f.controller.State != answer.External {
			return f.controller.Leader
		}
	}
	c.Aside(func(c *rule.Context) {
		switch find := e.kindRule(o.Type).Controller; {
		case find != nil:
			pod = find(c)
		case !o.Type.BuiltIn():
			pod = e.ReconcilerOf(c).Leader
		}
	})
	return pod
}

// configOf returns the ConfigMaps and Secrets that an object names.
func configOf(r *query.Reader, o *object.Object) []relation.Reference {
	return slices.DeleteFunc(relation.References(r, o), func(reference relation.Reference) bool {
		return reference.To.Kind != fields.ConfigMap && reference.To.Kind != object.Secret
	})
}

// addSuspects gives each cause the last change before it, to its chain or to what that reads. A list takes only what is loaded anyway.
func (e *Engine) addSuspects(item *answer.Item) {
	// The time at which a failure began is an estimate, and may lie a little before its real start.
	const slack = 10 * time.Second
	for i := range item.Causes[:min(len(item.Causes), rule.MaxNotes)] {
		cause, r := &item.Causes[i], e.reader.Fork()
		if cause.Code == answer.InProgress || item.State != answer.Live {
			continue
		}
		// Of the changes in one second, the one nearest to the cause is taken.
		for _, link := range cause.Chain {
			o := r.Store().Get(link.Object.Key())
			if o == nil {
				continue
			}
			read := []*object.Object{o}
			for _, reference := range configOf(r, o) {
				if e.asked != nil && r.Serves(reference.To.Cluster, reference.To.Kind) {
					r.Get(reference.To)
				}
				read = append(read, r.Store().Get(reference.To))
			}
			for _, each := range read {
				key := suspectKey{each, cause.Since.Unix()}
				if _, known := e.suspects[key]; !known && each != nil {
					e.suspects[key] = changes.Last(r, each, cause.Since.Add(slack))
				}
				if change := e.suspects[key]; change != nil && cause.Since.Sub(change.At) < editTime && (each != item.Subject || change.At.After(each.Created)) && (cause.Suspect == nil || !change.At.Before(cause.Suspect.At)) {
					cause.Suspect = change
				}
			}
		}
	}
}

type suspectKey struct {
	of     *object.Object
	before int64
}
