package conn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC, as kubectl has it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Config is one context of a kubeconfig.
type Config struct {
	REST *rest.Config
	// Context is empty where flags or a Pod's account stand in for a kubeconfig.
	Context   string
	Namespace string
	Contexts  []string
	Overrides Overrides
}

// Label names the cluster and the identity for people.
func (c Config) Label() string {
	name := c.Context
	if name == "" && c.Overrides.Server == "" {
		name = WithoutCredentials(c.REST.Host)
	}
	return strings.TrimSpace(name + " " + strings.Join(c.Overrides.Summary, " "))
}

// Flags are the words with which another command reaches the same cluster as the same user.
func (c Config) Flags() (words []string) {
	for _, flag := range [][]string{{"--kubeconfig", c.Overrides.Kubeconfig}, {"--context", c.Context}, {"--server", c.Overrides.Server}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	return append(words, c.Overrides.Others...)
}

// Load reads kubectl's flags. A target context takes only the kubeconfig from them, since the rest is the home cluster's.
func Load(flags *Flags, target string) (Config, error) {
	if target != "" {
		flags = &Flags{Kubeconfig: flags.Kubeconfig, ConfigOverrides: clientcmd.ConfigOverrides{CurrentContext: target, Timeout: flags.Timeout}}
	}
	loader := flags.loader()
	raw, err := loader.RawConfig()
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config := Config{Context: cmp.Or(flags.CurrentContext, raw.CurrentContext), Contexts: slices.Sorted(maps.Keys(raw.Contexts)), Overrides: overridesOf(flags)}
	if config.Context != "" && raw.Contexts[config.Context] == nil {
		return config, fmt.Errorf("the kubeconfig has no context %q; it has %q", config.Context, config.Contexts)
	}
	if config.REST, err = loader.ClientConfig(); err != nil && !clientcmd.IsEmptyConfig(err) {
		return config, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	if err != nil {
		if len(config.Contexts) > 0 {
			return config, fmt.Errorf("the kubeconfig has no current context; pass --context with one of %q", config.Contexts)
		}
		return config, errors.New("no kubeconfig found; set KUBECONFIG or pass --kubeconfig, or try --demo")
	}
	config.Namespace, _, err = loader.Namespace()
	return config, err
}
