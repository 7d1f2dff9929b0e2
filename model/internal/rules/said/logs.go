package said

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/controller"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// staleLine is how long an error in a controller's log counts. Controllers retry more often than that.
const staleLine = time.Hour

// InLog reads what a controller's log says of the context's object, for a person who asks about that. Named is what
// its errors lead to, and errs are those errors, newest first.
func InLog(c *rule.Context, found *controller.Result, container string) (named rule.Result, errs []health.Statement) {
	log := c.ReadControllerLog(found.Leader, container)
	by := Speaker{Purpose: "(its controller's log says so)", Controller: func() *object.Object { return found.Workload }}
	read := func(line object.LogLine) (s health.Statement, stale bool) {
		return health.OfError(line.Text, "Its controller's log says: "+line.Text), !line.At.IsZero() && c.Passed(line.At.Add(staleLine))
	}
	for _, line := range log.About {
		s, stale := read(line)
		if s.At, s.AboutDeletion = line.At, s.Words.Have(words.Deletion); !line.Error || stale || !s.Fails() || IsConflict(line.Text) {
			continue
		}
		if errs = append(errs, s); !named.Decided() {
			named = Follow(c, s, by)
		}
	}
	// A controller that cannot lead, or cannot read the kind, never gets as far as the object.
	for _, line := range log.Failures {
		if s, stale := read(line); !named.Decided() && !stale && s.Refusal != nil && (s.Refusal.Resource == leases || s.Refusal.Resource == c.Object.Type.Resource) {
			named = refused(c, s, by)
		}
	}
	return named, errs
}

// IsConflict recognises the API server's answer to a write that lost a race, which the next try settles.
func IsConflict(text string) bool { return strings.Contains(text, "the object has been modified") }

// OwnPodLogs returns, as evidence, the last errors of a Pod that the context's custom resource owns.
func OwnPodLogs(c *rule.Context) (evidence []string) {
	if !c.Engine.Thorough() {
		return nil
	}
	c.Aside(func(c *rule.Context) {
		for _, part := range relation.Dependents(c.Reader, c.Object) {
			pods := append(workload.Owned(c.Reader, part), part)
			if pod := pods[0]; pod.Type.Kind == object.Pod && c.EnsureBody(pod) == answer.Found {
				log := cmp.Or(c.ReadLog(workload.LogOf(pod, ""), true), &object.LogReport{})
				for _, line := range slices.Concat(log.Failures, log.Errors) {
					if line.At.IsZero() || !c.Passed(line.At.Add(staleLine)) {
						evidence = append(evidence, fmt.Sprintf("Its Pod %s logs: %s", pod.Name, report.Summary(line.Text)))
					}
				}
				return
			}
		}
	})
	return evidence
}
