package recording

import (
	"context"
	"sort"
	"sync"
	"time"

	"github.com/holdup/holdup/model/object"
)

// Player sends a recording's changes as its clock passes them.
type Player struct {
	recording *Recording
	// unbounded lets the clock go past the end, as the demo's does.
	unbounded bool
	wake      chan struct{}

	mu    sync.Mutex
	state Playback
	// anchor is the real time at which the clock stood at state.At.
	anchor time.Time
}

// NewPlayer returns a player that is paused at the end.
func NewPlayer(recording *Recording, unbounded bool) *Player {
	return &Player{recording: recording, unbounded: unbounded, wake: make(chan struct{}, 1), state: Playback{Start: recording.Start, End: recording.End, At: recording.End, Speed: 1, Paused: true}}
}

// Playback returns the present state.
func (p *Player) Playback() Playback {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.advance()
	return p.state
}

func (p *Player) advance() {
	now := time.Now()
	if !p.state.Paused {
		p.state.At = p.state.At.Add(time.Duration(float64(now.Sub(p.anchor)) * p.state.Speed))
	}
	p.anchor = now
	if !p.unbounded && p.state.At.After(p.recording.End) {
		p.state.At, p.state.Paused = p.recording.End, true
	}
}

// Set moves the clock, within the recording, and sets how it runs.
func (p *Player) Set(at time.Time, speed float64, paused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at.Before(p.recording.Start) {
		at = p.recording.Start
	}
	p.state.At, p.state.Speed, p.state.Paused, p.anchor = at, speed, paused, time.Now()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Step pauses at the next change that is more than a heartbeat, or at the end.
func (p *Player) Step() {
	state, at := p.Playback(), p.recording.End
	for _, change := range p.recording.Changes[p.due(state.At):] {
		if change.Put == nil || change.Put.Type.Kind != object.Lease {
			at = change.At
			break
		}
	}
	p.Set(at, state.Speed, true)
}

// due is how many changes have happened by a moment.
func (p *Player) due(at time.Time) int {
	return max(p.recording.First, sort.Search(len(p.recording.Changes), func(i int) bool { return p.recording.Changes[i].At.After(at) }))
}

// Run sends changes until the context ends. All that is due goes in one batch, so that no half state is diagnosed.
func (p *Player) Run(ctx context.Context, send func([]object.Change)) {
	const beat = 250 * time.Millisecond
	for sent := 0; ; {
		state := p.Playback()
		due := p.due(state.At)
		if due < sent {
			send(append([]object.Change{{Reset: true}}, p.recording.Changes[:due]...))
		} else {
			send(p.recording.Changes[sent:due]) // an empty batch says that the clock has moved
		}
		sent = due
		var next <-chan time.Time
		if !state.Paused {
			next = time.After(beat)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		case <-next:
		}
	}
}

// Playback is where a player stands.
type Playback struct {
	Start, End, At time.Time
	// Speed is 1 for real time.
	Speed  float64
	Paused bool
}
