// Package catalog is what is known of finalizers, as data.
package catalog

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Entry describes one finalizer, or several that behave alike. Names, kinds, workloads and Leases are patterns in
// which * matches anything but a slash.
type Entry struct {
	Finalizers []string `yaml:"finalizers"`
	// Kinds, as "Kind.group", limit an entry whose finalizer has several owners. Empty means any kind.
	Kinds []string `yaml:"kinds"`

	// Controller is a name for people, such as "Argo CD's application controller".
	Controller string `yaml:"controller"`
	Runs       Place  `yaml:"runs"`
	// Workloads are "name" or "namespace/name". A name also matches the usual app labels, and with a release's prefix.
	Workloads []string `yaml:"workloads"`
	Leases    []string `yaml:"leases"`
	// NotWorkloads are named like Workloads. They have the controller's rights, and are not the controller.
	NotWorkloads []string `yaml:"notWorkloads"`
	// AddedByOthers is set where whoever adds the finalizer is not who removes it.
	AddedByOthers bool `yaml:"addedByOthers"`
	// AppliesAs are the field managers under which the controller applies manifests, with whatever finalizers they hold.
	AppliesAs []string `yaml:"appliesAs"`
	// Checked says what was compared with the controller's source. Empty means nothing.
	Checked Checked `yaml:"checked"`

	// WaitsFor completes "It waits for …", and IfRemoved "Removing it by hand leaves …".
	WaitsFor  string `yaml:"waitsFor"`
	IfRemoved string `yaml:"ifRemoved"`
	// Requires completes "To finish it needs …", for what Needs cannot express.
	Requires string `yaml:"requires"`

	// Destroys completes "Its cleanup destroys …", where that is data or a resource outside the cluster. It holds only
	// for an object that has none of the marks in KeptBy, and one of those in DestroysIf, if there are any.
	Destroys   string `yaml:"destroys"`
	DestroysIf []Mark `yaml:"destroysIf"`
	KeptBy     []Mark `yaml:"keptBy"`
	// DestroysChecked is set where the controller's source shows that its cleanup destroys no more than the entry says.
	// An entry with this, Kinds and no Finalizers speaks for objects that have no finalizer.
	DestroysChecked bool `yaml:"destroysChecked"`

	PausedBy []Mark         `yaml:"pausedBy"`
	Needs    []Prerequisite `yaml:"needs"`
	UsedBy   []User         `yaml:"usedBy"`
	// Creates is set where cleanup makes objects in the held object's namespace.
	Creates bool `yaml:"creates"`
	// Drains is set where cleanup evicts the Pods of a Node.
	Drains bool `yaml:"drains"`
	// NodeLabel is the label that names that Node, where the status does not.
	NodeLabel string `yaml:"nodeLabel"`
	// Balancer is set where cleanup deletes the cloud load balancer of a Service.
	Balancer bool `yaml:"balancer"`
}

// Checked is how much of an entry was compared with its controller's source.
type Checked string

// CheckedName covers the finalizer's name. CheckedBehaviour also covers what it waits for.
const (
	CheckedName      Checked = "name"
	CheckedBehaviour Checked = "behaviour"
)

// Place is where a controller runs.
type Place string

// The places. Anywhere means in the cluster or managed out of sight, so finding no workload proves nothing.
const (
	InCluster         Place = ""
	Anywhere          Place = "anywhere"
	ControllerManager Place = "controller-manager"
	Outside           Place = "outside"
)

// Mark is a label, annotation or field that makes a controller skip an object. An empty Value matches any.
type Mark struct {
	Label      string `yaml:"label"`
	Annotation string `yaml:"annotation"`
	Field      string `yaml:"field"`
	Value      string `yaml:"value"`
}

// Prerequisite is an object that cleanup reads.
type Prerequisite struct {
	Kind string `yaml:"kind"`
	// NamedAt is the field of the held object that names it.
	NamedAt string `yaml:"namedAt"`
	// Label is a label that names it, and Owner says that an owner reference does. They count where the field is empty.
	Label string `yaml:"label"`
	Owner bool   `yaml:"owner"`
	// WithController places it in the controller's namespace, and not the held object's.
	WithController bool `yaml:"withController"`
	// PausedAt is a field of the prerequisite that, when true, pauses the held object too.
	PausedAt string `yaml:"pausedAt"`
}

// User is a kind whose objects keep the held object while they name it.
type User struct {
	Kind string `yaml:"kind"`
	// NamedAt is the field, or Label the label, in which a user names the held object.
	NamedAt string `yaml:"namedAt"`
	Label   string `yaml:"label"`
	// Deleted is set where the controller deletes these objects itself, so that nobody else has to.
	Deleted bool `yaml:"deleted"`
}

