package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/e2e/internal/poll"
)

// Incident stages one situation, and returns what holdup must say of it.
type Incident func(*Kit) []Expectation

// incidents can all share one cluster: none changes the answer to another.
var incidents = map[string]Incident{
	"namespace-behind-lost-node": namespaceBehindLostNode,
	"replicas-on-lost-node":      replicasOnLostNode,
	"sandbox-will-not-stop":      sandboxWillNotStop,
	"long-grace-period":          longGracePeriod,
	"foreground-to-lost-node":    foregroundToLostNode,
	"owners-in-a-loop":           ownersInALoop,
	"budget-blocks-drain":        budgetBlocksDrain,
	"budget-allows-drain":        budgetAllowsDrain,

	"request-fits-no-node":    requestFitsNoNode,
	"gate-holds-pod":          gateHoldsPod,
	"rollout-hangs":           rolloutHangs,
	"container-crashes":       containerCrashes,
	"probe-kills-container":   probeKillsContainer,
	"drain-waits-for-memory":  drainWaitsForMemory,
	"route-to-missing-secret": routeToMissingSecret,
	"selector-misses":         selectorMisses,
	"quota-refuses-pods":      quotaRefusesPods,
	"provisioner-fails":       provisionerFails,
	"pods-do-not-start":       podsDoNotStart,
	"job-runs-out-of-time":    jobRunsOutOfTime,
	"rollout-within-its-time": rolloutWithinItsTime,

	"callers-of-a-dead-database": callersOfADeadDatabase,
	"calls-that-fail":            callsThatFail,
	"routes-that-fail":           routesThatFail,
	"default-limit-kills":        defaultLimitKills,
	"no-node-is-added":           noNodeIsAdded,
	"sidecar-keeps-job":          sidecarKeepsJob,
	"release-fails":              releaseFails,
	"authority-expires":          authorityExpires,

	"finished-pod-keeps-claim": finishedPodKeepsClaim,
	"leaving-pod-keeps-claim":  leavingPodKeepsClaim,
	"disk-will-not-detach":     diskWillNotDetach,

	"cloud-keeps-balancer":     cloudKeepsBalancer,
	"cloud-says-nothing":       cloudSaysNothing,
	"balancer-without-address": balancerWithoutAddress,

	"policy-keeps-records":    policyKeepsRecords,
	"policy-only-warns":       policyOnlyWarns,
	"webhook-fails-closed":    webhookFailsClosed,
	"webhook-fails-open":      webhookFailsOpen,
	"content-stranded":        contentStranded,
	"two-versions-no-webhook": twoVersionsNoWebhook,
	"held-credentials":        heldCredentials,

	"operator-at-zero":             operatorAtZero,
	"operator-out-of-memory":       operatorOutOfMemory,
	"operator-not-leading":         operatorNotLeading,
	"operator-may-only-read":       operatorMayOnlyRead,
	"operator-removed":             operatorRemoved,
	"operator-reports-error":       operatorReportsError,
	"operator-says-nothing":        operatorSaysNothing,
	"operator-in-doomed-home":      operatorInDoomedHome,
	"reconciliation-paused":        reconciliationPaused,
	"cleanup-job-cannot-be-made":   cleanupJobCannotBeMade,
	"owned-object-lost-its-secret": ownedObjectLostItsSecret,
	"operator-blocks-on-purpose":   operatorBlocksOnPurpose,

	"gardener-waits-for-balancer": gardenerWaitsForBalancer,
	"gardener-waits-on-shoot":     gardenerWaitsOnShoot,
	"gardener-drops-an-object":    gardenerDropsAnObject,
	"gardener-unhealthy":          gardenerUnhealthy,
	"kyma-module-needs-its-user":  kymaModuleNeedsItsUser,
	"kyma-module-out-of-view":     kymaModuleOutOfView,
	"flux-lost-its-kubeconfig":    fluxLostItsKubeconfig,
	"flux-lost-its-account":       fluxLostItsAccount,
	"flux-hook-fails":             fluxHookFails,
	"flux-left-objects":           fluxLeftObjects,

	"node-about-to-match":      nodeAboutToMatch,
	"node-changed-symptom":     nodeChangedSymptom,
	"node-being-remediated":    nodeBeingRemediated,
	"node-beyond-remedy":       nodeBeyondRemedy,
	"node-recovering":          nodeRecovering,
	"node-removed-meanwhile":   nodeRemovedMeanwhile,
	"too-many-unhealthy-nodes": tooManyUnhealthyNodes,
	"remediation-withheld":     remediationWithheld,
}

// Names lists every incident.
func Names() []string { return slices.Sorted(maps.Keys(incidents)) }

// Stage sets the named incidents up side by side, and returns each one's expectations once they all hold.
func (c *Cluster) Stage(names ...string) (map[string][]Expectation, error) {
	staged, failures := make([][]Expectation, len(names)), make([]error, len(names))
	var group sync.WaitGroup
	for index, name := range names {
		kit := c.Kit(func(err error) {
			failures[index] = fmt.Errorf("stage %s: %w", name, err)
			runtime.Goexit()
		})
		group.Go(func() {
			incident, known := incidents[name]
			if !known {
				kit.abort(errors.New("no such incident"))
			}
			staged[index] = incident(kit)
		})
	}
	group.Wait()
	failures = append(failures, c.outlastGracePeriods())

	expectations := map[string][]Expectation{}
	for index, name := range names {
		expectations[name] = staged[index]
	}
	return expectations, errors.Join(failures...)
}

// outlastGracePeriods waits for each Pod that is about to become overdue, so that no answer changes while tests compare them.
func (c *Cluster) outlastGracePeriods() error {
	var pods corev1.PodList
	reply, err := c.client.Get().AbsPath(collection(Pod.Named(""))).DoRaw(context.Background())
	if err = cmp.Or(err, json.Unmarshal(reply, &pods)); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if deadline := pod.DeletionTimestamp; deadline != nil && time.Until(deadline.Time) < poll.Patience {
			poll.Past(deadline.Time)
		}
	}
	poll.Past(time.Now())
	return nil
}
