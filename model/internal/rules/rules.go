// Package rules lists every set of rules. Supporting another operator is one more folder, and one more line here.
package rules

import (
	"slices"
	"sync"

	"github.com/holdup/holdup/model/internal/cluster/health"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/alerts"
	"github.com/holdup/holdup/model/internal/rules/anew"
	"github.com/holdup/holdup/model/internal/rules/argocd"
	"github.com/holdup/holdup/model/internal/rules/aws"
	"github.com/holdup/holdup/model/internal/rules/builtin"
	"github.com/holdup/holdup/model/internal/rules/certificates"
	"github.com/holdup/holdup/model/internal/rules/clusterapi"
	"github.com/holdup/holdup/model/internal/rules/crossplane"
	"github.com/holdup/holdup/model/internal/rules/finalizer"
	"github.com/holdup/holdup/model/internal/rules/flux"
	"github.com/holdup/holdup/model/internal/rules/gardener"
	"github.com/holdup/holdup/model/internal/rules/helm"
	"github.com/holdup/holdup/model/internal/rules/karpenter"
	"github.com/holdup/holdup/model/internal/rules/kyma"
	"github.com/holdup/holdup/model/internal/rules/medik8s"
	"github.com/holdup/holdup/model/internal/rules/openshift"
	"github.com/holdup/holdup/model/internal/rules/readiness"
	"github.com/holdup/holdup/model/internal/rules/rook"
	"github.com/holdup/holdup/model/internal/rules/secrets"
)

// All are the systems. Where two have a rule or a catalog row for the same thing, the first applies.
var All = []rule.System{
	anew.System,
	builtin.System,
	aws.System,
	argocd.System,
	clusterapi.System,
	crossplane.System,
	flux.System,
	gardener.System,
	helm.System,
	karpenter.System,
	kyma.System,
	medik8s.System,
	openshift.System,
	rook.System,
	secrets.System,
	readiness.System,
	certificates.System,
}

// Catalog returns the rows that ship with holdup: the systems' own, and then the general ones.
var Catalog = sync.OnceValue(func() (all catalog.Catalog) {
	var documents [][]byte
	for _, system := range All {
		documents = append(documents, system.Catalog)
	}
	for _, document := range append(documents, catalog.General) {
		entries, err := catalog.Parse(document)
		if err != nil {
			panic(err)
		}
		all = append(all, entries...)
	}
	return all
})

// Relations returns those that the systems add.
func Relations() (table relation.Table) {
	for _, system := range All {
		table.Marks, table.Makers = append(table.Marks, system.Relations.Marks...), append(table.Makers, system.Relations.Makers...)
		table.DrainTaints = append(table.DrainTaints, system.Relations.DrainTaints...)
	}
	return table
}

// Reads returns all that the systems, the packages that they share, and the user's catalog rows read.
func Reads(own catalog.Catalog) reads.Set {
	all := reads.All(store.Reads, health.Reads, relation.Reads, finalizer.Reads, alerts.Reads)
	for _, system := range All {
		all = append(all, system.AllReads()...)
	}
	for _, entry := range slices.Concat(own, Catalog()) {
		all = append(all, entry.Reads()...)
	}
	return all
}

// SecretReads returns what the systems derive from Secrets.
func SecretReads() (all reads.Set) {
	for _, system := range All {
		all = append(all, system.SecretReads...)
	}
	return all
}

// Alerts answer for every system.
var Alerts = rule.Alerts{Subject: alerts.Subject, Explain: alerts.Explain}
