package proxy

import (
	"net"
	"sync"
	"sync/atomic"
)

// line is a listener whose connections can fall silent below TLS, where HTTP/2 pings get no answer either.
type line struct {
	net.Listener
	mutex       sync.Mutex
	silent      bool
	connections []*connection
}

func (l *line) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	wrapped := &connection{Conn: accepted}
	wrapped.silent.Store(l.silent)
	l.connections = append(l.connections, wrapped)
	return wrapped, nil
}

func (l *line) silence() (restore func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.silent = true
	for _, open := range l.connections {
		open.silent.Store(true)
	}
	return func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.silent = false
	}
}

type connection struct {
	net.Conn
	silent atomic.Bool
}

func (c *connection) Read(data []byte) (int, error) {
	for {
		count, err := c.Conn.Read(data)
		if !c.silent.Load() {
			return count, err
		}
		if err != nil {
			return 0, err
		}
	}
}

func (c *connection) Write(data []byte) (int, error) {
	if c.silent.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}
