package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// binary is the path of the holdup under test.
var binary string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them than there are cores may run at once. The command line still overrides this.
	if err := errors.Join(flag.Set("test.parallel", "6"), runSuite(m)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runSuite(m *testing.M) error {
	folder, err := os.MkdirTemp("", "holdup-e2e-")
	if err != nil {
		return err
	}
	binary = filepath.Join(folder, "holdup")
	if err = build(); err == nil {
		m.Run()
	}
	return errors.Join(err, os.RemoveAll(folder))
}

func build() error {
	info, _ := debug.ReadBuildInfo()
	race := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	output, err := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-o", binary, "..").CombinedOutput()
	if err != nil {
		return fmt.Errorf("build holdup: %w\n%s", err, output)
	}
	return nil
}
