// Package proxy stands between holdup and an API server, speaking TLS and HTTP/2 as the server does.
// It records requests and injects faults.
package proxy

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"

	"k8s.io/client-go/util/cert"

	"github.com/holdup/holdup/e2e/internal/controlplane"
)

// Request is what the proxy remembers of a request.
type Request struct {
	Method string
	URL    url.URL
	Accept string
}

// IsWatch reports whether a URL asks for a watch.
func IsWatch(address *url.URL) bool {
	watch := address.Query().Get("watch")
	return watch == "true" || watch == "1"
}

// Proxy is a running proxy.
type Proxy struct {
	access   controlplane.Access
	server   *httptest.Server
	line     *line
	upstream *http.Transport
	forward  http.Handler

	mutex          sync.Mutex
	fault          Fault
	requests       []Request
	inFlight, peak int
	// watches ends when the open watches are to end.
	watches    context.Context
	endWatches context.CancelFunc
}

// Start puts a proxy before the server of the given access. Credentials pass through.
func Start(access controlplane.Access) (*Proxy, error) {
	target, err := url.Parse(access.Server)
	if err != nil {
		return nil, err
	}
	authorities, err := cert.NewPoolFromBytes(access.Authority)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{access: access, upstream: &http.Transport{
		TLSClientConfig:    &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
	}}
	p.watches, p.endWatches = context.WithCancel(context.Background())
	p.forward = &httputil.ReverseProxy{
		Rewrite:       func(request *httputil.ProxyRequest) { request.SetURL(target) },
		Transport:     p.upstream,
		FlushInterval: -1,
		ErrorLog:      quiet,
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.line = &line{Listener: p.server.Listener}
	p.server.Listener, p.server.EnableHTTP2, p.server.Config.ErrorLog = p.line, true, quiet
	p.server.StartTLS()
	p.access.Server = p.server.URL
	p.access.Authority = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: p.server.Certificate().Raw})
	return p, nil
}

// Access leads through the proxy.
func (p *Proxy) Access() controlplane.Access { return p.access }

// Close stops the proxy.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
	p.upstream.CloseIdleConnections()
}

// Requests returns every request so far, oldest first.
func (p *Proxy) Requests() []Request {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.requests)
}

// PeakInFlight is the most requests, other than watches, that awaited a reply at one time.
func (p *Proxy) PeakInFlight() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.peak
}

// Inject applies a fault to later requests, in place of any earlier one. Nil lifts it.
func (p *Proxy) Inject(fault Fault) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.fault = fault
}

// BreakWatches cuts every open watch, so that the client has to come back and meet the present fault.
func (p *Proxy) BreakWatches() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.endWatches()
	p.watches, p.endWatches = context.WithCancel(context.Background())
}

// Silence drops all bytes without closing anything, as a lost route does. The returned function lets
// new connections work again; those that fell silent stay so.
func (p *Proxy) Silence() (restore func()) { return p.line.silence() }

func (p *Proxy) serve(writer http.ResponseWriter, request *http.Request) {
	p.mutex.Lock()
	p.requests = append(p.requests, Request{request.Method, *request.URL, request.Header.Get("Accept")})
	fault, watches := p.fault, p.watches
	p.mutex.Unlock()

	if IsWatch(request.URL) {
		ctx, cancel := context.WithCancel(request.Context())
		defer cancel()
		defer context.AfterFunc(watches, cancel)()
		request = request.WithContext(ctx)
	} else {
		// Counting ends with the header: the client may have the whole body, and send its next request, before this returns.
		p.count(+1)
		answered := sync.OnceFunc(func() { p.count(-1) })
		defer answered()
		writer = headerHook{writer, answered}
	}
	if fault == nil {
		p.forward.ServeHTTP(writer, request)
		return
	}
	fault(writer, request, p.forward)
}

func (p *Proxy) count(change int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.inFlight += change
	p.peak = max(p.peak, p.inFlight)
}

// headerHook calls before just ahead of sending the header.
type headerHook struct {
	http.ResponseWriter
	before func()
}

func (h headerHook) WriteHeader(code int) {
	h.before()
	h.ResponseWriter.WriteHeader(code)
}

func (h headerHook) Unwrap() http.ResponseWriter { return h.ResponseWriter }
