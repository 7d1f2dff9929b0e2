package certificates

import (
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

var (
	signingRequest = object.Kind{Group: "certificates.k8s.io", Name: "CertificateSigningRequest"}
	requestReads   = reads.All(reads.Fields(signingRequest, "spec.username,signerName"),
		reads.Derive(reads.KindsOf(signingRequest), "issued", func(whole gjson.Result) []bool { return []bool{whole.Get("status.certificate").Str != ""} }))
)

// answerTime is how long an approver or a signer may take.
const answerTime = 10 * time.Minute

// series returns the requests of one user to one signer, oldest first. A kubelet asks again until it gets an answer.
func series(r *query.Reader, request *object.Object) []*object.Object {
	asker := func(o *object.Object) []string {
		return []string{fields.Text(o, "spec.username") + " " + fields.Text(o, "spec.signerName")}
	}
	if !strings.HasPrefix(asker(request)[0], "system:node:") {
		return []*object.Object{request}
	}
	return slices.SortedFunc(slices.Values(r.Indexed(request.Peer(signingRequest, "", ""), "asker", asker(request)[0], asker)), func(a, b *object.Object) int { return a.Created.Compare(b.Created) })
}

func issued(request *object.Object) bool { return fields.Get(request, "derived.issued.0").Bool() }

// requests lists the newest of each series.
func requests(r *query.Reader, namespace string) []*object.Object {
	if namespace != "" || !r.Serves("", signingRequest) {
		return nil
	}
	all, _ := r.ListFull(object.Key{Kind: signingRequest})
	return slices.DeleteFunc(slices.Clone(all), func(o *object.Object) bool {
		if issued(o) {
			return true
		}
		own := series(r, o)
		return own[len(own)-1] != o
	})
}

// RequestsOf returns the open requests of a user.
func RequestsOf(r *query.Reader, user string) []*object.Object {
	return slices.DeleteFunc(requests(r, ""), func(o *object.Object) bool { return fields.Text(o, "spec.username") != user })
}

func unanswered(c *rule.Context) (r rule.Result) {
	o := c.Object
	if c.EnsureBody(o) != answer.Found || issued(o) {
		return r
	}
	r.Since = o.Created
	for _, earlier := range slices.Backward(series(c.Reader, o)) {
		if issued(earlier) {
			break
		}
		r.Since = fields.Earliest(r.Since, earlier.Created)
	}
	user, signer := fields.Text(o, "spec.username"), fields.Text(o, "spec.signerName")
	code, state := answer.UserActionRequired, "is not approved"
	step := action.Step{
		Text: "Approve it, and run an approver so that the next one needs no person", OnlyIf: "it really comes from " + user + ", and asks only for that one's own names",
		Affects: "a certificate is issued, which cannot be revoked", Command: action.KubectlIn(o.Key(), "certificate", "approve", o.Name),
	}
	switch denied := fields.Condition(o, "Denied").Status == "True"; {
	case denied && !strings.HasPrefix(user, "system:node:"), !c.Lasted(o, r.Since, answerTime):
		return rule.Result{}
	case denied, fields.Condition(o, "Failed").Status == "True":
		code, state, step = answer.ResourcesUnhealthy, "is refused", action.Step{Text: "Fix what its condition names", Command: action.Kubectl(o.Key(), "describe")}
	case fields.Condition(o, "Approved").Status == "True":
		code, state, step = answer.ResourcesUnhealthy, "is not signed", action.Step{Text: "Check that a signer for " + signer + " runs", Command: action.Kubectl(o.Key(), "describe")}
	}
	r.AddCause(finding.Finding{
		Code: code, Object: c.Self(), Actor: answer.Operator, Confidence: answer.Certain, Title: "A request to " + signer + " " + state, Detail: state,
		Text: func() finding.Text {
			text := finding.Text{Summary: fmt.Sprintf("%s of %s for a certificate from %s %s.", o, user, signer, state), Next: []action.Step{step}}
			for _, condition := range fields.Conditions(o) {
				text.Evidence = append(text.Evidence, fields.Describe(condition))
			}
			text.Evidence = append(text.Evidence, "It has asked since "+fields.Stamp(r.Since))
			return text
		},
	})
	return r
}
