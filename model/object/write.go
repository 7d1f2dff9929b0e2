package object

import (
	"encoding/json"
	"strings"
	"time"
	"unique"
)

// Write is what one entry of managedFields tells: who last wrote some fields, and when. It holds no values.
// Thousands of objects have the same writers, which are shared, so that a Write takes 16 bytes.
type Write struct {
	// unix is zero where the entry has no time, as after a write to the scale subresource.
	unix   int64
	writer unique.Handle[writer]
}

type writer struct {
	by      string
	role    WriteRole
	fields  string
	applied bool
}

// WriteRole says what a Write did to its object.
type WriteRole string

// The roles of a Write.
const (
	Creation     WriteRole = "creation"
	Edit         WriteRole = "edit"
	Scaling      WriteRole = "scaling"
	StatusReport WriteRole = "status"
)

// NewWrite returns a Write. No field path may hold a line break.
func NewWrite(at time.Time, by string, role WriteRole, fields []string) Write {
	w := Write{writer: unique.Make(writer{by: by, role: role, fields: strings.Join(fields, "\n")})}
	if !at.IsZero() {
		w.unix = at.Unix()
	}
	return w
}

// AsApplied returns the Write as one of server-side apply.
func (w Write) AsApplied() Write {
	applied := w.writer.Value()
	applied.applied = true
	return Write{w.unix, unique.Make(applied)}
}

// Applied reports whether the manager uses server-side apply, and so meets a conflict where another has changed its fields.
func (w Write) Applied() bool { return w.writer.Value().applied }

// At is the time of the manager's last write, or zero.
func (w Write) At() time.Time {
	if w.unix == 0 {
		return time.Time{}
	}
	return time.Unix(w.unix, 0).UTC()
}

// By is the field manager.
func (w Write) By() string { return w.writer.Value().by }

// Role says what the write did.
func (w Write) Role() WriteRole { return w.writer.Value().role }

// Fields are the paths that the manager owns, of which its last write changed one or more. Where it owns many, a path
// stands for all beneath it. For a StatusReport they are the types of its conditions, if another manager writes status too.
func (w Write) Fields() []string {
	return strings.FieldsFunc(w.writer.Value().fields, func(r rune) bool { return r == '\n' })
}

type storedWrite struct {
	At      time.Time `json:"at,omitzero"`
	By      string    `json:"by"`
	Role    WriteRole `json:"role"`
	Fields  []string  `json:"fields,omitempty"`
	Applied bool      `json:"applied,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (w Write) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedWrite{w.At(), w.By(), w.Role(), w.Fields(), w.Applied()})
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *Write) UnmarshalJSON(data []byte) error {
	var stored storedWrite
	err := json.Unmarshal(data, &stored)
	if *w = NewWrite(stored.At, stored.By, stored.Role, stored.Fields); stored.Applied {
		*w = w.AsApplied()
	}
	return err
}
