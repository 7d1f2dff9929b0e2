package write

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/holdup/holdup/kube/internal/statefile"
	"github.com/holdup/holdup/model"
)

// backupOf returns the objects as they are before the requests, as YAML, and says what that lacks.
func backupOf(requests []*request) (text, lacks string, err error) {
	var documents, omitted []string
	for _, r := range requests {
		if r.before == nil {
			continue
		}
		saved, paths, err := model.Backup(r.Type.Kind, encode(r.before))
		if err != nil {
			return "", "", err
		}
		document, err := yaml.JSONToYAML(saved)
		if err != nil {
			return "", "", err
		}
		documents, omitted = append(documents, string(document)), append(omitted, paths...)
	}
	if text = strings.Join(documents, "---\n"); len(omitted) > 0 {
		// A key may hold a line break, which would end the comment.
		lacks = strings.Join(strings.Fields(strings.Join(omitted, ", ")), " ")
		text = "# INCOMPLETE: holdup saves no secrets. Add these before you apply this file: " + lacks + "\n" + text
	}
	return text, lacks, nil
}

func (l *auditLog) saveBackup(requests []*request) error {
	text, lacks, err := backupOf(requests)
	if err != nil || text == "" {
		return err
	}
	folder, ref := filepath.Join(l.plan.cluster.StateDir, "backups"), l.plan.Object
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(folder, time.Now().UTC().Format("20060102T150405Z")+"-"+fileName(ref.Kind+"-"+ref.Name)+"-*.yaml")
	if err != nil {
		return err
	}
	if err := statefile.Fill(file, []byte(text)); err != nil {
		return errors.Join(err, os.Remove(file.Name())) // half a backup would pass for a whole one
	}
	l.backup, l.backupLacks = file.Name(), lacks
	return nil
}
