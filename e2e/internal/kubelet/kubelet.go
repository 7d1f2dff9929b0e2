// Package kubelet stands in for the log endpoint of a kubelet, to which the API server passes requests for logs.
package kubelet

import (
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
	server *httptest.Server
	mutex  sync.Mutex
	logs   map[string]Log
}

// Start returns a kubelet that knows no Pod yet.
func Start() *Kubelet {
	k := &Kubelet{logs: map[string]Log{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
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
