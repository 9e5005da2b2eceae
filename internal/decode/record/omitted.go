package record

import (
	"bytes"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/decode/value"
)

// What a file has besides its records is offered to the caller, who alone can tell whether rows are lost with it.

// Aside is a kind of section that is not loaded, for want of a setting.
type Aside uint8

// The kinds of Aside.
const (
	OtherSheet  Aside = iota // it is visible, and has the header of the first
	OtherMember              // its extension is not known
)

// maxAbove bounds the memory for the lines above a header.
const maxAbove = 256 << 10

// cellSize is about the memory that a cell takes without its text.
const cellSize = 40

// keepAbove keeps a line that is not the header, until it is known how to split it.
func (c *csvReader) keepAbove(line []byte) {
	if c.matchesSkip(line) || c.aboveSize+len(line) > maxAbove {
		return
	}
	c.aboveSize += len(line)
	c.above = append(c.above, TailLine{Line: c.line, Text: bytes.Clone(line)})
}

// recordsAbove returns those lines that have the header's fields.
func (c *csvReader) recordsAbove() (records []*Record) {
	size := 0
	for _, line := range c.above {
		if _, err := c.split(line.Text, true); err != nil || size > maxAbove {
			continue
		}
		rec := &Record{Line: line.Line, Header: c.record.Header, Width: c.record.Width, Cells: slices.Clone(c.cells)}
		if c.fit(rec); rec.Ragged {
			continue
		}
		for i := range rec.Cells {
			rec.Cells[i].Bytes = bytes.Clone(rec.Cells[i].Bytes)
		}
		size += cellSize * len(rec.Cells)
		records = append(records, rec)
	}
	return records
}

// keepAbove keeps the row at hand, which is not the header.
func (s *sheetReader) keepAbove() {
	size := s.rows.size + cellSize*len(s.record.Cells)
	isSkipped := s.matchesSkip([]byte(joinCells(s.record.Cells)))
	if isSkipped || s.aboveSize+size > maxAbove {
		return
	}
	s.aboveSize += size
	s.above = append(s.above, &Record{Line: s.record.Line, Cells: slices.Clone(s.record.Cells)})
}

// recordsAbove returns those rows that have no value beyond the header.
func (s *sheetReader) recordsAbove() (records []*Record) {
	for _, rec := range s.above {
		rec.Header = s.record.Header
		if rec.Cells = withoutTrailingBlanks(rec.Cells); len(rec.Cells) <= len(rec.Header.Names) {
			records = append(records, rec)
		}
	}
	return records
}

// QuotedLine says which line of a quoted cell another reading starts from.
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
			breaks := countLineEnds(cell.Bytes)
			mayHoldRows := breaks > 0 && bytes.Contains(cell.Bytes, []byte(r.Header.Delimiter))
			if mayHoldRows && !r.unquote(i, line, yield) {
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
		next, _ := afterLineEnd(text, end, true) // which fails only for lack of more text
		text = text[next:]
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
	if len(withoutTrailingBlanks(cells)) > named {
		return nil
	}
	return &Record{Line: line, Header: r.Header, Width: r.Width, Cells: cells[:named]}
}
