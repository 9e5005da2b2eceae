package parquet

import (
	"errors"
	"hash/crc32"
	"io"
	"runtime"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	// The pages in hand may take freePages of memory, or pagesRatio times the
	// size of the file. That leaves room for one of 80 MB after another.
	freePages  = 256 << 20
	pagesRatio = 16
	hugePage   = freePages / 8

	maxPageHeader = 2*record.MaxBytes + 1<<10 // its statistics may contain the least and the greatest value
)

var (
	errHugePages = &record.Error{Reason: "the Parquet file's pages take more memory than the limit of 256 MiB and 16 times its size; export it with smaller row groups or pages"}
	errBadPage   = errors.New("a page disagrees with its header")
)

// pageSource is what the columns of a file share. They take turns.
type pageSource struct {
	file          *input.File
	content       io.ReaderAt
	limit         int64  // on the memory that pages take
	taken, most   int64  // how much of the limit is in use, and the most that has been
	stored, plain []byte // the present page, as in the file and unpacked
}

// take counts memory against the limit.
func (s *pageSource) take(size int64) error {
	s.taken += size
	if size < 0 || s.taken > s.limit {
		return errHugePages
	}
	growth := max(s.taken-s.most, 0)
	s.most += growth
	return s.file.Reserve(growth)
}

// resize makes one of the source's buffers that long.
func (s *pageSource) resize(buffer *[]byte, size int) error {
	if size > cap(*buffer) {
		room := size + size/32 // pages differ a little
		if err := s.take(int64(room - cap(*buffer))); err != nil {
			return err
		}
		*buffer = make([]byte, room)
	}
	*buffer = (*buffer)[:size]
	return nil
}

// pageStream gives parquet-go the pages of a column chunk, unpacked, once it is
// known that they fit in memory. Left alone, it makes room for any size or
// count that a page claims.
type pageStream struct {
	*pageSource
	column *parquet.Column
	codec  format.CompressionCodec
	unread byteRange

	header, body []byte // what is left to give of the present page

	dictionaries, page int64 // memory taken
}

// ReadAt ignores the offset, as parquet-go reads front to back. It stops short
// at the end of a page, so that none is begun before its turn.
func (s *pageStream) ReadAt(p []byte, _ int64) (int, error) {
	if len(s.header)+len(s.body) == 0 {
		if s.unread.start == s.unread.end {
			return 0, io.EOF
		}
		err := s.nextPage()
		if errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, s.header)
	m := copy(p[n:], s.body)
	s.header = s.header[n:]
	s.body = s.body[m:]
	if len(s.body) == 0 {
		s.body = nil // or it would keep a buffer that has been replaced
	}
	return n + m, nil
}

func (s *pageStream) close() {
	s.taken -= s.dictionaries + s.page
	s.dictionaries, s.page = 0, 0
}

func (s *pageStream) nextPage() error {
	if err := s.file.Cancelled(); err != nil {
		return err
	}
	header, err := s.readHeader()
	if err != nil {
		return err
	}
	size := int64(header.CompressedPageSize)
	if size < 0 || size > s.unread.end-s.unread.start || header.UncompressedPageSize < 0 {
		return errBadPage
	}
	if err := s.fetch(size); err != nil {
		return err
	}
	s.unread.start += size
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(s.stored) {
		return errors.New("a page fails its checksum")
	}
	body, err := s.unpack(&header)
	if err != nil {
		return err
	}
	// A page of nulls may lack even the few bytes with which its encoding says that there are no values.
	v2 := &header.DataPageHeaderV2.V
	isAllNull := header.Type == format.DataPageV2 && v2.NumNulls == v2.NumValues
	if isAllNull && len(body) == int(v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength) {
		v2.Encoding = format.Plain
	}
	if err := s.admit(&header, body); err != nil {
		return err
	}
	// parquet-go gets the page as one that was never compressed.
	header.CRC = 0
	header.CompressedPageSize = int32(len(body))
	header.UncompressedPageSize = int32(len(body))
	s.body = body
	s.header, err = thrift.Marshal(&compact, &header)
	return err
}

// fetch reads the next bytes into stored, and leaves them unread.
func (s *pageStream) fetch(size int64) error {
	if err := s.resize(&s.stored, int(size)); err != nil || size == 0 {
		return err
	}
	_, err := s.content.ReadAt(s.stored, s.unread.start)
	return err
}

func (s *pageStream) readHeader() (header format.PageHeader, err error) {
	most := min(s.unread.end-s.unread.start, maxPageHeader)
	for size := min(256, most); ; size = min(4*size, most) {
		if err := s.fetch(size); err != nil {
			return header, err
		}
		used, err := decodeThrift(s.stored, &header)
		if !errors.Is(err, io.ErrUnexpectedEOF) || size == most {
			s.unread.start += int64(used)
			// The statistics are not needed, and may share the memory of stored, which the page is about to overwrite.
			header.DataPageHeader.V.Statistics = format.Statistics{}
			header.DataPageHeaderV2.V.Statistics = format.Statistics{}
			return header, err
		}
	}
}

// unpack returns the stored page without its compression.
func (s *pageStream) unpack(header *format.PageHeader) ([]byte, error) {
	levels := 0
	packed := s.codec != format.Uncompressed
	if v2 := &header.DataPageHeaderV2.V; header.Type == format.DataPageV2 { // its levels are never compressed
		repetition := int(v2.RepetitionLevelsByteLength)
		definition := int(v2.DefinitionLevelsByteLength)
		levels = repetition + definition
		if repetition < 0 || definition < 0 || levels > len(s.stored) {
			return nil, errBadPage
		}
		packed = packed && (!v2.IsCompressed.Valid || v2.IsCompressed.V)
	}
	if !packed || levels == len(s.stored) {
		return s.stored, nil
	}
	size := levels + int(header.UncompressedPageSize) // some writers leave the levels out of it
	if err := s.resize(&s.plain, size); err != nil {
		return nil, err
	}
	copy(s.plain, s.stored[:levels])
	n, err := unpackPage(s.codec, s.plain[levels:size:size], s.stored[levels:])
	return s.plain[:levels+n], err
}

// admit counts the memory that parquet-go will take for a page. parquet-go frees
// the page before only once it has decoded this one, so both must fit.
func (s *pageStream) admit(header *format.PageHeader, body []byte) error {
	cost, err := pageCost(s.column, header, body, s.limit-s.taken)
	if err != nil {
		return err
	}
	if err := s.take(cost); err != nil {
		return err
	}
	if cost > hugePage {
		runtime.GC() // on a busy machine, the collector would not yet have freed the page before the last
	}
	if header.Type == format.DictionaryPage {
		s.dictionaries += cost
		return nil
	}
	s.taken -= s.page
	s.page = cost
	return nil
}
