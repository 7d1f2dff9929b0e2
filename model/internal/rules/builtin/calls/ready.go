package calls

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/anew"
	"github.com/holdup/holdup/model/internal/rules/builtin/pods"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file is about callers that are Ready. What they are given shows only that they may make a call; their log shows that they do.

// Callers lists the workloads that declare a call which the objects show to be broken, and all that declare one in a preflight.
func Callers(r *query.Reader, namespace string) (found []*object.Object) {
	if !network.Known(r) {
		return nil
	}
	for _, kind := range network.Callers {
		if !r.Serves("", kind) || !r.Hypothetical() && (kind == object.Pod || kind == fields.Job || kind == fields.CronJob) {
			continue
		}
		all, _ := r.List(object.Key{Kind: kind, Namespace: namespace})
		for _, w := range all {
			if len(w.Owners) > 0 && workload.Top(r, w) != w || r.EnsureBody(w) != answer.Found {
				continue
			}
			configured := r.Hypothetical() && network.IsConfigured(w)
			if configured {
				r.List(object.Key{Kind: fields.ConfigMap, Namespace: namespace}) // one list, in place of one for each namespace
			}
			if configured || len(network.DeclaredBy(w)) > 0 {
				found = append(found, w)
			}
		}
	}
	return found
}

// IsCaller reports whether Ready applies.
var IsCaller = rule.Is(network.Callers...)

type (
	readyKey    struct{ workload *object.Object }
	declaredKey struct {
		workload *object.Object
		ownOnly  bool
	}
)

// madeBy returns the declared calls of a workload, without the hops that are in order.
func madeBy(c *rule.Context, w *object.Object) []named {
	// A list would have to read the ConfigMaps of every workload that is well.
	ownOnly := !c.Engine.Thorough() && !c.Hypothetical()
	if c.EnsureBody(w); len(network.DeclaredBy(w)) == 0 && (ownOnly || !network.IsConfigured(w)) {
		return nil
	}
	return query.Memo(c.Reader, declaredKey{w, ownOnly}, func(r *query.Reader) []named {
		k := callerOf(&rule.Context{Reader: r, Engine: c.Engine, Object: w}, w, network.AnyPod(r, w), "")
		k.ownOnly = ownOnly
		return k.declaredCalls(false)
	})
}

// Ready is the rule of a workload that runs, and whose calls may fail.
func Ready(c *rule.Context) (r rule.Result) {
	w := c.Object
	if !network.Known(c.Reader) || w.Deletion != nil || workload.Top(c.Reader, w) != w && c.Hypothetical() {
		return r
	}
	c.Aside(func(c *rule.Context) {
		r = query.Memo(c.Reader, readyKey{w}, func(reader *query.Reader) rule.Result {
			c := &rule.Context{Reader: reader, Engine: c.Engine, Object: w}
			if c.Hypothetical() {
				return wouldFail(c)
			}
			return fails(c)
		})
	})
	return r
}

func wouldFail(c *rule.Context) (r rule.Result) {
	if anew.Finished(c.Object) || fields.Text(c.Object, "spec.replicas") == "0" {
		return r
	}
	for _, call := range madeBy(c, c.Object) {
		r.Merge(explain(call, report.NoAnswer, time.Time{}))
	}
	return r
}

// servingPod returns a Pod of a workload that serves, or nil.
func servingPod(c *rule.Context, w *object.Object) *object.Object {
	all := []*object.Object{w}
	if c.EnsureTroubledPods(w.Key()); w.Type.Kind != object.Pod {
		all = workload.Owned(c.Reader, w)
	}
	if at := slices.IndexFunc(all, func(pod *object.Object) bool { return pods.Serves(c, pod) }); at >= 0 {
		return all[at]
	}
	return nil
}

// logsOf returns the logs worth reading: that of a container with a broken call, and for one object also the main one's.
func logsOf(c *rule.Context, w, pod *object.Object) (sources []object.LogSource) {
	for _, call := range madeBy(c, w) {
		if len(call.Breaks) > 0 && len(sources) == 0 && !slices.ContainsFunc(fields.Get(w, "spec.template.spec.initContainers.#.name").Array(), func(name gjson.Result) bool { return name.Str == call.container }) {
			sources = append(sources, object.LogSource{Pod: pod.Key(), Container: call.container})
		}
	}
	if c.Engine.Thorough() && c.EnsureBody(pod) == answer.Found {
		sources = append(sources, workload.LogOf(pod, ""))
	}
	return slices.Compact(sources)
}

func fails(c *rule.Context) (r rule.Result) {
	w := c.Object
	suspected := slices.ContainsFunc(madeBy(c, w), func(call named) bool { return len(call.Breaks) > 0 })
	if !suspected && !c.Engine.Thorough() {
		return r
	}
	pod := servingPod(c, w)
	if pod == nil {
		return r
	}
	r = storage.FullVolumes(c, pod)
	for _, source := range logsOf(c, w, pod) {
		log, k := c.ReadLog(source, !suspected), callerOf(c, workload.Top(c.Reader, w), pod, source.Container)
		for _, line := range cmp.Or(log, &object.LogReport{}).Failures {
			call := report.OfError(line.Text).Call
			if call == nil || len(call.Addresses) == 0 || !line.At.IsZero() && c.Passed(line.At.Add(freshError)) {
				continue
			}
			for _, each := range k.callsOf(call, false) {
				found := k.failsWhileReady(each, call.Failure, line, log)
				for i := range found.Causes {
					found.Causes[i].Log = source
				}
				since := fields.Earliest(r.Since, found.Since)
				r.Merge(quoting(found, line))
				r.Since = since
			}
		}
	}
	return r
}

func (k caller) failsWhileReady(call named, failure report.Failure, line object.LogLine, log *object.LogReport) (r rule.Result) {

	pod := k.end.Pod
	if slices.Contains(call.Callees, k.end.Workload) {
		return r
	}
	// The end of a busy log holds only seconds, so the age is that of the break.
	if r = explain(call, failure, line.At); r.Decided() {
		r.Since = fields.Earliest(line.At, fields.Latest(call.Breaks[0].Since, pod.Created))
		return r
	}
	if k.Engine.Thorough() && len(call.Breaks) == 0 && (call.Outside || !call.Unknown) && isSilence(failure) && isOngoing(line, log) &&
		line.At.After(fields.Condition(pod, "Ready").Since) && !k.Passed(line.At.Add(stillFails)) {
		if r = k.unexplained(call, failure, line); r.Causes[0].HealsAlone {
			return rule.Result{}
		}
		r.Since = cmp.Or(line.First, line.At)
	}
	return r
}

// Behind waits for the workloads whose calls fail, among those given and all that they call in turn.
func Behind(c *rule.Context, first []*object.Object, what string) (r rule.Result) {
	const most = 16
	queue := slices.Clone(first)
	c.Aside(func(c *rule.Context) {
		for i := 0; i < min(len(queue), most); i++ {
			w := queue[i]
			if found := Ready(c.About(w)); found.Decided() {
				// That a request to one program needs another is only likely.
				r.Waits = append(r.Waits, rule.Wait{On: w, For: what, AtMost: map[bool]answer.Confidence{false: answer.Likely}[i < len(first)]})
				continue
			}
			for _, call := range madeBy(c, w) {
				for _, callee := range call.Callees {
					if len(call.Breaks) == 0 && !slices.Contains(queue, callee) {
						queue = append(queue, callee)
					}
				}
			}
		}
	})
	return r
}
