package recording

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/holdup/holdup/model/object"
)

// Writer writes a recording. Each batch reaches the file at once, so that a kill loses next to nothing.
type Writer struct {
	mu      sync.Mutex
	buffer  *bufio.Writer
	encoder *json.Encoder
	closed  bool
}

// NewWriter writes the header.
func NewWriter(to io.Writer, header Header) (*Writer, error) {
	buffer := bufio.NewWriterSize(to, 64<<10)
	w := &Writer{buffer: buffer, encoder: json.NewEncoder(buffer)}
	header.Format, header.Version = formatName, cmp.Or(header.Version, latestVersion)
	if err := w.encoder.Encode(header); err != nil {
		return nil, err
	}
	return w, buffer.Flush()
}

// Write adds changes.
func (w *Writer) Write(changes []object.Change) error {
	lines := make([]line, 0, len(changes))
	for _, c := range changes {
		if c.Expired == nil { // a recording cannot read again
			lines = append(lines, line{At: c.At, Listed: c.Listed, Put: store(c.Put), Fetched: store(c.Fetched), Gone: store(c.Gone), Coverage: c.Coverage, Discovery: c.Discovery, Reading: c.Reading})
		}
	}
	return w.write(lines...)
}

// Ready marks the first complete state.
func (w *Writer) Ready(at time.Time) error { return w.write(line{At: at, Mark: ready}) }

// End closes the recording. Later changes are dropped.
func (w *Writer) End(at time.Time) error { return w.write(line{At: at, Mark: end}) }

func (w *Writer) write(lines ...line) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range lines {
		if w.closed {
			break
		}
		l.At, w.closed = l.At.UTC().Truncate(time.Millisecond), l.Mark == end
		if err := w.encoder.Encode(l); err != nil {
			return err
		}
	}
	return w.buffer.Flush()
}
