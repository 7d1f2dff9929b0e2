package relation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// row is a reference of a built-in kind.
type row struct {
	// path leads to the name.
	path string
	// to is zero where the field beside the name states the kind.
	to object.Kind
	// beside lists those of "namespace", "optional" and "key" that may stand beside the name.
	beside string
	// optional is for a reference that never stops the object from working.
	optional bool
}

func podRows(spec string) []row {
	rows := []row{
		{path: "serviceAccountName", to: fields.ServiceAccount},
		{path: "priorityClassName", to: fields.PriorityClass},
		{path: "runtimeClassName", to: fields.RuntimeClass},
		{path: "imagePullSecrets.name", to: object.Secret, optional: true},
		{path: "schedulingGroup.podGroupName", to: fields.PodGroup},
		{path: "resourceClaims.resourceClaimName", to: fields.ResourceClaim},
		{path: "volumes.persistentVolumeClaim.claimName", to: fields.Claim},
		{path: "volumes.secret.secretName", to: object.Secret, beside: "optional"},
		{path: "volumes.csi.nodePublishSecretRef.name", to: object.Secret},
		{path: "volumes.configMap.name", to: fields.ConfigMap, beside: "optional"},
		{path: "volumes.projected.sources.secret.name", to: object.Secret, beside: "optional"},
		{path: "volumes.projected.sources.configMap.name", to: fields.ConfigMap, beside: "optional"},
	}
	for _, containers := range []string{"initContainers.", "containers."} {
		rows = append(rows,
			row{path: containers + "envFrom.secretRef.name", to: object.Secret, beside: "optional"},
			row{path: containers + "envFrom.configMapRef.name", to: fields.ConfigMap, beside: "optional"},
			row{path: containers + "env.valueFrom.secretKeyRef.name", to: object.Secret, beside: "optional,key"},
			row{path: containers + "env.valueFrom.configMapKeyRef.name", to: fields.ConfigMap, beside: "optional,key"})
	}
	for i := range rows {
		rows[i].path = spec + rows[i].path
	}
	return rows
}

var (
	templateRows = podRows("spec.template.spec.")
	webhookRows  = []row{{path: "webhooks.clientConfig.service.name", to: object.Service, beside: "namespace"}}
)

var table = map[object.Kind][]row{
	object.Pod:            podRows("spec."),
	fields.Deployment:     templateRows,
	fields.StatefulSet:    slices.Concat(templateRows, []row{{path: "spec.serviceName", to: object.Service, optional: true}}),
	fields.DaemonSet:      templateRows,
	fields.ReplicaSet:     templateRows,
	fields.Job:            templateRows,
	fields.CronJob:        podRows("spec.jobTemplate.spec.template.spec."),
	fields.Autoscaler:     {{path: "spec.scaleTargetRef.name"}},
	fields.ServiceAccount: {{path: "imagePullSecrets.name", to: object.Secret, optional: true}},
	fields.Claim: {
		{path: "spec.storageClassName", to: fields.StorageClass},
		{path: "spec.volumeName", to: fields.Volume},
		{path: "spec.dataSource.name"},
		{path: "spec.volumeAttributesClassName", to: fields.AttributesClass},
		{path: "status.currentVolumeAttributesClassName", to: fields.AttributesClass},
		{path: "status.modifyVolumeStatus.targetVolumeAttributesClassName", to: fields.AttributesClass},
	},
	fields.Volume: {
		{path: "spec.claimRef.name", to: fields.Claim, beside: "namespace", optional: true},
		{path: "spec.volumeAttributesClassName", to: fields.AttributesClass},
		{path: "spec.csi.controllerPublishSecretRef.name", to: object.Secret, beside: "namespace"},
		{path: "spec.csi.nodeStageSecretRef.name", to: object.Secret, beside: "namespace"},
		{path: "spec.csi.nodePublishSecretRef.name", to: object.Secret, beside: "namespace"},
	},
	fields.VolumeAttachment: {{path: "spec.source.persistentVolumeName", to: fields.Volume}, {path: "spec.nodeName", to: object.Node, optional: true}},
	fields.Snapshot: {
		{path: "spec.source.persistentVolumeClaimName", to: fields.Claim, optional: true},
		{path: "spec.volumeSnapshotClassName", to: fields.SnapshotClass},
	},
	fields.Ingress: {
		{path: "spec.defaultBackend.service.name", to: object.Service},
		{path: "spec.rules.http.paths.backend.service.name", to: object.Service},
		{path: "spec.ingressClassName", to: fields.IngressClass},
		{path: "spec.tls.secretName", to: object.Secret},
	},
	fields.MutatingWebhooks:   webhookRows,
	fields.ValidatingWebhooks: webhookRows,
	object.APIService:         {{path: "spec.service.name", to: object.Service, beside: "namespace"}},
	object.CRD:                {{path: "spec.conversion.webhook.clientConfig.service.name", to: object.Service, beside: "namespace"}},
}

// clusterScoped are the table's targets that have no namespace. A dump need not list their kinds.
var clusterScoped = map[object.Kind]bool{
	object.Node: true, fields.Volume: true, fields.StorageClass: true, fields.AttributesClass: true, fields.SnapshotClass: true,
	fields.PriorityClass: true, fields.RuntimeClass: true, fields.IngressClass: true,
}

// split returns the path of the object that holds the name, and the name's field.
func (r row) split() (parent, field string) {
	at := strings.LastIndex(r.path, ".")
	return r.path[:at], r.path[at+1:]
}

func (r row) declared() string {
	path := r.path
	if r.to == (object.Kind{}) {
		path += ",kind,apiGroup,apiVersion"
	}
	return strings.TrimSuffix(path+","+r.beside, ",")
}

// Reads are the fields that hold references, in any kind.
var Reads = func() reads.Set {
	all := reads.All(PodReads, conventionReads, encodedReads)
	for kind, rows := range table {
		for _, r := range rows {
			all = append(all, reads.Fields(kind, r.declared())...)
		}
	}
	return all
}()

// ReadsBetween are the fields in which one built-in kind names another.
func ReadsBetween(from, to object.Kind) (declared reads.Set) {
	for _, r := range table[from] {
		if r.to == to || r.to == (object.Kind{}) {
			declared = append(declared, reads.Fields(from, r.declared())...)
		}
	}
	if e := encodings[from]; e.to == to {
		declared = append(declared, reads.Fields(from, e.paths...)...)
	}
	return declared
}

func fromTable(o *object.Object, rows []row) (references []written) {
	body := gjson.Parse(o.Body.JSON())
	for _, r := range rows {
		parent, field := r.split()
		fields.Each(body, parent, func(holder gjson.Result) {
			w := written{field: r.path, name: holder.Get(field).Str, kind: r.to, groupStated: true, optional: r.optional}
			if r.beside != "" {
				w.namespace, w.optional = holder.Get("namespace").Str, r.optional || holder.Get("optional").Bool()
			}
			if r.to == (object.Kind{}) {
				w.kind, _ = statedKind(holder)
			}
			if w.name != "" && w.kind.Name != "" {
				references = append(references, w)
			}
		})
	}
	return references
}

// statedKind reads the kind that stands beside a name, and whether its group does too.
func statedKind(holder gjson.Result) (kind object.Kind, groupStated bool) {
	version, group, apiGroup := holder.Get("apiVersion"), holder.Get("group"), holder.Get("apiGroup")
	kind = object.KindOf(version.Str, holder.Get("kind").Str)
	kind.Group = cmp.Or(kind.Group, group.Str, apiGroup.Str)
	return kind, version.Exists() || group.Exists() || apiGroup.Exists()
}
