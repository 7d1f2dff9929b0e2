package model

import (
	"sync"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/internal/cluster/workload"
	"github.com/holdup/holdup/model/internal/data/intake"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/internal/engine"
	"github.com/holdup/holdup/model/internal/rules"
	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/object"
)

// Intake trims objects to the fields that the rules and a catalog read. A nil Intake has the built-in catalog alone.
type Intake struct{ trimmer func() *intake.Intake }

// NewIntake returns the intake for a model whose Settings have this catalog.
func NewIntake(own Catalog) *Intake {
	if len(own) == 0 {
		return defaultIntake
	}
	return newIntake(own)
}

// NewSecretIntake is NewIntake for a model whose Settings have ReadSecrets. Of a Secret it keeps a few names and dates.
func NewSecretIntake(own Catalog) *Intake { return newIntake(own, rules.SecretReads()...) }

// newIntake leaves the work to the first use.
func newIntake(own Catalog, more ...reads.Read) *Intake {
	return &Intake{sync.OnceValue(func() *intake.Intake { return intake.New(reads.All(engine.Reads, rules.Reads(own), more), mask.Text) })}
}

var defaultIntake = newIntake(nil)

func (i *Intake) orDefault() *intake.Intake {
	if i == nil {
		i = defaultIntake
	}
	return i.trimmer()
}

// Prepare does the work that the first object would else wait for. It may run beside any other call.
func (i *Intake) Prepare() { i.orDefault().Prepare() }

// Decode trims one object, given as well-formed JSON. The result shares no memory with the document.
func (i *Intake) Decode(t *object.Type, document string) (*object.Object, error) {
	return i.orDefault().Decode(t, gjson.Parse(document))
}

// FromMetadata trims an object of which only the metadata was fetched.
func (i *Intake) FromMetadata(t *object.Type, meta *metav1.ObjectMeta) *object.Object {
	return i.orDefault().Metadata(t, meta)
}

// Kept says what the intake keeps, for a recording to store.
func (i *Intake) Kept() *object.Kept { return i.orDefault().Reads().Kept() }

// KeptByVersion1 is what recordings of format version 1 hold, which they do not say themselves.
func KeptByVersion1() *object.Kept { return intake.KeptByVersion1() }

// WatchedWhole reports whether a kind is followed with its bodies. Of every other kind, sources send the metadata,
// and a body when a diagnosis needs it.
func WatchedWhole(kind object.Kind) bool { return defaultIntake.trimmer().Watches(kind) }

// PodIsTroubled reports whether a source has to send a Pod's body for the selection object.Troubled.
func PodIsTroubled(status *corev1.PodStatus) bool { return workload.TroubledStatus(status) }

// Derived is the member of a body that holds what holdup worked out, and that the object itself does not have.
const Derived = reads.Derived
