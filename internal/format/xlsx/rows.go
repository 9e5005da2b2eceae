package xlsx

import (
	"cmp"
	"errors"
	"io"
	"strconv"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// sheetRows streams the rows of a sheet. Excelize streams only their texts, in
// which the number 1.234 and the words "1.234" look alike. It also keeps all
// styles in memory, and takes broken XML for the end of the sheet.
type sheetRows struct {
	part    *xmlPart
	strings *sharedStrings
	formats numberFormats

	// The row that was read last.
	line       int64
	cells      []value.Cell
	texts      []byte // of those cells, one after the other
	marks      []record.Mark
	currencies []record.Currency
}

// next reads a row, or returns io.EOF at the end of the sheet.
func (s *sheetRows) next() error {
	for s.part.nextTag() {
		if s.part.is("sheetData", "row") {
			return s.readRow()
		}
	}
	return cmp.Or(s.part.failure(), io.EOF)
}

func (s *sheetRows) readRow() (err error) {
	previous := s.line
	s.line++
	for _, a := range s.part.attributes {
		if number := numberIn(a.value); string(a.name) == "r" && number > 0 {
			s.line = int64(number)
		}
	}
	if s.line <= previous {
		return errors.New("its rows are out of order")
	}
	s.cells = s.cells[:0]
	s.texts = s.texts[:0]
	s.marks = s.marks[:0]
	s.currencies = s.currencies[:0]
	column := 0
	for depth := s.part.depth(); err == nil && s.part.nextChild(depth); {
		if string(s.part.name) == "c" {
			column, err = s.readCell(column + 1)
		}
	}
	return cmp.Or(err, s.part.err)
}

// numberIn returns zero for what is no number.
func numberIn(text []byte) int {
	if len(text) == 0 || text[0] > '9' {
		return 0
	}
	number, err := strconv.ParseInt(record.UnsafeString(text), 10, 32)
	if err != nil {
		return 0
	}
	return int(number)
}

var errCellName = errors.New("a cell's name is not valid")

// splitCellName reads one such as B7. Columns count from 1.
func splitCellName(name []byte) (column int, row []byte, err error) {
	const maxLetters = len("XFD")
	letters := 0
	for _, b := range name {
		place := (b | 0x20) - 'a' // in the alphabet, for either case; any other byte gives 26 or more
		if place >= 26 {
			break
		}
		column = 26*column + int(place) + 1
		letters++
	}
	if letters == 0 || letters > maxLetters {
		return 0, nil, errCellName
	}
	return column, name[letters:], nil
}

// readCell returns the cell's column, which is the given one unless it names another.
func (s *sheetRows) readCell(column int) (_ int, err error) {
	var t cellType
	style := 0
	for _, a := range s.part.attributes {
		switch string(a.name) {
		case "r":
			if column, _, err = splitCellName(a.value); err != nil {
				return 0, err
			}
		case "t":
			t.kind = kindOf(a.value)
		case "s":
			style = numberIn(a.value)
		}
	}
	if t.kind == numberCell {
		t.format = s.formats.of(style)
	}
	start := len(s.texts)
	if err := s.readContent(&t); err != nil {
		return 0, err
	}
	text := s.texts[start:len(s.texts):len(s.texts)]
	switch {
	case len(text) == 0 && !t.hasFormula:
		return column, nil
	case column > record.MaxColumns:
		return 0, record.ErrorAt(s.line, record.TooWide)
	case len(s.texts) > record.MaxBytes:
		return 0, record.ErrorAt(s.line, record.TooLong)
	}
	for len(s.cells) < column {
		s.cells = append(s.cells, value.Cell{})
	}
	s.cells[column-1] = t.cell(text, s.formats.from1904)
	s.mark(column-1, t, text)
	return column, nil
}

// readContent appends the text of the cell that has just started.
func (s *sheetRows) readContent(t *cellType) (err error) {
	start := len(s.texts)
	for depth := s.part.depth(); s.part.nextChild(depth); {
		switch name := s.part.name; {
		case string(name) == "v":
			t.hasResult = true
			s.texts = s.part.appendText(s.texts[:start], record.MaxBytes)
		case string(name) == "f":
			t.hasFormula = true
		case string(name) == "is" && t.kind == inlineCell:
			s.texts = appendRichText(s.texts[:start], s.part)
		}
	}
	if t.kind == sharedCell && len(s.texts) > start && s.part.err == nil {
		s.texts, err = s.strings.appendNamed(s.texts[:start], s.texts[start:])
	}
	return cmp.Or(s.part.err, err)
}

// mark notes what the cell at a position does not tell by itself.
func (s *sheetRows) mark(at int, t cellType, text []byte) {
	switch {
	case len(s.marks)+len(s.currencies) >= record.MaxColumns: // a corrupt row may repeat one cell without end
	case t.kind == errorCell:
		s.marks = append(s.marks, record.Mark{Position: at, Kind: record.ErrorValue})
	case t.format.isThai && len(text) > 0:
		s.marks = append(s.marks, record.Mark{Position: at, Kind: record.ThaiDate, Was: cellType{}.cell(text, false)})
	case t.format.currency != nil && s.cells[at].Kind == value.Float64:
		s.currencies = append(s.currencies, record.Currency{Position: at, Sign: t.format.currency})
	}
}
