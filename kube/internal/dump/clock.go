package dump

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/object"
)

// writtenFields are the times, beyond metadata and conditions, that say when something happened and never when it is due.
var writtenFields = map[object.Kind][]string{
	object.Event: {"eventTime", "firstTimestamp", "lastTimestamp", "deprecatedLastTimestamp", "series.lastObservedTime"},
	object.Lease: {"spec.acquireTime", "spec.renewTime"},
}

// lastWritten is the newest time at which the object shows that it was written.
func lastWritten(o *object.Object, document gjson.Result, m members) time.Time {
	newest := o.Created
	if o.Deletion != nil {
		newest = latest(newest, o.Deletion.Requested)
	}
	consider := func(value gjson.Result) {
		if value.Type != gjson.String {
			return
		}
		if at, err := time.Parse(time.RFC3339, value.Str); err == nil {
			newest = latest(newest, at)
		}
	}
	m.metadata.Get("managedFields").ForEach(func(_, entry gjson.Result) bool {
		consider(entry.Get("time"))
		return true
	})
	m.status.Get("conditions").ForEach(func(_, condition gjson.Result) bool {
		condition.ForEach(func(name, value gjson.Result) bool {
			switch name.Str {
			case "lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime", "lastProbeTime":
				consider(value)
			}
			return true
		})
		return true
	})
	for _, path := range writtenFields[o.Type.Kind] {
		consider(document.Get(path))
	}
	return newest
}

// capturedTime reads the comment "# captured RFC3339" above a document. It is zero for any other line.
func capturedTime(line []byte) time.Time {
	words := strings.Fields(string(line))
	if len(words) < 3 || words[0] != "#" || words[1] != "captured" {
		return time.Time{}
	}
	at, _ := time.Parse(time.RFC3339, words[2])
	return at
}

// gatherTime reads must-gather's timestamp file: a line for the start and one for the end, as Go prints a time.
func gatherTime(text []byte) (newest time.Time) {
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		stamp := strings.Join(words[:min(len(words), 3)], " ")
		for _, layout := range []string{time.DateTime + " -0700", time.RFC3339} {
			if at, err := time.Parse(layout, stamp); err == nil {
				newest = latest(newest, at)
			}
		}
	}
	return newest
}

// clock is the time of the newest file. What a file holds dates it only if neither it nor its tree has a timestamp.
func clock(files []*file) (newest time.Time) {
	for _, f := range files {
		stamped := latest(f.captured, f.tree.stamped)
		newest = latest(newest, stamped)
		if !stamped.IsZero() {
			continue
		}
		for _, p := range f.parts {
			for _, o := range p.found {
				newest = latest(newest, o.written)
			}
		}
	}
	return newest.UTC()
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
