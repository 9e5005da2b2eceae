package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/twmb/avro"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/format/unpack"
)

// Magic starts a file.
const Magic = "Obj\x01"

const maxHeader = 1 << 20

// fileHeader starts a file. Sync is the sync marker, which also ends each of its blocks.
type fileHeader struct {
	Meta map[string][]byte `avro:"meta"`
	Sync [16]byte          `avro:"sync"`
}

var headerSchema = sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[fileHeader]() })

// readHeader also returns what follows the header.
func readHeader(src io.Reader) (header fileHeader, rest io.Reader, err error) {
	start, err := io.ReadAll(io.LimitReader(src, maxHeader))
	if err != nil {
		return header, nil, err
	}
	data, ok := bytes.CutPrefix(start, []byte(Magic))
	if !ok {
		return header, nil, record.ErrorAt(0, "the file does not start as an Avro container file does, but `format` under `read` says that it is one")
	}
	data, err = headerSchema().Decode(data, &header)
	if err != nil && len(start) == maxHeader {
		return header, nil, record.ErrorAt(0, "the Avro file's header, which holds its schema, is longer than the limit of 1 MiB, or is corrupt")
	}
	if err != nil {
		return header, nil, errors.New("its header cannot be read")
	}
	return header, io.MultiReader(bytes.NewReader(data), src), nil
}

// blocks streams the content of one block after another.
type blocks struct {
	in     *input.Input
	src    *bufio.Reader
	sync   [16]byte
	codec  codec
	stored io.LimitedReader // the present block; R is nil before the first
	plain  unpack.Stream
	window *text.Window // on plain
}

func newBlocks(in *input.Input, src *bufio.Reader, header fileHeader) (_ *blocks, err error) {
	b := &blocks{in: in, src: src, sync: header.Sync, plain: unpack.Stream{In: in, Method: "Avro"}}
	b.window = text.NewWindow(in, &b.plain)
	b.window.Line = 0 // the records are counted, not the lines
	b.codec, err = newCodec(in, cmp.Or(string(header.Meta["avro.codec"]), "null"))
	return b, err
}

// next starts a block and returns its count of records, or a bare io.EOF after the last.
func (b *blocks) next() (count int64, err error) {
	if b.stored.R != nil {
		if err := b.finish(); err != nil {
			return 0, err
		}
	}
	if count, err = binary.ReadVarint(b.src); err != nil {
		return 0, err
	}
	size, err := binary.ReadVarint(b.src)
	if err != nil {
		return 0, cutShort(err)
	}
	if count < 0 || size < 0 {
		return 0, errors.New("a block has a negative size")
	}
	b.stored = io.LimitedReader{R: b.src, N: size}
	b.window.AtEOF = size == 0
	if size > 0 {
		b.plain.Src, err = b.codec(&b.stored)
	}
	return count, cutShort(cmp.Or(err, b.in.Cancelled()))
}

// finish checks that the present block ends with its last record.
func (b *blocks) finish() error {
	if !b.window.AtEOF {
		if err := b.window.More(); err != nil {
			return err
		}
	}
	if len(b.window.Unread()) > 0 {
		return errors.New("a block has more bytes than its records take")
	}
	// Python's writers leave a part of zlib's checksum after the deflate data.
	if _, err := io.Copy(io.Discard, &b.stored); err != nil {
		return err
	}
	marker, err := b.src.Peek(len(b.sync))
	if err != nil {
		return cutShort(err)
	}
	if !bytes.Equal(marker, b.sync[:]) {
		return errors.New("a block does not end in the file's marker")
	}
	_, err = b.src.Discard(len(marker))
	return err
}

// charge counts towards the limit on unpacked bytes what a record grew by when it was decoded.
func (b *blocks) charge(size int64) error {
	if size > text.BufferSize && b.in.Cancelled() != nil { // one read may give many large records, so reading alone would notice too late
		return b.in.Cancelled()
	}
	return b.in.Unpacked(max(size, 0))
}

// cutShort turns io.EOF into io.ErrUnexpectedEOF, for a place where the file may not end.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
