package xlsx

import (
	"bytes"
	"strconv"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// cellKind is a cell's t attribute.
type cellKind uint8

const (
	numberCell cellKind = iota
	sharedCell
	inlineCell
	booleanCell
	errorCell
	otherCell // the text that a formula gave, or a date as text
)

func kindOf(attribute []byte) cellKind {
	switch string(attribute) {
	case "", "n":
		return numberCell
	case "s":
		return sharedCell
	case "inlineStr":
		return inlineCell
	case "b":
		return booleanCell
	case "e":
		return errorCell
	}
	return otherCell
}

// cellType is what a sheet says about a cell besides its text.
type cellType struct {
	kind                  cellKind
	format                numberFormat
	hasFormula, hasResult bool
}

// cell returns the value of a cell of this type that has that text. It may share the memory of text.
func (t cellType) cell(text []byte, from1904 bool) value.Cell {
	lacksResult := len(text) == 0 && (t.kind == numberCell || !t.hasResult) // only a text result may be empty
	switch {
	case t.hasFormula && lacksResult:
		return value.Cell{Kind: value.Unreadable, Bytes: []byte("a formula saved without its result")}
	case t.kind == booleanCell && string(text) == "1":
		return value.Cell{Kind: value.Bool, Int: 1}
	case t.kind == booleanCell && string(text) == "0":
		return value.Cell{Kind: value.Bool}
	case t.kind != numberCell:
		return value.TextCell(text)
	}
	number, err := strconv.ParseFloat(record.UnsafeString(text), 64)
	if err != nil {
		return value.TextCell(text)
	}
	if t.format.isTime && value.IsSerial(number) {
		return timeCell(number, from1904)
	}
	cell := value.FloatCell(value.Float64, number)
	if value.AllDigits(bytes.TrimPrefix(text, []byte("-"))) { // a float may lose some of the digits
		cell.Bytes = text
		if padding := t.format.digits - len(text); padding > 0 && number >= 0 {
			cell.Bytes = append(bytes.Repeat([]byte("0"), padding), text...)
		}
	}
	return cell
}

// timeCell gives a time of day without a date as text.
func timeCell(serial float64, from1904 bool) value.Cell {
	cell := value.SerialCell(serial, from1904)
	if serial >= 1 {
		return cell
	}
	cell.Kind = value.WallClock
	_, clock, _ := bytes.Cut(cell.AppendText(nil), []byte("T"))
	return value.TextCell(clock)
}
