package format

import (
	"bufio"
	"io"

	"github.com/orderly/orderly/internal/format/archive"
	"github.com/orderly/orderly/internal/format/csv"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/json"
	"github.com/orderly/orderly/internal/format/parquet"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/format/unpack"
)

var (
	errEmpty       = record.ErrorAt(0, "the file is empty (zero bytes), which is usually a failed export")
	errEmptyPacked = record.ErrorAt(0, "the file is empty once it is unpacked, which is usually a failed export")
)

// empty is the outcome for a file that has nothing in it.
func empty(options record.Options, err error) error {
	if options.MayBeEmpty {
		return nil
	}
	return err
}

// read passes on the sections of a stored file, or of a member.
func (w *walk) read(file *input.File, options record.Options) error {
	in := &input.Input{File: file, Budget: &w.budget}
	defer in.Release()
	// A file that must be signed may neither pass as empty nor be read in ranges, as both would skip the check.
	needsSignature := !in.IsMember() && w.file.keys.NeedsSignature()
	switch {
	case in.Size == 0 && needsSignature:
		return errEmpty
	case in.Size == 0:
		return empty(options, errEmpty)
	case in.Size > input.MaxUnpacked:
		return input.ErrTooLarge
	case !needsSignature:
		if reader, err := parquet.OpenLarge(in, options); reader != nil || err != nil {
			return w.passOpened(in, reader, err)
		}
	}
	stored, err := in.Stream()
	switch {
	case err != nil:
		return err
	case in.IsMember():
		return w.readPlain(in, in.Buffer(stored), true, options)
	}
	return w.readStored(in, in.Buffer(stored), options)
}

func (w *walk) passOpened(in *input.Input, reader *record.Reader, err error) error {
	if err != nil {
		return err
	}
	reader.Section = in.Section
	return w.pass(reader)
}

// readPlain goes on with bytes that are not encrypted. isWrapped says that they do not lie in the store as they are.
func (w *walk) readPlain(in *input.Input, plain *bufio.Reader, isWrapped bool, options record.Options) error {
	pass := func(reader *record.Reader, err error) error { return w.passOpened(in, reader, err) }
	src, isCompressed, err := unpack.Open(in, plain)
	if err != nil {
		return err
	}
	head, err := input.Head(src)
	if err != nil {
		return err
	}
	if len(head) == 0 {
		return empty(options, errEmptyPacked)
	}
	if err := refuseForeign(in.File, head, isCompressed); err != nil {
		return err
	}
	content := input.Content{Reader: src, Packed: isCompressed || isWrapped}
	if archive.Starts(head) { // `format` may be meant for its members
		return w.readZip(in, content, options)
	}
	if format, ok := binaryFormat(options.Format, head); ok {
		return pass(format.open(in, content, options))
	}
	return pass(openText(in, content, head, options))
}

func openText(in *input.Input, content io.Reader, head []byte, options record.Options) (*record.Reader, error) {
	counter := &lineCounter{Reader: content}
	if in.IsMember() {
		content = counter
	}
	window, err := text.Open(in, content, head, options.Encoding)
	if err != nil {
		return nil, err
	}
	if err := refuseMarkup(window.Unread()); err != nil {
		return nil, err
	}
	switch {
	case options.Format == "xlsx":
		return nil, record.ErrorAt(0, "the file is no workbook, but `format` under `read` is xlsx; correct that, or leave the file out with `exclude`")
	case options.Format == "json" || options.Format == "" && json.Starts(window.Unread(), extension(in.Path)):
		return json.Open(in, window, options.Records, IsJSONLines(in.Path))
	case options.Each != "":
		return nil, errNoArrays("does not start as JSON does, and so reads as CSV")
	}
	reader, err := csv.Open(window, in.IsMember(), options)
	if err == nil {
		reader.Lines = counter.lines
	}
	return reader, err
}

func errNoArrays(what string) error {
	return record.ErrorAt(0, "the file %s, which has no arrays, but `each` under `read` needs JSON, Parquet or Avro; if it is not meant for this table, set `match` or `exclude`", what)
}
