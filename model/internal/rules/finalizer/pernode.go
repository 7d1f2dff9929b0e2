package finalizer

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// This file recognises a finalizer that the agent on one Node added, under that Node's name.

var number = regexp.MustCompile(`[0-9]+`)

// minNodePattern keeps a name such as "v1" from matching a version in a finalizer.
const minNodePattern = 5

type nodeInKey struct{ cluster, finalizer string }

// lostNodeIn returns the part of a finalizer that differs from a Node's name only in its numbers, unless that Node exists.
func lostNodeIn(r *query.Reader, cluster, finalizer string) string {
	if !strings.ContainsAny(finalizer, "0123456789") {
		return ""
	}
	return query.Memo(r, nodeInKey{cluster, finalizer}, func(r *query.Reader) string {
		nodes, _ := r.List(object.Key{Cluster: cluster, Kind: object.Node})
		masked, longest := number.ReplaceAllString(finalizer, "0"), ""
		for _, node := range nodes {
			pattern := number.ReplaceAllString(node.Name, "0")
			if len(pattern) >= max(minNodePattern, len(longest)) && strings.Contains(pattern, "0") && strings.Contains(masked, pattern) {
				longest = pattern
			}
		}
		if longest == "" {
			return ""
		}
		name := regexp.MustCompile(`\b` + strings.ReplaceAll(regexp.QuoteMeta(longest), "0", "[0-9]+") + `\b`).FindString(finalizer)
		if _, presence := r.Get(object.Key{Cluster: cluster, Kind: object.Node, Name: name}); presence != answer.Absent {
			return ""
		}
		return name
	})
}

// lostNode guesses that the agent which had to remove the finalizer went with its Node.
func lostNode(c *rule.Context) []finding.Finding {
	o, finalizer := c.Object, c.Finalizer
	if c.Entry.Controller != "" {
		return nil
	}
	key := o.Peer(object.Node, "", lostNodeIn(c.Reader, o.Type.Cluster, finalizer))
	if key.Name == "" {
		return nil
	}
	return []finding.Finding{common.Missing(c, key, "").AtMost(answer.Possible).Amend(func(text *finding.Text) {
		text.Summary = fmt.Sprintf("The finalizer %s seems to belong to an agent on %s, which does not exist.", finalizer, key)
		text.Evidence = append(text.Evidence, "Other Nodes have names of the same form")
		text.Next = []action.Step{{Text: "Check that the cluster had this Node; if it does not come back, no agent removes the finalizer"}}
	})}
}
