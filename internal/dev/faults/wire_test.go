package faults

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// wire is a TCP proxy in front of PostgreSQL. It holds back the statements
// that a test wants to stop at, until the test has said what becomes of them.
type wire struct {
	t        *testing.T
	url      string // the database, by way of the wire
	target   string
	listener net.Listener
	links    sync.WaitGroup

	stops      chan *statement
	statements atomic.Int64

	mu     sync.Mutex
	stopAt point
}

func newWire(t *testing.T, database string, stopAt point) *wire {
	address, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	w := &wire{t: t, target: address.Host, listener: listener, stopAt: stopAt, stops: make(chan *statement, 64)}
	address.Host = listener.Addr().String()
	address.RawQuery += "&connect_timeout=300" // or a short stall timeout would apply
	w.url = address.String()
	w.links.Go(w.accept)
	t.Cleanup(func() { _ = listener.Close() })
	return w
}

// drain returns when the server has closed every connection, and so has ended
// their transactions.
func (w *wire) drain() {
	_ = w.listener.Close()
	drained := make(chan struct{})
	go func() {
		w.links.Wait()
		close(drained)
	}()
	for {
		select {
		case s := <-w.stops:
			s.pass()
		case <-drained:
			return
		}
	}
}

func (w *wire) accept() {
	for {
		client, err := w.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", w.target)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server.(*net.TCPConn), answered: make(chan struct{})}
		w.links.Go(l.carryAnswers)
		w.links.Go(func() { w.carryRequests(l) })
	}
}

func (w *wire) carryRequests(l *link) {
	in, out := bufio.NewReader(l.client), bufio.NewWriter(l.server)
	defer func() {
		_ = out.Flush()
		_ = l.server.CloseWrite()
	}()
	var copied, inJob bool
	for tagBytes := 0; ; tagBytes = 1 { // only the first message has no tag
		message, err := readMessage(in, tagBytes)
		if err != nil {
			return
		}
		if sql, ok := sqlOf(message); ok {
			begins := strings.HasPrefix(sql, "begin")
			copied = !begins && (copied || strings.HasPrefix(sql, "copy "))
			inJob = !begins && (inJob || strings.Contains(sql, "synchronous_commit = off"))
			s := &statement{link: l, message: message, sql: sql, inBatch: copied, inJob: inJob, verdict: make(chan bool, 1)}
			if w.wants(s) && (out.Flush() != nil || !w.hold(s)) {
				return
			}
		}
		if _, err := out.Write(message); err != nil || in.Buffered() == 0 && out.Flush() != nil {
			return
		}
	}
}

func (w *wire) wants(s *statement) bool {
	w.statements.Add(1)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stopAt != nil && w.stopAt(s)
}

// hold reports whether the statement is to go on.
func (w *wire) hold(s *statement) bool {
	w.stops <- s
	select {
	case goOn := <-s.verdict:
		return goOn
	case <-w.t.Context().Done():
		return false
	}
}

func readMessage(in io.Reader, tagBytes int) ([]byte, error) {
	head := make([]byte, tagBytes+4)
	if _, err := io.ReadFull(in, head); err != nil {
		return nil, err
	}
	message := bytes.NewBuffer(head)
	_, err := io.CopyN(message, in, int64(binary.BigEndian.Uint32(head[tagBytes:]))-4)
	return message.Bytes(), err
}

// sqlOf returns the text of a Query or Parse message. It leaves out the pool's
// pings, which come and go with the machine's speed.
func sqlOf(message []byte) (string, bool) {
	body := string(message[5:])
	switch message[0] {
	case 'P':
		_, body, _ = strings.Cut(body, "\x00") // the statement's name
	case 'Q':
	default:
		return "", false
	}
	sql, _, _ := strings.Cut(body, "\x00")
	return strings.TrimSpace(sql), sql != "-- ping"
}

// link is one connection through a wire.
type link struct {
	client   net.Conn
	server   *net.TCPConn
	muted    atomic.Bool
	answered chan struct{} // closed at the first answer that was muted, or at the end
}

func (l *link) carryAnswers() {
	answered := sync.OnceFunc(func() { close(l.answered) })
	defer answered()
	defer l.server.Close()
	defer l.client.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := l.server.Read(buffer)
		if l.muted.Load() {
			answered()
		} else {
			_, _ = l.client.Write(buffer[:n]) // read on even so, to see the server hang up
		}
		if err != nil {
			return
		}
	}
}
