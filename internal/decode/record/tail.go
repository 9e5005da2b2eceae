package record

import (
	"bytes"
	"errors"
	"io"

	"github.com/orderly/orderly/internal/decode/value"
)

// maxStrayQuotes is how often a quote in the tail may be followed past its line in vain.
const maxStrayQuotes = 100

// TailLine is the line that `footer` matches, or one after it. It is valid
// only during the call that it is passed to.
type TailLine struct {
	Line   int64
	Text   []byte  // as `footer` sees it
	Record *Record // what it would be without `footer`; nil if ragged, or if `footer` or `skip_matching` matches it

	delimiter string       // of CSV
	cells     []value.Cell // of a sheet
}

// Figure returns the number that a part of Text spells: without the quotes and
// the empty fields that a spreadsheet adds, or as the sheet's own cell.
func (l *TailLine) Figure(text []byte) value.Cell {
	text = bytes.Trim(bytes.TrimRight(text, l.delimiter+" \t\x1a"), "\" \t")
	for _, cell := range l.cells {
		if cell.Kind != value.Null && !cell.IsText() && cell.String() == string(text) {
			cell.Bytes = bytes.Clone(cell.Bytes)
			return cell
		}
	}
	return value.TextCell(bytes.Clone(text))
}

// readTail passes on the lines from the footer's. They are free text, so
// nothing in them is a fault.
func (c *csvReader) readTail() error {
	tail := TailLine{delimiter: string(c.delimiter)}
	for strays := 0; c.tail != nil; {
		line, size, err := c.physicalLine()
		if errors.Is(err, io.EOF) || isMalformed(err) {
			break
		} else if err != nil {
			return err
		}
		tail.Line, tail.Record = c.line, nil
		if !c.footer.Match(line) && !c.matchesSkip(line) {
			_, err := c.split(line, true)
			if err != nil && strays < maxStrayQuotes { // a cell may hold a line break
				strays++
				_, err = c.splitAt(0)
			}
			if err != nil && !isMalformed(err) {
				return err
			}
			if err == nil {
				tail.Record = c.tailRecord()
			}
		}
		tail.Text = c.unread()[:len(line)]
		c.tail(&tail)
		c.pos, c.line = c.pos+size, c.line+1
	}
	c.ending.LineEnd = true
	return c.drain()
}

// tailRecord returns the cells that were split last as a record, or nil if they make none.
func (c *csvReader) tailRecord() *Record {
	r := &c.record
	r.Line, r.Cells = c.line, c.cells
	if isEmptyRow(r.Cells) || c.repeatsHeader(r.Cells) {
		return nil
	}
	if c.fit(r); r.Ragged {
		return nil
	}
	return r
}

// readTail passes on the rows from the footer's, as far as they can be read.
func (s *sheetReader) readTail() {
	for more := s.tail != nil; more; {
		tail := TailLine{Line: s.record.Line, Text: []byte(joinCells(s.record.Cells)), cells: s.record.Cells}
		isNoRow := s.footer.Match(tail.Text) || s.matchesSkip(tail.Text) || s.repeatsHeader(s.record.Cells)
		if !isNoRow && !s.fit().Ragged {
			tail.Record = &s.record
		}
		s.tail(&tail)
		more = s.nextRow() == nil
	}
}
