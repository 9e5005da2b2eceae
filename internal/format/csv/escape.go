package csv

import (
	"bytes"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
)

// escapedCell reads a cell without quotes, in a file that has an escape character.
func (s *splitter) escapedCell(data []byte, start int, atEOF bool) (cell []byte, end int, err error) {
	stop := s.cellEnd(data, start)
	switch raw := data[start:stop]; {
	case bytes.IndexByte(raw, s.escape) < 0:
		return raw, stop, nil
	case s.escape == '\\' && string(raw) == `\N`: // null, to every database that writes such files
		return nil, stop, nil
	}
	copied := len(s.scratch)
	for end = start; end < stop; {
		if data[end] != s.escape {
			s.scratch = append(s.scratch, data[end])
			end++
			continue
		}
		if end, err = s.takeEscaped(data, end+1, atEOF); err != nil {
			return nil, 0, err
		}
		if end > stop { // what seemed to end the cell was escaped
			stop = s.cellEnd(data, end)
		}
	}
	s.breaks += record.CountLineEnds(data[start:end])
	return s.scratch[copied:], end, nil
}

// escapedQuotes reads the text between quotes, in a file that has an escape character. It returns where the closing quote ends.
func (s *splitter) escapedQuotes(data []byte, open int, atEOF bool) (cell []byte, end int, err error) {
	copied := len(s.scratch)
	for end = open + 1; end < len(data); {
		switch b := data[end]; {
		case b == s.escape:
			if end, err = s.takeEscaped(data, end+1, atEOF); err != nil {
				return nil, 0, err
			}
		case b != '"':
			s.scratch = append(s.scratch, b)
			end++
		case end+1 < len(data) && data[end+1] == '"':
			s.scratch = append(s.scratch, b)
			end += 2
		default:
			return s.scratch[copied:], end + 1, nil
		}
	}
	return nil, 0, s.badQuote(neverClosed, nil, atEOF)
}

// controls are the characters that a letter stands for after the escape character.
var controls = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t'}

// takeEscaped takes the character at i, which is plain unless it is one of controls, and returns where the next starts.
func (s *splitter) takeEscaped(data []byte, i int, atEOF bool) (next int, err error) {
	switch {
	case i+1 >= len(data) && !atEOF:
		return 0, text.ErrShort
	case i == len(data):
		return 0, &record.Error{Setting: "escape", Reason: "the file ends in its `escape` character, and may be cut short"}
	}
	if control, found := controls[data[i]]; found {
		s.scratch = append(s.scratch, control)
		return i + 1, nil
	}
	next = i + 1
	if bytes.HasPrefix(data[i:], []byte("\r\n")) {
		next++
	}
	if b := data[i]; 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' {
		s.escapedLetter = true
	}
	s.scratch = append(s.scratch, data[i:next]...)
	return next, nil
}
