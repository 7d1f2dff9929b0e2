// Package intake trims objects as they enter, to what the rules declare that they read.
package intake

import (
	"slices"
	"strings"
	"sync"

	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Intake trims to one set of declarations. It is safe for concurrent use.
type Intake struct {
	reads       reads.Set
	mask        func(string) string
	annotations []string
	watched     map[reads.Kinds]bool
	// shapes holds a *shape for each object.Kind that has been met.
	shapes sync.Map
	// compiled holds a func() *shape for each list of paths. Most custom kinds have the same list.
	compiled sync.Map
}

// New returns an intake that keeps what is declared. Every text that it keeps passes through mask.
func New(declared reads.Set, mask func(string) string) *Intake {
	in := &Intake{reads: declared, mask: mask, watched: map[reads.Kinds]bool{}}
	for _, read := range declared {
		in.watched[read.Kinds], in.annotations = in.watched[read.Kinds] || read.Watched, append(in.annotations, read.Annotations...)
	}
	slices.Sort(in.annotations)
	in.annotations = slices.Compact(in.annotations)
	return in
}

// Watches reports whether the bodies of a kind are watched.
func (in *Intake) Watches(kind object.Kind) bool { return in.watched[reads.KindsOf(kind)] }

// Reads returns the declarations.
func (in *Intake) Reads() reads.Set { return in.reads }

// Prepare compiles the shape that most custom kinds share.
func (in *Intake) Prepare() { in.shapeOf(object.Kind{Group: "example.com", Name: "Example"}) }

func (in *Intake) shapeOf(kind object.Kind) *shape {
	known, found := in.shapes.Load(kind)
	if !found {
		paths := in.reads.PathsOf(kind)
		compileOnce, _ := in.compiled.LoadOrStore(strings.Join(paths, "\n"), sync.OnceValue(func() *shape { return compile(paths) }))
		known, _ = in.shapes.LoadOrStore(kind, compileOnce.(func() *shape)())
	}
	return known.(*shape)
}
