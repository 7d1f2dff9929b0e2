package kube

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/holdup/holdup/kube/internal/recording"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// storedV1 is never edited: every release has to open it.
func storedV1(tb testing.TB) string {
	tb.Helper()
	content, err := os.ReadFile("testdata/v1.holdup")
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

func piped(content string) (*Replay, error) {
	return OpenFiles([]string{"-"}, FileOptions{Stdin: strings.NewReader(content)})
}

// viewer applies a replay's batches one at a time.
type viewer struct {
	*Replay
	model   *model.Model
	batches chan []object.Change
}

func view(ctx context.Context, replay *Replay) viewer {
	v := viewer{replay, model.New(model.Settings{}), make(chan []object.Change, 1)}
	go replay.Run(ctx, func(changes []object.Change) { v.batches <- changes })
	return v
}

// next sums up the diagnosis after the next batch.
func (v viewer) next() string {
	for _, change := range <-v.batches {
		v.model.Apply(change)
	}
	d := v.model.Diagnose(answer.Question{Deletions: true}, v.Now())
	words := []string{d.ObservedAt.Format(time.TimeOnly)}
	for _, item := range d.Deletions {
		words = append(words, string(item.Causes[0].Code))
	}
	for _, spot := range d.BlindSpots {
		words = append(words, string(spot.Reason))
	}
	return strings.Join(words, " ")
}

func TestTimeMachine(t *testing.T) {
	replay, err := piped(storedV1(t))
	if err != nil {
		t.Fatal(err)
	}
	if about := replay.About(); about.Context != "prod" || about.Namespace != "shop" || about.Targets["garden"] != "shoot" {
		t.Errorf("got %+v", about)
	}
	v := view(t.Context(), replay)
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() {}, "12:00:40 DiscoveryFailed"},
		{func() { v.Set(time.Time{}, 1, true) }, "12:00:00 KubeletNotConfirming DiscoveryFailed"},
		{v.Step, "12:00:10 NodeUnreachable DiscoveryFailed"},
		{v.Step, "12:00:20 NodeUnreachable Unreachable DiscoveryFailed"},
		{v.Step, "12:00:30 DiscoveryFailed"},
		{func() { v.Set(v.Now(), 1000, false) }, ""},
	} {
		if step.do(); step.want == "" {
			for !strings.HasPrefix(v.next(), "12:00:40") {
				continue
			}
		} else if got := v.next(); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
	if p := v.Playback(); !p.Paused || !p.At.Equal(p.End) {
		t.Errorf("it has not stopped at the end: %+v", p)
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	stored := storedV1(t)
	rec, err := recording.Read(strings.NewReader(stored))
	if err != nil {
		t.Fatal(err)
	}
	var again strings.Builder
	w, _ := recording.NewWriter(&again, rec.Header)
	_, _, _, _ = w.Write(rec.Changes[:rec.First]), w.Ready(rec.Start), w.Write(rec.Changes[rec.First:]), w.End(rec.End)
	if again.String() != stored {
		t.Errorf("written again, it is\n%s", &again)
	}
}

func TestRecordingAsPeopleSaveIt(t *testing.T) {
	windows := strings.ReplaceAll(storedV1(t), "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(windows))
	_ = zipper.Close()
	for name, content := range map[string]string{"BOM": "\ufeff" + windows, "UTF-16": utf16, "gzip": zipped.String(), "blank lines": "\n" + windows + "\n\n",
		"sorted keys": strings.Replace(windows, `"format":"holdup-recording","version":1,"context":"prod"`, `"context": "prod", "format": "holdup-recording", "version": 1`, 1),
	} {
		if replay, err := piped(content); err != nil || view(t.Context(), replay).next() != "12:00:40 DiscoveryFailed" {
			t.Errorf("%s does not give the same result: %v", name, err)
		}
	}
}

func TestACutOffRecordingOpensAndSaysSo(t *testing.T) {
	stored := storedV1(t)
	rapid.Check(t, func(r *rapid.T) {
		cut := stored[:rapid.IntRange(strings.Index(stored, `{"at":"2030-01-01T12:00:10Z"`), len(stored)-2).Draw(r, "length")]
		whole := cut[:strings.LastIndex(cut+"\n", "}\n")]
		if !strings.HasPrefix(stored[len(whole):], "}\n") {
			whole = cut[:strings.LastIndex(cut, "\n")]
		}
		last := whole[strings.LastIndex(whole, `{"at":"`)+len(`{"at":"2030-01-01T`):][:len(time.TimeOnly)]
		replay, err := piped(cut)
		if err != nil {
			r.Fatal(err)
		}
		if got := view(t.Context(), replay).next(); !strings.HasPrefix(got, last) || !strings.Contains(got, "CutOff") {
			r.Fatalf("got %q, want it to end at %s", got, last)
		}
	})
}

func TestBadRecordingsAreNamed(t *testing.T) {
	stored := storedV1(t)
	for want, content := range map[string]string{
		"version 3":               strings.Replace(stored, `"version":1`, `"version":3`, 1),
		"which fields were kept":  strings.Replace(stored, `"version":1`, `"version":2`, 1),
		"line 5":                  strings.Replace(stored, `"coverage":{`, `"coverage":{{`, 1),
		"before it held anything": stored[:150],
		"16 MiB":                  stored + strings.Repeat("x", 17<<20),
	} {
		if _, err := piped(content); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecordKeepsAFileUnlessAsked(t *testing.T) {
	replay, _ := piped(storedV1(t))
	path := filepath.Join(t.TempDir(), "night.holdup")
	_ = os.WriteFile(path, []byte("precious"), 0o600)
	_, err := Record(replay, path, false)
	if content, _ := os.ReadFile(path); err == nil || string(content) != "precious" {
		t.Errorf("got %v, and the file holds %q", err, content)
	}
}

func FuzzRecording(f *testing.F) {
	f.Add(storedV1(f))
	f.Fuzz(func(t *testing.T, content string) {
		rec, err := recording.Read(strings.NewReader(content))
		if err != nil {
			return
		}
		if got := view(t.Context(), play(rec, "", false)).next(); strings.Contains(got, string(object.RuleFailed)) {
			t.Errorf("a rule panicked: %s", got)
		}
	})
}

// The causes are those that the release gave which made the recording. Neither file is ever edited.
func TestVersion2GivesItsEarlierAnswers(t *testing.T) {
	want, err := os.ReadFile("testdata/v2.causes")
	replay, failure := OpenFiles([]string{"testdata/v2.holdup.gz"}, FileOptions{})
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	v := view(t.Context(), replay)
	v.next()
	d := v.model.Diagnose(answer.Question{Deletions: true, Problems: true, OlderThan: time.Minute}, v.Now())
	var got []string
	for _, item := range append(d.Deletions, d.Problems...) {
		for _, cause := range item.Causes {
			got = append(got, fmt.Sprintf("%s: %s %s\n", item.Object, cause.Code, cause.Object))
		}
	}
	for line := range strings.Lines(string(want)) {
		if !slices.Contains(got, line) {
			t.Errorf("it no longer says %s", line)
		}
	}
	if at := slices.IndexFunc(d.BlindSpots, func(spot answer.BlindSpot) bool { return spot.Reason == object.NotKept }); at >= 0 {
		t.Errorf("a rule requires what the recording lacks: %+v", d.BlindSpots[at])
	}
}
