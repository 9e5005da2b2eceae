package unpack

import (
	"errors"
	"io"

	"github.com/ulikunitz/xz"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	xzMagic = "\xfd7zXZ\x00"

	maxDictionary = 64 << 20 // that of `xz -9`
)

var errHugeDictionary = record.ErrorAt(0, "the xz data needs a dictionary larger than the limit of 64 MiB; compress it with one of the levels -0 to -9")

// XZ returns the content of xz data.
func XZ(in *input.Input, src io.Reader) (io.Reader, error) {
	if err := in.Reserve(maxDictionary); err != nil { // any block may ask for it
		return nil, err
	}
	return xz.ReaderConfig{DictCap: maxDictionary}.NewReader(&xzSource{in: in, src: src})
}

// xzSource shows up a file that is cut in or before a block's header. Package xz
// takes that for the end of a stream and looks for another, so it meets the end twice.
type xzSource struct {
	in    *input.Input // to notice a cancellation within a long run of empty blocks
	src   io.Reader
	ended bool
}

func (s *xzSource) Read(p []byte) (int, error) {
	if s.ended {
		return 0, io.ErrUnexpectedEOF
	}
	if len(p) > 1 && s.in.Cancelled() != nil { // most reads are of one byte, too many to check each
		return 0, s.in.Cancelled()
	}
	n, err := s.src.Read(p)
	if errors.Is(err, io.EOF) && n > 0 {
		return n, nil
	}
	s.ended = errors.Is(err, io.EOF)
	return n, err
}
