// Package record has what the readers of all formats share: a record of cells under
// a header, the options for reading, and the error that rejects a file.
package record

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// The limits on a record, which keep one file from exhausting the worker.
const (
	MaxBytes   = 16 << 20
	MaxColumns = config.MaxColumns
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
	// SpansLines means that a quoted cell of a CSV record contains a line break.
	SpansLines bool
	// Corrections are the cells of a CSV file that have lost spaces or a wrapping.
	Corrections []Correction
	Marks       []Mark // of a sheet

	Currencies []Currency // of a sheet

	names []string // scratch space for Fill
}

// Correction is a cell whose value is not what lies between its delimiters.
type Correction struct {
	Position int
	Literal  []byte
}

// Literal returns a cell as it would read without corrections.
func (r *Record) Literal(position int) (value.Cell, bool) {
	for _, c := range r.Corrections {
		if c.Position == position {
			return value.TextCell(c.Literal), true
		}
	}
	return value.Cell{}, false
}

// Currency is the sign that a sheet's format shows beside a number.
type Currency struct {
	Position int
	Sign     []byte
}

// FromSchema returns the record of a file whose schema names its fields, and which of them to read.
func FromSchema(names []string, options Options) (record Record, needed []bool) {
	record = Record{Header: NewHeader(0, names), Cells: make([]value.Cell, len(names))}
	record.Header.Nested = true
	if options.Needs == nil {
		return record, slices.Repeat([]bool{true}, len(names))
	}
	record.Fetched = options.Needs(record.Header)
	return record, record.Fetched
}

// FileLine returns the record's line in the whole file, counting on through its sections.
func (r *Record) FileLine() int64 { return r.Offset + r.Line }

// Mark says something about a sheet's cell that its value does not show.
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

// WithoutTrailingBlanks drops the cells left by a delimiter at the end of a line.
func WithoutTrailingBlanks(cells []value.Cell) []value.Cell {
	for len(cells) > 0 && cells[len(cells)-1].IsBlank() {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// IsEmptyRow reports whether all the cells are blank, or are only the Ctrl-Z with which DOS ended a file.
func IsEmptyRow(cells []value.Cell) bool {
	return len(WithoutTrailingBlanks(cells)) == 0 || len(cells) == 1 && string(cells[0].Bytes) == "\x1a"
}

// CloneCells returns cells that outlast their record.
func CloneCells(cells []value.Cell) []value.Cell {
	cells = slices.Clone(cells)
	for i := range cells {
		cells[i].Bytes = slices.Clone(cells[i].Bytes)
	}
	return cells
}
