// Package rook reads Ceph's own checks, which a CephCluster holds beside a condition that says Ready.
package rook

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/object"
)

var cephCluster = object.Kind{Group: "ceph.rook.io", Name: "CephCluster"}

// System is Rook.
var System = rule.System{Live: []rule.Live{
	rule.ForKind(cephCluster, rule.Live{Reads: reads.Optional(reads.Fields(cephCluster, "status.ceph.health,lastChanged", "status.ceph.details.*.message")), Check: cephHealth}),
}}

// stopsClients are the warnings under which reads or writes hang. A cluster works well under most others.
var stopsClients = []string{"PG_AVAILABILITY", "POOL_FULL", "MDS_ALL_DOWN"}

func cephHealth(c *rule.Context) (r rule.Result) {
	c.EnsureBody(c.Object)
	ceph := fields.Get(c.Object, "status.ceph")
	checks := ceph.Get("details").Map()
	if ceph.Get("health").Str != "HEALTH_ERR" && !slices.ContainsFunc(stopsClients, func(name string) bool { return checks[name].Exists() }) {
		return r
	}
	var messages []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(checks))) {
		messages = append(messages, checks[name].Get("message").Str)
	}
	r.Since = fields.ParseTime(ceph.Get("lastChanged").Str)
	r.AddCause(readiness.Failing(c, c.Object, answer.Health{Reason: ceph.Get("health").Str, Message: strings.Join(messages, "; ")}))
	r.Causes[0].Actor = answer.Operator
	return r
}
