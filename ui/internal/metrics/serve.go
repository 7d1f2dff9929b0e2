package metrics

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// provisionalTimeout is how long the last settled diagnosis is served in place of newer, provisional ones. A cause
// that is still loading must not page anyone, and a cluster that never settles must not freeze the metrics.
const provisionalTimeout = 20 * time.Second

// Serve answers /metrics, /healthz and /readyz until the context ends.
func Serve(ctx context.Context, listener net.Listener, s *session.Session, question answer.Question, legacyName bool) error {
	c := newCollector(s.Source.Now, legacyName)
	registry := prometheus.NewRegistry()
	registry.MustRegister(c, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !c.isLive() {
			reason := "loading, or unable to read the cluster"
			if last := c.last.Load(); last != nil {
				reason = cmp.Or(last.outage, reason)
			}
			http.Error(w, text.Clean(reason), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	question.Deletions, question.Problems, question.Remediations, question.Derived = true, true, true, true
	s.Ask(question)
	var unsettledSince time.Time
	for {
		select {
		case <-ctx.Done():
			return server.Close()
		case err := <-failed:
			return err
		case view := <-s.Views():
			if view.Settled {
				unsettledSince = time.Time{}
			} else if unsettledSince.IsZero() {
				unsettledSince = time.Now()
			}
			last := c.last.Load()
			if view.Settled || last != nil && (!isLive(view) || time.Since(unsettledSince) > provisionalTimeout) {
				c.last.Store(last.next(view))
			}
		}
	}
}
