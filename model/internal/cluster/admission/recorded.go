package admission

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule/finding"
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

// Recorded finds the causes that an error names. It leaves out those that have been fixed since.
func Recorded(r *query.Reader, cluster, text string) []finding.Finding {
	return slices.Clip(query.Memo(r, errorKey{cluster, text}, func(r *query.Reader) []finding.Finding {
		return namedIn(r, cluster, text)
	}))
}

func namedIn(r *query.Reader, cluster, text string) []finding.Finding {
	var causes []finding.Finding
	add := func(cause finding.Finding, holds bool) {
		if holds {
			causes = append(causes, cause)
		}
	}
	for _, m := range callFailed.FindAllStringSubmatch(text, -1) {
		if h, found := hookNamed(r, cluster, m[1]); found && h.failsClosed() {
			backend := backendOf(r, h.config, h.ClientConfig.Service)
			cause := unavailable(h, backend).WithFirstEvidence(text)
			if !backend.dead {
				cause.Confidence = answer.Likely
			}
			add(cause, true)
		}
	}
	for _, m := range hookDenied.FindAllStringSubmatch(text, -1) {
		if h, found := hookNamed(r, cluster, m[1]); found {
			add(denied(r, h.config.Key(), h.Name, text), true)
		}
	}
	for _, m := range policyDenied.FindAllStringSubmatch(text, -1) {
		policy := object.Key{Cluster: cluster, Kind: fields.Policy, Name: m[1]}
		add(deniedByPolicy(r, policy, m[2], text), mayExist(r, policy) && (m[2] == "" || stillDenies(r, cluster, m[2], text)))
	}
	for _, m := range conversionFailed.FindAllStringSubmatch(text, -1) {
		key := object.Key{Cluster: cluster, Kind: object.Kind{Group: m[1], Name: m[2]}}
		add(conversionFails(r, CRDOf(&object.Type{Cluster: cluster, Kind: key.Kind, Resource: r.Resource(key)}), text))
	}
	if strings.Contains(text, "complete list of server APIs") {
		for _, m := range discoveryFailed.FindAllStringSubmatch(text, -1) {
			key := object.Key{Cluster: cluster, Kind: object.APIService, Name: m[2] + "." + m[1]}
			if api, presence := r.GetFull(key); api != nil {
				add(DeadAPI(r, api))
			} else {
				add(apiUnavailable(r, key, text, backend{}), presence == answer.Unreadable)
			}
		}
	}
	return causes
}

// mayExist is also true of what the server loads from files, and no API object stands behind.
func mayExist(r *query.Reader, key object.Key) bool {
	_, presence := r.Get(key)
	return presence != answer.Absent || strings.HasSuffix(key.Name, ".static.k8s.io")
}

// hookNamed finds a webhook by the name that errors give. Where configurations cannot be read, that name stands in
// for the configuration's.
func hookNamed(r *query.Reader, cluster, name string) (hook, bool) {
	namesakes := slices.DeleteFunc(allHooks(r, cluster), func(h hook) bool { return h.Name != name })
	if len(namesakes) > 0 {
		// An operator often gives its mutating and its validating webhook one name.
		inTheWay := slices.IndexFunc(namesakes, func(h hook) bool { return h.failsClosed() && h.seesDeletions() })
		return namesakes[max(0, inTheWay)], true
	}
	standIn := hook{config: &object.Object{Name: name, Type: &object.Type{Cluster: cluster, Kind: fields.ValidatingWebhooks, Version: "v1"}}, index: unknownIndex}
	standIn.Name = name
	_, presence := r.Get(standIn.config.Key())
	return standIn, presence == answer.Unreadable || strings.HasSuffix(name, ".static.k8s.io")
}

// unknownIndex marks a webhook whose configuration is not visible.
const unknownIndex = -1
