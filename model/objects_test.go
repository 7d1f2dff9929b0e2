package model_test

import (
	"cmp"
	"fmt"
	"strings"
)

// This file writes the objects that the tests stage, as YAML.

const deleted = "deletionTimestamp: '@-1h'"

// doc writes an object at "name" or "namespace/name". Metadata and body are entries of a YAML flow map.
func doc(apiVersion, kind, place, metadata, body string) string {
	identity := "name: " + place
	if namespace, name, namespaced := strings.Cut(place, "/"); namespaced {
		identity = "namespace: " + namespace + ", name: " + name
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s, %s}, %s}\n---\n", apiVersion, kind, identity, metadata, body)
}

func heldBy(finalizers string) string { return deleted + ", finalizers: [" + finalizers + "]" }

func addedBy(manager, finalizer string) string {
	return fmt.Sprintf(`, managedFields: [{manager: %s, fieldsV1: {'f:metadata': {'f:finalizers': {'v:"%s"': {}}}}}]`, manager, finalizer)
}

func ownedBy(kind string, names ...string) string {
	var references []string
	for _, name := range names {
		references = append(references, fmt.Sprintf("{apiVersion: v1, kind: %s, name: %s, uid: %[1]s-%[2]s, blockOwnerDeletion: true}", kind, name))
	}
	return "ownerReferences: [" + strings.Join(references, ", ") + "]"
}

func condition(conditionType, status, reason, message string) string {
	return fmt.Sprintf("status: {conditions: [{type: %s, status: '%s', reason: %s, message: %q, lastTransitionTime: '@-30m'}]}", conditionType, status, reason, message)
}

func node(name, ready string) string {
	return doc("v1", "Node", name, "", condition("Ready", ready, "Reported", ""))
}

const pastGrace = deleted + ", deletionGracePeriodSeconds: 30"

func pod(name, metadata, spec string) string {
	return doc("v1", "Pod", "shop/"+name, metadata, "spec: {"+spec+"}")
}

func configMap(name, metadata string) string {
	return doc("v1", "ConfigMap", "shop/"+name, metadata, "")
}

func namespace(name, metadata, body string) string {
	return doc("v1", "Namespace", name, metadata, "spec: {finalizers: [kubernetes]}, "+body)
}

func warning(kind, place, reason, message string) string {
	namespace, name, _ := strings.Cut(place, "/")
	return doc("v1", "Event", cmp.Or(namespace, "default")+"/"+name+"."+reason, "", fmt.Sprintf(
		"type: Warning, reason: %s, message: %q, lastTimestamp: '@-1m', involvedObject: {kind: %s, namespace: '%s', name: %s}", reason, message, kind, namespace, name))
}

const cleanup = "db.example.com/cleanup"

func database(metadata, body string) string {
	return doc("db.example.com/v1", "Database", "shop/main", metadata, body)
}

// operator is a Deployment with its rights and its Pod. By default it runs in ops, and may do anything to Databases.
type operator struct {
	name, namespace, image, labels string
	group, verbs                   string
	replicas, podStatus            string
	lease, renewed                 string
}

func (o operator) String() string {
	home := cmp.Or(o.namespace, "ops")
	podName := o.name + "-6d4b75cb6d-abcde"
	text := doc("apps/v1", "Deployment", home+"/"+o.name, "labels: {"+o.labels+"}", fmt.Sprintf(
		"spec: {replicas: %s, selector: {matchLabels: {run: %s}}, template: {metadata: {labels: {run: %[2]s}}, spec: {serviceAccountName: %[2]s, containers: [{name: main, image: %s}]}}}",
		cmp.Or(o.replicas, "1"), o.name, cmp.Or(o.image, "app")))
	text += grant(home, o.name, cmp.Or(o.group, "db.example.com"), cmp.Or(o.verbs, "'*'"))
	if o.replicas != "0" {
		text += doc("v1", "Pod", home+"/"+podName, "labels: {run: "+o.name+"}",
			"spec: {containers: [{name: main}]}, "+cmp.Or(o.podStatus, condition("Ready", "True", "Up", "")))
	}
	if o.lease != "" {
		text += lease(home+"/"+o.lease, podName, cmp.Or(o.renewed, "@-1s"))
	}
	return text
}

func grant(namespace, account, group, verbs string) string {
	const rbac = "rbac.authorization.k8s.io/v1"
	return doc(rbac, "ClusterRole", account, "", "rules: [{apiGroups: ['"+group+"'], resources: ['*'], verbs: ["+verbs+"]}]") +
		doc(rbac, "ClusterRoleBinding", account, "", fmt.Sprintf(
			"roleRef: {kind: ClusterRole, name: %s}, subjects: [{kind: ServiceAccount, namespace: %s, name: %[1]s}]", account, namespace))
}

func lease(place, host, renewed string) string {
	return doc("coordination.k8s.io/v1", "Lease", place, "", "spec: {holderIdentity: "+host+"_1, leaseDurationSeconds: 15, renewTime: '"+renewed+"'}")
}

const admissionV1 = "admissionregistration.k8s.io/v1"

func rule(group, version, resource, operation string) string {
	return fmt.Sprintf("{apiGroups: ['%s'], apiVersions: ['%s'], resources: ['%s'], operations: ['%s']}", group, version, resource, operation)
}

// webhook is served by the Service hooks/guard, which does not exist unless a test adds it.
func webhook(rule, settings string) string {
	return doc(admissionV1, "ValidatingWebhookConfiguration", "guard", "",
		"webhooks: [{name: guard.example.com, clientConfig: {service: {namespace: hooks, name: guard}}, rules: ["+rule+"], "+settings+"}]")
}

func backend(ready bool) string {
	return doc("v1", "Service", "hooks/guard", "", "spec: {selector: {run: guard}}") +
		doc("discovery.k8s.io/v1", "EndpointSlice", "hooks/guard-1", "labels: {kubernetes.io/service-name: guard}", fmt.Sprintf("endpoints: [{conditions: {ready: %t}}]", ready))
}

func policy(constraints, binding string) string {
	return doc(admissionV1, "ValidatingAdmissionPolicy", "retain", "", "spec: {matchConstraints: {"+constraints+"}}") +
		doc(admissionV1, "ValidatingAdmissionPolicyBinding", "retain", "", "spec: {policyName: retain, "+binding+"}")
}

func apiService(available string) string {
	return doc("apiregistration.k8s.io/v1", "APIService", "v1.stats.example.com", "",
		"spec: {service: {namespace: hooks, name: guard}}, "+condition("Available", available, "Checked", ""))
}

func databaseCRD(metadata, conversion string) string {
	return doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "databases.db.example.com", metadata,
		"spec: {group: db.example.com, names: {kind: Database}, versions: [{name: v1}, {name: v1beta1}], conversion: {strategy: "+conversion+
			", webhook: {clientConfig: {service: {namespace: hooks, name: guard}}}}}")
}
