package xlsx

import (
	"strconv"
	"strings"

	"github.com/xuri/nfp"

	"github.com/orderly/orderly/internal/value"
)

// Excel itself allows 65,490 styles, and some 250 number formats of 255 characters.
const (
	maxStyles     = 1_000_000 // with the number formats
	maxFormatCode = 4 << 10
	maxFormats    = 1 << 20 // bytes of all their codes
)

var (
	errManyStyles  = overLimit("the workbook has more than the limit of 1,000,000 styles")
	errHugeFormats = overLimit("the workbook's number formats are longer than the limit of 4 KiB each and 1 MiB in all")
)

// numberFormat is what a cell's style says its number means.
type numberFormat struct {
	isTime   bool   // a date, a time of day or both
	isThai   bool   // and that by a Thai built-in format
	digits   int    // a format like 00000 pads a code with zeros
	currency []byte // the sign that it shows, if any
}

// numberFormats interprets the cells of one workbook.
type numberFormats struct {
	from1904 bool
	styles   []int          // the id of each one's number format
	codes    map[int]string // by id
	known    map[int]numberFormat
}

func readNumberFormats(book *Workbook) (numberFormats, error) {
	f := numberFormats{from1904: book.from1904, codes: map[int]string{}, known: map[int]numberFormat{}}
	name, err := book.shared("styles")
	if name == "" || err != nil {
		return f, err
	}
	size := 0
	err = book.scanTags(name, func(tag *xmlPart) error {
		switch {
		case tag.is("cellXfs", "xf"):
			f.styles = append(f.styles, formatID(tag))
		case tag.is("numFmts", "numFmt"):
			code := tag.attribute("formatCode")
			size += len(code)
			if size > maxFormats || len(code) > maxFormatCode {
				return errHugeFormats
			}
			f.codes[formatID(tag)] = code
		}
		if len(f.styles)+len(f.codes) > maxStyles {
			return errManyStyles
		}
		return nil
	})
	return f, err
}

func formatID(tag *xmlPart) int {
	text := strings.TrimSpace(tag.attribute("numFmtId"))
	if text == "" {
		return 0
	}
	id, _ := strconv.Atoi(text)
	return id
}

func (f numberFormats) of(style int) numberFormat {
	if style < 0 || style >= len(f.styles) { // a workbook need not have styles
		return numberFormat{}
	}
	id := f.styles[style]
	if isBuiltIn(id) {
		return builtInFormat(id)
	}
	code, isCustom := f.codes[id]
	if !isCustom {
		return builtInFormat(id)
	}
	format, known := f.known[id]
	if !known {
		format = customFormat(code)
		f.known[id] = format
	}
	return format
}

// builtInFormat knows the dates and times of every locale. 46 and 79 are durations, and so stay numbers.
func builtInFormat(id int) numberFormat {
	isCommon := between(id, 14, 22) || id == 45 || id == 47
	isEastAsian := between(id, 27, 36) || between(id, 50, 58)
	isThai := between(id, 71, 81) && id != 79
	return numberFormat{isTime: isCommon || isEastAsian || isThai, isThai: isThai}
}

// isBuiltIn reports whether the format has a meaning that a workbook cannot change.
func isBuiltIn(id int) bool {
	return between(id, 0, 4) || between(id, 9, 22) || between(id, 27, 62) || between(id, 67, 81)
}

func between(id, first, last int) bool { return first <= id && id <= last }

func customFormat(code string) numberFormat {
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
			if format.currency == nil {
				format.currency = currencyOf(token)
			}
		}
	}
	return format
}

// currencyOf returns the sign in a part of a format such as [$€-407] or "kr", or nil.
func currencyOf(token nfp.Token) []byte {
	var text string
	if token.TType == nfp.TokenTypeLiteral {
		text = token.TValue
	}
	for _, part := range token.Parts {
		if part.Token.TType == nfp.TokenSubTypeCurrencyString {
			text = part.Token.TValue
		}
	}
	if sign := value.CurrencyIn([]byte(strings.Trim(text, " ()-"))); sign != "" {
		return []byte(sign)
	}
	return nil
}
