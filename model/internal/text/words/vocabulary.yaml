# What programs mean by their words. A phrase matches as whole words, outside names and quotes, unless "no", "not" or the like stands before it.
# A class may take in others with "+name".

# Phrases that hold the spelling of a fault and mean none. Their words count for no other class.
harmless: fail over, failing over, failed over, fail safe, failure domain, failure domains, failure policy, failure threshold, fail open, error page, error budget

# A fault wherever it stands: in a condition's type, its reason, or a state.
fault: >-
  +failure, fatal, degraded, stalled, unhealthy, broken, faulted, faulty, crash, crashed, crashing, rejected, denied, forbidden, unauthorized, unauthenticated,
  unreachable, unrecoverable, conflict, conflicted, conflicts, missing, not found, notfound, timeout, timed out, exceeded, aborted, expired, unschedulable, misconfigured,
  unsupported, orphan, orphaned, terminal, bad, corrupt, corrupted, insufficient, mismatch, violation, unresolved, unresolvable, non compliant, noncompliant, exhausted, revoked
# Something was tried and did not work.
failure: failing, error, errors, errored, err, fail, fails, failed, failure, failures, exception, invalid, recoverable, status code, aborted, exceeded
# A sentence that reports a fault.
error: >-
  +fault, +inability, failing, does not exist, doesn t exist, no such, not allowed, not permitted, not set, not empty, wrong, already exists, limit reached, back off, backoff, blocked
inability: unable, cannot, can not, can t, could not, couldn t, refused, refuses, refusing, did not get
# A fault even in a sentence that also tells of waiting.
hardError: +inability, error, failed, failure, unexpected, denied, wrong, no such, invalid
# Faults only where a state is nothing but them.
badState: red, lost, down, critical, unavailable, not ready, warn, warning, canceled, cancelled, offline, disconnected, dead, stuck, not running, not healthy, not available
absent: not found, notfound, not exist, doesn t exist, missing, no such, could not find, unable to find, cannot find, can t find, couldn t find, non existent
lookup: +absent, get, getting, retrieve, retrieving, fetch, fetching, find, finding, resolve, resolving, load, loading
expired: deadline, timeout, timed out

waiting: waiting, wait, awaiting, in progress, yet
progress: >-
  +waiting, pending, progress, progressing, processing, creating, provisioning, initializing, initialising, starting, restarting, updating, upgrading, scaling, deleting,
  terminating, stopping, reconciling, deploying, installing, issuing, applying, syncing, migrating, restoring, building, preparing, queued, rolling, unknown, yellow,
  bootstrapping, modifying, requested, not reconciled
# How a controller says that a deletion has begun, or goes on.
underWay: >-
  +waiting, triggered, started, starting, initiated, requested, scheduled, marked for, progress, progressing, pending, being, deleting, terminating, finalizing, removing,
  uninstalling, deprovisioning, draining, cleaning, success, successful, successfully
remaining: waiting, still exist, still exists, still present, not yet, remain, remains, remaining, dependent, dependents
retry: retry, retries, retrying

deletion: >-
  delete, deletes, deleted, deleting, deletion, finalize, finalizes, finalized, finalizing, finalizer, finalizers, finalization, clean, cleans, cleaned, cleaning, cleanup,
  uninstall, uninstalled, uninstalling, uninstallation, prune, pruned, pruning, remove, removes, removed, removing, removal, teardown, tear down, tearing down, destroy,
  destroyed, destroying, deprovision, deprovisioned, deprovisioning, detach, detached, detaching, deregister, deregistering, deregistration, unregister, unregistering,
  decommission, decommissioning, terminating, unbind, unbinding
# A refusal that the controller means.
block: >-
  be deleted until, be deleted while, be deleted because, be removed until, be removed while, be removed because, deletion blocked, deletion is blocked, deletion was blocked,
  delete blocked, removal blocked, removal is blocked, deletion prevented, deletion is prevented, has dependents, dependents exist
prevention: block, blocks, blocking, prevent, prevents, preventing
blocked: blocked
# The same, where nothing is said to have failed.
protection: >-
  deletion protection, deletion protected, delete protection, delete protected, termination protection, protected from, still in use, still used, still referenced, still being used,
  in use, referenced by, referred by, referred to by, refuses to delete, refusing to delete, refuses to remove, refusing to remove
order: first, before

pause: paused, suspended, stopped, hibernated, hibernating, hibernation, disabled, halted, shutdown, inactive, scaled to zero, archived, first consumer, idle, no traffic, sleeping, standby
cancelled: canceled, cancelled
ready: >-
  ready, running, active, bound, available, healthy, succeeded, success, successful, completed, complete, provisioned, deployed, installed, established, synced, created, valid,
  green, ok, online, compliant, reconciled, applied, done, finished, connected, current, up to date, enabled, registered, approved
# The conditions that have to be True for an object to work.
goal: ready, available, healthy, synced, synchronized, reconciled, resolved, established, installed, deployed, applied, admitted, valid, success, successful, compliant
# The conditions in which True is bad.
faultType: +fault, not ready, not available, unavailable, unready, failing, fallback
# A reason that says no more than that the object is not ready.
bare: not ready, does not exist, unavailable
# Good news that is named after what it averts.
averted: resolved, recovered, cleared, handled, prevented, protected, tolerated, avoided, mitigated, ignored, enabled, reporting, handling, detection, recovery, protection

# The names of fields.
stateField: state, phase, status, health, robustness, result
pastField: history, previous, last
otherField: previous, desired, target, history, expected
