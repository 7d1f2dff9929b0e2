package admission

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

// The API server's own wording, as controllers copy it into conditions and events.
var (
	callFailed       = regexp.MustCompile(`failed calling webhook \\?"([^"\\]+)`)
	hookDenied       = regexp.MustCompile(`admission webhook \\?"([^"\\]+)\\?" denied the request`)
	policyDenied     = regexp.MustCompile(`ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')? denied request`)
	conversionFailed = regexp.MustCompile(`conversion webhook for ([^\s/]+)/\S+, Kind=(\w+) failed`)
	discoveryFailed  = regexp.MustCompile(`(?:server APIs: |, )([a-z0-9.-]+)/(v[a-z0-9]+): `)
)

type errorKey struct{ cluster, text string }

// Recorded finds the causes that an error names. It leaves out those that have been mended since.
func (g Gate) Recorded(cluster, text string) []answer.Cause {
	return slices.Clip(look.Memo(g.Reader, errorKey{cluster, text}, func(r *look.Reader) []answer.Cause {
		return Gate{r, g.Commands}.namedIn(cluster, text)
	}))
}

func (g Gate) namedIn(cluster, text string) []answer.Cause {
	var causes []answer.Cause
	add := func(cause answer.Cause, holds bool) {
		if holds {
			causes = append(causes, cause)
		}
	}
	for _, m := range callFailed.FindAllStringSubmatch(text, -1) {
		if h, found := g.hookNamed(cluster, m[1]); found && h.failsClosed() {
			backend := g.backendOf(h.config, h.ClientConfig.Service)
			cause := g.unavailable(h, backend)
			if cause.Evidence = append([]string{text}, cause.Evidence...); !backend.dead {
				cause.Confidence = answer.Likely
			}
			add(cause, true)
		}
	}
	for _, m := range hookDenied.FindAllStringSubmatch(text, -1) {
		if h, found := g.hookNamed(cluster, m[1]); found {
			add(g.denied(h.config.Key(), text), true)
		}
	}
	for _, m := range policyDenied.FindAllStringSubmatch(text, -1) {
		policy := object.Key{Cluster: cluster, Kind: fields.Policy, Name: m[1]}
		add(g.deniedByPolicy(policy, m[2], text), g.mayExist(policy) && (m[2] == "" || g.stillDenies(cluster, m[2])))
	}
	for _, m := range conversionFailed.FindAllStringSubmatch(text, -1) {
		key := object.Key{Cluster: cluster, Kind: object.Kind{Group: m[1], Name: m[2]}}
		add(g.conversionFails(CRDOf(&object.Type{Cluster: cluster, Kind: key.Kind, Resource: g.Resource(key)}), text))
	}
	if strings.Contains(text, "complete list of server APIs") {
		for _, m := range discoveryFailed.FindAllStringSubmatch(text, -1) {
			key := object.Key{Cluster: cluster, Kind: object.APIService, Name: m[2] + "." + m[1]}
			if api, presence := g.Whole(key); api != nil {
				add(g.DeadAPI(api))
			} else {
				add(g.apiUnavailable(key, text, backend{}), presence == answer.Unreadable)
			}
		}
	}
	return causes
}

// mayExist is also true of what the server loads from files, and no API object stands behind.
func (g Gate) mayExist(key object.Key) bool {
	_, presence := g.Get(key)
	return presence != answer.Absent || strings.HasSuffix(key.Name, ".static.k8s.io")
}

func (g Gate) stillDenies(cluster, name string) bool {
	key := object.Key{Cluster: cluster, Kind: fields.PolicyBinding, Name: name}
	if binding, _ := g.Whole(key); binding != nil {
		return strings.Contains(fields.Text(binding, "spec.validationActions"), "Deny")
	}
	return g.mayExist(key)
}

// hookNamed finds a webhook by the name that errors give. Where configurations cannot be read, that name stands in
// for the configuration's.
func (g Gate) hookNamed(cluster, name string) (hook, bool) {
	namesakes := slices.DeleteFunc(allHooks(g.Reader, cluster), func(h hook) bool { return h.Name != name })
	if len(namesakes) > 0 {
		// An operator often gives its mutating and its validating webhook one name.
		inTheWay := slices.IndexFunc(namesakes, func(h hook) bool { return h.failsClosed() && h.seesDeletions() })
		return namesakes[max(0, inTheWay)], true
	}
	standIn := hook{config: &object.Object{Name: name, Type: &object.Type{Cluster: cluster, Kind: fields.ValidatingWebhooks, Version: "v1"}}, index: unknownIndex}
	standIn.Name = name
	_, presence := g.Get(standIn.config.Key())
	return standIn, presence == answer.Unreadable || strings.HasSuffix(name, ".static.k8s.io")
}

// unknownIndex marks a webhook whose configuration is not in view.
const unknownIndex = -1
