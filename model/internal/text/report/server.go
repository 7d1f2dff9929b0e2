package report

import (
	"regexp"
	"strings"

	"github.com/holdup/holdup/model/internal/text/words"
)

// This file reads the API server's and the client libraries' own wording, which every controller copies.

// pattern is a regular expression behind a test for a part that it needs. Most texts lack it, and expressions are slow.
type pattern struct {
	needs string
	*regexp.Regexp
}

// newPattern reads " as a quotation mark that may be escaped.
func newPattern(needs, expression string) pattern {
	return pattern{needs, regexp.MustCompile(strings.ReplaceAll(strings.ReplaceAll(expression, `"`, `\\*"`), "QUOTED", `([^"\\]*)`))}
}

func (p pattern) all(text string) [][]string {
	if !strings.Contains(text, p.needs) {
		return nil
	}
	return p.FindAllStringSubmatch(text, -1)
}

func (p pattern) first(text string) []string {
	if !strings.Contains(text, p.needs) {
		return nil
	}
	return p.FindStringSubmatch(text)
}

// GateKind is a way in which a request is stopped from the side.
type GateKind int

// The gates, each with what its Name and Detail are.
const (
	WebhookFails         GateKind = iota // the webhook
	WebhookDenies                        // the webhook
	PolicyDenies                         // the policy, and its binding
	ConversionFails                      // the group, and the kind
	DiscoveryFails                       // the group, and the version
	NamespaceTerminating                 // the namespace
	PodSecurity                          // the level, and what it forbids
)

// Gate is what stopped a request.
type Gate struct {
	Kind         GateKind
	Name, Detail string
}

var gatePatterns = []pattern{
	WebhookFails:         newPattern("failed calling", `failed calling webhook "QUOTED()`),
	WebhookDenies:        newPattern("denied the request", `admission webhook "QUOTED" denied the request()`),
	PolicyDenies:         newPattern("denied request", `ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')? denied request`),
	ConversionFails:      newPattern("conversion webhook", `conversion webhook for ([^\s/]+)/\S+, Kind=(\w+) failed`),
	DiscoveryFails:       newPattern("complete list of server APIs", `(?:server APIs: |, )([a-z0-9.-]+)/(v[a-z0-9]+): `),
	NamespaceTerminating: newPattern("being terminated", `unable to create new content in namespace (\S+) because it is being terminated()`),
	PodSecurity:          newPattern("PodSecurity", `violates PodSecurity "QUOTED": (.*)`),
}

func gatesIn(text string) (gates []Gate) {
	for kind, p := range gatePatterns {
		for _, m := range p.all(text) {
			gates = append(gates, Gate{GateKind(kind), m[1], m[2]})
		}
	}
	return gates
}

// Refusal is a request that RBAC does not allow.
type Refusal struct{ User, Verb, Resource, Group, Namespace string }

var refused = newPattern(" cannot ", `User "QUOTED" cannot (\w+) resource "QUOTED" in API group "QUOTED"(?: in the namespace "QUOTED)?`)

// refusedBriefly is the wording of older servers, and of programs that have copied it.
var refusedBriefly = newPattern(" cannot ", `User "QUOTED" cannot (\w+) ([a-z/]+)(?:\.([a-z0-9.-]+))? (?:at the cluster scope|in the namespace "QUOTED)`)

func refusalIn(text string) *Refusal {
	if m := refused.first(text); m != nil {
		return &Refusal{m[1], m[2], m[3], m[4], m[5]}
	} else if m := refusedBriefly.first(text); m != nil {
		return &Refusal{m[1], m[2], m[3], m[4], m[5]}
	}
	return nil
}

// Exceeded is a ResourceQuota that refuses a request, with its reason.
type Exceeded struct{ Name, Reason string }

var overQuota = newPattern(" quota: ", `(?:exceeded quota|failed quota|status unknown for quota): ([a-z0-9.-]+)[:,] ?(.*)`)

func quotaIn(text string) *Exceeded {
	if m := overQuota.first(text); m != nil {
		return &Exceeded{m[1], m[2]}
	}
	return nil
}

// Name is an object as an error spells it. Kind may be a resource, and is in any letter case. Most errors give no namespace.
type Name struct {
	Kind, Group, Namespace, Name string
	// Key is set where the object exists, and lacks that key.
	Key string
}

const isAbsent = `:? (?:was |is )?(?:not found|does not exist|doesn't exist)`

// Each has groups for the kind, its group, the namespace and the name.
var absences = []pattern{
	newPattern("", `\b([A-Za-z][A-Za-z0-9]*)(?:\.([a-z0-9.-]+))? (?:"|')(?:([a-z0-9-]+)/)?([a-z0-9][a-z0-9.:-]*)(?:"|')`+isAbsent),
	// Without quotes, only the slash shows that a word is a name.
	newPattern("/", `(?i)\b(secret|configmap)() ([a-z0-9-]+)/([a-z0-9][a-z0-9.-]*[a-z0-9])`+isAbsent),
}

var (
	absentClass = newPattern("PriorityClass", `no (PriorityClass) with name (\S+) was found`)
	absentKey   = newPattern("find key", `couldn't find key (\S+) in (Secret|ConfigMap) ([^/\s]+)/(\S+)`)
)

func missingIn(text string, said words.Classes) *Name {
	if m := absentClass.first(text); m != nil {
		return &Name{Kind: m[1], Name: m[2]}
	}
	if m := absentKey.first(text); m != nil {
		return &Name{Kind: m[2], Namespace: m[3], Name: m[4], Key: m[1]}
	}
	if !said.Have(words.Absent) && !strings.Contains(text, "not found") {
		return nil
	}
	for _, p := range absences {
		if m := p.first(text); m != nil {
			return &Name{Kind: m[1], Group: m[2], Namespace: m[3], Name: m[4]}
		}
	}
	return nil
}
