package dump

import (
	"runtime"
	"sync"
)

// part is one document or list item, and what came of it. Whoever holds its job may write to it.
type part struct {
	file *file
	line int
	gap  gap
	// list is set for an item.
	list *list

	found []found
	flaws []flaw
	// untyped is the JSON of an item that waits for its list's kind, which may follow the items.
	untyped packed
}

// gap is the lines of items that were cut out of a document.
type gap struct{ after, lines int }

// fileLine turns a line of the part's text, counted from one, into a line of the file.
func (p *part) fileLine(line int) int {
	if line > p.gap.after {
		line += p.gap.lines
	}
	return p.line + line - 1
}

// list is a list's own type. Decoders must not read it before the splitter is done.
type list struct{ typeMeta }

// flaw is why something could not be read.
type flaw struct {
	line  int
	cause string
	// telling flaws show that the file was meant to hold objects, even if it yields none.
	telling bool
}

type syntax int

const (
	uncheckedJSON syntax = iota
	checkedJSON
	yamlWhole
	// yamlEntry is a sequence of one entry.
	yamlEntry
)

// job is the text of a part.
type job struct {
	part   *part
	text   string
	syntax syntax
	// implied is the type of an item that names none, where its list has told already.
	implied typeMeta
	// last is set when nothing more will be learned of the list.
	last bool
}

// decoders work off jobs on every core.
type decoders struct {
	*reading
	jobs    chan job
	pending sync.WaitGroup
}

const (
	// queuedJobs bounds the text that is in memory at once.
	queuedJobs = 32
	// maxDecoders is more than one splitter keeps busy.
	maxDecoders = 8
)

func startDecoders(r *reading) *decoders {
	d := &decoders{reading: r, jobs: make(chan job, queuedJobs)}
	for range min(runtime.GOMAXPROCS(0), maxDecoders) {
		go func() {
			for j := range d.jobs {
				if r.refused() == nil {
					r.decode(j)
				}
				d.pending.Done()
			}
		}()
	}
	return d
}

func (d *decoders) submit(j job) {
	d.pending.Add(1)
	d.jobs <- j
}

// finish decodes the items that waited for their list's kind, and ends the goroutines.
func (d *decoders) finish() {
	d.pending.Wait()
	for _, f := range d.files {
		for _, p := range f.parts {
			if p.untyped != nil && d.refused() == nil {
				text := string(p.untyped.unpack())
				p.untyped = nil
				d.submit(job{part: p, text: text, syntax: checkedJSON, implied: p.list.ofItems(), last: true})
			}
		}
	}
	d.pending.Wait()
	close(d.jobs)
}
