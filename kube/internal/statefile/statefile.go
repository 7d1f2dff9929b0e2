// Package statefile writes the files that holdup keeps on this machine. Only the user can read them.
package statefile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// Fill writes a new file to disk, and closes it.
func Fill(file *os.File, text []byte) error {
	_, err := file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// Replace saves a value as JSON in one step, so that a kill leaves the old file or the new one.
func Replace[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "*.tmp")
	if err != nil {
		return err
	}
	if err = Fill(file, append(text, '\n')); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
