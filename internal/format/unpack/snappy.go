package unpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/snappy"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	framedSnappyMagic = "\xff\x06\x00\x00sNaPpY"

	maxSnappyChunk = 16 << 20 // Hadoop writes 256 KiB unless told otherwise
)

var (
	errHugeChunk = record.ErrorAt(0, "the snappy data has a chunk larger than the limit of 16 MiB, or is corrupt; compress it with gzip, zstd or xz")
	errChunkSize = errors.New("a chunk does not fit its block")
)

// hadoopSnappy reads what Hadoop's codec writes: blocks, each of its unpacked size
// and then chunks until that is reached. A chunk is its packed size and raw snappy data.
type hadoopSnappy struct {
	src    io.Reader
	in     *input.Input
	left   int64 // of the block, unpacked
	packed bytes.Buffer
	plain  []byte
	unread []byte
}

// isHadoopSnappy goes by whether the first three sizes agree, as the format has no magic number.
func isHadoopSnappy(head []byte) bool {
	if len(head) <= 8 {
		return string(head) == "\x00\x00\x00\x00" // of no data
	}
	block := int64(binary.BigEndian.Uint32(head))
	chunk := int64(binary.BigEndian.Uint32(head[4:]))
	size, err := snappy.DecodedLen(head[8:])
	fitsBlock := 0 < size && int64(size) <= block
	fitsChunk := 0 < chunk && chunk <= packedBound(int64(size))
	return err == nil && fitsBlock && fitsChunk
}

// packedBound is the most that snappy makes of so many bytes.
func packedBound(size int64) int64 { return 32 + size + size/6 }

func (h *hadoopSnappy) Read(p []byte) (int, error) {
	for len(h.unread) == 0 {
		var err error
		if h.left == 0 {
			h.left, err = h.size()
		} else if err = h.readChunk(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}

func (h *hadoopSnappy) size() (int64, error) {
	var size uint32
	err := binary.Read(h.src, binary.BigEndian, &size)
	return int64(size), err
}

func (h *hadoopSnappy) readChunk() error {
	packed, err := h.size()
	if err != nil {
		return err
	}
	if packed > packedBound(maxSnappyChunk) {
		return errHugeChunk
	}
	h.packed.Reset()
	if _, err := io.CopyN(&h.packed, h.src, packed); err != nil {
		return err
	}
	size, err := snappy.DecodedLen(h.packed.Bytes())
	switch {
	case err != nil:
		return err
	case size > maxSnappyChunk:
		return errHugeChunk
	case int64(size) > h.left:
		return errChunkSize
	case size > cap(h.plain):
		if err := h.in.Reserve(int64(size)); err != nil {
			return err
		}
	}
	h.plain, err = snappy.Decode(h.plain[:cap(h.plain)], h.packed.Bytes())
	h.unread = h.plain
	h.left -= int64(len(h.plain))
	return err
}
