package objstore

import (
	"errors"
	"io"
)

var errNotAsListed = errors.New("the download does not have the listed size, as when a store unpacks gzip on the way; " +
	"upload the file without Content-Encoding, or with Cache-Control: no-transform")

// stream makes sure that a backend's body has its promised length, and names the file in its errors.
type stream struct {
	io.ReadCloser
	remaining int64
	describe  func(error) error
	err       error
}

// Read hands over the last bytes only once the body has ended there, because a
// caller that has all it asked for may not look at the error.
func (s *stream) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	if s.remaining > 0 {
		n, err = s.ReadCloser.Read(p[:min(int64(len(p)), s.remaining)])
		s.remaining -= int64(n)
	}
	if s.remaining == 0 && err == nil {
		err = s.expectEnd()
	}
	if err == nil {
		return n, nil
	}
	hasEnded := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !hasEnded {
		s.err = s.describe(err)
		return 0, s.err
	}
	if s.remaining > 0 {
		s.err = s.describe(transientf("the download was cut %d bytes short", s.remaining))
		return n, s.err
	}
	s.err = io.EOF
	if n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

// expectEnd returns io.EOF if the body has no more bytes, and another error otherwise.
func (s *stream) expectEnd() error {
	if _, err := io.ReadFull(s.ReadCloser, make([]byte, 1)); err != nil {
		return err
	}
	return errNotAsListed
}
