package record

import (
	"encoding/xml"
	"errors"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/orderly/orderly/internal/decode/value"
)

// cellType is what a sheet says about a cell besides its text.
type cellType struct {
	kind                  string // the t attribute
	style                 int
	hasFormula, hasResult bool
}

// sheetRows streams the rows of a sheet. Excelize streams only their texts, in
// which the number 1.234 and the words "1.234" look alike. It also holds all
// styles in memory, and takes broken XML for the end of the sheet.
type sheetRows struct {
	part    *xmlPart
	strings *sharedStrings
	formats numberFormats
	memory  meter

	line       int64
	cells      []value.Cell
	marks      []Mark
	currencies []Currency
	size       int // of the texts in cells

	// The cell being read.
	column int // from 1
	cellType
	text, inline []byte
	isInline     bool
}

// next reads a row into line and cells, or returns io.EOF at the end of the sheet.
func (s *sheetRows) next() error {
	for {
		token, err := s.part.token()
		switch token := token.(type) {
		case xml.StartElement:
			err = s.start(token)
		case xml.CharData:
			err = s.collect(token)
		case xml.EndElement:
			if token.Name.Local == "row" && s.part.in("sheetData") {
				return nil
			} else if token.Name.Local == "c" && s.part.in("sheetData", "row") {
				err = s.endCell()
			}
		}
		if err != nil {
			return err
		}
	}
}

func (s *sheetRows) start(tag xml.StartElement) (err error) {
	switch {
	case s.part.in("sheetData", "row", "c"):
		s.column++
		if name := attribute(tag, "r"); name != "" {
			s.column, _, err = excelize.CellNameToCoordinates(name[:min(len(name), maxTagName)])
		}
		s.cellType, s.text, s.inline, s.isInline = cellType{kind: attribute(tag, "t")}, s.text[:0], s.inline[:0], false
		if style := attribute(tag, "s"); style != "" {
			s.style, _ = strconv.Atoi(style)
		}
	case s.part.in("c", "v"):
		s.hasResult = true
	case s.part.in("c", "f"):
		s.hasFormula = true
	case s.part.in("c", "is"):
		s.isInline = s.kind == "inlineStr"
	case s.part.in("sheetData", "row"):
		line := s.line + 1
		if n, _ := strconv.ParseInt(attribute(tag, "r"), 10, 32); n > 0 {
			line = n
		}
		if line <= s.line {
			err = errors.New("its rows are out of order")
		}
		clear(s.cells)
		s.currencies = s.currencies[:0]
		s.line, s.cells, s.marks, s.size, s.column = line, s.cells[:0], s.marks[:0], 0, 0
	}
	return err
}

func (s *sheetRows) collect(text []byte) error {
	if s.part.in("c", "v") {
		s.text = append(s.text, text...)
	} else if s.part.inText("is") {
		s.inline = append(s.inline, text...)
	}
	if len(s.text)+len(s.inline) > maxRecord {
		return errorAt(s.line, tooLong)
	}
	return s.memory.record(len(s.text) + len(s.inline))
}

func (s *sheetRows) endCell() (err error) {
	text := s.text
	if s.isInline {
		text = unescape(s.inline)
	} else if s.kind == "s" && len(text) > 0 {
		if s.text, err = s.strings.lookUp(text); err != nil {
			return err
		}
		text = s.text
	}
	switch s.size += len(text); {
	case len(text) == 0 && !s.hasFormula:
		return nil
	case s.column > maxColumns:
		return errorAt(s.line, tooWide)
	case s.size > maxRecord:
		return errorAt(s.line, tooLong)
	}
	for len(s.cells) < s.column {
		s.cells = append(s.cells, value.Cell{})
	}
	s.cells[s.column-1] = s.formats.cell(string(text), s.cellType)
	s.mark(text)
	s.noteCurrency()
	return s.memory.record(s.size)
}

func (s *sheetRows) mark(text []byte) {
	switch at := s.column - 1; {
	case len(s.marks) == maxColumns: // a cell is given again and again
	case s.kind == "e":
		s.marks = append(s.marks, Mark{Position: at, Kind: ErrorValue})
	case (s.kind == "" || s.kind == "n") && len(text) > 0 && s.formats.of(s.style).isThai:
		s.marks = append(s.marks, Mark{Position: at, Kind: ThaiDate, Was: s.formats.cell(string(text), cellType{kind: s.kind, style: -1})})
	}
}

func (s *sheetRows) noteCurrency() {
	at := s.column - 1
	if s.cells[at].Kind != value.Float64 || len(s.currencies) == maxColumns {
		return
	}
	if sign := s.formats.of(s.style).currency; sign != nil {
		s.currencies = append(s.currencies, Currency{Position: at, Sign: sign})
	}
}
