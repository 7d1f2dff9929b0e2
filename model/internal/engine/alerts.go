package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// alertAnswer is what the alerts about one object add to its item.
type alertAnswer struct {
	names []string
	leads []answer.Lead
	// open are the alerts for which no figures account.
	open []string
}

// cluster returns the object that stands for the whole cluster, whether or not it is visible.
func (e *Engine) cluster() *object.Object {
	return query.Memo(e.reader.Fork(), fields.APIServer, func(r *query.Reader) *object.Object {
		o, _ := r.Get(fields.APIServer)
		return cmp.Or(o, common.APIServer())
	})
}

// answerAlerts runs before any item is made, since what it finds belongs to the chains of all.
func (e *Engine) answerAlerts(keys []object.Key, alerted map[object.Key][]answer.Alert) map[object.Key]alertAnswer {
	answers := map[object.Key]alertAnswer{}
	for _, key := range keys {
		var a alertAnswer
		o, _ := e.reader.Fork().Get(key)
		if key == fields.APIServer && len(alerted) > 0 {
			o = e.cluster()
		}
		for _, alert := range alerted[key] {
			name := cmp.Or(alert.Name(), "an alert with no name")
			if slices.Contains(a.names, name) {
				continue
			}
			var found rule.AlertAnswer
			if a.names = append(a.names, name); o != nil {
				c := e.newContext(o)
				e.guard(func() { found = e.config.Alerts.Explain(c, alert) })
				e.record(e.nodeOf(o), c, found.Result)
			}
			if a.leads = append(a.leads, found.Leads...); !found.Accounted {
				a.open = append(a.open, name)
			}
		}
		answers[key] = a
	}
	return answers
}

func (a alertAnswer) addTo(focus *answer.Focus) {
	item := &focus.Item
	if len(a.names) == 0 {
		return
	}
	item.Alerts, item.Leads, item.Path = a.names, append(append(answer.List[answer.Lead]{}, a.leads...), item.Leads...), append(answer.List[answer.Hop]{}, item.Path...)
	if item.HasCause() {
		return
	}
	// An alert fires, so whatever the object says of itself is no all-clear.
	if item.Unexplained = len(a.open) > 0; item.Health == answer.Healthy {
		item.Health = answer.HealthUnknown
	}
	switch {
	case focus.Presence == answer.Absent:
		item.NotChecked = []string{"it does not exist here: it has gone, or the alert is another cluster's"}
	case focus.Presence != answer.Found:
		item.State, item.NotChecked = answer.Live, []string{"it cannot be read: " + focus.Hidden}
	case item.Unexplained:
		item.NotChecked = slices.Insert(item.NotChecked, 0, "the metrics behind "+strings.Join(a.open, ", ")+", which the objects do not explain")
	}
}
