package record

import (
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/orderly/orderly/internal/decode/value"
)

// numberFormat is what a cell's style says its number means.
type numberFormat struct {
	isTime bool // a date, a time of day or both
	digits int  // a format like 00000 pads a code with zeros
}

// numberFormats interprets the cells of one workbook.
type numberFormats struct {
	book    *excelize.File
	epoch   float64 // the serial number of 1970-01-01
	byStyle map[int]numberFormat
}

func newNumberFormats(book *excelize.File) (numberFormats, error) {
	formats := numberFormats{book: book, epoch: 25569, byStyle: map[int]numberFormat{}}
	properties, err := book.GetWorkbookProps()
	if properties.Date1904 != nil && *properties.Date1904 {
		formats.epoch = 24107
	}
	return formats, err
}

func (f numberFormats) cell(text string, t cellType) value.Cell {
	isNumber := t.kind == "" || t.kind == "n"
	switch {
	case text == "" && t.hasFormula && (isNumber || !t.hasResult):
		return value.Cell{Kind: value.Unreadable, Bytes: []byte("a formula saved without its result")}
	case t.kind == "b" && text == "1":
		return value.Cell{Kind: value.Bool, Int: 1}
	case t.kind == "b" && text == "0":
		return value.Cell{Kind: value.Bool}
	}
	number, err := strconv.ParseFloat(text, 64)
	if !isNumber || err != nil {
		return value.TextCell([]byte(text))
	}
	format := f.of(t.style)
	if format.isTime && number >= 0 && number < 1e7 {
		return f.timeCell(number)
	}
	cell := value.FloatCell(value.Float64, number)
	if strings.Trim(text, "0123456789") == "" {
		cell.Bytes = []byte(strings.Repeat("0", max(format.digits-len(text), 0)) + text)
	}
	return cell
}

// timeCell rounds to the millisecond, which is as fine as Excel's times go.
func (f numberFormats) timeCell(serial float64) value.Cell {
	isClock := serial < 1
	if serial < 60 && f.epoch == 25569 { // Excel believes in 29 February 1900
		serial++
	}
	cell := value.Cell{Kind: value.WallClock, Int: int64(math.Round((serial-f.epoch)*microsPerDay/1000)) * 1000}
	switch {
	case isClock:
		_, clock, _ := strings.Cut(cell.String(), "T")
		return value.TextCell([]byte(clock))
	case cell.Int%microsPerDay == 0:
		cell.Kind = value.Date
	}
	return cell
}

func (f numberFormats) of(style int) numberFormat {
	format, known := f.byStyle[style]
	if !known {
		if s, err := f.book.GetStyle(style); err == nil { // a workbook need not have styles
			format = styleFormat(s)
		}
		f.byStyle[style] = format
	}
	return format
}

func styleFormat(style *excelize.Style) numberFormat {
	if style.CustomNumFmt == nil {
		id := style.NumFmt // the built-in dates and times, East Asian ones included
		return numberFormat{isTime: 14 <= id && id <= 22 || 27 <= id && id <= 36 || id == 45 || id == 47 || 50 <= id && id <= 58}
	}
	code := *style.CustomNumFmt
	if strings.Trim(code, "0") == "" {
		return numberFormat{digits: len(code)}
	}
	parser := nfp.NumberFormatParser()
	var format numberFormat
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			if token.TType == nfp.TokenTypeElapsedDateTimes { // a duration, such as [h]:mm
				return numberFormat{}
			}
			format.isTime = format.isTime || token.TType == nfp.TokenTypeDateTimes
		}
	}
	return format
}
