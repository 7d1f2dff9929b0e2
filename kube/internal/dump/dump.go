// Package dump reads saved Kubernetes objects as the changes that a live cluster would have sent: the output of kubectl get
// and kubectl cluster-info dump, and must-gather trees, as files, folders, gzip, tar or zip.
//
//	d, err := dump.Read([]dump.Input{{Path: "must-gather.tar.gz"}}, false)
//
// One goroutine cuts the text into documents and list items, and every core decodes them, so no list is ever whole in memory.
package dump

import (
	"context"
	"io"
	"time"

	"github.com/holdup/holdup/model/object"
)

// Input is a file, a folder or an archive.
type Input struct {
	Path string
	// Reader, if set, is read in place of opening Path, which then only names it.
	Reader io.Reader
}

// Dump is what the inputs hold. It is safe for concurrent use.
type Dump struct {
	// At is the dump's own timestamp, or else the newest time at which anything in it was written. It is zero without either.
	At time.Time
	// Changes are one Discovery, a Coverage for each type, and a Put for each object.
	Changes []object.Change
	// Skipped counts the files that hold no objects, container logs and timestamps aside.
	Skipped int

	documents map[object.Key]packed
	logs      *logShelf
}

// Read reads the inputs as one cluster. With complete, what they lack is taken not to exist.
// A broken document becomes a blind spot. It is an error if an input is past a limit or cannot be opened, or if no object can be read.
func Read(inputs []Input, complete bool) (*Dump, error) {
	return read(inputs, complete, standardLimits)
}

// Document returns a terminating object whole, as scrubbed JSON.
func (d *Dump) Document(key object.Key) ([]byte, bool) {
	document, ok := d.documents[key]
	if !ok {
		return nil, false
	}
	return document.unpack(), true
}

// Log returns the end of a container's log, 1 MiB at most, with passwords hidden. Cut says that earlier lines are left out.
func (d *Dump) Log(pod object.Key, container string, previous bool) (text []byte, cut bool, ok bool) {
	if pod.Cluster != "" {
		return nil, false, false
	}
	return d.logs.get(logKey{pod.Namespace, pod.Name, container, previous})
}

// reading is the state of one call of Read. Decoders touch only limits, the refusal and the parts that they are handed.
type reading struct {
	limits limits
	// refuse ends the reading; refused returns the first cause.
	refuse  func(cause error)
	refused func() error

	decoders *decoders
	logs     *logShelf
	files    []*file
	spent    spending
	// buffer serves the cursor of one file after another.
	buffer []byte
}

func read(inputs []Input, complete bool, limits limits) (*Dump, error) {
	ctx, refuse := context.WithCancelCause(context.Background())
	defer refuse(nil)
	r := &reading{
		limits: limits, refuse: refuse, refused: func() error { return context.Cause(ctx) },
		logs: newLogShelf(limits), buffer: make([]byte, cursorBuffer),
	}
	r.decoders = startDecoders(r)
	for _, input := range inputs {
		if err := r.readInput(input); err != nil {
			refuse(err)
			break
		}
	}
	r.decoders.finish()
	if err := r.refused(); err != nil {
		return nil, err
	}
	return r.assemble(inputs, complete)
}
