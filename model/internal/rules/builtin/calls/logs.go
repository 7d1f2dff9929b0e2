package calls

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/network"
	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/builtin/storage"
	"github.com/holdup/holdup/model/internal/rules/builtin/traffic"
	"github.com/holdup/holdup/model/internal/rules/said"
	"github.com/holdup/holdup/model/internal/text/digest"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// freshError is how long an error in the log of a container that still runs counts.
const freshError = time.Hour

// Follow reads the logs that the causes of a workload or a Pod point to, and puts what those lead to in their place.
// A list reads one log for each workload.
func Follow(c *rule.Context, r rule.Result) rule.Result {
	left, own := 1, r.Causes
	if c.Engine.Thorough() {
		left = 3
	}
	r.Causes = nil
	for _, cause := range own {
		pod := c.Store().Get(cause.Log.Pod)
		if cause.Log.Container == "" || left == 0 || pod == nil || workload.Top(c.Reader, pod) != workload.Top(c.Reader, c.Object) {
			r.AddCause(cause)
			continue
		}
		left--
		log := c.ReadLog(cause.Log, cause.Code == answer.ProbeFailing)
		if line := leadingLine(log, cause); line != "" {
			cause = cause.Amend(func(text *finding.Text) { text.Summary += " Its log says: " + report.Summary(line) })
		}

		var found rule.Result
		if network.Known(c.Reader) {
			c.Aside(func(c *rule.Context) {
				if found = callerOf(c, workload.Top(c.Reader, pod), pod, cause.Log.Container).follow(&cause, log, r.Since); c.HasGaps() {
					found.AtMost(answer.Likely)
				}
			})
		}
		// That an added container fails says more than that nothing explains its call.
		if cause.Code == answer.AlteredAtAdmission && len(found.Causes) > 0 && found.Causes[0].Code == answer.DependencyUnreachable {
			found = rule.Result{}
		}
		if !found.Decided() {
			if found = storage.FullVolumes(c, pod); !found.Decided() {
				found = storage.FullByError(c, pod, cause.Log.Container, leadingLine(log, cause))
			} else if !fields.Mentions(leadingLine(log, cause), "space", "disk") {
				found.AtMost(answer.Likely)
			}
		}
		if !found.Decided() {
			r.AddCause(cause)
		}
		for i := range found.Causes {
			found.Causes[i].Log = cmp.Or(found.Causes[i].Log, cause.Log)
			found.Causes[i] = found.Causes[i].WithEvidence("For this, " + cause.Title)
		}
		r.Merge(found)
	}
	return r
}

// sameRequest is how far apart the lines about one request may be.
const sameRequest = 5 * time.Second

// leadingLine is the fatal line, or the last of a container that still runs.
func leadingLine(log *object.LogReport, cause finding.Finding) string {
	switch {
	case log == nil:
	case cause.Code == answer.ProbeFailing && log.Last.Mild && len(log.Errors) > 0 && log.Last.At.Sub(log.Errors[0].At) < sameRequest:
		return log.Errors[0].Text
	case cause.Code == answer.ProbeFailing && log.Last.Error:
		return log.Last.Text
	case cause.Code == answer.ProbeFailing:
	case len(log.Fatal) > 0:
		return log.Fatal[0].Text
	case !cause.Log.Previous:
		return log.Last.Text
	}
	return ""
}

// givesUp is a last line that has no reason of its own.
var givesUp = regexp.MustCompile(`(?i)\b(?:retries|retry limit|attempts|tries|giving up|gave up|timed out|timeout|deadline exceeded|exiting|exit status|shutting down|(?:run|startup) failed|failed to start)\b`)

// telling returns the lines of a log that may say why its container fails, and whether they are the fatal ones.
func (k caller) telling(cause *finding.Finding, log *object.LogReport) (lines []object.LogLine, fatal bool) {
	if log == nil {
		log = &object.LogReport{}
	}
	if cause.Code != answer.ContainerCrashing {
		return slices.DeleteFunc(slices.Clone(log.Failures), func(line object.LogLine) bool {
			return line.Mild && cause.Answers || !line.At.IsZero() && !cause.Log.Previous && k.Passed(line.At.Add(freshError))
		}), true
	}
	lines = log.Fatal
	if exit := workload.LastExit(k.end.Pod, cause.Log.Container); len(lines) == 0 && exit != nil && exit.Message != "" {
		lines = digest.Derive(strings.Split(exit.Message, "\n"), digest.Subject{}, true, exit.FinishedAt.Time).Fatal
	}
	if len(lines) == 0 {
		return log.Failures, false
	}
	// An error just before the fatal one may have nothing to do with it.
	if r := report.OfError(lines[0].Text); r.Call == nil && r.Refusal == nil && givesUp.MatchString(lines[0].Text) {
		return slices.Concat(lines, log.Failures), false
	} else if r.Call == nil && r.Refusal == nil {
		return lines[:1], true
	}
	// The line with which a program gives up says less than the tries before it.
	return append(slices.DeleteFunc(slices.Clone(log.Failures), func(earlier object.LogLine) bool {
		call := report.OfError(earlier.Text).Call
		return call == nil || len(call.Addresses) == 0 || !strings.Contains(lines[0].Text, call.Addresses[0].Host)
	}), lines...), true
}

