// Package archive opens zip files, and chooses the members to read.
package archive

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	// maxDirectory bounds the list of members, of which each takes memory.
	maxDirectory  = 4 << 20
	directoryCost = 8 // memory for a byte of it

	// A real sheet packs about tenfold, since each row and cell has its own number.
	// Beyond freeUnpacked, what has to be read in any order may unpack to unpackedRatio times its size.
	freeUnpacked  = 64 << 20
	unpackedRatio = 200

	smallGap = 256 << 10 // cheaper to fetch than to skip
)

// MaxUnpacked is the most that Limit gives.
const MaxUnpacked = 1 << 30

var (
	errManyParts = record.ErrorAt(0, "the archive's or workbook's list of parts is longer than the limit of 4 MiB")
	errPackedZip = record.ErrorAt(0, "the archive or workbook is itself compressed, and larger than the limit for that: 64 MiB, or 200 times the file's size up to 1 GiB; send it as it is")
)

// Zip is an archive or a workbook, whose list of members has been read.
type Zip struct {
	*zip.Reader
	Size int64

	in      *input.Input
	content *zipContent
}

// Starts reports whether a file starts as a zip file, with members or without.
func Starts(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// PartName is the same for the names of members that differ only in case, or in their slashes.
func PartName(name string) string { return strings.ToLower(strings.ReplaceAll(name, `\`, "/")) }

// Limit returns how large a workbook may be unpacked, or a zip file that is itself packed.
func Limit(in *input.Input) int64 { return min(max(freeUnpacked, unpackedRatio*in.Size), MaxUnpacked) }

// Corrupt words an error of package zip.
func Corrupt(err error) error { return record.Corrupt("zip archive", 0, "", err) }

// Open reads the list of members.
func Open(in *input.Input, content input.Content) (_ *Zip, err error) {
	z := &Zip{Size: in.Size, in: in, content: &zipContent{opening: true}}
	switch {
	case content.Packed:
		spill := in.NewSpill()
		if _, err := io.Copy(spill, io.LimitReader(content, Limit(in)+1)); err != nil {
			return nil, err
		}
		if spill.Size > Limit(in) {
			return nil, errPackedZip
		}
		z.content.ReaderAt, z.Size = spill, spill.Size
	case in.Content() != nil:
		z.content.ReaderAt = bytes.NewReader(in.Content())
	default:
		in.Release() // the stream has shown the format, and is of no more use
		ranges := &seeker{file: in.File}
		in.OnRelease(ranges.close)
		z.content.ReaderAt = ranges
	}
	if z.Reader, err = zip.NewReader(z.content, z.Size); err != nil {
		return nil, err
	}
	z.content.opening = false
	z.RegisterDecompressor(zip.Deflate, flate.NewReader)
	z.RegisterDecompressor(bzip2Method, func(src io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(src)) })
	return z, in.Reserve(directoryCost * int64(z.content.read))
}

// Fetch copies the file from the store, if it is still there, to be read in any order.
func (z *Zip) Fetch() error {
	ranges, inStore := z.content.ReaderAt.(*seeker)
	if !inStore {
		return nil
	}
	defer ranges.close()
	spill := z.in.NewSpill()
	z.content.ReaderAt = spill
	_, err := io.Copy(spill, io.NewSectionReader(ranges, 0, z.Size))
	return err
}

// zipContent stops package zip while it reads the list of members, which it
// does to the end whatever count the archive gives.
type zipContent struct {
	io.ReaderAt
	opening bool
	read    int
}

func (c *zipContent) ReadAt(p []byte, offset int64) (int, error) {
	if c.opening {
		if c.read += len(p); c.read > maxDirectory {
			return 0, errManyParts
		}
	}
	return c.ReaderAt.ReadAt(p, offset)
}

// seeker reads a stored file with one request for as long as the offsets go forward.
type seeker struct {
	file *input.File
	body io.ReadCloser
	at   int64 // of its next byte
}

func (s *seeker) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= s.file.Size { // the store would take the blame for such a range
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
	if gap := offset - s.at; s.body != nil && 0 <= gap && gap <= smallGap {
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
