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
	// maxDirectory bounds the central directory, which lists the members, since each takes memory.
	maxDirectory  = 4 << 20
	directoryCost = 8 // bytes of memory for each byte of the directory

	// A real sheet packs about tenfold, since each row and cell has its own number.
	// So a workbook, or a compressed zip file, may unpack to freeUnpacked or to unpackedRatio times its size.
	freeUnpacked  = 64 << 20
	unpackedRatio = 200

	smallGap = 256 << 10 // cheaper to fetch than to skip
)

// MaxUnpacked is the most that Limit gives.
const MaxUnpacked = 1 << 30

var (
	errManyParts = record.ErrorAt(0, "the archive's or workbook's list of parts is longer than the limit of 4 MiB; split it into several files")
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
		z.content.ReaderAt = spill
		z.Size = spill.Size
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

// Fetch copies the file from the store, unless it is local already, so that reading it out of order costs no requests.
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

// zipContent limits how much package zip may read of the central directory. That
// package reads it to the end, whatever count of members the archive gives.
type zipContent struct {
	io.ReaderAt
	opening bool
	read    int
}

func (c *zipContent) ReadAt(p []byte, offset int64) (int, error) {
	if c.opening {
		c.read += len(p)
		if c.read > maxDirectory {
			return 0, errManyParts
		}
	}
	return c.ReaderAt.ReadAt(p, offset)
}
