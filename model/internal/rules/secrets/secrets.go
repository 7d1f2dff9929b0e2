// Package secrets knows the operators that make Secrets. The conventions follow their own chains, from a Certificate to
// its Challenge or from an ExternalSecret to its store; this adds the step from an absent Secret to its maker.
package secrets

import (
	"cmp"
	_ "embed"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/object"
)

var (
	certificate    = object.Kind{Group: "cert-manager.io", Name: "Certificate"}
	externalSecret = object.Kind{Group: "external-secrets.io", Name: "ExternalSecret"}
	sealedSecret   = object.Kind{Group: "bitnami.com", Name: "SealedSecret"}
)

//go:embed finalizers.yaml
var rows []byte

// System is cert-manager, External Secrets and Sealed Secrets.
var System = rule.System{
	Catalog: rows,
	Reads:   reads.All(reads.Fields(certificate, "spec.secretName"), reads.Fields(externalSecret, "spec.target.name")),
	Relations: relation.Table{Makers: []relation.Maker{
		{Kind: certificate, Makes: object.Secret, Name: func(o *object.Object) string { return fields.Text(o, "spec.secretName") }},
		{Kind: externalSecret, Makes: object.Secret, Name: func(o *object.Object) string { return cmp.Or(fields.Text(o, "spec.target.name"), o.Name) }},
		{Kind: sealedSecret, Makes: object.Secret, Name: func(o *object.Object) string { return o.Name }},
	}},
}
