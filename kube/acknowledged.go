package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/holdup/holdup/kube/internal/statefile"
)

const (
	acknowledgedVersion = 1
	acknowledgedFile    = "acknowledged.json"
)

// Acknowledgement says that someone knows of a cause. It is bound to objects, so it holds in their cluster alone, whatever address leads there.
type Acknowledgement struct {
	Title string `json:"title"`
	// Objects has the UID of each that the cause affected.
	Objects []string `json:"objects"`
	// At is on the cluster's clock. Until is on this machine's.
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
}

type acknowledgements struct {
	Version int               `json:"version"`
	Causes  []Acknowledgement `json:"causes"`
}

// Acknowledged returns those that have not expired.
func Acknowledged(stateDir string) ([]Acknowledgement, error) {
	path := filepath.Join(stateDir, acknowledgedFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var content acknowledgements
	switch err := json.NewDecoder(Text(file)).Decode(&content); {
	case content.Version > acknowledgedVersion:
		return nil, fmt.Errorf("%s has format version %d; use a newer holdup", path, content.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return slices.DeleteFunc(content.Causes, func(a Acknowledgement) bool { return a.Until.Before(time.Now()) }), nil
}

// ChangeAcknowledged reads the file again first, since other consoles write it too. It leaves one that it cannot read as it is.
func ChangeAcknowledged(stateDir string, change func([]Acknowledgement) []Acknowledgement) ([]Acknowledgement, error) {
	all, err := Acknowledged(stateDir)
	if err != nil {
		return nil, err
	}
	all = change(all)
	return all, statefile.Replace(filepath.Join(stateDir, acknowledgedFile), acknowledgements{acknowledgedVersion, all})
}
