package decode

import (
	"encoding/binary"
	"fmt"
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
	// Data holds the columns of Table.Staged in order, as fields of binary COPY: an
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

	noElement     bool  // it has no element to read
	starts        []int // of each field in Data
	of            *decoder
	record        *record.Record      // nil once the reader has gone on
	fixed         map[int]*value.Cell // by column
	uncomputed    []int               // the columns that lacked an input
	written       *Row                // its twin, if it has one; see written.go
	isWrittenCopy bool
}

// Fault is one reason why a row is bad.
type Fault struct {
	Column  string
	Message string // shows the value and what is wrong with it
	Field   string // where that is, as a fix names it, if in an element
	Blank   bool   // a required column is merely empty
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

// Record returns the record as read, before any fix, as a new JSON object that jsonb
// accepts. It has only the fields that stored columns read. It is nil if there is no
// telling which values may be kept, or if the row has waited for Compute.
func (r *Row) Record() []byte {
	if r.record == nil || r.of.private && (r.record.Ragged || r.of.each != nil && r.of.each.hasUnexpectedShape()) {
		return nil
	}
	if r.of.redactor == nil {
		r.of.redactor = NewRedactor(r.of.table)
	}
	return r.of.redactor.Redact(r.wholeRecord())
}

// placedCells returns how many of the record's cells cannot have been shifted out of a field that no column reads.
func (r *Row) placedCells() int {
	rec := r.record
	if !rec.Ragged {
		return len(rec.Cells)
	}
	unread := slices.IndexFunc(rec.Header.Labels, func(label string) bool { return !r.of.redactor.reads(label) })
	if unread < 0 {
		return min(len(rec.Cells), len(rec.Header.Labels))
	}
	lacking := max(rec.Width-len(rec.Cells), 0)
	return min(max(unread-lacking, 0), len(rec.Cells))
}

func (r *Row) wholeRecord() []byte {
	if raw := r.record.JSON; raw != nil && value.CheckJSON(raw) == nil {
		return append([]byte(nil), raw...)
	}
	object := []byte{'{'}
	for i := range r.placedCells() {
		if r.record.Fetched != nil && !r.record.Fetched[i] {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(value.AppendQuoted(object, storable(label(r.record.Header, i))), ':')
		cell := &r.record.Cells[i]
		if member := cell.AppendJSON(nil); cell.Kind == value.Null && r.record.Header.Delimiter != "" {
			object = append(object, `""`...)
		} else if value.CheckJSON(member) == nil {
			object = append(object, member...)
		} else {
			object = value.AppendQuoted(object, storable(cell.String()))
		}
	}
	return append(object, '}')
}

func label(h *record.Header, position int) string {
	if position < len(h.Labels) {
		return h.Labels[position]
	}
	return fmt.Sprintf("[%d]", position+1)
}

// storable replaces what PostgreSQL's text cannot hold, in something that is
// only shown to people.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// Shown quotes the start of a value for a message.
func Shown(text string) string {
	const most = 60
	count := 0
	for i := range text {
		if count++; count > most {
			return strconv.Quote(text[:i] + "...")
		}
	}
	return strconv.Quote(text)
}
