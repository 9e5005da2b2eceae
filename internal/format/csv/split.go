package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"strconv"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/value"
)

// ones has a one in each of its bytes.
const ones = 0x0101010101010101

// splitter cuts CSV text into cells. Unlike encoding/csv it allocates nothing
// per record, ends a line at a bare CR too, and keeps a CRLF inside a cell.
type splitter struct {
	delimiter []byte
	quoted    bool
	escape    byte
	spaced    bool       // the header has a space after each delimiter
	stops     [256]bool  // the bytes that may end an unquoted cell
	starts    [256]start // what a cell is that starts with each byte

	cells   []value.Cell
	breaks  int64  // line breaks inside the last record
	scratch []byte // cells whose quotes had to be undoubled, or escapes taken out

	corrections   []record.Correction // in the last record
	spaces        int                 // delimiters in it that a space follows
	escapedLetter bool                // in any record
}

type start uint8

const (
	plainStart start = iota
	quoteStart
	looseStart
)

func (s *splitter) use(delimiter string) {
	s.delimiter = []byte(delimiter)
	s.stops = [256]bool{'\n': true, '\r': true}
	s.stops[s.delimiter[0]] = true
	s.starts = [256]start{' ': looseStart, '=': looseStart}
	if s.escape != 0 {
		for b := range s.starts {
			s.starts[b] = looseStart
		}
	}
	if s.quoted {
		s.starts['"'] = quoteStart
	}
}

// split reads the record that data starts with into cells, and returns its
// size with its line end. It returns text.ErrShort if that takes more data.
func (s *splitter) split(data []byte, atEOF bool) (size int, err error) {
	s.scratch = s.scratch[:0]
	s.corrections = s.corrections[:0]
	s.breaks = 0
	s.spaces = 0
	cells := s.cells[:cap(s.cells)]
	for n, i := 0, 0; n <= record.MaxColumns+1; n, i = n+1, i+len(s.delimiter) {
		if n == len(cells) {
			cells = append(cells, make([]value.Cell, n+16)...)
		}
		var content []byte
		if i < len(data) && s.starts[data[i]] != plainStart {
			if s.starts[data[i]] == looseStart {
				content, i, err = s.looseCell(data, i, n, atEOF)
			} else {
				content, i, err = s.quotedCell(data, i, atEOF)
				if len(content) > 0 && content[0] == '=' {
					content = s.unwrapped(content, n)
				}
			}
			if err != nil {
				return 0, inColumn(n, err)
			}
		} else {
			start := i
			i = skipOrdinary(data, i, ones*uint64(s.delimiter[0]))
			// The search goes on byte by byte, unless it has stopped at a whole delimiter.
			if i == len(data) || data[i] != s.delimiter[0] || len(s.delimiter) > 1 {
				i = s.cellEnd(data, i)
			}
			content = data[start:i]
		}
		if cell := &cells[n]; len(content) > 0 {
			cell.Kind, cell.Bytes = value.Text, content
		} else {
			cell.Kind, cell.Bytes = value.Null, nil
		}
		if i == len(data) || data[i] == '\n' || data[i] == '\r' {
			s.cells = cells[:n+1]
			return afterLineEnd(data, i, atEOF)
		}
	}
	return 0, record.ErrorAt(0, record.TooWide)
}

// skipOrdinary steps, eight bytes at a time, over bytes that are above CR and
// are not the one that delimiters repeats. It may stop early.
func skipOrdinary(data []byte, i int, delimiters uint64) int {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		// (x - ones*n) &^ x sets the high bit of the first byte of x that is below n, and of no earlier byte.
		other := word ^ delimiters // has a zero byte for each delimiter
		if found := ((word-ones*('\r'+1))&^word | (other-ones)&^other) & (ones << 7); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}

// cellEnd returns the position of the first delimiter or line end from i on, or the end of data.
func (s *splitter) cellEnd(data []byte, i int) int {
	for ; i < len(data); i++ {
		if b := data[i]; s.stops[b] && (b == '\n' || b == '\r' || len(s.delimiter) == 1 || bytes.HasPrefix(data[i:], s.delimiter)) {
			break
		}
	}
	return i
}

// afterLineEnd steps over the line end at i.
func afterLineEnd(data []byte, i int, atEOF bool) (int, error) {
	switch {
	case i < len(data) && data[i] == '\n':
		return i + 1, nil
	case i+1 < len(data) && data[i+1] == '\n':
		return i + 2, nil
	case i+1 < len(data) || atEOF:
		return min(i+1, len(data)), nil
	}
	return 0, text.ErrShort
}

// quotedCell reads the cell whose opening quote is at open.
func (s *splitter) quotedCell(data []byte, open int, atEOF bool) (cell []byte, end int, err error) {
	if s.escape != 0 {
		if cell, end, err = s.escapedQuotes(data, open, atEOF); err != nil {
			return nil, 0, err
		}
	} else {
		start := open + 1
		copied := len(s.scratch)
		for end = start; ; start = end {
			n := bytes.IndexByte(data[start:], '"')
			if n < 0 {
				return nil, 0, s.badQuote(neverClosed, data[open:], atEOF)
			}
			end = start + n + 1
			if end == len(data) || data[end] != '"' {
				break
			}
			// The quote is doubled: keep the first, and step over the second.
			s.scratch = append(s.scratch, data[start:end]...)
			end++
		}
		cell = data[start : end-1]
		if len(s.scratch) > copied {
			s.scratch = append(s.scratch, cell...)
			cell = s.scratch[copied:]
		}
	}
	closed := end
	breaks := record.CountLineEnds(data[open:closed])
	s.breaks += breaks
	end = s.cellEnd(data, closed)
	if end == closed || len(bytes.Trim(data[closed:end], " \t")) == 0 {
		return cell, end, nil
	}
	what := "a quote inside quotes is not doubled, or one is not closed"
	if breaks > 0 { // as when an unclosed quote has swallowed rows
		what = "a quote is not closed, or one inside quotes is not doubled"
	}
	return nil, 0, s.badQuote(what, data[open:end], atEOF || end < len(data))
}

const neverClosed = "a quote is never closed"

// badQuote words a fault in the text of a cell.
func (s *splitter) badQuote(what string, cell []byte, certain bool) error {
	switch {
	case !certain:
		return text.ErrShort
	case s.escape == 0 && bytes.Contains(cell, []byte(`\"`)):
		return &record.Error{Setting: "escape", Reason: "a quote is escaped with a backslash; set `escape: \\` under `read`"}
	}
	return &record.Error{Setting: "quote", Reason: what + "; if quotes are ordinary text in this file, set `quote: none` under `read`"}
}

func inColumn(position int, err error) error {
	if fault, ok := errors.AsType[*record.Error](err); ok {
		fault.Column = strconv.Itoa(position + 1)
	}
	return err
}
