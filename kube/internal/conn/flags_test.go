package conn

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// A flag that a later client-go adds fails this test until it is passed on or listed here.
func TestEveryFlagIsPassedOnExceptCredentials(t *testing.T) {
	omitted := map[string]bool{
		"token":   true,                    // a credential
		"context": true, "namespace": true, // every command has its own
		"cache-dir": true, "request-timeout": true, "disable-compression": true,
	}
	flags, set := &Flags{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Bind(set)
	for name := range strings.FieldsSeq(`as as-group as-uid as-user-extra cache-dir certificate-authority client-certificate client-key cluster context disable-compression
		insecure-skip-tls-verify kubeconfig namespace proxy-url request-timeout server tls-server-name token user`) {
		if set.Lookup(name) == nil || set.ShorthandLookup("s").Name != "server" || set.ShorthandLookup("n").Name != "namespace" {
			t.Errorf("kubectl's --%s, -s or -n is lacking", name)
		}
	}
	set.VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Set("value-of-"+flag.Name+".") != nil {
			_ = flag.Value.Set("true")
		}
	})
	o := overridesOf(flags)
	command := fmt.Sprint(o.Kubeconfig, o.Server, o.Others)
	set.VisitAll(func(flag *pflag.Flag) {
		if passed := strings.Contains(command, "value-of-"+flag.Name+".") || strings.Contains(command, "--"+flag.Name+"]"); passed == omitted[flag.Name] {
			t.Errorf("--%s: passed on is %t in %s", flag.Name, passed, command)
		}
	})
	if summary := fmt.Sprint(o.Summary); strings.Contains(summary, "value-of-token") || !strings.Contains(summary, "--cluster value-of-cluster") {
		t.Errorf("the summary is %s", summary)
	}
}

func TestWithoutCredentials(t *testing.T) {
	for server, want := range map[string]string{
		"":                                   "",
		"https://api.example.com:6443/k8s/c": "https://api.example.com:6443/k8s/c",
		"https://bob:s3cret@api.example.com": "https://api.example.com",
		"https://s3cret@[::1]:6443?token=x":  "https://[::1]:6443",
		"bob:s3@cret@api.example.com:6443":   "api.example.com:6443",
		"https://bob:s3/cret@api.example":    "api.example",
	} {
		if got := WithoutCredentials(server); got != want {
			t.Errorf("%q gives %q, want %q", server, got, want)
		}
	}
}
