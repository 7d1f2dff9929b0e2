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
	// mostWork is how many messages of ordinary work may follow a fatal one, from other threads or a wrapper script.
	mostWork = 10
	// nearby is how far from the end a line with no level is judged by its words.
	nearby     = 10
	mostCauses = 4
)

// findLead returns the item that says best why the process ended.
func findLead(items []item, failed bool) (at int, basis Basis, found bool) {
	tail := tailStart(items)
	at, found = findFatal(items, tail)
	signal := lastIndex(items, tail, isStopSignal)
	if found && (signal < 0 || signal > at || !isEcho(&items[at]) && !lostLeadership(&items[at])) {
		return at, MarkedFatal, true
	}
	if !failed && !found {
		return 0, 0, false
	}
	at = lastIndex(items, 0, func(it *item) bool { return isError(it) && !isEcho(it) })
	if worded := lastIndex(items, max(at+1, len(items)-nearby), readsAsError); worded >= 0 {
		at = worded
	}
	for reason := at; reason >= 0; reason = reasonFor(items, tail, at) {
		at = reason
	}
	switch {
	// A program may answer its own error with a stop, so an error just before the stop still leads.
	case signal >= 0 && (found || at < 0 || at < signal-1):
		return signal, StopSignal, true
	case at >= 0:
		return at, LastError, true
	}
	at = lastLine(items)
	return at, LastLine, at >= 0
}

// reasonFor returns the earlier item that explains one which gives no reason itself, or -1.
func reasonFor(items []item, tail, at int) int {
	switch it := &items[at]; {
	case announcesExit(it), isAdvice(it):
		return lastIndex(items[:at], max(tail, at-nearby), givesReason)
	case isSummary(it):
		return lastIndex(items[:at], max(tail, at-mostCauses), func(it *item) bool {
			return !it.inReconcile && (givesReason(it) || it.Level == Warning && !it.quoted && soundsLikeFailure(it.message))
		})
	}
	return -1
}

// tailStart returns where the end of the log begins: what comes earlier was followed by more work, and so ended nothing.
func tailStart(items []item) int {
	work := 0
	return 1 + lastIndex(items, 0, func(it *item) bool {
		if isWork(it) {
			work++
		}
		return work > mostWork
	})
}

func lastIndex(items []item, from int, matches func(*item) bool) int {
	for i := len(items) - 1; i >= max(from, 0); i-- {
		if matches(&items[i]) {
			return i
		}
	}
	return -1
}

// lastLine prefers a line that is no part of a shutdown.
func lastLine(items []item) int {
	says := func(it *item) bool { return !isBlank(it.message+it.err) && !it.quoted }
	if at := lastIndex(items, len(items)-lastWords, func(it *item) bool { return says(it) && !isEcho(it) && !isStopping(it) }); at >= 0 {
		return at
	}
	return lastIndex(items, 0, says)
}

// findFatal returns the item that ended the process. The same failure is often told again on the way out, so the
// first telling wins, unless it is an echo or work went on after it.
func findFatal(items []item, tail int) (at int, found bool) {
	for i := len(items) - 1; i >= tail && (!found || at-i <= lastWords); i-- {
		it := &items[i]
		if found && isWork(it) {
			break
		}
		if !it.quoted && (it.Level == Fatal || len(items)-i <= lastWords && endsProcess(items, i)) && (!found || !isEcho(it) && (it.form != loggedLine || it.Level >= Warning)) {
			at, found = i, true
		}
	}
	return at, found
}

// endsProcess judges an item near the end of the log that does not call itself fatal.
func endsProcess(items []item, at int) bool {
	it, before, after := &items[at], items[:at], items[at+1:]
	if it.form == loggedLine {
		return !it.inReconcile && (lostLeadership(it) && (it.Level == Error || onlyShutdown(after)) ||
			it.Level == Error && (mentionsAny(it.message, exitMessages...) ||
				onlyShutdown(after) && (it.logger == "setup" || at > 0 && before[at-1].form == usageText)))
	}
	if it.form != bareLine || it.thrown && !strings.HasPrefix(it.message, "Error: ") || isIndented(it.message) || hasAnyPrefix(it.message, "{", "Trace[") {
		return false
	}
	switch {
	case lostLeadership(it):
		return true
	case strings.HasPrefix(it.message, "Error: "):
		return onlyShutdown(after) && (at == 0 || before[at-1].form != bareLine || reasonFor(items, 0, at) < 0) || slices.ContainsFunc(after, func(later item) bool { return later.form == usageText })
	case !soundsLikeFailure(it.message), isSummary(it) && reasonFor(items, 0, at) >= 0:
		return false
	case len(after) > 0 && after[0].form == usageText:
		return true
	}
	// A last line that bypasses the logger comes from main. Where no line is logged, being bare says nothing.
	return !slices.ContainsFunc(after, func(later item) bool { return later.form != bareLine || !isBlank(later.message) }) &&
		(at == 0 || before[at-1].form != bareLine && !before[at-1].quoted)
}

// causesOf returns the lines that led to the leading one, oldest first, and then its stack trace.
func causesOf(items []item, at int, basis Basis) []Entry {
	lead := &items[at]
	before := func(count int) []item { return items[max(0, at-count):at] }
	// A failed reconcile is retried, and ends nothing.
	mayCause := func(it *item) bool {
		return isError(it) && !it.inReconcile && !isEcho(it) && it.fingerprint != lead.fingerprint
	}
	var causes []Entry
	switch {
	case basis == StopSignal:
		return gather(items[at+1:], func(it *item) bool { return it.Level == Fatal || lostLeadership(it) })
	case basis == LastLine:
		return nil
	case lostLeadership(lead):
		causes = gather(sinceElected(before(renewalSpan)), failedOnLease)
	case hasAnyPrefix(lead.message, "panic: ", "fatal error: ") && at+1 < len(items):
		causes = gather(before(lastWords), func(it *item) bool { return mentionsAny(it.message, "observed a panic") })
	case mentionsAny(lead.message+lead.err, "caches to sync", "cache to sync"):
		// The informer that never started has said why during the whole wait.
		causes = gather(before(renewalSpan), func(it *item) bool { return mayCause(it) && !mentionsAny(it.message, "cache to sync") })
	default:
		causes = gather(before(lastWords), func(it *item) bool { return mayCause(it) || lead.Line-it.Line <= mostCauses && readsAsError(it) })
	}
	causes = causes[max(0, len(causes)-mostCauses):]
	if basis == LastError {
		causes = append(causes, gather(items[at+1:], func(it *item) bool {
			return isError(it) && announcesExit(it) || (isError(it) || readsAsError(it)) && isSummary(it)
		})...)
	}
	for _, it := range items[at+1:] {
		if it.form == stackTrace || it.thrown && it.form == bareLine {
			return append(causes, it.Entry)
		}
		if it.form != bareLine {
			break
		}
	}
	if basis == LastError && at < tailStart(items) {
		// Work went on after that error, so the reader needs to see how the log ends too.
		if last := lastLine(items); last > at {
			causes = append(causes, items[last].Entry)
		}
	}
	return causes
}

// sinceElected leaves out the failures of a candidate that went on to win.
func sinceElected(items []item) []item {
	return items[1+lastIndex(items, 0, func(it *item) bool { return mentionsAny(it.message, "successfully acquired lease") }):]
}
