// Package avro reads Avro object container files.
//
// The library parses their schemas, but its own reader, in package ocf, does not serve. It holds
// each block whole, so it would have to refuse large ones. And it builds every field of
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
	// Nulls take no bytes, nor do the names of fields.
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
		if a.left, err = a.blocks.next(); err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
			return nil, err
		} else if err != nil {
			return nil, corrupt(0, "", err)
		}
	}
	r, window := &a.record, a.blocks.window
	r.Line++
	column, err := a.decode(window.Unread())
	for errors.Is(err, text.ErrShort) && !window.AtEOF {
		if err := window.More(); err != nil {
			return nil, corrupt(r.Line, "", err)
		}
		column, err = a.decode(window.Unread())
	}
	size := len(window.Unread()) - len(a.cursor.data)
	switch {
	case errors.Is(err, text.ErrShort):
		err = errors.New("a block ends before its records do")
	case err != nil:
	case size > record.MaxBytes:
		err = errHugeRecord
	case size == 0 && a.left > maxEmptyRecords:
		err = errors.New("a block claims more records than it can hold")
	default:
		err = a.blocks.charge(max(a.cursor.values, int64(len(a.nested))) - int64(size))
	}
	if err != nil {
		return nil, corrupt(r.Line, column, err)
	}
	window.Advance(size, 0)
	a.left--
	return r, nil
}

// decode fills the record from the start of data, or says in which column it failed.
func (a *reader) decode(data []byte) (column string, err error) {
	c, size := &a.cursor, 0
	c.data, c.values, c.err, a.nested = data, 0, nil, a.nested[:0]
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
		if size += len(cell.Bytes); size > record.MaxBytes {
			c.fail(errHugeRecord)
		}
		if c.err != nil {
			return a.record.Header.Labels[i], c.err
		}
	}
	return "", nil
}
