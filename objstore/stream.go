package objstore

import (
	"errors"
	"io"
)

// stream holds a backend's body to its promised length, and names the file in its errors.
type stream struct {
	io.ReadCloser
	remaining int64
	describe  func(error) error
	err       error
}

func (s *stream) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	if s.remaining == 0 {
		return 0, io.EOF
	}
	n, err := s.ReadCloser.Read(p[:min(int64(len(p)), s.remaining)])
	s.remaining -= int64(n)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case ended && s.remaining > 0:
		s.err = s.describe(transientf("the download was cut %d bytes short", s.remaining))
	case err != nil && !ended:
		s.err = s.describe(err)
	}
	return n, s.err
}
