// Package certificates finds certificates that expire, and requests for one that nobody answers.
package certificates

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/object"
)

// validity is all that is kept of a certificate.
type validity struct {
	NotBefore time.Time `json:"notBefore"`
	NotAfter  time.Time `json:"notAfter"`
}

const derived = "certificates"

// bundlePaths are where a kind holds the CAs by which the API server checks a backend.
var bundlePaths = map[object.Kind]string{
	fields.MutatingWebhooks: "webhooks.clientConfig.caBundle", fields.ValidatingWebhooks: "webhooks.clientConfig.caBundle",
	object.APIService: "spec.caBundle", object.CRD: "spec.conversion.webhook.clientConfig.caBundle",
}

// System has the rules. They come after the conventions, so that a renewal which fails is followed too.
var System = rule.System{
	Reads: func() (all reads.Set) {
		for kind, path := range bundlePaths {
			all = append(all, reads.Derive(reads.KindsOf(kind), derived, func(whole gjson.Result) []validity { return inBundles(whole, path) })...)
		}
		return append(all, reads.Optional(reads.FieldsOf(reads.CustomKinds, "status.notBefore,notAfter"))...)
	}(),
	SecretReads: reads.Derive(reads.KindsOf(object.Secret), derived, func(whole gjson.Result) []validity {
		chain := parse(whole.Get(`data.tls\.crt`).Str)
		return chain[:min(len(chain), 1)]
	}),
	Live: []rule.Live{
		{Find: holders, Applies: func(o *object.Object) bool { return isHolder(o.Type) }, Check: check, NeverFolded: true, Affects: func(*rule.Context, string) bool { return true }},
		{Find: func(*query.Reader, string) []*object.Object { return nil }, Applies: rule.Is(object.Secret), Check: check},
		{Reads: requestReads, Find: requests, Applies: rule.Is(signingRequest), Check: unanswered},
	},
}

func parse(encoded string) (all []validity) {
	rest, _ := base64.StdEncoding.DecodeString(encoded) // what does not decode holds no certificate
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			all = append(all, validity{certificate.NotBefore, certificate.NotAfter})
		}
	}
	return all
}

// inBundles keeps of each bundle the CA that lasts longest, since an old one often stands beside its successor.
func inBundles(whole gjson.Result, path string) (all []validity) {
	fields.Each(whole, path, func(bundle gjson.Result) {
		if authorities := parse(bundle.Str); len(authorities) > 0 {
			all = append(all, slices.MaxFunc(authorities, func(a, b validity) int { return a.NotAfter.Compare(b.NotAfter) }))
		}
	})
	return slices.Compact(all)
}

func isHolder(t *object.Type) bool {
	return bundlePaths[t.Kind] != "" || !t.BuiltIn() && strings.HasSuffix(t.Name, "Certificate")
}

// holders takes of the CRDs those that are loaded, since few have a webhook and all are large.
func holders(r *query.Reader, namespace string) (found []*object.Object) {
	for _, t := range r.Types("") {
		if t.Kind == object.CRD {
			found = slices.AppendSeq(found, r.Store().Within(object.Key{Kind: t.Kind}))
		} else if isHolder(t) {
			all, _ := r.ListFull(object.Key{Kind: t.Kind, Namespace: namespace})
			found = append(found, all...)
		}
	}
	return slices.DeleteFunc(found, func(o *object.Object) bool { return len(heldBy(o)) == 0 })
}

func heldBy(o *object.Object) []validity {
	if end := fields.ParseTime(fields.Text(o, "status.notAfter")); !end.IsZero() {
		return []validity{{cmp.Or(fields.ParseTime(fields.Text(o, "status.notBefore")), o.Created), end}}
	}
	return object.As[struct {
		Derived struct{ Certificates []validity }
	}](o).Derived.Certificates
}

func check(c *rule.Context) (r rule.Result) {
	const week = 7 * 24 * time.Hour
	o, holder, fix := c.Object, c.Object, "Renew the CA and the backend's certificate, and write the new CA into caBundle; whatever injects it may be down"
	switch {
	case o.Type.Kind == object.Secret:
		if holder, fix = nil, "Renew the certificate, or fix what is meant to"; !o.Labels.Has("owner") {
			holder = c.Secret(o)
		}
	case !o.Type.BuiltIn():
		fix = "Find out why its controller has not renewed it"
		c.EnsureBody(o)
	}
	if holder == nil || c.Hypothetical() {
		return r
	}
	for _, v := range heldBy(holder) {
		since := v.NotAfter.Add(-min(week, v.NotAfter.Sub(v.NotBefore)/10))
		if !c.Passed(since) {
			continue
		}
		state := "expires"
		if c.Passed(v.NotAfter) {
			state, since = "expired", v.NotAfter
		}
		r.Since = since
		r.AddCause(finding.Finding{
			Code: answer.CertificateExpiring, Object: c.Self(), Confidence: answer.Certain, Title: "Certificate of " + o.String() + " " + state, Detail: "has a certificate that " + state,
			Actor: map[bool]answer.Actor{true: answer.Operator, false: answer.User}[o.Namespace == ""],
			Text: func() finding.Text {
				return finding.Text{
					Summary:  fmt.Sprintf("The certificate of %s %s at %s.", o, state, fields.Stamp(v.NotAfter)),
					Evidence: []string{"It was issued at " + fields.Stamp(v.NotBefore)}, Next: []action.Step{{Text: fix, Command: action.Kubectl(o.Key(), "describe")}},
				}
			},
		})
	}
	return r
}
