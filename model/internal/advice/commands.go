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

// line is a command in the making. A diagnosis may write one for each of thousands of objects, so it is one buffer.
type line struct{ strings.Builder }

func begin(program string) *line {
	const usual = 160
	l := &line{}
	l.Grow(usual)
	l.WriteString(program)
	return l
}

// own adds holdup's own words, which need no quoting.
func (l *line) own(words string) *line {
	l.WriteByte(' ')
	l.WriteString(words)
	return l
}

func (l *line) quoted(words ...string) *line {
	for _, word := range words {
		l.own(Quote(word))
	}
	return l
}

// Kubectl returns a kubectl command for the cluster and namespace of a key.
func (c Commands) Kubectl(at object.Key, words ...string) string {
	return c.pin(begin("kubectl"), at).quoted(words...).String()
}

// On returns "kubectl VERB KIND/NAME …".
func (c Commands) On(key object.Key, verb string, words ...string) string {
	return c.pin(begin("kubectl"), key).own(verb).quoted(Name(key)).quoted(words...).String()
}

// Holdup returns "holdup VERB KIND/NAME …".
func (c Commands) Holdup(key object.Key, verb string, words ...string) string {
	return c.pin(begin(cmp.Or(c.Program, "holdup")).own(verb).quoted(Name(key)), key).quoted(words...).String()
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

func (c Commands) pin(l *line, at object.Key) *line {
	if c.Kubeconfig != "" {
		l.own("--kubeconfig").quoted(c.Kubeconfig)
	}
	switch context := cmp.Or(at.Cluster, c.Context); {
	case context != "":
		l.own("--context").quoted(context)
	case c.Server == "":
		// A dump names no context, and the current one may be another cluster's. The shell refuses until it is set.
		l.own(`--context "${CONTEXT:?}"`)
	}
	if c.Server != "" && at.Cluster == "" {
		l.own("--server").quoted(c.Server)
	}
	if at.Namespace != "" {
		l.own("-n").quoted(at.Namespace)
	}
	return l
}

// Name spells an object as kubectl takes it, with the group where another one might serve the same kind.
func Name(key object.Key) string {
	if key.BuiltIn() {
		return strings.ToLower(key.Kind.Name) + "/" + key.Name
	}
	return strings.ToLower(key.Kind.Name) + "." + key.Group + "/" + key.Name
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
