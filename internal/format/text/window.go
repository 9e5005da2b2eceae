// Package text turns a file's bytes into UTF-8, and gives a sliding window on them.
package text

import (
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

// BufferSize is the size of a window, unless a record is longer.
const BufferSize = 128 << 10

// lineClosers are the bytes that end a text's last line, among them the Ctrl-Z with which DOS ended a file.
const lineClosers = "\n\r\x1a"

var bufferPool = sync.Pool{New: func() any { return new([BufferSize]byte) }}

// ErrShort asks for more bytes than are in the window.
var ErrShort = errors.New("the record continues past the buffer")

// Window slides over a stream, and grows to fit one record.
type Window struct {
	Line   int64         // of the first unread byte, for a reader that counts lines
	AtEOF  bool          // the window has all that is left
	Ending record.Ending // of what has been read from the stream

	src      io.Reader
	encoding string
	buf      []byte
	pos      int // of the first unread byte
}

// NewWindow returns an empty window, which lasts until the input is released.
func NewWindow(in *input.Input, src io.Reader) *Window {
	buf := bufferPool.Get().(*[BufferSize]byte)
	in.OnRelease(func() { bufferPool.Put(buf) })
	return &Window{Line: 1, src: src, buf: buf[:0]}
}

// Unread returns the bytes in the window. They are valid until More is called.
func (w *Window) Unread() []byte { return w.buf[w.pos:] }

// Advance consumes so many bytes, which have so many line ends.
func (w *Window) Advance(size int, lines int64) {
	w.pos += size
	w.Line += lines
}

// More reads on, keeping the unread bytes, though not in the same place.
func (w *Window) More() error {
	unread := w.Unread()
	if len(unread) > record.MaxBytes+len("\r\n") {
		return record.ErrorAt(w.Line, record.TooLong)
	}
	if len(unread) > cap(w.buf)/2 {
		w.buf = make([]byte, 0, min(2*cap(w.buf), record.MaxBytes+BufferSize))
	}
	w.buf, w.pos = append(w.buf[:0], unread...), 0
	for len(w.buf) < cap(w.buf) && !w.AtEOF {
		n, err := w.src.Read(w.buf[len(w.buf):cap(w.buf)])
		w.buf = w.buf[:len(w.buf)+n]
		if n > 0 {
			w.Ending.Bytes += int64(n)
			w.Ending.LineEnd = strings.IndexByte(lineClosers, w.buf[len(w.buf)-1]) >= 0
		}
		w.AtEOF = errors.Is(err, io.EOF)
		if err != nil && !w.AtEOF {
			return err
		}
	}
	return nil
}

// Read is for a library that keeps a buffer of its own. It counts no lines.
func (w *Window) Read(p []byte) (int, error) {
	for len(w.Unread()) == 0 {
		if w.AtEOF {
			return 0, io.EOF
		}
		if err := w.More(); err != nil {
			return 0, err
		}
	}
	n := copy(p, w.Unread())
	w.pos += n
	return n, nil
}

// Drain reads to the end, where a checksum may yet show the file to be corrupt.
func (w *Window) Drain() error {
	n, err := io.Copy(io.Discard, w.src)
	w.Ending.Bytes += n
	w.pos = len(w.buf)
	w.AtEOF = err == nil
	return err
}
