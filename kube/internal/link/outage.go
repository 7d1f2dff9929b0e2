package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/holdup/holdup/model/object"
)

// Outage says why the server cannot be used.
type Outage struct {
	Reason  object.Reason
	Message string
	// Since is when the server was last heard, on its clock.
	Since time.Time
}

func (o *Outage) Error() string { return o.Message }

var errLoginHangs = &Outage{Reason: object.Unauthorized, Message: "cannot log in: the credential plugin does not finish; choose the context again to log in"}

// State is whether the server is within reach.
type State struct {
	// Outage is nil while it is.
	Outage *Outage
	// Lasts ends when that changes, and with it every stream that was opened under it.
	Lasts context.Context
}

// State returns the present state.
func (l *Link) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

func (l *Link) set(outage *Outage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	was := l.state.Outage
	if l.change != nil && (was == nil && outage == nil || was != nil && outage != nil && was.Reason == outage.Reason) {
		return
	}
	if outage != nil {
		dated := *outage
		if dated.Since = l.Now(); l.heard.Load() != 0 {
			dated.Since = dated.Since.Add(-time.Since(time.Unix(0, l.heard.Load())))
		}
		outage = &dated
		l.dialer.CloseAll() // a silent connection would else be used again
	}
	if l.change != nil {
		l.change()
	}
	l.state.Outage = outage
	l.state.Lasts, l.change = context.WithCancel(context.Background())
}

// Check finds out whether a failed request means an outage. Many callers at once share one probe.
func (l *Link) Check(ctx context.Context) *Outage {
	asked := time.Now()
	l.checking.Lock()
	defer l.checking.Unlock()
	if l.State().Outage == nil && l.checked.Before(asked) {
		l.probe(ctx)
		l.checked = time.Now()
	}
	return l.State().Outage
}

func (l *Link) probe(ctx context.Context) {
	done := make(chan *Outage, 1)
	go func() {
		outage := l.ping(ctx)
		// The first refusal makes client-go renew the credentials, so that an expiry need be no outage.
		if outage != nil && outage.Reason == object.Unauthorized && l.State().Outage == nil {
			outage = l.ping(ctx)
		}
		done <- outage
	}()
	var outage *Outage
	select {
	case outage = <-done:
	case <-time.After(max(l.Patience, connectPatience) + loginPatience): // nothing interrupts a plugin
		outage = errLoginHangs
	}
	if ctx.Err() == nil {
		l.set(outage)
	}
}

func (l *Link) ping(ctx context.Context) *Outage {
	request, err := http.NewRequestWithContext(As(ctx, Class{probe: true}), http.MethodGet, l.server.JoinPath("version").String(), nil)
	if err != nil {
		return l.Explain(err)
	}
	response, err := l.Client.Do(request)
	if err != nil {
		return l.Explain(err)
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return l.Rejected()
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return l.Explain(errors.New(response.Status))
	}
	return nil
}

// Explain words a failure to get any answer.
func (l *Link) Explain(err error) *Outage {
	if outage, ok := errors.AsType[*Outage](err); ok {
		return outage
	}
	return &Outage{Reason: object.Unreachable, Message: fmt.Sprintf("cannot reach %s: %s", l.server.Redacted(), Brief(err))}
}

// Rejected words a 401.
func (l *Link) Rejected() *Outage {
	return &Outage{Reason: object.Unauthorized, Message: l.server.Redacted() + " rejected the credentials (Unauthorized); log in again"}
}

const (
	// quietLimit is how long a link may bring nothing before it is probed.
	quietLimit = 10 * time.Second
	retryLimit = 3 * time.Second
	// Each probe after a failed login runs the plugin, so those back off much further.
	firstLoginRetry, loginRetryLimit = 5 * time.Second, 2 * time.Minute
)

// Mind notices a silent connection and ends an outage, until the context ends.
func (l *Link) Mind(ctx context.Context) {
	var delay time.Duration
	for ctx.Err() == nil {
		state := l.State()
		switch {
		case state.Outage == nil:
			delay = quietLimit / 4
		case state.Outage.Reason == object.Unauthorized && l.login.plugin != nil:
			delay = min(max(2*delay, firstLoginRetry), loginRetryLimit)
		default:
			delay = min(max(2*delay, retryLimit/8), retryLimit)
		}
		select {
		case <-ctx.Done():
		case <-state.Lasts.Done():
			delay = 0
		case <-time.After(delay):
			if state.Outage != nil {
				l.probe(ctx)
			} else if time.Since(time.Unix(0, l.heard.Load())) > quietLimit {
				_ = l.Check(ctx) // it sets the state
			}
		}
	}
}
