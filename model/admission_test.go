package model_test

import (
	"testing"

	"github.com/holdup/holdup/model/answer"
)

const guardDown = "WebhookUnavailable ValidatingWebhookConfiguration guard"

var (
	updatesDatabases = rule("db.example.com", "v1", "databases", "UPDATE")
	goldDatabase     = namespace("shop", "labels: {stage: prod}", "") + databaseCRD("", "None") +
		database(heldBy(cleanup)+", labels: {tier: gold}", "") + operator{name: "db"}.String()
)

func TestWebhookMatching(t *testing.T) {
	var cases []incident
	for _, c := range []struct {
		name, rule, settings string
		blocks               bool
	}{
		{"exact rule", updatesDatabases, "", true},
		{"wildcards", rule("*", "*", "*", "*"), "", true},
		{"all with subresources", rule("*", "*", "*/*", "UPDATE"), "", true},
		{"any subresource includes none", rule("*", "*", "databases/*", "UPDATE"), "", true},
		{"status only", rule("*", "*", "databases/status", "UPDATE"), "", false},
		{"delete is already past", rule("*", "*", "databases", "DELETE"), "", false},
		{"another group", rule("apps", "*", "*", "UPDATE"), "", false},
		{"cluster scope", "{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'], scope: Cluster}", "", false},
		{"equivalent version", rule("*", "v1beta1", "databases", "UPDATE"), "", true},
		{"another version under Exact", rule("*", "v1beta1", "databases", "UPDATE"), "matchPolicy: Exact", false},
		{"version that does not exist", rule("*", "v9", "databases", "UPDATE"), "", false},
		{"fails open", updatesDatabases, "failurePolicy: Ignore", false},
		{"namespace selected", updatesDatabases, "namespaceSelector: {matchLabels: {stage: prod}}", true},
		{"namespace exempt", updatesDatabases, "namespaceSelector: {matchExpressions: [{key: stage, operator: NotIn, values: [prod]}]}", false},
		{"object selected", updatesDatabases, "objectSelector: {matchLabels: {tier: gold}}", true},
		{"object exempt", updatesDatabases, "objectSelector: {matchLabels: {stage: prod}}", false},
	} {
		want := incident{name: c.name, objects: goldDatabase + webhook(c.rule, c.settings), causes: dbSilent}
		if c.blocks {
			want.causes = guardDown
		}
		cases = append(cases, want)
	}
	expectStuck(t, mainDatabase, cases)
	expectStuck(t, "HorizontalPodAutoscaler shop/web", []incident{{
		"equivalent built-in version", doc("autoscaling/v2", "HorizontalPodAutoscaler", "shop/web", heldBy("example.org/hold"), "") +
			webhook(rule("autoscaling", "v1", "*", "UPDATE"), ""), guardDown, "", "",
	}})
	expectStuck(t, "ClusterRole old", []incident{{
		"cluster-scoped objects pass any namespace selector", doc("rbac.authorization.k8s.io/v1", "ClusterRole", "old", heldBy("example.org/hold"), "") +
			webhook(rule("*", "*", "*", "UPDATE"), "namespaceSelector: {matchLabels: {stage: prod}}"), guardDown, "", "",
	}})
}

func TestWebhookBackends(t *testing.T) {
	guarded := goldDatabase + webhook(updatesDatabases, "")
	legacy := func(subset string) string {
		return doc("v1", "Service", "hooks/guard", "", "") + doc("v1", "Endpoints", "hooks/guard", "", "subsets: [{"+subset+": [{ip: 10.0.0.1}]}]")
	}
	expectStuck(t, mainDatabase, []incident{
		{"no service", guarded, guardDown, answer.Certain, "does not exist"},
		{"ready endpoint", guarded + backend(true), dbSilent, "", ""},
		{"backend scaled down", guarded + backend(false) + operator{name: "guard", namespace: "hooks", group: "x", replicas: "0"}.String(), guardDown, "", "scale deployment/guard"},
		{"ready in Endpoints", guarded + legacy("addresses"), dbSilent, "", ""},
		{"unready in Endpoints", guarded + legacy("notReadyAddresses"), guardDown, "", ""},
		{"external name", guarded + doc("v1", "Service", "hooks/guard", "", "spec: {type: ExternalName}"), dbSilent, "", ""},
		{"match conditions", goldDatabase + webhook(updatesDatabases, "matchConditions: [{name: c, expression: 'true'}]"), guardDown, answer.Possible, ""},
	})
}

func TestPolicyMatching(t *testing.T) {
	const suspect, deny = "AdmissionDenied ValidatingAdmissionPolicy retain", "validationActions: [Deny]"
	rules := "resourceRules: [" + updatesDatabases + "]"
	expectStuck(t, mainDatabase, []incident{
		{"no denial on record", goldDatabase + policy(rules, deny), suspect, answer.Possible, "CEL"},
		{"audits only", goldDatabase + policy(rules, "validationActions: [Audit]"), dbSilent, "", ""},
		{"excluded", goldDatabase + policy(rules+", excludeResourceRules: ["+updatesDatabases+"]", deny), dbSilent, "", ""},
		{"other names", goldDatabase + policy("resourceRules: [{resourceNames: [spare], "+updatesDatabases[1:]+"]", deny), dbSilent, "", ""},
		{"bound elsewhere", goldDatabase + policy(rules, deny+", matchResources: {namespaceSelector: {matchLabels: {stage: test}}}"), dbSilent, "", ""},
		{"a missing controller comes first", database(heldBy(cleanup), "") + policy(rules, deny), dbMissing, "", ""},
	})
}
