package rbac

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
)

func TestARightOverNamedObjects(t *testing.T) {
	account := Account{"ops", "db"}
	p := &Policy{accounts: map[Account][]grant{account: {{rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"update"}, ResourceNames: []string{"own"}},
	}}}}}
	for name, want := range map[string]bool{"own": true, "other": false, "": false} {
		if got := p.Allows(account, Access{Resource: "secrets", Namespace: "shop", Name: name}, "patch", "update"); got != want {
			t.Errorf("a request for %q is allowed: %t", name, got)
		}
	}
}
