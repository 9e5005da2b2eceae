package testrig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// portRange is so many ports, from the first on.
type portRange struct{ first, count int }

// A port is free while its server restarts, and nothing else must take it then. So the
// ranges do not overlap, and lie below the one that the system uses for outgoing connections.
var (
	testPorts   = portRange{first: 11000, count: 4000}
	poolerPorts = portRange{first: 15000, count: 4000}
	serverPorts = portRange{first: 20000, count: 12000}
)

// FreeAddress returns a loopback address for a test's own server.
func FreeAddress(t testing.TB) string {
	port, err := testPorts.free()
	Must(t, err)
	return loopback(port)
}

// free picks a port on which nothing listens.
func (r portRange) free() (port int, err error) {
	for range 100 {
		port = r.first + rand.IntN(r.count)
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
