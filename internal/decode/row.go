package decode

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

const (
	lengthSize = 4 // of the length that starts each field
	nullField  = "\xff\xff\xff\xff"
)

// Row is one record of a file or, with `each`, one element of its array, typed for the table.
type Row struct {
	Line   int64
	Day    calendar.Day
	HasDay bool // false when the day column is null or at fault
	// Data has the columns of Table.Staged in order, as fields of binary COPY: an
	// int32 length (-1 for null) and that many bytes.
	Data []byte
	// Faults names every column at fault. Each is null in Data.
	Faults []Fault
	// Ragged means that the record has the wrong number of fields, or is too wide to
	// store. Its one fault is of "field_count" or "row_size", and only key columns may have values.
	Ragged bool
	// Erased means that an erasure has left it at most its key, version and day. It has no faults.
	Erased bool
	// Retired means the same, for a row of a retired month.
	Retired bool
	// Whole is the Data that a retired row had, if it had no fault. The caller may keep it.
	Whole []byte
	// Element counts the elements of the record from 1. It is zero without any.
	Element int
	// Empty means that the row stands for a record with an empty array, and so is never shown. It has no faults.
	Empty bool
	Recognition

	noElement     bool  // under `each`, its record has no element, or one that is no object
	starts        []int // of each field in Data
	of            *decoder
	record        *record.Record      // nil once the reader has gone on
	fixed         map[int]*value.Cell // the values that a fix sets, by column
	uncomputed    []int               // the columns that lacked an input
	written       *Row                // a copy with its texts as the file wrote them, or nil; see written.go
	isWrittenCopy bool
}

// Fault is one reason why a row is bad.
type Fault struct {
	Column  string
	Message string // shows the value and what is wrong with it
	Field   string // where that is, as a fix names it, if in an element
	Blank   bool   // a required column is merely empty
}

// start reuses the row for another record, or another element of one.
func (r *Row) start(rec *record.Record) {
	r.Line = rec.FileLine()
	r.Faults = r.Faults[:0]
	r.record = rec
}

// Field returns the bytes of column i without their length, or nil for null.
func (r *Row) Field(i int) []byte {
	field := r.Data[r.starts[i]:]
	length := int32(binary.BigEndian.Uint32(field))
	if length < 0 {
		return nil
	}
	return field[lengthSize : lengthSize+length : lengthSize+length]
}

// whole returns field i with its length.
func (r *Row) whole(i int) []byte {
	return r.Data[r.starts[i]:][:lengthSize+len(r.Field(i))]
}

// textField returns a text with its length.
func textField(text []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)
}

// replace puts another field, with its length, in the place of field i.
func (r *Row) replace(i int, field []byte) {
	old := len(r.whole(i))
	r.Data = slices.Replace(r.Data, r.starts[i], r.starts[i]+old, field...)
	for j := i + 1; j < len(r.starts); j++ {
		r.starts[j] += len(field) - old
	}
}

// storable replaces what PostgreSQL's text cannot store, in something that is
// only shown to people.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// Quote quotes the start of a value for a message.
func Quote(text string) string {
	const most = 60
	count := 0
	for i := range text {
		count++
		if count > most {
			return strconv.Quote(text[:i] + "...")
		}
	}
	return strconv.Quote(text)
}
