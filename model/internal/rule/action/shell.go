package action

import (
	"cmp"
	"strings"

	"github.com/holdup/holdup/model/object"
)

// Renderer writes commands that reach the cluster that was diagnosed, as the user who diagnosed it. Every word from a
// cluster is quoted.
type Renderer struct {
	// Program is "holdup" or "kubectl holdup".
	Program                     string
	Kubeconfig, Context, Server string
	// Flags are the other words that chose the home cluster or the identity.
	Flags []string
}

func (r *Renderer) command(c Command) string {
	var words []string
	if c.verb != "" {
		words = append(words, c.verb, Quote(Name(c.at)))
	}
	switch c.program {
	case holdup:
		return join([]string{cmp.Or(r.Program, "holdup")}, words, r.pin(c.at), quoted(c.words))
	case helm:
		return r.helm(c)
	case kubectl:
	}
	return join([]string{"kubectl"}, r.pin(c.at), words, quoted(c.words))
}

// helmFlags are Helm's spellings of kubectl's flags.
var helmFlags = map[string]string{
	"--kubeconfig": "--kubeconfig", "--context": "--kube-context", "--server": "--kube-apiserver", "--as": "--kube-as-user", "--as-group": "--kube-as-group",
	"--certificate-authority": "--kube-ca-file", "--tls-server-name": "--kube-tls-server-name", "--insecure-skip-tls-verify": "--kube-insecure-skip-tls-verify", "-n": "-n",
}

// helm gives no command where Helm has no flag to reach the same cluster as the same user.
func (r *Renderer) helm(c Command) string {
	pinned := r.pin(c.at)
	for i, word := range pinned {
		if strings.HasPrefix(word, "-") {
			if pinned[i] = helmFlags[word]; pinned[i] == "" {
				return ""
			}
		}
	}
	return join([]string{"helm"}, quoted(c.words), pinned)
}

func join(groups ...[]string) string {
	var all []string
	for _, group := range groups {
		all = append(all, group...)
	}
	return strings.Join(all, " ")
}

func quoted(words []string) []string {
	safe := make([]string, len(words))
	for i, word := range words {
		safe[i] = Quote(word)
	}
	return safe
}

// pin returns the flags that lead to the key's cluster and namespace. A target takes only the kubeconfig from the call.
func (r *Renderer) pin(at object.Key) (words []string) {
	if r.Kubeconfig != "" {
		words = append(words, "--kubeconfig", Quote(r.Kubeconfig))
	}
	switch context := cmp.Or(at.Cluster, r.Context); {
	case context != "":
		words = append(words, "--context", Quote(context))
	case r.Server == "":
		// A dump names no context, and the current one may be another cluster's. The shell refuses until it is set.
		words = append(words, "--context", `"${CONTEXT:?}"`)
	}
	if at.Cluster == "" {
		if r.Server != "" {
			words = append(words, "--server", Quote(r.Server))
		}
		words = append(words, quoted(r.Flags)...)
	}
	if at.Namespace != "" {
		words = append(words, "-n", Quote(at.Namespace))
	}
	return words
}

// Name spells an object as kubectl takes it, with the group where another one might serve the same kind.
func Name(key object.Key) string {
	if key.BuiltIn() {
		return strings.ToLower(key.Kind.Name) + "/" + key.Name
	}
	return strings.ToLower(key.Kind.Name) + "." + key.Group + "/" + key.Name
}
