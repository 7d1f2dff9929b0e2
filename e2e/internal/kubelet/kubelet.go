// Package kubelet stands in for the endpoints of a kubelet to which the API server passes requests: logs, and the summary.
package kubelet

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Log is what a container has written in its present run and in the one before.
type Log struct{ Current, Previous string }

// Kubelet serves logs on loopback.
type Kubelet struct {
	server  *httptest.Server
	mutex   sync.Mutex
	logs    map[string]Log
	summary string
}

// Start returns a kubelet that knows no Pod yet.
func Start() *Kubelet {
	k := &Kubelet{logs: map[string]Log{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	routes.HandleFunc("GET /stats/summary", func(writer http.ResponseWriter, _ *http.Request) {
		k.mutex.Lock()
		defer k.mutex.Unlock()
		_, _ = io.WriteString(writer, k.summary)
	})
	k.server = httptest.NewTLSServer(routes)
	return k
}

// Address is where the kubelet listens.
func (k *Kubelet) Address() *net.TCPAddr {
	address, _ := k.server.Listener.Addr().(*net.TCPAddr)
	return address
}

// SetLog gives every container of a Pod a log.
func (k *Kubelet) SetLog(namespace, pod string, log Log) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.logs[namespace+"/"+pod] = log
}

// SetFree says how many of a claim's 1024 MiB are free.
func (k *Kubelet) SetFree(namespace, claim string, mebibytes int) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.summary = fmt.Sprintf(`{"pods": [{"volume": [{"pvcRef": {"namespace": %q, "name": %q}, "capacityBytes": %d, "availableBytes": %d}]}]}`, namespace, claim, 1<<30, mebibytes<<20)
}

// Close stops the kubelet.
func (k *Kubelet) Close() {
	k.server.CloseClientConnections()
	k.server.Close()
}

func (k *Kubelet) serveLog(writer http.ResponseWriter, request *http.Request) {
	k.mutex.Lock()
	log := k.logs[request.PathValue("namespace")+"/"+request.PathValue("pod")]
	k.mutex.Unlock()

	query, text := request.URL.Query(), log.Current
	previous := query.Get("previous") == "true"
	if previous {
		text = log.Previous
	}
	if text == "" {
		http.Error(writer, "the container has no such log", http.StatusBadRequest)
		return
	}
	lines := slices.Collect(strings.Lines(text))
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		lines = lines[max(0, len(lines)-tail):]
	}
	for _, line := range lines {
		if query.Get("timestamps") == "true" {
			line = time.Now().UTC().Format("2006-01-02T15:04:05.000000000Z ") + line
		}
		_, _ = io.WriteString(writer, line)
	}
	if query.Get("follow") == "true" && !previous {
		_ = http.NewResponseController(writer).Flush()
		<-request.Context().Done()
	}
}
