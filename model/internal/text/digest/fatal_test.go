package digest

import (
	"slices"
	"strings"
	"testing"
)

func TestFatal(t *testing.T) {
	const (
		lockError = "level=error msg=\"Error retrieving lease lock\" error=timeout\n"
		noRenewal = "level=info msg=\"Failed to renew lease\"\n"
		elected   = "level=info msg=\"Successfully acquired lease\"\n"
		listError = "E0102 03:04:05.000001 1 r.go:1] failed to list widgets: forbidden\n"
		stopping  = "level=info msg=\"Stopping workers\"\n"
		mainError = "level=error msg=\"giving up\" error=\"bad port\"\n"
	)
	for _, c := range []struct {
		name, log string
		lines     []int
	}{
		{"lost election under usage", lockError + listError + lockError + noRenewal + "Error: leader election lost\n" + stopping + usage + mainError, []int{5, 3, 4}},
		{"lost election as a bare line", lockError + elected + retried + noRenewal + "leader election lost", []int{5, 4}},
		{"lost election from the manager", noRenewal + `level=error msg="problem running manager" error="leader election lost"`, []int{2, 1}},
		{"tail that shows only flags and the last error", flags + mainError, []int{3}},
		{"bad flag", "flag provided but not defined: -x\n" + usage, []int{1}},
		{"cobra without usage", working + "Error: no config\n" + stopping, []int{2}},
		{"bare last line", listError + retried + "failed to wait for caches to sync\n\n", []int{3, 1}},
		{"set-up error", "2030-01-02T03:04:05Z\tERROR\tsetup\tno certificate", []int{1}},
		{"panic", listError + "panic: boom [recovered]\n\tpanic: boom\n\n" + trace, []int{2, 4}},
		{"runtime failure", working + "fatal error: concurrent map writes\n" + trace, []int{2, 3}},
		{"klog fatal", listError + "F0102 03:04:06.000001 1 m.go:1] cannot go on", []int{2, 1}},

		{"healthy", working + working, nil},
		{"reconcile errors", working + retried + listError + retried, nil},
		{"help text alone", usage, nil},
		{"flags alone", flags, nil},
		{"start-up flag with grim words", `level=error msg="FLAG: --on=leader election lost"`, nil},
		{"recovered panic", "E0102 03:04:05.000001 1 r.go:1] Observed a panic: boom\n" + trace, nil},
		{"lease trouble that passed", lockError + working, nil},
		{"orderly stop", stopping + `level=error msg="error received after stop sequence was engaged" error="leader election lost"`, nil},
		{"error of a child process", "Error: no such chart\n" + working, nil},
		{"harmless bare last line", working + "listening on :8080", nil},
		{"log of bare lines", "syncing\nsync failed, will retry", nil},
		{"cut last line", working + `{"level":"error","msg":"fail`, nil},
		{"long ago", "leader election lost\n" + strings.Repeat(working, 2*lastWords), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			fatal := Read(split(c.log), Subject{}, false).Fatal
			var got []int
			for _, entry := range fatal {
				got = append(got, entry.Line)
			}
			if !slices.Equal(got, c.lines) {
				t.Errorf("got lines %v, want %v: %q", got, c.lines, texts(fatal))
			}
		})
	}
}
