// Package metrics exports a diagnosis to Prometheus. No label names a single stuck object.
package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/text"
)

var (
	causeLabels  = []string{"kind", "namespace", "cause", "actor"}
	moduleLabels = []string{"module_name", "kyma_name", "condition"}

	stuck        = prometheus.NewDesc("holdup_stuck_deletions", "Overdue deletions. One with several causes counts under each.", causeLabels, nil)
	oldest       = prometheus.NewDesc("holdup_stuck_deletion_oldest_age_seconds", "Time since the oldest of these deletions was requested.", causeLabels, nil)
	problems     = prometheus.NewDesc("holdup_problems", "Objects with trouble that is no deletion.", causeLabels, nil)
	remediations = prometheus.NewDesc("holdup_remediations", "Nodes that a NodeHealthCheck is concerned with.", []string{"state"}, nil)
	blindSpots   = prometheus.NewDesc("holdup_blind_spots", "Kinds, groups and clusters that holdup cannot see.", nil, nil)
	failingKinds = prometheus.NewDesc("holdup_failing_kinds", "Kinds that holdup should follow and cannot. Their series are as last seen.", nil, nil)
	live         = prometheus.NewDesc("holdup_live", "1 while the data is loaded and followed, and else 0.", nil, nil)
)

const moduleHelp = "1 while a deleting Manifest's module CR is in state Warning."

// collector makes every series anew from the last diagnosis, so one that no longer applies is deleted, not zeroed.
type collector struct {
	last   atomic.Pointer[snapshot]
	now    func() time.Time
	module *prometheus.Desc
}

func newCollector(now func() time.Time, legacyName bool) *collector {
	name := "holdup_module_condition"
	if legacyName {
		name = "lifecycle_mgr_module_condition"
	}
	return &collector{now: now, module: prometheus.NewDesc(name, moduleHelp, moduleLabels, nil)}
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{stuck, oldest, problems, remediations, blindSpots, failingKinds, live, c.module} {
		out <- desc
	}
}

func (c *collector) isLive() bool {
	d := c.last.Load()
	return d != nil && d.live
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if c.isLive() {
		gauge(live, 1)
	} else {
		gauge(live, 0)
	}
	d := c.last.Load()
	if d == nil {
		return
	}
	gauge(blindSpots, float64(len(d.BlindSpots)))
	gauge(failingKinds, float64(d.failingKinds))
	for labels, t := range tally(d.Deletions) {
		gauge(stuck, t.count, labels[:]...)
		gauge(oldest, max(0, c.now().Sub(t.since).Seconds()), labels[:]...)
	}
	for labels, t := range tally(d.Problems) {
		gauge(problems, t.count, labels[:]...)
	}
	states := map[answer.RemediationState]float64{
		answer.SoonMatching: 0, answer.Kept: 0, answer.Withheld: 0, answer.Remediating: 0, answer.Exhausted: 0, answer.Recovering: 0, answer.NodeGone: 0,
	}
	for _, r := range d.Remediations {
		states[r.State]++
	}
	for state, count := range states {
		gauge(remediations, count, string(state))
	}
	modules := map[[2]string]bool{}
	for _, item := range d.Derived {
		if module, owner, warning := model.ModuleInWarning(item); warning {
			modules[[2]string{text.Clean(module), text.Clean(owner)}] = true
		}
	}
	for names := range modules {
		gauge(c.module, 1, names[0], names[1], "moduleCRWarning")
	}
}

type total struct {
	count float64
	since time.Time
}

func tally(items []answer.Item) map[[4]string]total {
	totals := map[[4]string]total{}
	for i := range items {
		item, counted := &items[i], map[[4]string]bool{}
		for _, cause := range item.Causes {
			labels := [4]string{text.Clean(item.Object.Kind), text.Clean(item.Object.Namespace), string(cause.Code), string(cause.Actor)}
			if counted[labels] {
				continue
			}
			t, known := totals[labels]
			if !known || item.Since.Before(t.since) {
				t.since = item.Since
			}
			t.count++
			totals[labels], counted[labels] = t, true
		}
	}
	return totals
}
