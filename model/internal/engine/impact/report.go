package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
)

// Report sums up the analysis. The items are all findings of the preflight, with their text, and their steps are changed
// in place. Refused is set where the request itself would be refused, so that no deletion was simulated.
func (a *Analysis) Report(items []answer.Item, refused bool) *answer.Impact {
	for _, item := range items {
		// Nothing should be taken apart for a request that may never be allowed.
		for i := range item.Causes {
			if refused && item.State == answer.WouldBreak {
				item.Causes[i].Next = nil
			}
			// On a Node these only follow from Pods that find no place. They are no surer than that, and have the same fix.
			if cause := &item.Causes[i]; len(a.nodes) > 0 && item.State == answer.WouldBreak && cause.Confidence == answer.Certain && slices.Contains(lostBackend, cause.Code) {
				cause.Confidence, cause.Next = answer.Likely, nil
			}
		}
	}
	a.review(items)
	listed := a.listed()
	report := &answer.Impact{Target: answer.RefTo(a.target), Drain: a.drain, Refused: refused, WouldDelete: make([]answer.Deleted, 0, len(listed))}
	if a.drain {
		for _, node := range a.nodes {
			report.Nodes = append(report.Nodes, answer.RefTo(node))
		}
		if report.Together = a.together; a.stopsAt != nil {
			report.StopsAt = answer.RefTo(a.stopsAt)
		}
	}
	for _, m := range listed {
		report.WouldDelete = append(report.WouldDelete, answer.Deleted{
			Object: answer.RefTo(m.Object), DataLoss: m.loss != "", Reason: joinParts("it "+m.reason(), m.loss), Loss: m.loss, Type: m.Type,
		})
	}
	for _, deleted := range a.unreadable {
		deleted.Reason = "it " + deleted.Reason
		report.WouldDelete = append(report.WouldDelete, deleted)
	}
	if refused {
		a.skipped = append(a.skipped, "what would hang once the request is allowed")
	} else {
		report.SafeOrder = a.safeOrder(items, listed)
	}
	report.Notes, report.Checked, report.NotChecked = a.allNotes(), a.checked(), a.notChecked()
	return report
}

var lostBackend = []answer.Code{answer.NoEndpoints, answer.WebhookUnavailable, answer.APIServiceUnavailable, answer.ConversionWebhookUnavailable}

func (a *Analysis) checked() []string {
	if a.drain {
		return []string{"disruption budgets", "Pods with no controller", "local storage", "Jobs' retries", "room on the other Nodes", "Services and webhooks that lose every Pod"}
	}
	return []string{
		"what goes with it", "volumes and snapshots", "finalizers and their controllers", "admission", "webhooks and APIs that it serves",
		"workloads, routes and custom resources that name it",
	}
}

func (a *Analysis) allNotes() []answer.Note {
	for _, kept := range a.keeps {
		if !a.goes(kept.Object.Key()) {
			a.note(kept.Object, "stays, because "+kept.Why)
		}
	}
	if !a.drain {
		a.noteReturn()
	}
	seen := map[answer.Note]bool{}
	return slices.DeleteFunc(a.notes, func(note answer.Note) bool {
		repeated := seen[note]
		seen[note] = true
		return repeated
	})
}

// noteReturn says who would create the target again.
func (a *Analysis) noteReturn() {
	o := a.target
	marked := o
	// What no API serves has no marks, but its objects carry those of whatever installed it.
	if standsIn(a.reader, o) {
		for _, m := range a.members {
			if m.by == o {
				marked = m.Object
			}
		}
	}
	for _, owner := range relation.Owners(a.reader, o) {
		if !a.goes(owner.Key()) {
			a.note(o, "is owned by "+owner.String()+", which may create it again")
		}
	}
	for _, manager := range a.now.Context(o).Engine.Relations().Managers(marked) {
		if !a.goes(manager.Key) {
			a.note(o, "is managed by "+manager.Tool+" ("+manager.Key.String()+"), which may create it again")
		}
	}
}

func (a *Analysis) notChecked() []string {
	skipped := slices.Compact(slices.Concat(a.skipped, a.unchecked))
	if len(a.unknownCleanups) > 0 {
		skipped = append(skipped, "what the controllers of these destroy on a delete: "+fields.Some(slices.Sorted(maps.Keys(a.unknownCleanups)), mostNamed))
	}
	for _, r := range a.elsewhere[:min(len(a.elsewhere), mostNamed)] {
		skipped = append(skipped, fmt.Sprintf("another cluster, where %s deletes %s; name it with --target-context", r.by, fields.Some(r.objects, 3)))
	}
	if more := len(a.elsewhere) - mostNamed; more > 0 {
		skipped = append(skipped, fmt.Sprintf("what %d more objects delete in other clusters", more))
	}
	if at := slices.IndexFunc(a.members, func(m *member) bool { return m.Type.Cluster != a.cluster() }); at >= 0 {
		skipped = append(skipped, "what would break in the cluster "+a.members[at].Type.Cluster)
	}
	if gaps := a.reader.Unread(); len(gaps) > 0 {
		skipped = append(skipped, "what could not be read or is stale: "+strings.Join(gaps, ", "))
	}
	return skipped
}
