package objstore

import (
	"errors"
	"io/fs"
	"net"
	"sync"
	"time"

	"github.com/pkg/sftp"
)

// idleFor is how long a connection that nobody uses stays open.
const idleFor = time.Minute

// session is one connection to a server, which any number of requests share.
type session struct {
	client *sftp.Client
	line   *line
}

// line is a connection that ends itself: once a request has waited too long for a byte, or there has been none for idleFor.
type line struct {
	net.Conn
	patience time.Duration

	mu       sync.Mutex
	waiting  int       // requests
	deadline time.Time // zero until the first request
	fault    error     // that ended it
}

func (l *line) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && l.fault == nil {
		l.fault = err
		_ = l.Close() // which also ends a write that is stuck
	}
	if l.waiting > 0 {
		l.allow(l.patience)
	}
	return n, err
}

func (l *line) allow(wait time.Duration) {
	l.deadline = time.Now().Add(wait)
	_ = l.SetReadDeadline(l.deadline) // it fails only once the line has ended
}

// await has the line expect an answer, until done is called.
func (l *line) await() (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting++; l.waiting == 1 {
		l.allow(l.patience)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.waiting--; l.waiting == 0 {
			l.allow(idleFor)
		}
	}
}

// isOpen goes by the deadline too, as a process may have been frozen until after that.
func (l *line) isOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fault == nil && time.Now().Before(l.deadline)
}

// end closes the line after err, and returns that as a passing fault.
func (l *line) end(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault == nil {
		l.fault = err
		_ = l.Close()
	}
	if timeout, ok := errors.AsType[net.Error](l.fault); ok && timeout.Timeout() {
		return errStalled(l.patience)
	}
	return transientf("the connection was cut: %v", l.fault)
}

// judge tells the server's answers from the faults of the connection.
func (s *session) judge(err error) error {
	status, isAnswer := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil || Transient(err):
		return err
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errCannotReplace):
		return withoutPath(err)
	case isAnswer && status.FxCode() != sftp.ErrSSHFxConnectionLost && status.FxCode() != sftp.ErrSSHFxNoConnection:
		return status
	}
	return s.line.end(err)
}

// ask makes requests of the server. If the visit is called off, it does not wait for them.
func ask[T any](v visit, requests func(*sftp.Client) (T, error)) (none T, _ error) {
	if err := v.ctx.Err(); err != nil {
		return none, err
	}
	var answer T
	ended := make(chan error, 1)
	go func() {
		defer v.session.line.await()()
		var err error
		answer, err = requests(v.session.client)
		ended <- err
	}()
	select {
	case <-v.ctx.Done():
		return none, v.ctx.Err()
	case err := <-ended:
		if v.ctx.Err() != nil {
			return none, v.ctx.Err()
		}
		return answer, v.session.judge(err)
	}
}

// do is ask without an answer.
func (v visit) do(requests func(*sftp.Client) error) error {
	_, err := ask(v, func(c *sftp.Client) (struct{}, error) { return struct{}{}, requests(c) })
	return err
}
