package conn

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
)

// Overrides are the flags that chose the cluster or the identity in place of the context. They hold no credentials.
type Overrides struct {
	// Kubeconfig is an absolute path.
	Kubeconfig, Server string
	// Others are the remaining flags, as the words of a command line.
	Others []string
	// Summary is the words that tell a person which cluster and identity it is.
	Summary []string
	// OtherCluster is set where the context's name alone would lead to another cluster.
	OtherCluster bool
}

// Flags are kubectl's connection flags.
type Flags struct {
	Kubeconfig string
	clientcmd.ConfigOverrides
	userExtra []string
}

// Bind adds the flags to a command line.
func (f *Flags) Bind(set *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	clientcmd.BindOverrideFlags(&f.ConfigOverrides, set, names)
	set.StringVar(&f.Kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "")
	set.StringArrayVar(&f.userExtra, "as-user-extra", nil, "")
	set.String("cache-dir", "", "") // kubectl passes it to plugins, and holdup keeps no cache on disk
}

// ForContext drops the flags that belong to the present context's cluster, above all its address and its credentials.
// Impersonation stays, since dropping it would raise the user's rights.
func (f *Flags) ForContext(name string) *Flags {
	next := &Flags{Kubeconfig: f.Kubeconfig, userExtra: f.userExtra}
	next.CurrentContext, next.Timeout, next.ClusterInfo.ProxyURL = name, f.Timeout, f.ClusterInfo.ProxyURL
	next.AuthInfo.Impersonate, next.AuthInfo.ImpersonateUID, next.AuthInfo.ImpersonateGroups = f.AuthInfo.Impersonate, f.AuthInfo.ImpersonateUID, f.AuthInfo.ImpersonateGroups
	return next
}

func (f *Flags) loader() clientcmd.ClientConfig {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), f.ConfigOverrides
	rules.ExplicitPath, overrides.AuthInfo.ImpersonateUserExtra = f.Kubeconfig, map[string][]string{}
	for _, extra := range f.userExtra {
		key, value, _ := strings.Cut(extra, "=")
		overrides.AuthInfo.ImpersonateUserExtra[key] = append(overrides.AuthInfo.ImpersonateUserExtra[key], value)
	}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
}

func overridesOf(flags *Flags) Overrides {
	user, cluster := flags.AuthInfo, flags.ClusterInfo
	o := Overrides{Kubeconfig: absolute(flags.Kubeconfig), Server: WithoutCredentials(cluster.Server), OtherCluster: flags.Context.Cluster != "" || cluster.Server != ""}
	add := func(to *[]string, flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				*to = append(*to, flag, value)
			}
		}
	}
	add(&o.Others, "--cluster", flags.Context.Cluster)
	add(&o.Others, "--user", flags.Context.AuthInfo)
	add(&o.Others, "--as", user.Impersonate)
	add(&o.Others, "--as-uid", user.ImpersonateUID)
	add(&o.Others, "--as-group", user.ImpersonateGroups...)
	add(&o.Others, "--as-user-extra", flags.userExtra...)
	add(&o.Others, "--tls-server-name", cluster.TLSServerName)
	add(&o.Others, "--client-certificate", absolute(user.ClientCertificate))

	add(&o.Summary, "--server", o.Server)
	o.Summary = append(o.Summary, o.Others...)
	if user.Token != "" {
		add(&o.Summary, "--token", "(hidden)")
	}
	add(&o.Summary, "--kubeconfig", o.Kubeconfig)

	// A command cannot connect without these, but they tell a reader nothing more.
	add(&o.Others, "--proxy-url", WithoutCredentials(cluster.ProxyURL))
	add(&o.Others, "--client-key", absolute(user.ClientKey))
	add(&o.Others, "--certificate-authority", absolute(cluster.CertificateAuthority))
	if cluster.InsecureSkipTLSVerify {
		o.Others = append(o.Others, "--insecure-skip-tls-verify")
	}
	return o
}

func absolute(path string) string {
	if path != "" {
		path, _ = filepath.Abs(path)
	}
	return path
}

// WithoutCredentials removes the user, the password and the query from a server's address, which may lack a scheme.
func WithoutCredentials(server string) string {
	prefix := ""
	if server != "" && !strings.Contains(server, "://") {
		prefix = "https://"
	}
	parsed, err := url.Parse(prefix + server)
	if err != nil {
		return server[strings.LastIndex(server, "@")+1:]
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	return strings.TrimPrefix(parsed.String(), prefix)
}
