package health

import (
	"slices"
	"strings"
	"unicode"
)

// words is a text in lower case, split at spaces, marks and the capitals of CamelCase, with a space on both sides of each word.
type words string

func wordsOf(text string) words {
	const most = 400 // an error says what it is at its start
	letters := []rune(text[:min(len(text), most)])
	var out strings.Builder
	for i, letter := range letters {
		switch {
		case !unicode.IsLetter(letter):
			out.WriteByte(' ')
			continue
		case i > 0 && unicode.IsUpper(letter) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])):
			out.WriteByte(' ')
		}
		out.WriteRune(unicode.ToLower(letter))
	}
	return words(" " + strings.Join(strings.Fields(out.String()), " ") + " ")
}

// have reports whether one of the phrases is there, and is not denied by the word before it.
func (w words) have(phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		if !strings.Contains(string(w), phrase) {
			return false
		}
		before, _, found := strings.Cut(string(w), " "+phrase+" ")
		return found && !slices.Contains([]string{"no", "not", "without", "zero", "ignore", "ignored"}, before[strings.LastIndex(before, " ")+1:])
	})
}

func phrases(list string) []string { return strings.Split(list, ", ") }

var (
	// faultWords name a fault wherever they stand: in a condition's type, its reason or a state.
	faultWords = phrases("error, errors, errored, err, fail, fails, failed, failure, failures, fatal, degraded, stalled, invalid, unhealthy, broken, faulted, " +
		"crash, crashed, crashing, rejected, denied, forbidden, unauthorized, unreachable, unrecoverable, conflict, conflicted, missing, not found, " +
		"timeout, timed out, exceeded, aborted, expired, unschedulable, misconfigured, unsupported, orphan, orphaned, terminal, recoverable")
	// errorWords are those of a sentence that reports a fault.
	errorWords = slices.Concat(faultWords, phrases("failing, unable, cannot, can t, could not, couldn t, refused, does not exist, doesn t exist, no such, "+
		"not allowed, not permitted, not set, wrong, mismatch, already exists, insufficient, limit reached, back off, backoff"))
	// badStates are also faults where a state is nothing but them.
	badStates = phrases("red, lost, down, critical, unavailable, not ready, warn, warning, canceled, cancelled")

	progressWords = phrases("pending, progress, progressing, processing, waiting, wait, creating, provisioning, initializing, initialising, starting, restarting, " +
		"updating, upgrading, scaling, deleting, terminating, stopping, reconciling, deploying, installing, issuing, applying, syncing, migrating, restoring, " +
		"building, preparing, queued, rolling, unknown, yellow, yet, bootstrapping, modifying, requested, not reconciled")
	pauseWords  = phrases("paused, suspended, stopped, hibernated, hibernating, hibernation, disabled, halted, shutdown, inactive, scaled to zero, archived, first consumer")
	cancelWords = phrases("canceled, cancelled")
	// pastWords are in the names of fields that keep what once was.
	pastWords  = phrases("history, previous, last")
	readyWords = phrases("ready, running, active, bound, available, healthy, succeeded, success, successful, completed, complete, provisioned, deployed, installed, " +
		"established, synced, created, valid, green, ok, online")
)
