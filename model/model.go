// Package model turns changes into answers. It does no I/O, and is handed its clock:
//
//	cluster := model.New(model.Settings{})
//	cluster.Apply(change)
//	diagnosis := cluster.Diagnose(answer.Question{Deletions: true}, now)
package model

import (
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/data/store"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/internal/rules/kyma"
	"github.com/holdup/holdup/model/object"
)

// Catalog is a list of finalizer descriptions, to be decoded from YAML.
type Catalog = catalog.Catalog

// Settings are what a diagnosis needs besides the cluster. The zero value works.
type Settings struct {
	// Program, Kubeconfig, Context and Server go into the commands of next steps.
	Program, Kubeconfig, Context, Server string
	// ConnectionFlags are the other flags that chose the home cluster or the identity, as words: "--as", "viewer".
	ConnectionFlags []string
	// Targets maps an owner to the context where its objects live. The empty owner stands for every other.
	Targets map[string]string
	// TeamLabel is a label, on an object or its Namespace, that names the team that owns it.
	TeamLabel string
	// Catalog comes before the built-in entries. Give the same to NewIntake, so that the fields that it names are kept.
	Catalog Catalog
	// ReadSecrets lets an answer ask for what NewSecretIntake keeps of a Secret.
	ReadSecrets bool
}

// Model is the state of the connected clusters. It is not safe for concurrent use, but its diagnoses are.
type Model struct {
	store  *store.Store
	config *engine.Config
}

// New returns a model that knows nothing yet.
func New(settings Settings) *Model {
	return &Model{store.New(), &engine.Config{
		Systems: rules.All, Alerts: rules.Alerts, Relations: rules.Relations(), Catalog: slices.Concat(settings.Catalog, rules.Catalog()),
		Targets: settings.Targets, TeamLabel: settings.TeamLabel, ReadSecrets: settings.ReadSecrets,
		Renderer: &action.Renderer{
			Program: settings.Program, Kubeconfig: settings.Kubeconfig, Context: settings.Context, Server: settings.Server, Flags: settings.ConnectionFlags,
		},
	}}
}

// Apply takes in a change. It reports false for routine ones, such as heartbeats, that need no prompt diagnosis.
func (m *Model) Apply(change object.Change) (notable bool) {
	if change.Reset {
		m.store = store.New()
	}
	return m.store.Apply(change)
}

// Diagnose answers a question. What it lacks, it returns as needs for the source to fetch.
func (m *Model) Diagnose(question answer.Question, now time.Time) *answer.Diagnosis {
	return engine.Diagnose(m.config, m.store, question, now)
}

// Presence looks an object up by its UID, to tell one that has gone from one that is not visible.
func (m *Model) Presence(ref answer.Ref, now time.Time) answer.Presence {
	o, presence := query.New(m.store, now).Get(ref.Key())
	if o != nil && o.UID != ref.UID {
		return answer.Absent
	}
	return presence
}

// Cleared reports whether an object that is no longer listed is shown to be gone or without a cause. It may as well be too young, or out of sight.
func (m *Model) Cleared(ref answer.Ref, now time.Time) bool {
	return engine.Cleared(m.config, m.store, ref, now)
}

// ModuleInWarning reports whether an item is a deleting Manifest whose module CR is in state Warning, and names its
// module and its Kyma.
func ModuleInWarning(item answer.Item) (module, owner string, warning bool) {
	return kyma.ModuleInWarning(item)
}

// NodeOf names the Node of a Pod whose body is known. For any other object it is empty.
func NodeOf(o *object.Object) string {
	if o.Type.Kind != object.Pod {
		return ""
	}
	return relation.NodeOf(o).Name
}
