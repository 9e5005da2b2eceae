package xlsx

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// sheetReader reads one sheet of a workbook.
type sheetReader struct {
	record.RowFilter
	rows   sheetRows
	footer *regexp.Regexp
	tail   func(*record.TailLine)
	merges merges
	record record.Record
	end    error // of the rows
	// isPeeked means that nextRow is to give the row at hand once more.
	isPeeked bool

	above     []*record.Record
	aboveSize int
}

func (s *sheetReader) next() (_ *record.Record, err error) {
	defer record.RecoverPanic("xlsx", &err)
	for isRow := false; !isRow; {
		if err := s.nextRow(); err != nil {
			return nil, err
		}
		var line []byte
		if s.footer != nil || s.Skip != nil {
			line = []byte(joinCells(s.record.Cells))
		}
		if s.footer != nil && s.footer.Match(line) {
			s.readTail()
			return nil, io.EOF
		}
		isRow = !s.Skips(line) && !s.RepeatsHeader(s.record.Cells)
	}
	// Like a shared text, a merged one may stand in any number of rows.
	filled := s.merges.fill(s.fit())
	s.rows.strings.left -= int64(filled)
	if s.rows.strings.left < 0 {
		return nil, errRepeatedText
	}
	return &s.record, nil
}

// lines reads on to the end of the sheet, or to its first error, and returns the last row that has a value.
func (s *sheetReader) lines() (last int64) {
	defer record.RecoverPanic("xlsx", new(error))
	for last = s.record.Line; s.nextRow() == nil; {
		last = s.record.Line
	}
	return last
}

// fit makes a record of the row that was read last.
func (s *sheetReader) fit() *record.Record {
	r := &s.record
	r.Width = len(r.Header.Names)
	r.Ragged = len(record.WithoutTrailingBlanks(r.Cells)) > r.Width
	if !r.Ragged {
		r.Cells = append(r.Cells, make([]value.Cell, max(r.Width-len(r.Cells), 0))...)[:r.Width]
		s.rows.cells = r.Cells // which may have more room now
	}
	return r
}

func joinCells(cells []value.Cell) string {
	texts := make([]string, len(cells))
	for i := range cells {
		texts[i] = cells[i].String()
	}
	return strings.Join(texts, ",")
}

// nextRow reads the next row that is not empty. One that only continues merged cells is empty.
func (s *sheetReader) nextRow() error {
	if s.isPeeked {
		s.isPeeked = false
		return nil
	}
	for s.end == nil {
		err := s.rows.next()
		switch {
		case errors.Is(err, io.EOF):
			s.end = io.EOF
		case err != nil:
			s.end = Corrupt(s.rows.line, err)
		case !record.IsEmptyRow(s.rows.cells):
			s.record.Line = s.rows.line
			s.record.Cells = s.rows.cells
			s.record.Marks = s.rows.marks
			s.record.Currencies = s.rows.currencies
			s.end = s.seeMerges()
			return s.end
		}
	}
	return s.end
}

func (s *sheetReader) seeMerges() error {
	size := len(s.rows.texts) + s.merges.see(s.record.Line, s.record.Cells)
	if size > record.MaxBytes {
		return record.ErrorAt(s.record.Line, record.TooLong)
	}
	return nil
}

// readTail passes on the rows from the footer's, as far as they can be read.
func (s *sheetReader) readTail() {
	for more := s.tail != nil; more; {
		tail := record.TailLine{Line: s.record.Line, Text: []byte(joinCells(s.record.Cells)), Cells: s.record.Cells}
		isNoRow := s.footer.Match(tail.Text) || s.MatchesSkip(tail.Text) || s.RepeatsHeader(s.record.Cells)
		if !isNoRow && !s.fit().Ragged {
			tail.Record = &s.record
		}
		s.tail(&tail)
		more = s.nextRow() == nil
	}
}

// reader gives the rows below the header.
func (s *sheetReader) reader(section string, options record.Options) *record.Reader {
	s.footer = options.Footer
	s.tail = options.Tail
	s.RowFilter = record.NewRowFilter(options, s.record.Header)
	return &record.Reader{Section: section, Header: s.record.Header, Above: s.recordsAbove(), Next: s.next, Lines: s.lines}
}
