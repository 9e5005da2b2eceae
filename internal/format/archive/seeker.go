package archive

import (
	"io"

	"github.com/orderly/orderly/internal/format/input"
)

// seeker reads a stored file with one request for as long as the offsets go forward.
type seeker struct {
	file *input.File
	body io.ReadCloser
	at   int64 // of its next byte
}

func (s *seeker) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= s.file.Size { // the store's refusal of such a range would hide that the content is at fault
		return 0, io.EOF
	}
	if err := s.seek(offset); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(s.body, p[:min(int64(len(p)), s.file.Size-offset)])
	s.at = offset + int64(n)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (s *seeker) seek(offset int64) (err error) {
	gap := offset - s.at
	isJustAhead := 0 <= gap && gap <= smallGap
	if s.body != nil && isJustAhead {
		_, err = io.CopyN(io.Discard, s.body, gap)
		return err
	}
	s.close()
	s.body, err = s.file.Range(offset, s.file.Size-offset)
	return err
}

func (s *seeker) close() {
	if s.body != nil {
		_ = s.body.Close() // it was only read
		s.body = nil
	}
}
