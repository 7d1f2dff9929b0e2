package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// A recording is held in memory so that it can be wound back. These limits are far above a day of a busy cluster.
const (
	maxLine  = 16 << 20
	maxBytes = 4 << 30
)

// Recording is a recording, or a dump as a recording of one moment.
type Recording struct {
	Header
	// Changes are in the order of their times, and none is earlier than Start.
	Changes    []object.Change
	Start, End time.Time
	// First is how many changes make up the state at Start.
	First int
}

// Detect reports whether text begins as a recording does.
func Detect(start []byte) bool {
	first, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	return gjson.GetBytes(first, "format").Str == formatName
}

type reader struct {
	Recording
	types map[object.Key]*object.Type
	ended bool
}

// Read reads a recording. One that was cut off opens up to its last whole change, and says so in a blind spot.
func Read(text io.Reader) (*Recording, error) {
	r := reader{types: map[object.Key]*object.Type{}}
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxLine)
	var broken error
	for number, size := 1, 0; scanner.Scan(); number++ {
		row := bytes.Trim(scanner.Bytes(), " \t\r\x00")
		if size += len(row) + 1; size > maxBytes {
			return nil, fmt.Errorf("the recording is larger than %d GiB", maxBytes>>30)
		}
		if len(row) == 0 {
			continue
		}
		if broken != nil { // only the last line may be unfinished
			return nil, broken
		}
		if r.Version == 0 {
			if err := r.readHeader(row); err != nil {
				return nil, err
			}
		} else if err := r.take(row); err != nil {
			broken = fmt.Errorf("line %d of the recording is damaged: %w", number, err)
		}
	}
	if err := scanner.Err(); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("cannot read the recording, whose lines may have up to %d MiB: %w", maxLine>>20, err)
	}
	return r.finish()
}

func (r *reader) readHeader(row []byte) error {
	switch err := json.Unmarshal(row, &r.Header); {
	case err != nil:
		return fmt.Errorf("the recording's first line is damaged: %w", err)
	case r.Version < 1 || r.Version > latestVersion:
		return fmt.Errorf("the recording has format version %d, and this holdup reads up to version %d; use a newer holdup", r.Version, latestVersion)
	case r.KeptFields() == nil:
		return errors.New("the recording's first line is damaged: it does not say which fields were kept")
	}
	return nil
}

func (r *reader) take(row []byte) error {
	var l line
	if err := json.Unmarshal(row, &l); err != nil {
		return err
	}
	// Streams are written as they come, and the server's clock may be corrected, so times can step back a little.
	if l.At.After(r.End) {
		r.End = l.At
	}
	change := object.Change{At: r.End, Listed: l.Listed, Coverage: l.Coverage, Discovery: l.Discovery, Reading: l.Reading}
	if l.Discovery != nil {
		if slices.Contains(l.Discovery.Types, nil) {
			return errors.New("it has an empty kind")
		}
		for _, t := range l.Discovery.Types {
			t.Cluster = l.Discovery.Cluster
			r.types[object.Key{Cluster: t.Cluster, Kind: t.Kind}] = t
		}
	}
	for _, slot := range []struct {
		from *stored
		to   **object.Object
	}{{l.Put, &change.Put}, {l.Fetched, &change.Fetched}, {l.Gone, &change.Gone}} {
		if slot.from == nil {
			continue
		}
		t := r.types[object.Key{Cluster: slot.from.Cluster, Kind: slot.from.Kind}]
		if t == nil || slot.from.Object == nil {
			return errors.New("it has an object of no known kind")
		}
		if body := slot.from.Body; body != nil { // an earlier release hid fewer secrets
			slot.from.Body = object.NewBody(string(model.RedactJSON([]byte(body.JSON()))), body.ResourceVersion)
		}
		slot.from.Type, *slot.to = t, slot.from.Object
	}
	switch l.Mark {
	case ready:
		r.Start, r.First = r.End, len(r.Changes)
	case end:
		r.ended = true
	default:
		r.Changes = append(r.Changes, change)
	}
	return nil
}

// firstLoaded stands in for a missing ready mark. It counts the changes up to the end of the first lists, or all of them.
func firstLoaded(changes []object.Change) int {
	var waiting map[object.Scope]bool
	for i, change := range changes {
		if d := change.Discovery; d != nil && d.Cluster == "" && waiting == nil {
			waiting = map[object.Scope]bool{}
			for _, t := range d.Types {
				waiting[object.Scope{Key: object.Key{Kind: t.Kind}}] = true
			}
		} else if c := change.Coverage; c != nil && c.State != object.Loading && waiting[c.Scope] {
			if delete(waiting, c.Scope); len(waiting) == 0 {
				return i + 1
			}
		}
	}
	return len(changes)
}

func (r *reader) finish() (*Recording, error) {
	if !slices.ContainsFunc(r.Changes, func(c object.Change) bool { return c.Discovery != nil && c.Discovery.Cluster == "" }) {
		return nil, errors.New("the recording was cut off before it held anything")
	}
	if r.First == 0 {
		r.First = firstLoaded(r.Changes)
		if r.Start = r.Changes[r.First-1].At; r.First == len(r.Changes) {
			r.Start = r.End
		}
	}
	kept := r.KeptFields()
	for _, change := range r.Changes {
		if change.Discovery != nil {
			change.Discovery.Origin, change.Discovery.Until, change.Discovery.Kept = object.Recording, r.End, kept
		}
	}
	if !r.ended {
		r.Changes = slices.Insert(r.Changes, r.First, object.Change{At: r.Start, Coverage: &object.Coverage{
			State: object.Unreadable, Reason: object.CutOff,
			Message: "the recording was cut off; it is whole up to " + r.End.UTC().Format(time.RFC3339),
		}})
		r.First++
	}
	return &r.Recording, nil
}
