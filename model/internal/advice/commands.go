// Package advice writes the commands of next steps. They pin context and namespace, and quote every word from a cluster.
package advice

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/holdup/holdup/model/object"
)

// Commands knows how the user reached the cluster.
type Commands struct {
	// Program is "holdup" or "kubectl holdup".
	Program    string
	Kubeconfig string
	Context    string
	Server     string
}

// Kubectl returns a kubectl command for the cluster and namespace of a key.
func (c Commands) Kubectl(at object.Key, words ...string) string {
	return "kubectl" + c.pin(at) + join(words)
}

// On returns "kubectl VERB KIND/NAME …".
func (c Commands) On(key object.Key, verb string, words ...string) string {
	return "kubectl" + c.pin(key) + " " + verb + " " + Quote(Name(key)) + join(words)
}

// Holdup returns "holdup VERB KIND/NAME …".
func (c Commands) Holdup(key object.Key, verb string, words ...string) string {
	return cmp.Or(c.Program, "holdup") + " " + verb + " " + Quote(Name(key)) + c.pin(key) + join(words)
}

// Set returns a command that sets the field at a dotted path to a JSON value.
func (c Commands) Set(key object.Key, path, value string) string {
	parts := strings.Split(path, ".")
	for i := len(parts) - 1; i >= 0; i-- {
		name, _ := json.Marshal(parts[i])
		value = fmt.Sprintf("{%s:%s}", name, value)
	}
	return c.On(key, "patch", "--type=merge", "-p", value)
}

func (c Commands) pin(at object.Key) string {
	var flags string
	if c.Kubeconfig != "" {
		flags = " --kubeconfig " + Quote(c.Kubeconfig)
	}
	switch context := cmp.Or(at.Cluster, c.Context); {
	case context != "":
		flags += " --context " + Quote(context)
	case c.Server == "":
		// A dump names no context, and the current one may be another cluster's. The shell refuses until it is set.
		flags += ` --context "${CONTEXT:?}"`
	}
	if c.Server != "" && at.Cluster == "" {
		flags += " --server " + Quote(c.Server)
	}
	if at.Namespace != "" {
		flags += " -n " + Quote(at.Namespace)
	}
	return flags
}

// Name spells an object as kubectl takes it, with the group where another one might serve the same kind.
func Name(key object.Key) string {
	kind := strings.ToLower(key.Kind.Name)
	if !key.BuiltIn() {
		kind += "." + key.Group
	}
	return kind + "/" + key.Name
}

func join(words []string) string {
	var line strings.Builder
	line.Grow(16 * len(words))
	for _, word := range words {
		line.WriteByte(' ')
		line.WriteString(Quote(word))
	}
	return line.String()
}

// plain characters mean nothing to any shell.
func plain(r rune) bool {
	switch r {
	case '-', '_', '.', '/', ':', '=', '@', ',', '+':
		return true
	}
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

// Quote makes one shell word, on one line and with no control character in it.
func Quote(word string) string {
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, func(r rune) bool { return !plain(r) }) {
		return word
	}
	hidden := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if !strings.ContainsFunc(word, hidden) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Octal for all but the plain bytes leaves nothing to run, and no option or format for printf to read.
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if plain(rune(b)) && (b != '-' || escaped.Len() > 0) {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, `\%03o`, b)
		}
	}
	// Every shell has printf, but drops a final line break from its output. Most have $'…'.
	if strings.HasSuffix(word, "\n") {
		return "$'" + escaped.String() + "'"
	}
	return `"$(printf '` + escaped.String() + `')"`
}
