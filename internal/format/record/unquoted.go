package record

import (
	"bytes"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/value"
)

// QuotedLine says where a line lies within a quoted cell that has several.
type QuotedLine uint8

// The lines of a cell that has several.
const (
	FirstLine QuotedLine = iota // with the fields before the cell
	InnerLine
	LastLine // with the fields after it
)

// Unquoted gives the records that the lines of each cell would be if its quotes
// were ordinary text. A record is nil if it would have the wrong number of fields.
func (r *Record) Unquoted() iter.Seq2[QuotedLine, *Record] {
	return func(yield func(QuotedLine, *Record) bool) {
		line := r.Line
		for i, cell := range r.Cells {
			breaks := CountLineEnds(cell.Bytes)
			mayContainRows := breaks > 0 && bytes.Contains(cell.Bytes, []byte(r.Header.Delimiter))
			if mayContainRows && !r.unquote(i, line, yield) {
				return
			}
			line += breaks
		}
	}
}

// unquote gives the lines of the ith cell, which starts on that line. It returns false if yield does.
func (r *Record) unquote(i int, line int64, yield func(QuotedLine, *Record) bool) bool {
	text := r.Cells[i].Bytes
	part, before := FirstLine, r.Cells[:i]
	for {
		end := bytes.IndexAny(text, "\r\n")
		if end < 0 {
			return yield(LastLine, r.respliced(line, nil, text, r.Cells[i+1:]))
		}
		if !yield(part, r.respliced(line, before, text[:end], nil)) {
			return false
		}
		text = bytes.TrimPrefix(bytes.TrimPrefix(text[end:], []byte("\r")), []byte("\n"))
		part, before = InnerLine, nil
		line++
	}
}

// respliced returns the record that a text makes between some cells, or nil if that is ragged.
func (r *Record) respliced(line int64, before []value.Cell, text []byte, after []value.Cell) *Record {
	delimiter := []byte(r.Header.Delimiter)
	fields := len(before) + bytes.Count(text, delimiter) + 1 + len(after)
	named := len(r.Header.Names)
	if fields < named || fields > r.Width {
		return nil
	}
	cells := slices.Clone(before)
	for field := range bytes.SplitSeq(text, delimiter) {
		cells = append(cells, value.TextCell(field))
	}
	cells = append(cells, after...)
	if len(WithoutTrailingBlanks(cells)) > named {
		return nil
	}
	return &Record{Line: line, Header: r.Header, Width: r.Width, Cells: cells[:named]}
}

// CountLineEnds counts LF, CRLF and a bare CR alike.
func CountLineEnds(text []byte) (n int64) {
	for i, b := range text {
		switch {
		case b > '\r': // nearly every byte
		case b == '\n':
			n++
		case b == '\r' && (i+1 == len(text) || text[i+1] != '\n'):
			n++
		}
	}
	return n
}
