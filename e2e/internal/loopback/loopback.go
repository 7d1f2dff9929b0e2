// Package loopback finds addresses for servers that cannot be handed an open socket.
package loopback

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// The range lies below the ephemeral ports, so that no outgoing connection takes a port while its server is down.
const (
	firstPort = 15000
	portCount = 15000
)

var (
	offset = rand.IntN(portCount)
	tried  atomic.Int64
)

// FreeAddress returns a host and port that nothing listens on, and never the same one twice.
func FreeAddress() (string, error) {
	var err error
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+(offset+int(tried.Add(1)))%portCount)
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("no free port: %w", err)
}
