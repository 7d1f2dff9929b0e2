package write

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/kube/internal/statefile"
	"github.com/holdup/holdup/model/answer"
)

const (
	recordVersion = 1
	fixesFolder   = "fixes"
)

// Fix is a fix that can be undone. Each has a file of its own, which is written before the cluster is.
type Fix struct {
	ID      string     `json:"id"`
	At      time.Time  `json:"at"`
	Object  answer.Ref `json:"object"`
	Text    string     `json:"text"`
	Context string     `json:"context,omitempty"`
	Server  string     `json:"server"`
	// Flags are the words with which a command reaches the same cluster as the same user.
	Flags []string `json:"flags,omitempty"`
	// Temporary fixes are shown in the console's header, until they are Dismissed.
	Temporary bool `json:"temporary,omitempty"`
	Dismissed bool `json:"dismissed,omitempty"`

	record record
	path   string
}

type state string

const (
	// sent stays where holdup was killed, or the server did not answer.
	sent      state = "sent"
	confirmed state = "confirmed"
	undone    state = "undone"
)

type record struct {
	Version  int        `json:"version"`
	State    state      `json:"state"`
	Inverses []*inverse `json:"undo"`
	// ClusterUID is that of kube-system. It is empty where that could not be read, and in the first records of this version.
	ClusterUID string    `json:"clusterUID,omitempty"`
	Witnesses  []witness `json:"witnesses,omitempty"`
}

// stored is a fix as its file has it.
type stored struct {
	record
	*Fix
}

func newFix(p *Plan, requests []*request) *Fix {
	id := strings.ToLower(rand.Text()[:8])
	fix := &Fix{
		ID: id, At: time.Now().UTC(), Object: p.Object, Text: p.Text, Temporary: p.Temporary,
		Context: p.cluster.Context, Server: p.cluster.Client.Server(), Flags: p.cluster.Reach,
		record: record{Version: recordVersion, State: sent, ClusterUID: p.clusterUID, Witnesses: p.witnesses}, path: filepath.Join(p.cluster.StateDir, fixesFolder, id+".json"),
	}
	for _, r := range requests {
		fix.record.Inverses = append(fix.record.Inverses, r.inverse)
	}
	return fix
}

// Confirmed reports whether the write is known to have been made.
func (f *Fix) Confirmed() bool { return f.record.State != sent }

// Dismiss stops the reminder of a temporary fix. It can still be undone.
func (f *Fix) Dismiss() error {
	// Another holdup may have undone it in the meantime.
	current, err := readFix(f.path)
	if err != nil {
		return err
	}
	current.Dismissed = true
	return current.save()
}

func (f *Fix) save() error { return statefile.Replace(f.path, stored{f.record, f}) }

func readFix(path string) (*Fix, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content := stored{Fix: &Fix{path: path}}
	switch err := json.Unmarshal(text, &content); {
	case content.Version > recordVersion:
		return nil, fmt.Errorf("%s has format version %d; use a newer holdup", path, content.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case len(content.Inverses) == 0 || slices.ContainsFunc(content.Witnesses, func(w witness) bool { return w.Type == nil }) || slices.ContainsFunc(content.Inverses, func(i *inverse) bool { return i == nil || i.Type == nil || slices.Contains(i.Fields, nil) }):
		return nil, fmt.Errorf("%s is damaged: it does not say how to undo the fix", path)
	}
	content.Fix.record = content.record
	return content.Fix, nil
}

// FindFix reads one fix, whether it stands or not.
func FindFix(stateDir, id string) (*Fix, error) {
	fix, err := readFix(filepath.Join(stateDir, fixesFolder, fileName(id)+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no fix %q; undo with no ID lists them", id)
	}
	return fix, err
}

// Fixes returns the fixes that have not been undone, newest first, and an error for each file that it cannot read.
func Fixes(stateDir string) (fixes []*Fix, err error) {
	entries, err := os.ReadDir(filepath.Join(stateDir, fixesFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		fix, failure := readFix(filepath.Join(stateDir, fixesFolder, entry.Name()))
		if err = errors.Join(err, failure); fix != nil && fix.record.State != undone {
			fixes = append(fixes, fix)
		}
	}
	slices.SortFunc(fixes, func(a, b *Fix) int { return b.At.Compare(a.At) })
	return fixes, err
}
