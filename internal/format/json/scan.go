package json

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/value"
)

const space = " \t\r\n"

// scanner adds to the library's decoder what that lacks: lines, and limits.
type scanner struct {
	decoder *jsontext.Decoder
	window  *text.Window
	src     io.Reader
	fed     int64 // bytes, to the decoder
	line    int64 // at which the last token or value ended
}

var (
	// Two equal names, or half a surrogate pair, are a fault only if a column reads them.
	lenient     = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoderPool = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
)

// newScanner reads from src, which gives the text of window.
func newScanner(in *input.Input, window *text.Window, src io.Reader) *scanner {
	s := &scanner{decoder: decoderPool.Get().(*jsontext.Decoder), window: window, src: src, line: 1}
	s.decoder.Reset(s, lenient...)
	in.OnRelease(func() {
		s.decoder.Reset(strings.NewReader("")) // or else the pool would keep the file in memory
		decoderPool.Put(s.decoder)
	})
	return s
}

var errEndless = errors.New(record.TooLong)

// Read feeds the decoder, whose buffer would grow to fit a value of any size.
func (s *scanner) Read(p []byte) (int, error) {
	if s.fed-s.decoder.InputOffset() > record.MaxBytes+text.BufferSize {
		return 0, errEndless
	}
	n, err := s.src.Read(p)
	s.fed += int64(n)
	return n, err
}

// peek returns the kind of what comes next, or zero if that is a fault or the end, and its line.
func (s *scanner) peek() (kind jsontext.Kind, line int64) {
	kind = s.decoder.PeekKind()
	unread := s.decoder.UnreadBuffer()
	gap := len(unread) - len(bytes.TrimLeft(unread, space+",:"))
	return kind, s.line + record.CountLineEnds(unread[:gap])
}

// bracket consumes the bracket that peek has seen, or else returns the fault in its place.
func (s *scanner) bracket() error {
	_, line := s.peek()
	if _, err := s.decoder.ReadToken(); err != nil {
		return s.explain(err, line)
	}
	s.line = line
	return nil
}

// value consumes the next value, or the name of a member. It returns io.EOF at a clean end.
func (s *scanner) value() ([]byte, error) {
	_, line := s.peek()
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return nil, s.explain(err, line)
	}
	if err := s.window.Check(raw, line); err != nil {
		return nil, err
	}
	if isTooDeep(raw) {
		return nil, errTooDeep(line)
	}
	s.line = line
	if bytes.IndexByte(raw, '\n') >= 0 || bytes.IndexByte(raw, '\r') >= 0 {
		s.line += record.CountLineEnds(raw)
	}
	return raw, nil
}

func errTooDeep(line int64) error {
	return record.ErrorAt(line, "the JSON is nested deeper than the limit of %d", value.MaxDepth)
}

// isTooDeep looks at a value, or the start of one.
func isTooDeep(raw []byte) bool {
	if len(raw) <= value.MaxDepth || bytes.Count(raw, []byte("{"))+bytes.Count(raw, []byte("[")) <= value.MaxDepth {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewReader(raw), lenient...)
	for tokens.StackDepth() <= value.MaxDepth {
		if _, err := tokens.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
