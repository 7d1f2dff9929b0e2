package kyma

import (
	"cmp"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/object"
)

var liveReads = reads.All(kymaReads, manifestReads, readiness.Reads)

// modules follows a Kyma that is not ready to its Manifests, which may carry only its label.
func modules(c *rule.Context) (r rule.Result) {
	if c.EnsureBody(c.Object); readiness.Unready(health.Of(c.Object)) {
		return readiness.Follow(c, manifestsOf(c)...)
	}
	return r
}

// liveModule follows a Manifest that is not ready into the runtime. Its state follows the module's operator, not its CR.
func liveModule(c *rule.Context) (r rule.Result) {
	c.EnsureBody(c.Object)
	h := health.Of(c.Object)
	if !readiness.Unready(h) {
		return r
	}
	m := open(c, &r)
	var parts []*object.Object
	for _, entry := range m.Status.Synced {
		if o, _ := c.Get(entry.in(m.cr.Cluster).Key()); o != nil && (m.targeted || m.marked(o)) {
			parts = append(parts, o)
		}
	}
	if cr, _ := m.defaultCR(); cr != nil {
		parts = append(parts, cr)
	}
	if r.Merge(readiness.Follow(c, parts...)); r.Decided() || h.State != answer.Failing {
		return r
	}
	h.Message = cmp.Or(h.Message, m.Status.LastOperation.Operation)
	cause := readiness.Failing(c, c.Object, h)
	if !m.targeted {
		cause = cause.Amend(func(text *finding.Text) {
			text.Next = append(text.Next, common.TargetStep(c.Object, m.cr, kymaOf(c.Object)))
		})
	}
	r.AddCause(cause)
	return r
}
