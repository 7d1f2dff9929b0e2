package write

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
)

// kind is the audit events before and after a sort of write.
type kind struct{ intent, done string }

var (
	kindRelease = kind{"release", "released"}
	kindFix     = kind{"fix", "fixed"}
	kindUndo    = kind{"undo", "undone"}
)

// auditLog saves what is kept on disk of one plan, readable by the user alone.
type auditLog struct {
	plan                *Plan
	forced              bool
	backup, backupLacks string
	// fix is the record that is being made or undone.
	fix *Fix
}

const auditFile = "audit.log"

// AuditLine is one line of the audit log.
type AuditLine struct {
	At              time.Time  `json:"at"`
	Event           string     `json:"event"`
	User            string     `json:"user,omitempty"`
	Context         string     `json:"context,omitempty"`
	Flags           []string   `json:"flags,omitempty"`
	Server          string     `json:"server"`
	Object          answer.Ref `json:"object"`
	ResourceVersion string     `json:"resourceVersion"`
	Finalizer       string     `json:"finalizer,omitempty"`
	Step            string     `json:"step,omitempty"`
	ID              string     `json:"id,omitempty"`
	Forced          bool       `json:"forced"`
	Backup          string     `json:"backup"`
	Note            string     `json:"note,omitempty"`
	Error           string     `json:"error,omitempty"`
}

func (l *auditLog) before(requests []*request) error {
	if err := os.MkdirAll(l.plan.cluster.StateDir, 0o700); err != nil {
		return err
	}
	if err := l.saveBackup(requests); err != nil {
		return err
	}
	if l.fix = l.plan.undoes; l.fix == nil && requests[0].inverse != nil {
		l.fix = newFix(l.plan, requests)
	}
	if err := l.append(l.plan.kind.intent, "", nil); err != nil || l.fix == nil || l.plan.undoes != nil {
		return err
	}
	err := l.fix.save()
	if err != nil {
		_ = l.append("failed", "", err)
	}
	return err
}

// after is best effort: the write has happened, and what was saved before it is enough to undo it. It returns the fix
// if one stands or may stand.
func (l *auditLog) after(requests []*request, made int, note string, failure error) *Fix {
	event, unknown := l.plan.kind.done, errors.Is(failure, ErrUnknown)
	if unknown {
		event = "unknown"
	} else if failure != nil {
		event = "failed"
	}
	_ = l.append(event, note, failure)
	switch {
	case l.fix == nil:
		return nil
	case l.plan.undoes != nil:
		if failure == nil {
			l.fix.record.State = undone
			_ = l.fix.save()
		}
		return nil
	case made == 0 && !unknown:
		_ = os.Remove(l.fix.path)
		return nil
	}
	for _, r := range requests[:made] {
		if r.inverse.note(r.after); r.before == nil {
			r.inverse.UID = r.after.meta("uid")
		}
	}
	if !unknown {
		l.fix.record.State, l.fix.record.Inverses = confirmed, l.fix.record.Inverses[:made]
	}
	_ = l.fix.save()
	return l.fix
}

func (l *auditLog) append(event, note string, failure error) error {
	p := l.plan
	line := AuditLine{
		At: time.Now().UTC(), Event: event, Context: p.cluster.Context, Flags: p.cluster.Flags, Server: p.cluster.Client.Server(), Object: p.Object,
		ResourceVersion: p.Version, Finalizer: p.Finalizer, Step: p.Text, Forced: l.forced, Backup: l.backup, Note: model.Redact(note),
	}
	if account, err := user.Current(); err == nil {
		line.User = account.Username
	}
	if l.fix != nil {
		line.ID = l.fix.ID
	}
	if failure != nil {
		line.Error = model.Redact(failure.Error())
	}
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return appendLine(filepath.Join(p.cluster.StateDir, auditFile), text)
}

// appending lets one write at a time look at the end of the log.
var appending sync.Mutex

// appendLine begins a new line where a full disk has left half of one, and takes back a half of its own.
func appendLine(path string, line []byte) error {
	appending.Lock()
	defer appending.Unlock()
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	size, _ := file.Seek(0, io.SeekEnd)
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, size-1); last[0] != '\n' {
		line = slices.Insert(line, 0, '\n')
	}
	written, err := file.Write(append(line, '\n'))
	if end, _ := file.Seek(0, io.SeekEnd); err != nil && end == size+int64(written) {
		_ = file.Truncate(size)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// fileName keeps a name from the cluster from being a path, or too long for one.
func fileName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	return safe[:min(len(safe), 100)]
}

// Outcomes returns how each write to a server has ended, oldest first. One whose end was never written is "unknown".
func Outcomes(stateDir, server string) (outcomes []AuditLine, err error) {
	text, err := os.ReadFile(filepath.Join(stateDir, auditFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	begun := map[answer.Ref]int{}
	for each := range bytes.Lines(text) {
		var line AuditLine
		// A full disk may have left half a line.
		if json.Unmarshal(each, &line) != nil || line.Server != server {
			continue
		}
		if slices.Contains([]string{kindRelease.intent, kindFix.intent, kindUndo.intent}, line.Event) {
			line.Event, begun[line.Object] = "unknown", len(outcomes)
		} else if at, ok := begun[line.Object]; ok {
			outcomes[at] = line
			delete(begun, line.Object)
			continue
		}
		outcomes = append(outcomes, line)
	}
	return outcomes, err
}
