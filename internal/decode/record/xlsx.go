package record

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/orderly/orderly/internal/decode/value"
)

// sheetReader reads one sheet of a workbook.
type sheetReader struct {
	sieve
	rows   sheetRows
	footer *regexp.Regexp
	tail   func(*TailLine)
	merges merges
	record Record
	end    error // of the rows

	above     []*Record
	aboveSize int
}

// findHeader returns how well the header fits.
func (s *sheetReader) findHeader(options Options) (score int, err error) {
	if options.NoHeader {
		s.record.Header = positionalHeader(options.Names)
		return 0, nil
	}
	s.sieve = newSieve(options, nil)
	search := headerSearch{match: options.Match}
	for s.record.Line < maxTitleLines {
		if err := s.nextRow(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		if search.offer(s.record.Line, "", s.record.Cells) {
			s.record.Header = search.found
			return search.score, nil
		}
		s.keepAbove()
	}
	if s.record.Line == 0 {
		return 0, errNoCells
	}
	return 0, search.failure()
}

func (s *sheetReader) next() (_ *Record, err error) {
	defer shield("xlsx", &err)
	for isRow := false; !isRow; {
		if err := s.nextRow(); err != nil {
			return nil, err
		}
		var line []byte
		if s.footer != nil || s.skip != nil {
			line = []byte(joinCells(s.record.Cells))
		}
		if s.footer != nil && s.footer.Match(line) {
			s.readTail()
			return nil, io.EOF
		}
		isRow = !s.skips(line) && !s.repeatsHeader(s.record.Cells)
	}
	// Like a shared text, a merged one may stand in any number of rows.
	if s.rows.strings.left -= int64(s.merges.fill(s.fit())); s.rows.strings.left < 0 {
		return nil, errRepeatedText
	}
	return &s.record, nil
}

// lines returns the last row that has a value, as far as they can be read.
func (s *sheetReader) lines() (last int64) {
	defer shield("xlsx", new(error))
	for last = s.record.Line; s.nextRow() == nil; {
		last = s.record.Line
	}
	return last
}

// fit makes a record of the row that was read last.
func (s *sheetReader) fit() *Record {
	r := &s.record
	r.Width = len(r.Header.Names)
	if r.Ragged = len(withoutTrailingBlanks(r.Cells)) > r.Width; !r.Ragged {
		r.Cells = append(r.Cells, make([]value.Cell, r.Width)...)[:r.Width]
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
	for s.end == nil {
		if err := s.rows.next(); errors.Is(err, io.EOF) {
			s.end = io.EOF
		} else if err != nil {
			s.end = corruptWorkbook(s.rows.line, err)
		} else if !isEmptyRow(s.rows.cells) {
			s.record.Line, s.record.Cells, s.record.Marks = s.rows.line, s.rows.cells, s.rows.marks
			s.record.Currencies = s.rows.currencies
			s.end = s.seeMerges()
			break
		}
	}
	return s.end
}

func (s *sheetReader) seeMerges() error {
	size := s.rows.size + s.merges.see(s.record.Line, s.record.Cells)
	if size > maxRecord {
		return errorAt(s.record.Line, tooLong)
	}
	return s.rows.memory.record(size)
}
