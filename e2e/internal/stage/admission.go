package stage

import (
	"fmt"
	"net/http"
)

// Operation is a request as admission names it.
type Operation string

// The operations that a deletion needs.
const (
	Update Operation = "UPDATE"
	Remove Operation = "DELETE"
)

func (o Operation) method() string {
	if o == Update {
		return http.MethodPatch
	}
	return http.MethodDelete
}

// DeadWebhook refuses an operation on the subject's kind in the subject's namespace, for want of a backend.
func (k *Kit) DeadWebhook(name string, subject Ref, operation Operation) Ref {
	configuration := k.webhook(name, subject, operation, "Fail")
	k.awaitRefusal(operation.method(), subject)
	return configuration
}

func (k *Kit) webhook(name string, subject Ref, operation Operation, failurePolicy string) Ref {
	backend := k.serviceWithoutBackend(Service.In("admission", name))
	return k.Create(webhooks.Named(name), `
		webhooks:
		- name: %s.example.com
			clientConfig: {service: {namespace: %s, name: %[1]s}}
			failurePolicy: %[3]s
			rules: [%s]
			namespaceSelector: %s
			admissionReviewVersions: [v1]
			sideEffects: None
			timeoutSeconds: 1`, name, backend.Namespace, failurePolicy, ruleFor(subject, operation), namespaceOf(subject))
}

// Deny makes a policy that refuses an operation on the subject with a message.
func (k *Kit) Deny(name string, subject Ref, operation Operation, message string) Ref {
	denial := k.policy(name, subject, operation, message, "Deny")
	k.awaitRefusal(operation.method(), subject)
	return denial
}

func (k *Kit) policy(name string, subject Ref, operation Operation, message, action string) Ref {
	made := k.Create(policy.Named(name), `
		spec:
			matchConstraints: {resourceRules: [%s]}
			validations: [{expression: "oldObject.metadata.name != '%s'", message: %q}]`,
		ruleFor(subject, operation), subject.Name, message)
	k.Create(policyBinding.Named(name), "spec: {policyName: %s, validationActions: [%s], matchResources: {namespaceSelector: %s}}",
		name, action, namespaceOf(subject))
	return made
}

func ruleFor(subject Ref, operation Operation) string {
	resource := resourceOf(subject.APIVersion, subject.Kind)
	return fmt.Sprintf(`{apiGroups: [%q], apiVersions: ["*"], resources: [%s], operations: [%s]}`,
		resource.Group, resource.Resource, operation)
}

func namespaceOf(subject Ref) string {
	return fmt.Sprintf("{matchLabels: {kubernetes.io/metadata.name: %s}}", subject.Namespace)
}
