package health_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/object"
)

func TestConventions(t *testing.T) {
	conditions := func(list string) string { return "status: {conditions: [" + list + "]}" }
	const ready = "{type: Ready, status: 'True'}, "
	for want, bodies := range map[answer.HealthState][]string{
		answer.HealthUnknown: {"", "status: {}", "status: {state: Exists}", conditions("{type: Active, status: 'False', reason: NoTraffic}")},
		answer.Healthy: {
			conditions(ready + "{type: Degraded, status: 'False', message: 'error budget is fine'}, {type: Progressing, status: 'False'}"),
			conditions(ready + "{type: Warning, status: 'True', reason: DeprecatedField}"),
			conditions(ready + "{type: Backups, status: 'False', reason: NotFound}"),
			conditions("{type: Accepted, status: 'False', reason: Invalid, observedGeneration: 1}, {type: Accepted, status: 'True', observedGeneration: 2}"),
			"status: {phase: Running, lastError: 'long ago'}", "status: {phase: 'Cluster in healthy state'}", "status: {readyToUse: true}",
			"status: {phase: Running, observedGeneration: 5f7c9}", "status: {state: 'Completed with no errors'}",
			"status: {lastBackupStatus: Failed, conditions: [" + ready + "]}",
			conditions(ready + "{type: Degraded, status: 'False'}, {type: UpdatesChecked, status: 'False', reason: RequestFailed}"),
			"status: {phase: Running, workers: [{errors: [{message: 'tried again'}]}]}", "status: {phase: Completed, taskStatus: [{state: Failed}]}",
			"spec: {replicas: 0}, " + conditions(ready),
		},
		answer.Progressing: {
			conditions("{type: Ready, status: 'False', reason: Absent, message: 'the key does not exist'}, {type: Issuing, status: 'True', reason: Absent, message: 'the key does not exist'}"),
			conditions("{type: AgentAvailable, status: Unknown, message: 'no heartbeat'}"), "status: {phase: New}", "status: {currentStatus: NotReconciled}",
			"spec: {replicas: 0}, status: {observedGeneration: 1}", "status: {phase: Pending, statusHistory: [{state: Failed}]}",
			"status: {observedGeneration: 1, conditions: [" + ready + "]}", conditions("{type: Ready, status: 'True', observedGeneration: 1}"),
			conditions("{type: Ready, status: 'False', reason: Creating, message: 'the endpoint is not set'}"), conditions("{type: Ready, status: Unknown}"),
			conditions("{type: Ready, status: 'False', reason: DoesNotExist, message: 'Issuing certificate as Secret is absent'}"),
			conditions("{type: NotReady, status: 'True', reason: Creating}"), "status: {phase: Provisioning}", "status: {replicas: 3, readyReplicas: 1}",
		},
		answer.Failing: {
			conditions(ready + "{type: UpdatesChecked, status: 'False', reason: RequestFailed}"), "spec: {replicas: 0}, status: {phase: Error}",
			conditions("{type: Ready, status: 'False', reason: Retry, message: 'access denied'}, {type: Reconciling, status: 'True', reason: Retry, message: 'access denied'}"),
			"status: {state: attached, robustness: faulted}", "status: {workers: [{errors: [{message: 'does not compile'}]}]}",
			"status: {orderStatus: Provisioning, hostStatus: [{status: FailedLookup}]}", "status: {state: pending, reason: 'Waiting: did not get the token'}",
			conditions("{type: NotReady, status: 'True', reason: TimeoutException, message: 'gave up waiting for its Pods'}"),
			conditions("{type: Ready, status: 'False', reason: SyncError}"), conditions(ready + "{type: Synced, status: 'False', reason: ReconcileError}"),
			conditions("{type: Stalled, status: 'True'}"), conditions("{type: ComparisonError, message: 'no such path'}"), conditions("{type: ACK.Terminal, status: 'True'}"),
			conditions("{type: Ready, status: 'False', reason: RolledBack, message: 'went back to revision 3'}"), conditions("{type: Succeeded, status: 'False', reason: Failed}"),
			"status: {parents: [{conditions: [{type: ResolvedRefs, status: 'False', reason: BackendNotFound}]}]}",
			"status: {state: errored}", "status: {health: red, phase: Ready}", "status: {clusterStatus: UpdateFailed}", "status: {storage: {health: HEALTH_ERR}}",
			"status: {state: pending, reason: 'Waiting for propagation: wrong status code 404'}", "status: {error: {message: 'no driver'}, readyToUse: false}",
		},
		answer.Suspended: {
			"spec: {suspend: true}, " + conditions("{type: Ready, status: 'False', reason: Failed}"), "status: {phase: Hibernated}", conditions("{type: Ready, status: 'False', reason: Stopped}"),
			"status: {printableStatus: Stopped, conditions: [{type: Ready, status: 'False', reason: NoGuest, message: 'the guest does not exist'}]}",
			"status: {lifecycleState: SUSPENDED, serverStatus: MISSING}", "status: {phase: WaitForFirstConsumer}",
			conditions("{type: Succeeded, status: 'False', reason: RunCancelled, message: 'on request'}"), "spec: {replicas: 0}, " + conditions("{type: ServersReady, status: 'False'}"),
		},
	} {
		for _, body := range bodies {
			if got := healthOf(t, body); got.State != want {
				t.Errorf("%s is %+v, want %s", body, got, want)
			}
		}
	}
}

func TestTheMessageIsFoundWhereverItStands(t *testing.T) {
	for _, status := range []string{
		"currentStatus: invalid, description: the cause", "phase: Error, lastMessage: the cause", "phase: FailedValidation, validationErrors: [the cause]",
		"longErrorMessage: the cause, conditions: [{type: Failed, status: 'True', message: 'see the status for details'}]",
		"conditions: [{type: Valid, status: 'False', reason: ErrorPresent, message: 'see errors for details', errors: [{message: the cause}]}]",
		"conditions: [{type: Degraded, status: 'True'}, {type: DiskDegraded, status: 'True', message: the cause}]",
		"conditions: [{type: Upgradeable, status: 'False', reason: Degraded, message: a result}, {type: Degraded, status: 'True', message: the cause}]",
		"display: {state: NotReady}, conditions: [{type: Ready, status: 'False', message: the cause}]",
	} {
		if got := healthOf(t, "status: {"+status+"}"); got.State != answer.Failing || got.Message != "the cause" {
			t.Errorf("%s is %+v", status, got)
		}
	}
}

func healthOf(t *testing.T, body string) answer.Health {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte("{metadata: {name: a, generation: 2}, " + body + "}"))
	if err != nil {
		t.Fatal(err)
	}
	o, err := model.NewIntake(nil).Decode(&object.Type{Kind: object.Kind{Group: "example.com", Name: "Widget"}}, string(document))
	if err != nil {
		t.Fatal(err)
	}
	return health.Of(o)
}
