package parquet

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var pageZstd = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var gzipPool = sync.Pool{New: func() any { return new(gzip.Reader) }}

// unpackPage fails if dst is too small, where parquet-go's codecs would grow it without end.
func unpackPage(codec format.CompressionCodec, dst, src []byte) (int, error) {
	switch codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(src); err != nil || size > len(dst) {
			return 0, errors.Join(errBadPage, err)
		}
		plain, err := snappy.Decode(dst, src)
		return len(plain), err
	case format.Zstd:
		decoder, err := pageZstd()
		if err != nil {
			return 0, err
		}
		plain, err := decoder.DecodeAll(src, dst[:0])
		if err != nil {
			return 0, err
		}
		return copy(dst, plain), nil
	case format.Lz4Raw:
		return lz4.UncompressBlock(src, dst)
	case format.Gzip:
		reader := gzipPool.Get().(*gzip.Reader)
		defer gzipPool.Put(reader)
		if err := reader.Reset(bytes.NewReader(src)); err != nil {
			return 0, err
		}
		return readWithin(dst, reader)
	case format.Brotli:
		return readWithin(dst, brotli.NewReader(bytes.NewReader(src)))
	}
	return 0, errors.New("its compression is unknown")
}

// readWithin reads all of src, which must fit in dst.
func readWithin(dst []byte, src io.Reader) (size int, err error) {
	for err == nil {
		room := dst[size:]
		if len(room) == 0 {
			room = make([]byte, 1) // only to learn whether src has more
		}
		var n int
		n, err = src.Read(room)
		if size+n > len(dst) {
			return 0, errBadPage
		}
		size += n
	}
	if errors.Is(err, io.EOF) {
		return size, nil
	}
	return 0, err
}
