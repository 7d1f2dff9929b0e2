// Package intake trims objects as they enter, to what the rules declare that they read.
package intake

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/memo"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

// Intake trims to one set of declarations. It is safe for concurrent use.
type Intake struct {
	reads reads.Set
	mask  func(string) string
	// maskAndIntern is for the values of labels and annotations.
	maskAndIntern func(string) string
	annotations   []string
	watched       map[reads.Kinds]bool
	// patterns are the declared kinds that stand for several, and named those that stand for one.
	patterns []reads.Kinds
	named    map[reads.Kinds]bool
	// byKind holds a func() *plan for each object.Kind that has been met.
	byKind sync.Map
	// byDeclarations holds the same by the declared kinds that match, which most custom kinds share.
	byDeclarations sync.Map
}

// New returns an intake that keeps what is declared. Every text that it keeps passes through mask.
func New(declared reads.Set, mask func(string) string) *Intake {
	in := &Intake{reads: declared, mask: mask, watched: map[reads.Kinds]bool{}, named: map[reads.Kinds]bool{}}
	in.maskAndIntern = memo.Of(func(text string) string { return unique.Make(mask(text)).Value() })
	for _, read := range declared {
		if !read.Kinds.IsPattern() {
			in.named[read.Kinds] = true
		} else if !slices.Contains(in.patterns, read.Kinds) {
			in.patterns = append(in.patterns, read.Kinds)
		}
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
func (in *Intake) Prepare() { in.planOf(object.Kind{Group: "example.com", Name: "Example"}) }

// plan is what is kept of a kind.
type plan struct {
	*shape
	derived reads.Set
}

func (in *Intake) planOf(kind object.Kind) *plan {
	known, found := in.byKind.Load(kind)
	if !found {
		matching := slices.DeleteFunc(slices.Clone(in.patterns), func(pattern reads.Kinds) bool { return !pattern.Match(kind) })
		if own := reads.KindsOf(kind); in.named[own] || kind == object.Secret {
			matching = append(matching, own)
		}
		known, _ = in.byDeclarations.LoadOrStore(fmt.Sprintf("%q", matching), sync.OnceValue(func() *plan { return in.newPlan(kind) }))
		in.byKind.Store(kind, known)
	}
	return known.(func() *plan)()
}

func (in *Intake) newPlan(kind object.Kind) *plan {
	paths := slices.DeleteFunc(in.reads.PathsOf(kind), func(path string) bool { return kind == object.Secret || strings.HasPrefix(path, reads.Derived+".") })
	p := &plan{shape: compile(paths)}
	for _, read := range in.reads {
		if read.Derive != nil && read.Kinds.Match(kind) && (kind != object.Secret || read.Kinds == reads.KindsOf(kind)) && !slices.ContainsFunc(p.derived, func(other reads.Read) bool { return other.Paths[0] == read.Paths[0] }) {
			p.derived = append(p.derived, read)
		}
	}
	return p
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
