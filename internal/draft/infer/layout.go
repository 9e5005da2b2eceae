package infer

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

var (
	errOtherHeader = errors.New("a sheet or member has another header than the first; set `sheet` or `member` under `read`")
	orderList      = regexp.MustCompile(`(?i)order|sales|transaction|bestell|注文|(^|\.)(data|records|results|rows|value)$`)
)

func anyHeader(*record.Header) (int, error) { return 0, nil }

// findLayout works out where a file's records are, and returns the options
// that read them.
func findLayout(file *format.File, path string, read config.Read) (record.Options, error) {
	options := record.Options{Read: read, Match: anyHeader}
	options.NoHeader = false
	reader, err := file.Open(options)
	if err != nil {
		return options, err
	}
	defer reader.Close()
	isJSONDocument := reader.Header == nil && !format.IsJSONLines(path)
	if isJSONDocument && read.Records == "" && isEnvelope(reader) {
		options.Records = reader.ArrayPath
	}
	if reader.Header == nil || reader.Header.Nested { // the format names its own fields
		return options, nil
	}
	if reader.Header.Delimiter != "" && read.Delimiter == "" {
		options.Delimiter = findOddDelimiter(file, read)
	}
	lines, err := firstLines(file, options)
	if err != nil {
		return options, err
	}
	return placeHeader(lines, options), nil
}

// isEnvelope tells a document that wraps its orders from one that is an order.
func isEnvelope(reader *format.Cursor) bool {
	first, err := reader.Next()
	if err != nil {
		return true // too large to be one order
	}
	isDated := slices.ContainsFunc(first.Cells, func(c value.Cell) bool { return c.IsText() && isDate(string(c.Bytes)) })
	if _, err := reader.Next(); !errors.Is(err, io.EOF) {
		return false
	}
	return !isDated || orderList.MatchString(reader.ArrayPath)
}

// firstLines returns the top of a file, split by the delimiter that sets the
// most dates apart, or failing that the most fields.
func firstLines(file *format.File, options record.Options) (lines []*record.Header, err error) {
	byDelimiter := map[string][]*record.Header{}
	// The reader proposes each early line as the header, under each delimiter. Refusing them all collects them.
	options.Match = func(h *record.Header) (int, error) {
		byDelimiter[h.Delimiter] = append(byDelimiter[h.Delimiter], h)
		return 0, errOtherHeader
	}
	if _, err = file.Open(options); len(byDelimiter) == 0 {
		return nil, err
	}
	mostDates, mostFields := -1, -1
	for _, delimiter := range []string{options.Delimiter, "\t", ";", "|", ","} {
		var dates, fields int
		for _, h := range byDelimiter[delimiter] {
			dates += countDates(h.Names)
			fields += len(h.Names)
		}
		if cmp.Or(dates-mostDates, fields-mostFields) > 0 {
			lines = byDelimiter[delimiter]
			mostDates, mostFields = dates, fields
		}
	}
	return lines, nil
}
