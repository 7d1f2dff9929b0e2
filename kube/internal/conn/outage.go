package conn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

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

var errLoginHangs = &Outage{Reason: object.Unauthorized, Message: "cannot log in: the credential plugin does not finish; choose this context by itself to log in"}

// State is whether the server is within reach.
type State struct {
	// Outage is nil while it is.
	Outage *Outage
	// Context ends when that changes, and with it every stream that was opened under it.
	Context context.Context
}

// State returns the present state.
func (c *Conn) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *Conn) set(outage *Outage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := c.state.Outage
	if c.change != nil && (was == nil && outage == nil || was != nil && outage != nil && was.Reason == outage.Reason) {
		return
	}
	if outage != nil {
		dated := *outage
		if dated.Since = c.Now(); c.lastReply.Load() != 0 {
			dated.Since = dated.Since.Add(-time.Since(time.Unix(0, c.lastReply.Load())))
		}
		outage = &dated
		c.dialer.CloseAll() // a silent connection would else be used again
	}
	if c.change != nil {
		c.change()
	}
	c.state.Outage = outage
	c.state.Context, c.change = context.WithCancel(context.Background())
}

// Check finds out whether a failed request means an outage. Many callers at once share one probe.
func (c *Conn) Check(ctx context.Context) *Outage {
	asked := time.Now()
	c.checking.Lock()
	defer c.checking.Unlock()
	if c.State().Outage == nil && c.checked.Before(asked) {
		c.probe(ctx)
		c.checked = time.Now()
	}
	return c.State().Outage
}

func (c *Conn) probe(ctx context.Context) {
	done := make(chan *Outage, 1)
	go func() {
		outage := c.ping(ctx)
		// The first refusal makes client-go renew the credentials, so that an expiry need be no outage.
		if outage != nil && outage.Reason == object.Unauthorized && c.State().Outage == nil {
			outage = c.ping(ctx)
		}
		done <- outage
	}()
	var outage *Outage
	select {
	case outage = <-done:
	case <-time.After(max(c.Timeout, connectTimeout) + loginTimeout): // nothing interrupts a plugin
		outage = errLoginHangs
	}
	// An API server without etcd still answers a ping.
	if ctx.Err() == nil && (outage != nil || !c.storeFails()) {
		c.set(outage)
	}
}

func (c *Conn) storeFails() bool {
	outage := c.State().Outage
	return outage != nil && outage.Reason == object.ControlPlaneFailing
}

// SetStoreFailure begins an outage of etcd, in which requests would hang. An empty message ends it.
func (c *Conn) SetStoreFailure(message string) {
	if message != "" {
		c.set(&Outage{Reason: object.ControlPlaneFailing, Message: message})
	} else if c.storeFails() {
		c.set(nil)
	}
}

// Readyz returns the status and the text of /readyz. It is sent during an outage too.
func (c *Conn) Readyz(ctx context.Context) (status int, text string, err error) {
	const longest = 64 << 10
	request, err := http.NewRequestWithContext(As(ctx, Class{probe: true}), http.MethodGet, c.server.JoinPath("readyz").String(), nil)
	if err != nil {
		return 0, "", err
	}
	response, err := c.Client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, longest))
	return response.StatusCode, string(body), err
}

// Summary returns what the kubelet of a Node says of its Pods and their volumes.
func (c *Conn) Summary(ctx context.Context, node string) ([]byte, error) {
	const longest = 16 << 20
	request, err := http.NewRequestWithContext(As(ctx, Class{probe: true}), http.MethodGet, c.server.JoinPath("api/v1/nodes", url.PathEscape(node), "proxy/stats/summary").String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := c.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet, schema.GroupResource{Resource: "nodes/proxy"}, node, "", 0, false)
	}
	return io.ReadAll(io.LimitReader(response.Body, longest))
}

func (c *Conn) ping(ctx context.Context) *Outage {
	request, err := http.NewRequestWithContext(As(ctx, Class{probe: true}), http.MethodGet, c.server.JoinPath("version").String(), nil)
	if err != nil {
		return c.Explain(err)
	}
	response, err := c.Client.Do(request)
	if err != nil {
		return c.Explain(err)
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return c.Rejected()
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return c.Explain(errors.New(response.Status))
	}
	return nil
}

// Explain describes a failure to get any answer.
func (c *Conn) Explain(err error) *Outage {
	if outage, ok := errors.AsType[*Outage](err); ok {
		return outage
	}
	return &Outage{Reason: object.Unreachable, Message: fmt.Sprintf("cannot reach %s: %s", c.Server(), Brief(err))}
}

// Rejected describes a 401.
func (c *Conn) Rejected() *Outage {
	return &Outage{Reason: object.Unauthorized, Message: c.Server() + " rejected the credentials (Unauthorized); log in again"}
}

const (
	// quietLimit is how long a connection may bring nothing before it is probed.
	quietLimit = 10 * time.Second
	retryLimit = 3 * time.Second
	// Each probe after a failed login runs the plugin, so those back off much further.
	firstLoginRetry, loginRetryLimit = 5 * time.Second, 2 * time.Minute
)

// Monitor notices a silent connection and ends an outage, until the context ends.
func (c *Conn) Monitor(ctx context.Context) {
	var delay time.Duration
	for ctx.Err() == nil {
		state := c.State()
		switch {
		case state.Outage == nil:
			delay = quietLimit / 4
		case state.Outage.Reason == object.Unauthorized && c.login.plugin != nil:
			delay = min(max(2*delay, firstLoginRetry), loginRetryLimit)
		default:
			delay = min(max(2*delay, retryLimit/8), retryLimit)
		}
		select {
		case <-ctx.Done():
		case <-state.Context.Done():
			delay = 0
		case <-time.After(delay):
			if state.Outage != nil {
				c.probe(ctx)
			} else if time.Since(time.Unix(0, c.lastReply.Load())) > quietLimit {
				_ = c.Check(ctx) // it sets the state
			}
		}
	}
}
