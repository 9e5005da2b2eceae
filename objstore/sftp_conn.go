package objstore

import (
	"errors"
	"net"
	"sync"
	"time"
)

// idleFor is how long a connection that nobody uses stays open.
const idleFor = time.Minute

// watchedConn is a connection to an SFTP server that closes itself, once a request
// has waited too long for a byte or there has been no request for idleFor.
type watchedConn struct {
	net.Conn
	timeout time.Duration

	mu       sync.Mutex
	waiting  int       // how many requests expect an answer
	deadline time.Time // zero until the first request
	fault    error     // why the connection was closed; nil while it is open
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.closeFor(err)
	}
	if c.waiting > 0 {
		c.expireIn(c.timeout)
	}
	return n, err
}

// expectAnswer applies the stall timeout until answered is called.
func (c *watchedConn) expectAnswer() (answered func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting++
	if c.waiting == 1 {
		c.expireIn(c.timeout)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.waiting--
		if c.waiting == 0 {
			c.expireIn(idleFor)
		}
	}
}

// isOpen checks the deadline too. A process that was frozen until after the
// deadline has not yet had the failed read that closes the connection.
func (c *watchedConn) isOpen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fault == nil && time.Now().Before(c.deadline)
}

// fail closes the connection because of err, and returns its first fault as a transient error.
func (c *watchedConn) fail(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeFor(err)
	if netErr, ok := errors.AsType[net.Error](c.fault); ok && netErr.Timeout() {
		return errStalled(c.timeout)
	}
	return transientf("the connection was cut: %v", c.fault)
}

// closeFor closes the connection at its first fault, which also ends a write that is stuck. The caller holds mu.
func (c *watchedConn) closeFor(fault error) {
	if c.fault == nil {
		c.fault = fault
		_ = c.Close()
	}
}

// expireIn moves the deadline. The caller holds mu.
func (c *watchedConn) expireIn(wait time.Duration) {
	c.deadline = time.Now().Add(wait)
	_ = c.SetReadDeadline(c.deadline) // this fails only once the connection is closed
}
