package infer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// genericName is what Power Query, pandas, Spark, R and spreadsheets call a column that has no name.
var genericName = regexp.MustCompile(`(?i)^((column|col|field|unnamed|spalte|colonne|columna|coluna|colonna|kolom|列|_c|[cfvx])[ _:]*\d+|[a-z])$`)

// plainValue is a fraction or an email address, which names no column.
var plainValue = regexp.MustCompile(`^(-?\d+[.,]\d+|[^@\s]+@[^@\s]+\.\w+)$`)

// placeHeader takes for the header an early line that is as wide as the data
// but has no date in it.
func placeHeader(lines []*record.Header, options record.Options) record.Options {
	wide := wideLines(lines)
	options.Delimiter = wide[0].Delimiter
	header := bestHeader(wide)
	options.NoHeader = header == nil
	if options.NoHeader {
		widest := slices.MaxFunc(wide[:min(len(wide), topLines)], func(a, b *record.Header) int { return len(a.Names) - len(b.Names) })
		for position := range widest.Names {
			options.Names = append(options.Names, "column_"+strconv.Itoa(position+1))
		}
		return options
	}
	// The header is known by its names, since in another sheet or member it may be on another line.
	options.Match = func(h *record.Header) (int, error) {
		if !sameNames(h, header) {
			return 0, errOtherHeader
		}
		return 0, nil
	}
	return options
}

// wideLines returns the lines that are about as wide as the data.
func wideLines(lines []*record.Header) []*record.Header {
	// Each field has a vote, so that a long preamble does not outvote a few rows.
	var widths []int
	for _, h := range lines {
		for range widthOf(h) {
			widths = append(widths, widthOf(h))
		}
	}
	if len(widths) == 0 {
		return lines
	}
	slices.Sort(widths)
	lowerThird := widths[len(widths)/3]
	upperTenth := widths[len(widths)*9/10]
	return slices.DeleteFunc(slices.Clone(lines), func(h *record.Header) bool {
		return widthOf(h) < lowerThird || 2*widthOf(h) < upperTenth
	})
}

// widthOf counts a line's fields, but not the placeholders that pad a title. A line that starts with a date is no title.
func widthOf(h *record.Header) int {
	width := len(h.Names)
	if width > 0 && isDate(h.Names[0]) {
		return width
	}
	for width > 0 && isPlaceholder([]byte(strings.TrimSpace(h.Names[width-1]))) {
		width--
	}
	return width
}

// bestHeader returns the first line without a date, or nil if the file seems to have no header.
// It passes over a line of stand-in names, or of titles for groups of columns, for a better one below.
func bestHeader(wide []*record.Header) *record.Header {
	first := slices.IndexFunc(wide[:min(len(wide), 3)], func(h *record.Header) bool { return countDates(h.Names) == 0 })
	if first < 0 {
		return nil
	}
	best, below := wide[first], wide[first+1:]
	if len(below) == 0 {
		return best
	}
	dated := slices.IndexFunc(below, func(h *record.Header) bool { return countDates(h.Names) > 0 })
	if dated < 0 {
		return headerWithoutDates(best, below[0])
	}
	for _, h := range below[:dated] {
		hasFarMoreNames := 3*countNames(best) <= 2*countNames(h)
		isMostlyNames := 4*countNames(h) > 3*len(h.Names)
		if hasFarMoreNames && isMostlyNames {
			best = h
		}
	}
	return best
}

// headerWithoutDates chooses between a line and the next where no date shows at which line the rows start.
func headerWithoutDates(line, next *record.Header) *record.Header {
	switch {
	case countNames(line) == 0 && countNames(next) == len(line.Names):
		return next
	case isRowLike(line, next):
		return nil
	}
	return line
}

// isRowLike reports whether a line without dates is a row: it has an amount or an address, or starts with an id as the next does.
func isRowLike(line, next *record.Header) bool {
	shape := func(h *record.Header) string { return digits.ReplaceAllString(maskRandom(h.Names[0]), "*") }
	startsWithID := strings.Contains(shape(line), "*") && shape(line) == shape(next)
	return startsWithID || slices.ContainsFunc(line.Names, plainValue.MatchString)
}

// countNames counts the different texts that could name a column.
func countNames(h *record.Header) int {
	names := map[string]bool{}
	for _, name := range h.Names {
		name = strings.TrimSpace(name)
		if strings.ContainsFunc(name, unicode.IsLetter) && !genericName.MatchString(name) && !unitOfMeasure.MatchString(name) {
			names[name] = true
		}
	}
	return len(names)
}

// sameNames reports whether two lines have most of their names in common.
func sameNames(a, b *record.Header) bool {
	shared := 0
	for _, key := range a.Keys {
		count(&shared, slices.Contains(b.Keys, key))
	}
	return 3*shared > 2*max(len(a.Keys), len(b.Keys)) && (a.Line == b.Line || countNames(a) > 0)
}

func countDates(texts []string) (n int) {
	for _, text := range texts {
		count(&n, isDate(text))
	}
	return n
}

func isDate(text string) bool {
	cell := value.TextCell([]byte(text))
	return isDateCell(&cell)
}

func isDateCell(cell *value.Cell) bool {
	if cell.IsText() {
		return value.IsDate(cell.Bytes)
	}
	return slices.Contains([]value.Kind{value.Date, value.WallClock, value.Instant, value.Int96}, cell.Kind)
}