// ParseKind reads "Kind.group".
func ParseKind(text string) object.Kind {
	name, group, _ := strings.Cut(text, ".")
	return object.Kind{Group: group, Name: name}
}

// Matches reports whether any of the patterns matches the text.
func Matches(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.ContainsAny(pattern, `*?[\`) {
			return pattern == text
		}
		matched, _ := path.Match(pattern, text)
		return matched
	})
}

// Catalog is a list of entries, of which the first that matches applies.
type Catalog []Entry

// Find returns the entry for a finalizer on a kind, or for the kind alone if the finalizer is empty, or nil.
func (c Catalog) Find(finalizer string, kind object.Kind) *Entry {
	qualified := strings.TrimSuffix(kind.Name+"."+kind.Group, ".")
	for i, entry := range c {
		if (Matches(entry.Finalizers, finalizer) || finalizer == "" && len(entry.Finalizers) == 0) && (len(entry.Kinds) == 0 || Matches(entry.Kinds, qualified)) {
			return &c[i]
		}
	}
	return nil
}

// ControllerOf returns what the entries that name a kind say of its controller. It is never nil.
func (c Catalog) ControllerOf(kind object.Kind) *Entry {
	for _, entry := range c {
		if len(entry.Workloads) > 0 && Matches(entry.Kinds, kind.Name+"."+kind.Group) {
			return &Entry{Controller: entry.Controller, Runs: entry.Runs, Workloads: entry.Workloads, Leases: entry.Leases}
		}
	}
	return &Entry{}
}

// General holds the rows of the operators that have no rules, and so no folder of their own.
//
//go:embed finalizers.yaml
var General []byte

// Reads returns the fields and annotations that the entry names.
func (e *Entry) Reads() (declared reads.Set) {
	field := func(kinds []string, path string) {
		if path = reads.Literal(path); path == "" {
			return
		}
		if len(kinds) == 0 {
			kinds = []string{string(reads.AnyKind)}
		}
		for _, pattern := range kinds {
			declared = append(declared, reads.Read{Kinds: reads.Kinds(pattern), Paths: []string{path}})
		}
	}
	for _, mark := range slices.Concat(e.PausedBy, e.DestroysIf, e.KeptBy) {
		if field(e.Kinds, mark.Field); mark.Annotation != "" {
			declared = append(declared, reads.Annotations(mark.Annotation)...)
		}
	}
	for _, need := range e.Needs {
		field(e.Kinds, need.NamedAt)
		field([]string{need.Kind}, need.PausedAt)
	}
	for _, use := range e.UsedBy {
		field([]string{use.Kind}, use.NamedAt)
	}
	return declared
}

// Parse reads a YAML list of entries.
func Parse(text []byte) (Catalog, error) {
	var entries Catalog
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&entries); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return entries, entries.Validate()
}

// Validate names the first entry that could never apply as it is written.
func (c Catalog) Validate() error {
	for i, entry := range c {
		if err := entry.validate(); err != nil {
			return fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return nil
}

func (e *Entry) validate() error {
	for _, pattern := range slices.Concat(e.Finalizers, e.Kinds, e.Workloads, e.NotWorkloads, e.Leases, e.AppliesAs) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is no valid pattern", pattern)
		}
	}
	switch {
	case len(e.Finalizers) == 0 && (len(e.Kinds) == 0 || !e.DestroysChecked):
		return errors.New("finalizers is empty")
	case !slices.Contains([]Place{InCluster, Anywhere, ControllerManager, Outside}, e.Runs):
		return fmt.Errorf("runs is %q, and must be left out or be anywhere, controller-manager or outside", e.Runs)
	case !slices.Contains([]Checked{"", CheckedName, CheckedBehaviour}, e.Checked):
		return fmt.Errorf("checked is %q, and must be left out or be name or behaviour", e.Checked)
	case slices.ContainsFunc(e.PausedBy, Mark.empty):
		return errors.New("each of pausedBy needs a label, an annotation or a field")
	case slices.ContainsFunc(slices.Concat(e.DestroysIf, e.KeptBy), Mark.empty):
		return errors.New("each of destroysIf and keptBy needs a label, an annotation or a field")
	case e.Destroys == "" && len(e.DestroysIf)+len(e.KeptBy) > 0:
		return errors.New("destroysIf and keptBy go with destroys")
	case slices.ContainsFunc(e.Needs, func(p Prerequisite) bool { return p.Kind == "" || p.NamedAt+p.Label == "" && !p.Owner }):
		return errors.New("each of needs needs kind and namedAt, label or owner")
	case slices.ContainsFunc(e.UsedBy, func(u User) bool { return u.Kind == "" || u.NamedAt+u.Label == "" }):
		return errors.New("each of usedBy needs kind, and namedAt or label")
	}
	return nil
}

func (m Mark) empty() bool { return m.Label+m.Annotation+m.Field == "" }
