package record

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

var (
	errEmpty        = errorAt(0, "the file is empty (zero bytes), which is usually a failed export")
	errEmptyPacked  = errorAt(0, "the file is empty once it is unpacked, which is usually a failed export")
	errEmptyArchive = errorAt(0, "the zip archive has no files but hidden ones, if any, which is usually a failed export")
)

func isEmptiness(err error) bool {
	return errors.Is(err, errEmpty) || errors.Is(err, errEmptyPacked) || errors.Is(err, errEmptyArchive)
}

// start gives the reader its records or, if the file holds others, its sections.
func (f *File) start(r *Reader, options Options) error {
	switch {
	case f.size == 0:
		return errEmpty
	case f.size > maxUnpacked:
		return errTooLarge
	}
	if f.member == nil {
		if ranges, err := f.largeParquet(options.Format); err != nil {
			return err
		} else if ranges != nil {
			return f.startParquet(r, ranges, f.size, options)
		}
	}
	stored, err := f.stream(r)
	if err != nil {
		return err
	}
	src, packed, err := f.unpack(r, r.peekable(stored))
	if err != nil {
		return err
	}
	head, err := peek(src)
	if err != nil {
		return err
	}
	if packed && len(head) == 0 {
		return errEmptyPacked
	}
	if err := f.refuseBinary(head, packed); err != nil {
		return err
	}
	packed = packed || f.member != nil
	if isZip(head) { // `format` may be meant for its members
		return f.startZip(r, src, packed, options)
	}
	if format, ok := binaryFormat(options.Format, head); ok {
		return format.start(f, r, source{src, packed}, options)
	}
	return f.startText(r, src, head, options)
}

func (f *File) startText(r *Reader, src *bufio.Reader, head []byte, options Options) error {
	content, counter := io.Reader(src), &lineCounter{Reader: src}
	if f.member != nil {
		content = counter
	}
	text, err := f.newText(r, content, head, options.Encoding)
	if err != nil {
		return err
	}
	if err := refuseMarkup(text.unread()); err != nil {
		return err
	}
	switch {
	case options.Format == "xlsx":
		return errorAt(0, "the file is no workbook, but `format` under `read` is xlsx")
	case options.Format == "json" || options.Format == "" && looksLikeJSON(text.unread(), extension(f.path)):
		return r.startJSON(text, options.Records, IsJSONLines(f.path))
	case options.Each != "":
		return errNoArrays("does not start as JSON does, and so reads as CSV")
	}
	r.lines = counter.lines
	return r.startCSV(text, options)
}

func errNoArrays(what string) error {
	return errorAt(0, "the file %s, which has no arrays, but `each` under `read` needs JSON, Parquet or Avro; if it is not meant for this table, set `match` or `exclude`", what)
}

// isZip also knows the archive without members.
func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// looksLikeJSON tells JSON from a CSV file that starts with, say, [Order ID].
func looksLikeJSON(text []byte, extension string) bool {
	text = bytes.TrimLeft(text, jsonSpace)
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return isCommentedJSON(text, extension)
	}
	rest := bytes.TrimLeft(text[1:], jsonSpace)
	return strings.Contains(extension, "json") || len(rest) == 0 || strings.IndexByte(`"{}[]`, rest[0]) >= 0
}
