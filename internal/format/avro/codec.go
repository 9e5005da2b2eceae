package avro

import (
	"bytes"
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"

	"github.com/twmb/avro/ocf"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/unpack"
)

// maxWindow is the most that a codec may keep in memory of a block. `xz -9` takes as much.
const maxWindow = 64 << 20

var errWindow = record.ErrorAt(0, "an Avro block takes more than the limit of 64 MiB to unpack, or is corrupt; export the file with smaller blocks, a lower level of compression, or deflate")

// codec returns the content of a stored block, which is valid until its next call.
type codec func(stored *io.LimitedReader) (io.Reader, error)

func newCodec(in *input.Input, name string) (codec, error) {
	buffered := in.Buffer(nil) // for the libraries that read byte by byte
	switch name {
	case "null":
		return func(stored *io.LimitedReader) (io.Reader, error) { return stored, nil }, nil
	case "deflate":
		inflater := flate.NewReader(buffered)
		return func(stored *io.LimitedReader) (io.Reader, error) {
			buffered.Reset(stored)
			return inflater, inflater.(flate.Resetter).Reset(buffered, nil)
		}, nil
	case "bzip2":
		return func(stored *io.LimitedReader) (io.Reader, error) {
			buffered.Reset(stored)
			return bzip2.NewReader(buffered), nil
		}, nil
	case "xz":
		return func(stored *io.LimitedReader) (io.Reader, error) {
			buffered.Reset(stored)
			return unpack.XZ(in, buffered)
		}, nil
	case "snappy":
		return func(stored *io.LimitedReader) (io.Reader, error) { return unpackSnappy(in, stored) }, nil
	case "zstandard":
		decoder, err := unpack.NewZstd(maxWindow)
		return func(stored *io.LimitedReader) (io.Reader, error) { return zstdBlock{decoder}, decoder.Reset(stored) }, err
	}
	return nil, record.ErrorAt(0, "the Avro file is compressed with %.40q, which cannot be read; export with deflate, snappy, zstandard, bzip2 or xz", name)
}

// zstdBlock words the limit on its window for an Avro file.
type zstdBlock struct{ io.Reader }

func (b zstdBlock) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if unpack.IsWindowTooWide(err) {
		return n, errWindow
	}
	return n, err
}

// unpackSnappy is for the one codec that cannot stream a block.
func unpackSnappy(in *input.Input, stored *io.LimitedReader) (io.Reader, error) {
	if stored.N > maxWindow {
		return nil, errWindow
	}
	packed := make([]byte, stored.N)
	if _, err := io.ReadFull(stored, packed); err != nil {
		return nil, err
	}
	size, err := snappy.DecodedLen(packed)
	if err != nil {
		return nil, err
	}
	if size > maxWindow {
		return nil, errWindow
	}
	if err := in.Reserve(int64(size)); err != nil {
		return nil, err
	}
	plain, err := ocf.SnappyCodec().Decompress(packed)
	return bytes.NewReader(plain), err
}
