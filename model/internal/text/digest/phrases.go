package digest

import (
	"regexp"
	"slices"
	"strings"
)

// exitMessages are what the usual main functions log just before they exit.
var exitMessages = []string{
	"problem running manager", "unable to start manager", "unable to create manager", "unable to create controller",
	"error running manager", "error executing the main", "command failed",
}

func lostLeadership(it *item) bool {
	// controller-runtime also reports the loss when it gives up its Lease in an orderly stop.
	return !mentionsAny(it.message, "after stop sequence") && mentionsAny(it.message+"\n"+it.err,
		"leader election lost", "leaderelection lost", "stopped leading", "lost leadership", "leadership lost")
}

// failedOnLease ignores the level, since client-go logs the failed renewal as information.
func failedOnLease(it *item) bool {
	return !it.inReconcile && !it.quoted && mentionsAny(it.message, "failed to renew lease", "error retrieving resource lock",
		"error retrieving lease lock", "failed to update lock", "failed to update lease")
}

func soundsLikeFailure(text string) bool {
	return mentionsAny(text, "error", "failed", "failure", "fatal", "unable to", "cannot", "can't", "could not", "couldn't", "timed out",
		"deadline exceeded", "refused", "forbidden", "denied", "unauthorized", "invalid", "unknown flag", "not defined",
		"no such", "not found", "no matches for", "already in use", "not permitted", "unrecognized", "unbound variable", "not set",
		"is required", "does not exist", "no space left", "read-only file", "out of memory", "segmentation fault",
		"sigsegv", "sigabrt", "sigbus", "sigill")
}

func isError(it *item) bool { return it.Level >= Error && !it.quoted }

// readsAsError judges a line that states no level by its words. A shell's trace of its commands is no message.
func readsAsError(it *item) bool {
	return !it.graded && !isIndented(it.message) && !hasAnyPrefix(it.message, "+", "{", "Trace[") && soundsLikeFailure(it.message) && !isEcho(it)
}

// isEcho knows the errors that a shutdown causes, whatever began it.
func isEcho(it *item) bool {
	return it.message == "stopped" || mentionsAny(it.message+"\n"+it.err, "after stop sequence", "context canceled", "server closed", "server exited",
		"use of closed network connection", "graceful termination failed", "failed to release lock", "finished without leader elect",
		"npm err", "interruptedexception", "cancellederror")
}

// announcesExit knows an error that may say no more than that the program gives up.
func announcesExit(it *item) bool {
	return it.err == "" && !it.thrown && mentionsAny(it.message, "aborting", "exiting", "exited", "will exit", "did not exit", "shutting down", "failed to boot",
		"terminating during boot", "terminating in do_boot")
}

var (
	// advice begins the message, after whatever header its logger wrote.
	advice = regexp.MustCompile(`(^|[\])]:? +|(ERROR|Error):? +)(For (more|further) |See |To see )`)
	// failedStart says in plain words what did not start, or that there were errors, and gives no reason.
	failedStart = regexp.MustCompile(`(?i)((initiali[sz]ation|start-?up) (failed|aborted)|(failed to|unable to|could not) (initiali[sz]e|start|create))[a-z ]*\.?$|error(s|\(s\)) found in [a-z ]+(: \S+|\.)?$`)
)

func isAdvice(it *item) bool { return it.err == "" && !it.thrown && advice.MatchString(it.message) }

// isSummary knows an error that says only that the start failed.
func isSummary(it *item) bool {
	return it.err == "" && !it.thrown && failedStart.MatchString(it.message)
}

func givesReason(it *item) bool { return isError(it) && !isEcho(it) || readsAsError(it) }

// isStopSignal finds the signal in the message or in a field.
func isStopSignal(it *item) bool {
	return it.Level < Error && !it.quoted && mentionsAny(it.message, "received", "caught", "got ", "handling", "shutting down") &&
		mentionsAny(strings.ReplaceAll(it.Text, "signal=", "signal "), "sigterm", "signal terminated", "signal: terminated", "termination signal", "shutdown signal", "signal to terminate", "signal 15")
}

func isStopping(it *item) bool {
	return mentionsAny(it.message, "stop", "shut", "exit", "clos", "terminat", "clean", "wait completed", "workers finished")
}

func isWork(it *item) bool {
	return !it.quoted && (it.inReconcile && !isEcho(it) || it.form == loggedLine && it.Level == Info && !isStopping(it) && !lostLeadership(it))
}

// onlyShutdown reports whether the items show no sign of further work.
func onlyShutdown(items []item) bool {
	return !slices.ContainsFunc(items, func(it item) bool { return isWork(&it) })
}
