// Package record splits a file of any supported format into records of cells.
// It knows nothing of the table that they are meant for.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode/value"
)

// The limits that keep one file from exhausting the worker.
const (
	maxRecord   = 16 << 20
	maxColumns  = config.MaxColumns
	maxUnpacked = 100 << 30
	maxWorkbook = 1 << 30
)

const (
	tooLong = "the record is longer than the limit of 16 MiB"
	tooWide = "the record has more than the limit of 1,000 columns"
)

// Record is one row of a file. It is valid until the next is read.
type Record struct {
	Line    int64        // within its section
	Offset  int64        // the lines of the sections before
	Header  *Header      // the same pointer for as long as the names stay the same
	Cells   []value.Cell // one for each name, unless Ragged
	Ragged  bool
	Width   int    // the number of fields that a ragged record should have had
	Fetched []bool // which cells of a columnar file were read; nil for all
	JSON    []byte // the record itself, if the file is JSON
	// SpansLines means that quotes in a CSV record hold a line break.
	SpansLines bool
	// Corrections are the cells of a CSV file that have lost spaces or a wrapping.
	Corrections []Correction
	Marks       []Mark // of a sheet

	Currencies []Currency // of a sheet

	names []string // scratch space for Fill
}

// Currency is the sign that a sheet's format shows beside a number.
type Currency struct {
	Position int
	Sign     []byte
}

// nestedRecord returns the record of a file whose schema names its fields, and which of them to read.
func nestedRecord(names []string, options Options) (record Record, needed []bool) {
	record = Record{Header: newHeader(0, names), Cells: make([]value.Cell, len(names))}
	record.Header.Nested = true
	if options.Needs == nil {
		return record, slices.Repeat([]bool{true}, len(names))
	}
	record.Fetched = options.Needs(record.Header)
	return record, record.Fetched
}

// FileLine counts on through the sections of the file.
func (r *Record) FileLine() int64 { return r.Offset + r.Line }

// Mark tells what the value of a sheet's cell does not.
type Mark struct {
	Position int
	Kind     MarkKind
	Was      value.Cell // of a ThaiDate, its serial number
}

// MarkKind is what a Mark tells.
type MarkKind uint8

// The kinds of Mark.
const (
	ErrorValue MarkKind = iota // such as #N/A
	MergedDown                 // the value is that of a row above
	ThaiDate                   // a number is a date by one of the Thai built-in formats
)

// Options say how to read a file.
type Options struct {
	config.Read
	// Names are the columns of a file without a header.
	Names []string
	// Match judges a line that may be the header. It returns how well the line
	// fits and, if the line cannot be the header, why not.
	Match func(*Header) (score int, err error)
	// Needs marks the fields worth fetching from a columnar file. Nil fetches all.
	Needs func(*Header) []bool
	// Tail, if set, is given the footer's line and those after it.
	Tail func(*TailLine)
	// Aside, if set, is given the sections that are not loaded for want of a setting,
	// as far as they can be read. Its error only ends the reading of that sheet or member.
	Aside func(Aside, *Reader) error
	// Notes, if set, is added to.
	Notes *Notes
	// MayBeEmpty gives a file or member of zero bytes, unpacked, no section. Else it is an *Error.
	MayBeEmpty bool
	// Private has sections and warnings give numbers in place of the names of sheets and members.
	Private bool
}

// Reader streams the records of a file.
type Reader struct {
	Header    *Header // nil for JSON, where each record has its own
	ArrayPath string  // leads to the first array of objects within the first JSON object
	Section   string  // names the member, or the sheet if several are read, as in `member "a.csv"`
	Offset    int64   // as in Record
	// Above has the lines above the header that have no more than its fields. A sheet's may have fewer.
	Above []*Record

	// Next returns io.EOF after the last record.
	Next    func() (*Record, error)
	cleanup []func()

	walk     *walk
	sections func() error // reads those of an archive or a workbook, which has no Next
	lines    func() int64 // counts them, records or not, once Next has ended
}

// Close releases the reader's streams and buffers.
func (r *Reader) Close() {
	for i := len(r.cleanup) - 1; i >= 0; i-- {
		r.cleanup[i]()
	}
	r.cleanup = nil
}

func (r *Reader) onClose(release func()) { r.cleanup = append(r.cleanup, release) }

// closes arranges to close something that was only read, so cannot lose data.
func (r *Reader) closes(c io.Closer) { r.onClose(func() { _ = c.Close() }) }

// Error is a fault in a file's content, at a line if Line is not zero.
type Error struct {
	Section        string // as in Reader
	Line           int64
	Column, Reason string
	Setting        string // "encoding", "quote" or "escape", if that `read` option may mend it
}

func (e *Error) Error() string { return e.Reason }

func errorAt(line int64, format string, args ...any) *Error {
	return &Error{Line: line, Reason: fmt.Sprintf(format, args...)}
}

// corrupt words err as a rejection of some kind of file, unless it is one already.
func corrupt(kind string, line int64, column string, err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		placed := *fault
		placed.Line, placed.Column = cmp.Or(fault.Line, line), cmp.Or(column, fault.Column)
		return &placed
	}
	return &Error{Line: line, Column: column, Reason: "the " + kind + " is truncated or corrupt: " + err.Error()}
}

// shield turns a panic into an error. The libraries for Parquet and number formats panic on
// some corrupt files.
func shield(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = errorAt(0, "the %s file is corrupt: %v", format, cause)
	}
}
