package network

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// This file finds the policies of other APIs that may cover a call. It reads only whom they select.

var foreignReads = reads.FieldsOf("*NetworkPolicy.*", "spec.endpointSelector,selector,subject,nodeSelector", "specs.endpointSelector")

type foreignKey string

func foreignKinds(r *query.Reader, cluster string) []*object.Type {
	return query.Memo(r, foreignKey(cluster), func(r *query.Reader) []*object.Type {
		return slices.DeleteFunc(slices.Clone(r.Types(cluster)), func(t *object.Type) bool {
			// Calico's staged policies only report, and those of Multus are for further interfaces.
			return t.Kind == fields.NetworkPolicy || !strings.HasSuffix(t.Name, "NetworkPolicy") || strings.HasPrefix(t.Name, "Staged") || t.Name == "MultiNetworkPolicy"
		})
	})
}

type coveredKey struct{ workload, pod *object.Object }

// foreignPolicy returns one that may select the end, or nil.
func foreignPolicy(r *query.Reader, end *End) *object.Object {
	if end.Workload == nil || len(foreignKinds(r, end.Workload.Type.Cluster)) == 0 {
		return nil
	}
	return query.Memo(r, coveredKey{end.Workload, end.Pod}, func(r *query.Reader) *object.Object {
		labelNamespace(r, end)
		for _, t := range foreignKinds(r, end.Workload.Type.Cluster) {
			within := end.Workload.Peer(t.Kind, end.Namespace, "")
			all, complete := r.ListFull(within)
			if at := slices.IndexFunc(all, func(o *object.Object) bool { return maySelect(o, end) }); at >= 0 {
				return all[at]
			} else if !complete {
				return &object.Object{Type: t, Name: "that cannot be read"}
			}
		}
		return nil
	})
}

var calicoTerm = regexp.MustCompile(`^\s*([\w./-]+)\s*==\s*['"]([^'"]*)['"]\s*$`)

// maySelect is false only where a policy is shown to be about other Pods.
func maySelect(policy *object.Object, end *End) bool {
	has := func(key, value string) bool {
		key = strings.TrimPrefix(strings.TrimPrefix(key, "k8s:"), "any:")
		if key == "io.kubernetes.pod.namespace" || key == "projectcalico.org/namespace" {
			return value == end.Namespace
		}
		// Plugins add labels of their own.
		return end.Labels.Get(key) == value || fields.Mentions(key, "cilium", "calico", ":")
	}
	matches := func(selector gjson.Result, set labels.Labels) bool {
		var parsed metav1.LabelSelector
		return set == nil || json.Unmarshal([]byte(selector.Raw), &parsed) != nil || relation.Selector(&parsed).Matches(set)
	}
	return slices.ContainsFunc(slices.Concat(fields.Get(policy, "specs").Array(), fields.Get(policy, "spec").Array()), func(spec gjson.Result) (selects bool) {
		selects = !spec.Get("nodeSelector").Exists() || end.HostNetwork
		for key, value := range spec.Get("endpointSelector.matchLabels").Map() {
			selects = selects && has(key, value.Str)
		}
		if selector := spec.Get("selector").Str; !strings.ContainsAny(selector, "|!") {
			for term := range strings.SplitSeq(selector, "&&") {
				m := calicoTerm.FindStringSubmatch(term)
				selects = selects && (m == nil || has(m[1], m[2]))
			}
		}
		subject := spec.Get("subject")
		return selects && matches(subject.Get("namespaces"), end.NamespaceLabels) && matches(subject.Get("pods.namespaceSelector"), end.NamespaceLabels) &&
			matches(subject.Get("pods.podSelector"), end.Labels)
	}) || !fields.Get(policy, "spec").Exists() && !fields.Get(policy, "specs").Exists()
}
