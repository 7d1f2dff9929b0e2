package controller

import (
	"regexp"
	"slices"
	"strings"
)

// This file compares the names of workloads, accounts and Leases with those of field managers, groups and kinds.

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// controllerWords say that a workload is a controller, and not which.
	controllerWords = setOf("controller controllers operator manager")
	// commonWords occur in the names of unrelated projects.
	commonWords = setOf(`controller controllers operator manager server system service account sa main app apps default leader election lock
		io com org net dev sh co ai k8s kubernetes kube x api core internal finalizer finalizers cleanup protection delete deletion resources csi external`)
	// helperWords end the names of workloads that stand beside a controller, often with the same rights.
	helperWords = setOf(`webhook webhooks admission apiserver api ui web frontend dashboard console exporter metrics autoscaler activator
		deployer injector cainjector proxy`)
	// defaultWriters are the field managers of programs that never chose one: a scaffold's binary, or a client library.
	defaultWriters = setOf(`manager main controller operator controller-manager app server unknown kopf openapi-generator swagger-codegen
		python-requests fabric8 okhttp node-fetch ansible-operator helm-operator provider`)
	// controlPlaneWriters begin the names of programs that run beside the API server, where no workload shows them.
	controlPlaneWriters = []string{"kube-controller-manager", "kube-apiserver", "kube-scheduler", "k3s", "rke2", "k0s", "microshift", "kubelite"}
	// launchers start another program.
	launchers = setOf("sh bash tini init entrypoint env python python3 java node dotnet")
	// clientWriters are run by people, or stand for a history that the API server did not keep.
	clientWriters = setOf("kubectl oc helm terraform pulumi k9s mozilla ancient before")

	wordPattern = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
)

// name is a name split into lower-case words.
type name []string

func split(text string) name {
	words := wordPattern.FindAllString(text, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func (n name) joined() string { return strings.Join(n, "") }

// specific returns the words that tell one project or component from another.
func (n name) specific() name {
	return slices.DeleteFunc(slices.Clone(n), func(word string) bool { return commonWords[word] || len(word) < 2 })
}

// has reports whether consecutive words spell the word or its plural, as "control-plane" spells "controlplane".
func (n name) has(word string) bool {
	for i := range n {
		rest := word
		for _, part := range n[i:] {
			if part == rest || strings.TrimSuffix(part, "s") == rest || part == strings.TrimSuffix(rest, "s") {
				return true
			}
			var found bool
			if rest, found = strings.CutPrefix(rest, part); !found {
				break
			}
		}
	}
	return false
}

func (n name) hasAll(words name) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !n.has(word) })
}

// helperWord returns the word by which a name belongs to a controller's helper, if there is one.
func (n name) helperWord() string {
	for i, word := range n {
		if helperWords[word] && (i == len(n)-1 || (word == "webhook" || word == "admission") && !n.has("controller") && !n.has("operator")) {
			return word
		}
	}
	return ""
}

// writerKind is what a field manager's name tells of its program.
type writerKind int

const (
	noProgram writerKind = iota
	genericProgram
	namedProgram
)

// parseWriter drops what follows a slash: a version, or the part of the program that wrote.
func parseWriter(manager string) (name, writerKind) {
	program, _, _ := strings.Cut(manager, "/")
	switch words := split(program); {
	case len(words) == 0:
		return nil, noProgram
	case defaultWriters[strings.ReplaceAll(strings.ToLower(program), " ", "-")], len(words.specific()) == 0,
		words.has("client"), words.has("http"), words.has("sdk"):
		return words, genericProgram
	case clientWriters[words[0]] && !controllerWords[words[len(words)-1]]:
		return nil, noProgram
	default:
		return words, namedProgram
	}
}

// domainOf returns the DNS name in a finalizer, if it has one.
func domainOf(finalizer string) string {
	domain, _, _ := strings.Cut(finalizer, "/")
	if !strings.Contains(domain, ".") {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(domain, "finalizers."), "finalizer.")
}

func inDomain(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

// vendorDomain is the last two labels of a DNS name.
func vendorDomain(domain string) string {
	labels := strings.Split(domain, ".")
	return strings.Join(labels[max(0, len(labels)-2):], ".")
}
