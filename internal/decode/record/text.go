package record

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const textBufferSize = 128 << 10

// lineClosers has the Ctrl-Z with which DOS ended a file.
const lineClosers = "\n\r\x1a"

var (
	textPool = sync.Pool{New: func() any { return new([textBufferSize]byte) }}

	// errShort asks for more text than is in the buffer.
	errShort = errors.New("the record continues past the buffer")
)

// text is a sliding window on a file's characters, in UTF-8.
type text struct {
	src      io.Reader
	encoding string
	buf      []byte
	pos      int   // of the first unread byte
	line     int64 // of the first unread byte
	atEOF    bool  // buf holds all that is left
	memory   meter
	ending   Ending // of what has been read from src
}

func (f *File) newText(r *Reader, src io.Reader, head []byte, label string) (*text, error) {
	switch {
	case bytes.HasPrefix(head, []byte("\ufeff")):
		label = "utf-8"
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		label = "utf-16le"
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		label = "utf-16be"
	}
	encoding, err := htmlindex.Get(cmp.Or(label, "utf-8"))
	if err != nil {
		return nil, errorAt(0, "`encoding` %q is unknown", label)
	}
	name, _ := htmlindex.Name(encoding)
	if name != "utf-8" {
		spelled, _ := encoding.NewEncoder().Bytes(replacement) // nil where there is no such character
		src = transform.NewReader(src, strictDecoder{encoding.NewDecoder(), spelled})
	}
	buf := textPool.Get().(*[textBufferSize]byte)
	r.onClose(func() { textPool.Put(buf) })
	t := &text{src: src, encoding: name, buf: buf[:0], line: 1, memory: meter{file: f}}
	err = t.more()
	for bytes.HasPrefix(t.unread(), []byte("\ufeff")) {
		t.pos += len("\ufeff")
	}
	return t, err
}

func (t *text) unread() []byte { return t.buf[t.pos:] }

// more reads on, keeping the unread bytes, though not in the same place.
func (t *text) more() error {
	unread := t.unread()
	if len(unread) > maxRecord+len("\r\n") {
		return errorAt(t.line, tooLong)
	}
	if len(unread) > cap(t.buf)/2 {
		size := min(2*cap(t.buf), maxRecord+textBufferSize)
		if err := t.memory.record(size); err != nil {
			return err
		}
		t.buf = make([]byte, 0, size)
	}
	t.buf, t.pos = append(t.buf[:0], unread...), 0
	for len(t.buf) < cap(t.buf) && !t.atEOF {
		n, err := t.src.Read(t.buf[len(t.buf):cap(t.buf)])
		t.buf = t.buf[:len(t.buf)+n]
		if n > 0 {
			t.ending.Bytes += int64(n)
			t.ending.LineEnd = strings.IndexByte(lineClosers, t.buf[len(t.buf)-1]) >= 0
		}
		if t.atEOF = errors.Is(err, io.EOF); err != nil && !t.atEOF {
			return err
		}
	}
	return nil
}

// drain reads to the end, where a checksum may yet show the file to be corrupt.
func (t *text) drain() error {
	n, err := io.Copy(io.Discard, t.src)
	if err != nil {
		return err
	}
	t.ending.Bytes += n
	t.pos, t.atEOF = len(t.buf), true
	return io.EOF
}

// check refuses a record that is too long or not in the file's encoding.
func (t *text) check(record []byte, line int64) *Error {
	switch {
	case len(record) > maxRecord+len("\r\n"):
		return errorAt(line, tooLong)
	case !utf8.Valid(record):
		reason := "the text is not valid " + t.encoding + "; set `encoding` under `read`, for example to windows-1252 or shift_jis"
		return &Error{Line: line, Reason: reason, Setting: "encoding"}
	}
	return nil
}

var replacement = []byte("\ufffd")

// strictDecoder spoils the U+FFFD that x/text puts in place of invalid bytes,
// so that the record holding them fails as invalid UTF-8, at its own line.
type strictDecoder struct {
	transform.Transformer
	spelled []byte // a real U+FFFD, in the source encoding
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	if i := bytes.Index(dst[:nDst], replacement); i >= 0 {
		if len(d.spelled) == 0 || bytes.Count(dst[:nDst], replacement) > bytes.Count(src[:nSrc], d.spelled) {
			dst[i] = 0xff
		}
	}
	return nDst, nSrc, err
}
