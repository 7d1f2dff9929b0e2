// Package recording writes, reads and plays recordings. docs/dumps-and-recordings.md describes the format.
package recording

import (
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

const (
	formatName = "holdup-recording"
	// Version 2 adds Header.Kept. A reader of version 1 would take a field that was not kept for one that is not set.
	latestVersion = 2
)

// Header is the first line.
type Header struct {
	Format    string            `json:"format"`
	Version   int               `json:"version"`
	Context   string            `json:"context,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Targets   map[string]string `json:"targets,omitempty"`
	// Kept is nil in version 1.
	Kept *object.Kept `json:"kept,omitempty"`
}

// KeptFields says what the recording holds of each object.
func (h *Header) KeptFields() *object.Kept {
	if h.Version == 1 {
		return model.KeptByVersion1()
	}
	return h.Kept
}

// line is every later one: a time and one thing that happened.
type line struct {
	At        time.Time         `json:"at"`
	Listed    bool              `json:"listed,omitempty"`
	Put       *stored           `json:"put,omitempty"`
	Fetched   *stored           `json:"fetched,omitempty"`
	Gone      *stored           `json:"gone,omitempty"`
	Coverage  *object.Coverage  `json:"coverage,omitempty"`
	Discovery *object.Discovery `json:"discovery,omitempty"`
	Reading   *object.Reading   `json:"reading,omitempty"`
	Mark      mark              `json:"mark,omitempty"`
}

type mark string

const (
	// ready follows the first complete state, and end closes a recording that was not cut off.
	ready mark = "ready"
	end   mark = "end"
)

type stored struct {
	Cluster string `json:"cluster,omitempty"`
	object.Kind
	*object.Object
}

func store(o *object.Object) *stored {
	if o == nil {
		return nil
	}
	return &stored{o.Type.Cluster, o.Type.Kind, o}
}
