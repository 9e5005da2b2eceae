// Package unpack undoes the compression of a whole file.
package unpack

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

// maxZstdWindow is what `zstd --long` uses, and the most that zstd itself
// unpacks without being told to.
const maxZstdWindow = 128 << 20

var (
	bzip2Magic = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

	gzipPool = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdPool sync.Pool
)

// Method returns the compression that the first bytes of a file announce, if any.
func Method(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return "gzip"
	case isZstd(head):
		return "zstd"
	case bzip2Magic.Match(head):
		return "bzip2"
	case bytes.HasPrefix(head, []byte(xzMagic)):
		return "xz"
	case bytes.HasPrefix(head, []byte(framedSnappyMagic)):
		return "snappy"
	case isHadoopSnappy(head):
		return "Hadoop snappy"
	}
	return ""
}

// isZstd reports whether head starts with a zstd frame, or with a skippable frame, whose first byte is 0x50 to 0x5f.
func isZstd(head []byte) bool {
	isSkippable := len(head) > 0 && head[0]&0xf0 == 0x50 && bytes.HasPrefix(head[1:], []byte("\x2a\x4d\x18"))
	return isSkippable || bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd"))
}

// Open undoes the compression that the first bytes of src announce, if any.
func Open(in *input.Input, src *bufio.Reader) (plain *bufio.Reader, packed bool, err error) {
	head, err := input.Head(src)
	if err != nil {
		return nil, false, err
	}
	stream := &Stream{In: in, Method: Method(head)}
	switch stream.Method {
	case "gzip":
		reader := gzipPool.Get().(*gzip.Reader)
		in.OnRelease(func() { gzipPool.Put(reader) })
		stream.Src = reader
		err = reader.Reset(src)
	case "zstd":
		stream.Src, err = openZstd(in, src, head)
	case "bzip2":
		stream.Src = bzip2.NewReader(src)
	case "xz":
		stream.Src, err = XZ(in, src)
	case "snappy":
		stream.Src = snappy.NewReader(src)
	case "Hadoop snappy":
		stream.Src = &hadoopSnappy{src: src, in: in}
	default:
		return src, false, nil
	}
	if err != nil {
		return nil, true, stream.corrupt(err)
	}
	return in.Buffer(stream), true, nil
}

func openZstd(in *input.Input, src io.Reader, head []byte) (_ io.Reader, err error) {
	var frame zstd.Header
	if frame.Decode(head) == nil && frame.FrameContentSize > input.MaxUnpacked {
		return nil, input.ErrTooLarge
	}
	if err := in.Reserve(int64(min(frame.WindowSize, maxZstdWindow))); err != nil {
		return nil, err
	}
	decoder, ok := zstdPool.Get().(*zstd.Decoder)
	if !ok {
		if decoder, err = NewZstd(maxZstdWindow); err != nil {
			return nil, err
		}
	}
	in.OnRelease(func() {
		if decoder.Reset(nil) == nil {
			zstdPool.Put(decoder)
		}
	})
	return decoder, decoder.Reset(src)
}

// NewZstd returns a decoder that starts no goroutine, so it need not be closed.
func NewZstd(maxWindow uint64) (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

// IsWindowTooWide reports whether such a decoder has met its limit.
func IsWindowTooWide(err error) bool {
	return errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded)
}

// Stream is the output of a decompressor, which counts against the input's budget.
type Stream struct {
	In     *input.Input
	Src    io.Reader
	Method string // for messages
}

func (s *Stream) Read(p []byte) (int, error) {
	if err := s.In.Cancelled(); err != nil { // a small file can take long to unpack
		return 0, err
	}
	n, err := s.Src.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		err = s.corrupt(err)
	}
	if err = cmp.Or(s.In.Unpacked(int64(n)), err); err != nil {
		s.Src = ended{err}
	}
	return n, err
}

// ended replaces a decompressor that has ended. That frees its window, and repeats its last error, which it might not do itself.
type ended struct{ err error }

func (e ended) Read([]byte) (int, error) { return 0, e.err }

func (s *Stream) corrupt(err error) error {
	if fault, ok := errors.AsType[*record.Error](err); ok {
		return fault
	}
	if _, ok := errors.AsType[*lzma.ErrDictSize](err); ok {
		return errHugeDictionary
	}
	if IsWindowTooWide(err) {
		return record.ErrorAt(0, "the zstd data needs a window larger than the limit of 128 MiB, or is corrupt; compress it without --long")
	}
	return record.ErrorAt(0, "the %s data is truncated or corrupt: %v", s.Method, err)
}
