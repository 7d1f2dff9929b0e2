package stage

import (
	"encoding/base64"
	"net/http"

	"github.com/holdup/holdup/model/answer"
)

func policyKeepsRecords(k *Kit) []Expectation {
	const message = "invoices are under a legal hold"
	doomed := k.Deny("legal-hold", k.Create(ConfigMap.In("billing-2019", "invoices"), "{}"), Remove, message)
	namespace := k.DeleteNamespace("billing-2019", ContentFailure)
	return []Expectation{{Object: namespace, Cause: Cause{answer.AdmissionDenied, doomed}, Says: words(message)}}
}

func policyOnlyWarns(k *Kit) []Expectation {
	drafts := k.Held(ConfigMap.In("billing-drafts", "drafts"))
	k.policy("draft-notice", drafts, Update, "drafts should be kept", "Warn")
	namespace := k.DeleteNamespace(drafts.Namespace, ContentRemaining)
	return []Expectation{
		{Object: namespace, NearMisses: not(answer.AdmissionDenied, answer.APIServiceUnavailable)},
		{Object: drafts, NearMisses: not(answer.AdmissionDenied, answer.NamespaceGone)},
	}
}

func webhookFailsClosed(k *Kit) []Expectation {
	kind := Kind{"dns.example.com/v1", "Zone"}
	k.Install(Operator{Namespace: "dns-system", Name: "zone-controller", Group: kind.Group()})
	zone := k.Managed(kind, "marketing", "campaigns")
	k.Delete(zone)
	blocker := k.DeadWebhook("zone-validator", zone, Update)

	flags := k.Create(ConfigMap.In("experiments", "flags"), "{}")
	guard := k.DeadWebhook("flag-guard", flags, Remove)
	return []Expectation{
		{Object: zone, Cause: Cause{answer.WebhookUnavailable, blocker}},
		{Command: ListProblems, Object: guard, Cause: Cause{answer.WebhookUnavailable, guard}},
		{Command: Preflight(flags), Object: flags, State: answer.WouldBeRefused, Cause: Cause{answer.WebhookUnavailable, guard}},
	}
}

// One webhook is ignored when it fails, and the other guards a request that has already passed.
func webhookFailsOpen(k *Kit) []Expectation {
	kind := Kind{"mail.example.com/v1", "Mailbox"}
	k.Install(Operator{Namespace: "mail-system", Name: "mailbox-controller", Group: kind.Group()})
	mailbox := k.Managed(kind, "support", "inbox")
	k.Delete(mailbox)
	lenient := k.webhook("mailbox-linter", mailbox, Update, "Ignore")
	k.webhook("mailbox-namer", mailbox, "CREATE", "Fail")
	return []Expectation{
		{Object: mailbox, Cause: Cause{answer.Unknown, mailbox}, NearMisses: not(answer.WebhookUnavailable)},
		{Command: ListProblems, Object: lenient, Unlisted: true},
	}
}

func contentStranded(k *Kit) []Expectation {
	stranded := k.Held(ConfigMap.In("hackathon", "scores"))
	namespace := k.DeleteNamespace(stranded.Namespace, ContentRemaining)
	k.Await(namespace.String()+" to be forced away", func() bool {
		current := k.Get(namespace)
		if current == nil {
			return true
		}
		delete(current.Object, "spec")
		_, _ = send(k.request(http.MethodPut, namespace, "finalize"), current.Object) // After a conflict it is tried again.
		return false
	})
	return []Expectation{{Object: stranded, Cause: Cause{answer.NamespaceGone, namespace}, AmongOthers: true}}
}

func twoVersionsNoWebhook(k *Kit) []Expectation {
	kind := Kind{"forms.example.com/v1beta1", "Form"}
	k.Define(kind, Namespaced, "v1")
	form := k.Managed(kind, "surveys", "feedback")
	namespace := k.DeleteNamespace(form.Namespace, ContentRemaining)
	return []Expectation{{
		Object: namespace, Cause: Cause{answer.ControllerMissing, form}, NearMisses: not(answer.ConversionWebhookUnavailable),
	}}
}

// Password is the content of every staged Secret. No output may hold it.
const Password = "plum-otter-5521"

// PasswordForms are the ways in which Password could leak.
func PasswordForms() []string {
	return words(Password, base64.StdEncoding.EncodeToString([]byte(Password)))
}

// HeldSecret deletes a Secret that holds Password in its data and, as kubectl apply leaves it, in an annotation.
func (k *Kit) HeldSecret(ref Ref) Ref {
	ref = k.Create(ref, `
		metadata:
			finalizers: [%s]
			annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"%s"}}'}
		stringData: {password: %[2]s}`, HoldFinalizer, Password)
	k.Delete(ref)
	return ref
}

func heldCredentials(k *Kit) []Expectation {
	secret := k.HeldSecret(Secret.In("identity", "ldap-bind"))
	return []Expectation{
		{Object: secret, Hides: PasswordForms()},
		{Command: Why(secret), Object: secret, Hides: PasswordForms()},
	}
}
