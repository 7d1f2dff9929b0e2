// Package intake trims objects as they enter, to what the rules declare that they read.
package intake

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Intake trims to one set of declarations. It is safe for concurrent use.
type Intake struct {
	reads       reads.Set
	mask        func(string) string
	annotations []string
	watched     map[reads.Kinds]bool
	// shapes holds a *plan for each object.Kind that has been met.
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

// plan is what is kept of a kind.
type plan struct {
	*shape
	derived reads.Set
}

func (in *Intake) shapeOf(kind object.Kind) *plan {
	known, found := in.shapes.Load(kind)
	if !found {
		paths := slices.DeleteFunc(in.reads.PathsOf(kind), func(path string) bool { return kind == object.Secret || strings.HasPrefix(path, reads.Derived+".") })
		compileOnce, _ := in.compiled.LoadOrStore(strings.Join(paths, "\n"), sync.OnceValue(func() *shape { return compile(paths) }))
		p := &plan{shape: compileOnce.(func() *shape)()}
		for _, read := range in.reads {
			if read.Derive != nil && read.Kinds.Match(kind) && (kind != object.Secret || read.Kinds == reads.KindsOf(kind)) && !slices.ContainsFunc(p.derived, func(other reads.Read) bool { return other.Paths[0] == read.Paths[0] }) {
				p.derived = append(p.derived, read)
			}
		}
		known, _ = in.shapes.LoadOrStore(kind, p)
	}
	return known.(*plan)
}

// keep returns the body of a whole object.
func (p *plan) keep(whole gjson.Result, mask func(string) string) string {
	body := p.prune(make([]byte, 0, 1024), whole, mask)
	var members []string
	for _, read := range p.derived {
		if value := read.Derive(whole); value != nil {
			members = append(members, fmt.Sprintf("%q:%s", reads.Split(read.Paths[0])[1], value))
		}
	}
	if len(members) > 0 {
		if body = body[:max(1, len(body))-1]; len(body) > 1 {
			body = append(body, ',')
		} else {
			body = append(body[:0], '{')
		}
		body = fmt.Appendf(body, "%q:{%s}}", reads.Derived, strings.Join(members, ","))
	}
	return string(body)
}
