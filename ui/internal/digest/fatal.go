package digest

import (
	"slices"
	"strings"
)

const (
	// lastWords is how many items a dying process may still write, and how far back its causes are sought.
	lastWords = 50
	// renewalSpan is wider, since a busy controller works on while it fails to renew its Lease.
	renewalSpan = 2000
	mostCauses  = 4
)

// findFatal returns the item that ended the process. The same failure is often told again on the way out, so the
// first telling wins. The exit code is not in the log: a process killed from outside has no fatal line.
func findFatal(items []item) (at int, found bool) {
	for i := len(items) - 1; i >= 0 && (!found || at-i <= lastWords); i-- {
		if items[i].Level == Fatal || len(items)-i <= lastWords && endsProcess(items, i) {
			at, found = i, true
		}
	}
	return at, found
}

// endsProcess judges an item near the end of the log that does not call itself fatal.
func endsProcess(items []item, at int) bool {
	it, before, after := &items[at], items[:at], items[at+1:]
	if it.form == loggedLine {
		return it.Level == Error && !it.inReconcile && (lostLeadership(it) || mentionsAny(it.message, exitMessages...) ||
			onlyShutdown(after) && (it.logger == "setup" || at > 0 && before[at-1].form == usageText))
	}
	if it.form != bareLine || isIndented(it.message) || hasAnyPrefix(it.message, "{", "Trace[") {
		return false
	}
	switch {
	case lostLeadership(it):
		return true
	case strings.HasPrefix(it.message, "Error: "):
		return onlyShutdown(after) || slices.ContainsFunc(after, func(later item) bool { return later.form == usageText })
	case !soundsLikeFailure(it.message):
		return false
	case len(after) > 0 && after[0].form == usageText:
		return true
	}
	// A last line that bypasses the logger comes from main. Where no line is logged, being bare says nothing.
	return !slices.ContainsFunc(after, func(later item) bool { return !isBlank(later.Text) }) &&
		(at == 0 || before[at-1].form != bareLine)
}

// exitMessages are what the usual main functions log just before they exit.
var exitMessages = []string{
	"problem running manager", "unable to start manager", "unable to create manager", "unable to create controller",
	"error running manager", "error executing the main", "command failed",
}

func lostLeadership(it *item) bool {
	// controller-runtime also reports the loss when it gives up its Lease in an orderly stop.
	return !mentionsAny(it.message, "after stop sequence") &&
		mentionsAny(it.message+"\n"+it.err, "leader election lost", "leaderelection lost")
}

func soundsLikeFailure(text string) bool {
	return mentionsAny(text, "error", "failed", "fatal", "unable to", "cannot", "can't", "could not", "couldn't", "timed out",
		"deadline exceeded", "refused", "forbidden", "denied", "unauthorized", "invalid", "unknown flag", "not defined",
		"no such", "not found", "no matches for", "already in use")
}

// onlyShutdown reports whether the items show no sign of further work.
func onlyShutdown(items []item) bool {
	return !slices.ContainsFunc(items, func(it item) bool {
		return it.inReconcile || it.form == loggedLine && it.Level == Info &&
			!mentionsAny(it.message, "stop", "shut", "exit", "wait completed", "workers finished")
	})
}

// causesOf returns the lines that led to the fatal one, oldest first, and then its stack trace.
func causesOf(items []item, at int) []Entry {
	fatal, recent := &items[at], items[max(0, at-lastWords):at]
	var causes []Entry
	switch {
	case lostLeadership(fatal):
		causes = gather(sinceElected(items[max(0, at-renewalSpan):at]), failedOnLease)
	case hasAnyPrefix(fatal.message, "panic: ", "fatal error: "):
		causes = gather(recent, func(it *item) bool { return mentionsAny(it.message, "observed a panic") })
	default:
		// A failed reconcile is retried, and ends nothing.
		causes = gather(recent, func(it *item) bool { return it.Level >= Error && !it.inReconcile })
	}
	causes = causes[max(0, len(causes)-mostCauses):]
	for _, it := range items[at+1:] {
		if it.form == stackTrace {
			return append(causes, it.Entry)
		}
		if it.form != bareLine {
			break
		}
	}
	return causes
}

// sinceElected leaves out the failures of a candidate that went on to win.
func sinceElected(items []item) []item {
	for i := len(items) - 1; i >= 0; i-- {
		if mentionsAny(items[i].message, "successfully acquired lease") {
			return items[i+1:]
		}
	}
	return items
}

// failedOnLease ignores the level, since client-go logs the failed renewal as information.
func failedOnLease(it *item) bool {
	return !it.inReconcile && mentionsAny(it.message, "failed to renew lease", "error retrieving resource lock",
		"error retrieving lease lock", "failed to update lock", "failed to update lease")
}
