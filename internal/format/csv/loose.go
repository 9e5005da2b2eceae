package csv

import (
	"bytes"
	"errors"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
)

// looseCell reads the nth cell, which starts at i. It is the slow path, for a cell that starts with
// a space or an equals sign, and for every unquoted cell of a file that has an escape character.
func (s *splitter) looseCell(data []byte, i, n int, atEOF bool) (cell []byte, end int, err error) {
	if data[i] == ' ' && n > 0 {
		s.spaces++
	}
	open := i
	for open < len(data) && data[open] == ' ' && s.delimiter[0] != ' ' {
		open++
	}
	if bytes.HasPrefix(data[open:], []byte(`="`)) && s.delimiter[0] != '=' {
		open++
	}
	if s.quoted && open < len(data) && data[open] == '"' {
		cell, end, err = s.paddedCell(data, open, atEOF)
		switch {
		case err == nil:
			if s.cellEnd(data, i) == end { // else the quotes hide a delimiter, and there is no other reading
				s.corrections = append(s.corrections, record.Correction{Position: n, Literal: data[i:end]})
			}
			return cell, end, nil
		case errors.Is(err, text.ErrShort):
			return nil, 0, err
		}
	}
	if s.escape != 0 {
		cell, end, err = s.escapedCell(data, i, atEOF)
	} else {
		end = s.cellEnd(data, i)
		cell, err = data[i:end], nil
	}
	spaceFollowsDelimiter := n > 0 && data[i] == ' '
	if err == nil && s.spaced && spaceFollowsDelimiter {
		s.corrections = append(s.corrections, record.Correction{Position: n, Literal: cell})
		cell = cell[1:]
	}
	return cell, end, err
}

var errNotQuoted = errors.New("the quote is a part of the text")

// paddedCell reads a cell whose quote is not its first character. That may be a stray one, as in
// ` "5 inch`, so it does not lead past its line unless the header shows that such spaces are the rule.
func (s *splitter) paddedCell(data []byte, open int, atEOF bool) (cell []byte, end int, err error) {
	breaks := s.breaks
	cell, end, err = s.quotedCell(data, open, atEOF)
	switch {
	case err == nil && (s.spaced || s.breaks == breaks):
		return cell, end, nil
	case errors.Is(err, text.ErrShort) && (s.spaced || !bytes.ContainsAny(data[open:], "\r\n")):
		return nil, 0, err
	}
	s.breaks = breaks
	return nil, 0, errNotQuoted
}

// unwrapped takes the text out of ="007", the formula by which an export keeps a spreadsheet from seeing a number.
func (s *splitter) unwrapped(cell []byte, n int) []byte {
	inner, opens := bytes.CutPrefix(cell, []byte(`="`))
	inner, closes := bytes.CutSuffix(inner, []byte(`"`))
	if !opens || !closes || bytes.IndexByte(inner, '"') >= 0 {
		return cell
	}
	s.corrections = append(s.corrections, record.Correction{Position: n, Literal: cell})
	return inner
}