// follow finds what a failing container depends on. Where that is nothing, it may still lower the cause's confidence.
func (k caller) follow(cause *finding.Finding, log *object.LogReport, since time.Time) (r rule.Result) {
	lines, fatal := k.telling(cause, log)
	reports := make([]report.Report, len(lines))
	for i, line := range lines {
		if reports[i] = report.OfError(line.Text); reports[i].Unserved != nil && fatal {
			if r = said.Unserved(k.About(k.end.Workload), *reports[i].Unserved, "Its log says: "+report.Summary(line.Text)); r.Decided() {
				return r
			}
		} else if reports[i].Refusal != nil {
			if r = said.AccountRefused(k.About(k.end.Workload), *reports[i].Refusal, "Its log says: "+report.Summary(line.Text)); r.Decided() {
				return r
			}
		}
	}
	// Of an error and those that it wraps, often only one has the address.
	addressed := slices.ContainsFunc(reports, func(r report.Report) bool { return r.Call != nil && len(r.Call.Addresses) > 0 })
	var otherwise rule.Result
	for i, line := range lines {
		call := reports[i].Call
		if call == nil || addressed && len(call.Addresses) == 0 {
			continue
		}
		for _, each := range k.callsOf(call, false) {
			if call.Failure == report.NoSuchHost && fatal && k.hidesItsPeers(each) {
				return quoting(k.peersUnresolved(each), line)
			}
			r.Merge(quoting(explain(each, call.Failure, since), line))
			// A callee that is down, or starts, is a reason, though it came too late to be this one's.
			reaches := !slices.ContainsFunc(each.Breaks, func(b Break) bool { return agrees(b, call.Failure) }) && !slices.Contains(each.Callees, k.end.Workload) &&
				(each.Outside || each.Service != nil && (len(each.Callees) == 0 || len(traffic.BackingOf(k.Context, each.Service).Serving) > 0))
			if !otherwise.Decided() && fatal && reaches && !each.declared && isSilence(call.Failure) && (cause.Code == answer.ContainerCrashing || isOngoing(line, log)) {
				otherwise = quoting(k.unexplained(each, call.Failure, line), line)
			}
		}
		if cause.Confidence = cause.Confidence.AtMost(answer.Likely); r.Decided() {
			if !fatal || line.Mild && cause.Code == answer.ProbeFailing {
				r.AtMost(answer.Likely)
			}
			return r
		}
	}
	if otherwise.Decided() {
		return otherwise
	}
	for _, line := range cmp.Or(log, &object.LogReport{}).Failures {
		if call := report.OfError(line.Text).Call; call != nil && len(call.Addresses) > 0 && line.Error {
			if all := k.callsOf(call, false); len(all) > 0 && len(all[0].Breaks) > 0 {
				*cause = cause.AtMost(answer.Likely).WithEvidence(fmt.Sprintf("Not ruled out: its call to %s failed earlier, and %s", all[0].Address, all[0].Breaks[0].Text))
			}
		}
	}
	return k.byDeclaration(cause, len(lines) == 0, since)
}

// isSilence reports whether a failure shows that nothing answered. Clients also say "cannot connect" of a wrong password.
func isSilence(failure report.Failure) bool {
	return failure != report.NoAnswer && failure != report.Unavailable && failure != report.BadCertificate
}

// isOngoing reports whether a failure is repeated up to the end of its log.
func isOngoing(line object.LogLine, log *object.LogReport) bool {
	return line.Repeats > 0 && (line.Text == log.Last.Text || !line.At.IsZero() && log.Last.At.Sub(line.At) < 2*time.Minute)
}

// byDeclaration is for a container whose log names no call. Only an init container that waits is taken to wait for one that is broken.
func (k caller) byDeclaration(cause *finding.Finding, silent bool, since time.Time) (r rule.Result) {
	for _, call := range k.declaredCalls(false) {
		if cause.Code == answer.InitContainerWaiting {
			r.Merge(explain(call, report.NoAnswer, since))
		} else if len(call.Breaks) > 0 && silent {
			*cause = cause.AtMost(answer.Likely).WithEvidence(fmt.Sprintf("Not ruled out: %s names %s, and %s", call.source, call.Address, call.Breaks[0].Text))
		}
	}
	return r
}
