// Package avro reads Avro object container files.
//
// The library parses their schemas, but its own reader, in package ocf, does not serve. It keeps
// each block whole in memory, so it would have to refuse large ones. And it builds every field of
// a record as a Go value, needed or not, before anything can check what the record has become.
package avro

import (
	"errors"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/value"
)

// maxEmptyRecords is how many records of no bytes a block may claim, since nothing else bounds them.
const maxEmptyRecords = 1 << 12

// reader reads the records of an Avro object container file.
type reader struct {
	blocks *blocks
	fields []avroField
	needed []bool
	left   int64 // records in the present block
	cursor cursor
	nested []byte
	record record.Record
}

// Open reads the file's header.
func Open(in *input.Input, content input.Content, options record.Options) (_ *record.Reader, err error) {
	defer record.RecoverPanic("Avro", &err)
	header, rest, err := readHeader(content)
	if err != nil {
		return nil, corrupt(0, "", err)
	}
	schema := header.Meta["avro.schema"]
	if err := in.Reserve(schemaCost * int64(len(schema))); err != nil {
		return nil, err
	}
	a := &reader{}
	if a.fields, err = fieldsOf(schema); err != nil {
		return nil, err
	}
	if a.blocks, err = newBlocks(in, in.Buffer(rest), header); err != nil {
		return nil, err
	}
	// A nested record of a few bytes may become any amount of JSON, since nulls and the names of fields take none.
	if slices.ContainsFunc(a.fields, func(f avroField) bool { return f.nests() }) {
		err = in.ReserveRecord()
	}
	names := make([]string, len(a.fields))
	for i, field := range a.fields {
		names[i] = field.name
	}
	a.record, a.needed = record.FromSchema(names, options)
	return &record.Reader{Header: a.record.Header, Next: a.next}, err
}

func corrupt(line int64, column string, err error) error {
	return record.Corrupt("Avro file", line, column, err)
}

func (a *reader) next() (_ *record.Record, err error) {
	defer record.RecoverPanic("Avro", &err)
	for a.left == 0 {
		a.left, err = a.blocks.next()
		if err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
			return nil, err
		}
		if err != nil {
			return nil, corrupt(0, "", err)
		}
	}
	r := &a.record
	r.Line++
	window := a.blocks.window
	column, err := a.decode(window.Unread())
	for errors.Is(err, text.ErrShort) && !window.AtEOF {
		if err := window.More(); err != nil {
			return nil, corrupt(r.Line, "", err)
		}
		column, err = a.decode(window.Unread())
	}
	size := len(window.Unread()) - len(a.cursor.data)
	if err == nil {
		err = a.checkSize(size)
	} else if errors.Is(err, text.ErrShort) {
		err = errors.New("a block ends before its records do")
	}
	if err != nil {
		return nil, corrupt(r.Line, column, err)
	}
	window.Advance(size, 0)
	a.left--
	return r, nil
}

// checkSize applies the limits to the record that was just decoded from so many bytes.
func (a *reader) checkSize(size int) error {
	switch {
	case size > record.MaxBytes:
		return errHugeRecord
	case size == 0 && a.left > maxEmptyRecords:
		return errors.New("a block claims more records than it can hold")
	}
	expanded := max(a.cursor.values, int64(len(a.nested)))
	return a.blocks.charge(expanded - int64(size))
}

// decode fills the record from the start of data, or says in which column it failed.
func (a *reader) decode(data []byte) (column string, err error) {
	c := &a.cursor
	c.reset(data)
	a.nested = a.nested[:0]
	size := 0
	for i, field := range a.fields {
		cell := &a.record.Cells[i]
		switch t := c.branch(field.avroType); {
		case !a.needed[i]:
			c.skip(t, 1)
		case t.isScalar():
			c.scalar(t, cell)
		default:
			start := len(a.nested)
			a.nested = c.appendJSON(a.nested, t, 1)
			cell.Set(value.JSON, a.nested[start:], 0)
		}
		size += len(cell.Bytes)
		if size > record.MaxBytes {
			c.fail(errHugeRecord)
		}
		if c.err != nil {
			return a.record.Header.Labels[i], c.err
		}
	}
	return "", nil
}
