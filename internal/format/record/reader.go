package record

import (
	"bytes"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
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
	// Unloaded, if set, is given the sections that are not loaded for want of a setting,
	// as far as they can be read. Its error only ends the reading of that sheet or member.
	Unloaded func(Unloaded, *Reader) error
	// Notes, if set, is added to.
	Notes *Notes
	// MayBeEmpty gives a file or member of zero bytes, unpacked, no section. Else it is an *Error.
	MayBeEmpty bool
	// Private has sections and warnings give numbers in place of the names of sheets and members.
	Private bool
}

// Reader streams the records of one section: a sheet, a member of an archive, or else the whole file.
type Reader struct {
	Header    *Header // nil for JSON, where each record has its own
	ArrayPath string  // leads to the first array of objects within the first JSON object
	Section   string  // names the member, or the sheet if several are read, as in `member "a.csv"`
	Offset    int64   // as in Record
	// Above has the lines above the header that have no more than its fields. A sheet's may have fewer.
	Above []*Record

	// Next returns io.EOF after the last record.
	Next func() (*Record, error)
	// Lines, if set, counts the section's lines, records or not, once Next has ended.
	Lines func() int64
}

// Unloaded is a kind of section that is not loaded, for want of a setting. Such a
// section is offered to the caller, who alone can tell whether rows are lost with it.
type Unloaded uint8

// The kinds of Unloaded.
const (
	OtherSheet  Unloaded = iota // it is visible, and has the header of the first
	OtherMember                 // its extension is not known
)

const (
	// MaxAbove bounds the memory for the lines above a header.
	MaxAbove = 256 << 10
	// CellSize is about the memory that a cell takes without its text.
	CellSize = 40
)

// TailLine is the line that `footer` matches, or one after it. It is valid
// only during the call that it is passed to.
type TailLine struct {
	Line   int64
	Text   []byte  // as `footer` sees it
	Record *Record // what it would be without `footer`; nil if ragged, or if `footer` or `skip_matching` matches it

	Delimiter string       // of CSV
	Cells     []value.Cell // of a sheet
}

// Figure returns the number that a part of Text spells: without the quotes and
// the empty fields that a spreadsheet adds, or as the sheet's own cell.
func (l *TailLine) Figure(text []byte) value.Cell {
	text = bytes.Trim(bytes.TrimRight(text, l.Delimiter+" \t\x1a"), "\" \t")
	for _, cell := range l.Cells {
		if cell.Kind != value.Null && !cell.IsText() && cell.String() == string(text) {
			cell.Bytes = bytes.Clone(cell.Bytes)
			return cell
		}
	}
	return value.TextCell(bytes.Clone(text))
}
