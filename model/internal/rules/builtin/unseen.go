package builtin

import (
	"fmt"
	"path"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// unseen returns a stand-in for each object that has current warnings, and whose kind a dump lacks.
func unseen(r *query.Reader, namespace string) (standIns []*object.Object) {
	if r.Origin() != object.Dump {
		return nil
	}
	seen := map[object.Key]bool{}
	for _, w := range r.Store().AllWarnings() {
		key := w.Object.Key()
		if seen[key] || w.Count < 2 || r.Serves("", key.Kind) || namespace != "" && key.Namespace != namespace || r.Passed(w.LastSeen.Add(common.RetryTime)) {
			continue
		}
		if _, presence := r.Get(key); presence == answer.Unreadable {
			t := &object.Type{Kind: key.Kind, Version: path.Base(w.Object.APIVersion), Resource: r.Resource(key), Namespaced: key.Namespace != ""}
			seen[key], standIns = true, append(standIns, &object.Object{Type: t, Namespace: key.Namespace, Name: key.Name, UID: w.Object.UID, Created: w.FirstSeen})
		}
	}
	return standIns
}

func byWarningAlone(c *rule.Context) (r rule.Result) {
	warnings := c.Warnings(c.Object)
	if c.Serves("", c.Object.Type.Kind) || len(warnings) == 0 {
		return r
	}
	r.AddCause(finding.Finding{
		Code: answer.ResourcesUnhealthy, Object: c.Self(), Confidence: answer.Possible, Title: c.Object.Type.Name + " has the warning " + warnings[0].Reason, Detail: "is not in the dump",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s is not in the dump. Its warning says: %s", c.Object, report.Summary(warnings[0].Message)),
				Evidence: []string{fields.DescribeEvent(warnings[0])}, Next: []action.Step{{Text: "Add it to the dump", Command: action.Kubectl(c.Object.Key(), "get", "-o", "yaml")}},
			}
		},
	})
	return r
}
