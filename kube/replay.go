package kube

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/holdup/holdup/kube/internal/dump"
	"github.com/holdup/holdup/kube/internal/recording"
	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Replay is a Source that plays a recording, or holds the one moment of a dump. It starts paused at the end.
type Replay struct {
	player *recording.Player
	dump   *dump.Dump
	about  About
	prober *prober
	played *recording.Recording
}

//go:embed demo.holdup.gz
var demo []byte

// Demo opens the built-in recording, whose clock runs on past its end.
func Demo() (*Replay, error) {
	rec, _, err := readRecording(bytes.NewReader(demo))
	if rec == nil {
		return nil, errors.Join(errors.New("this build holds no demo"), err)
	}
	return play(rec, "demo", true), nil
}

// FileOptions say how to read files. The zero value works for all but the path "-".
type FileOptions struct {
	Stdin io.Reader
	// Complete says that a dump holds every object, so that what it lacks does not exist.
	Complete bool
	// Catalog is that of the model's Settings. A dump keeps the fields that its rows name.
	Catalog     model.Catalog
	ReadSecrets bool
}

// OpenFiles reads one recording, or any number of dumps. The path "-" is stdin.
func OpenFiles(paths []string, options FileOptions) (*Replay, error) {
	inputs := make([]dump.Input, len(paths))
	for i, path := range paths {
		rec, rest, err := recordingAt(path, options.Stdin)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case rec != nil && len(paths) > 1:
			return nil, fmt.Errorf("%s is a recording, which cannot be read together with other files", path)
		case rec != nil:
			return play(rec, filepath.Base(path), false), nil
		}
		inputs[i] = dump.Input{Path: path, Reader: rest}
	}
	d, err := dump.Read(inputs, dump.Options{Complete: options.Complete, Intake: intakeFor(options.Catalog, options.ReadSecrets)})
	if err != nil {
		return nil, err
	}
	replay := play(momentOf(d), filepath.Base(paths[0]), false)
	replay.dump, replay.about.Skipped, replay.about.Undated = d, d.Skipped, d.Undated
	return replay, nil
}

func play(t *recording.Recording, label string, unbounded bool) *Replay {
	r := &Replay{player: recording.NewPlayer(t, unbounded), played: t, about: About{Context: t.Context, Label: label, Namespace: t.Namespace, Targets: t.Targets, kept: t.KeptFields}}
	r.prober = newProber(r.Now, r.probe)
	return r
}

// recordingAt reads a recording. For anything else it returns what is left of a stream, which cannot be opened again.
func recordingAt(path string, stdin io.Reader) (*recording.Recording, io.Reader, error) {
	if path == "-" {
		return readRecording(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	info, err := file.Stat()
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() { // a pipe, as from the shell's <(…)
		return readRecording(file)
	}
	defer func() { _ = file.Close() }()
	if err != nil || info.IsDir() {
		return nil, nil, err
	}
	rec, _, err := readRecording(file)
	return rec, nil, err
}

func readRecording(input io.Reader) (*recording.Recording, io.Reader, error) {
	buffered := bufio.NewReader(input)
	start, _ := buffered.Peek(buffered.Size())
	text := dump.Text
	if _, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
		text = func(r io.Reader) io.Reader {
			unzipped, _ := gzip.NewReader(r) // the same header has just been read
			return dump.Text(unzipped)
		}
	}
	if first, _ := io.ReadAll(io.LimitReader(text(bytes.NewReader(start)), 256)); !recording.Detect(first) {
		return nil, buffered, nil
	}
	rec, err := recording.Read(text(buffered))
	return rec, nil, err
}

// Run implements Source.
func (r *Replay) Run(ctx context.Context, send func([]object.Change)) {
	go r.prober.run(ctx, send)
	r.player.Run(ctx, send)
}

// Want implements Source. A replay has every object that it will ever have, and a dump's logs are read when they are needed.
func (r *Replay) Want(needs []object.Need) { r.prober.want(needs) }

// Now implements Source.
func (r *Replay) Now() time.Time { return r.player.Playback().At }

// About implements Source.
func (r *Replay) About() About { return r.about }

// Playback is where a Replay stands.
type Playback = recording.Playback

// Playback returns the replay's clock and how it runs.
func (r *Replay) Playback() Playback { return r.player.Playback() }

// Set moves the clock, within the recording, and sets how it runs.
func (r *Replay) Set(at time.Time, speed float64, paused bool) { r.player.Set(at, speed, paused) }

// At returns another replay of the same recording, which stands at that moment.
func (r *Replay) At(moment time.Time) *Replay {
	other := play(r.played, r.about.Label, false)
	other.Set(moment, 1, true)
	return other
}

// IsDump reports whether the replay holds one moment, and is no recording.
func (r *Replay) IsDump() bool { return r.dump != nil }

// SetDumpTime says when a dump was taken, in place of what it says itself. Call it before Run. A recording ignores it.
func (r *Replay) SetDumpTime(at time.Time) {
	if r.dump != nil {
		r.dump.SetTime(at)
		r.player, r.about.Undated = recording.NewPlayer(momentOf(r.dump), false), false
	}
}

func momentOf(d *dump.Dump) *recording.Recording {
	return &recording.Recording{Changes: d.Changes, Start: d.At, End: d.At, First: len(d.Changes)}
}

// Step pauses at the next change.
func (r *Replay) Step() { r.player.Step() }

// Document implements Source.
func (r *Replay) Document(_ context.Context, o *object.Object) (document []byte, trimmed bool, err error) {
	if r.dump != nil {
		if whole, kept := r.dump.Document(o.Key()); kept {
			return whole, false, nil
		}
	}
	document, err = manifest(o)
	return document, true, err
}

// Log implements Source.
func (r *Replay) Log(_ context.Context, from answer.LogSource, _ bool, deliver func(Log)) error {
	return withFallback(from, r.readLog, deliver)
}

func (r *Replay) probe(_ context.Context, request object.Request) (*object.Reading, error) {
	if request.Subject == object.Log {
		// One blind spot stands for every log that is lacking, so it names none.
		if reading, err := deriveLog(request, r.Now(), r.readLog); err == nil {
			return reading, nil
		}
		return nil, errors.New("the dump lacks a log that may say more")
	}
	if r.dump != nil && request.Subject == object.SecretData {
		for _, change := range r.dump.Changes {
			if change.Put != nil && change.Put.Key() == request.Of {
				return derivedFrom(change.Put, nil)
			}
		}
	}
	return nil, errors.New("a file does not hold it")
}

func (r *Replay) readLog(from object.LogSource, deliver func(Log)) error {
	if r.dump == nil {
		return errors.New("a recording holds no logs")
	}
	for _, previous := range []bool{from.Previous, !from.Previous} {
		if text, cut, ok := r.dump.Log(from.Pod, from.Container, previous); ok {
			return readLog(bytes.NewReader(text), Log{Cut: cut, Previous: previous}, false, deliver)
		}
	}
	return fmt.Errorf("the dump holds no log of %s, container %s", from.Pod, from.Container)
}
