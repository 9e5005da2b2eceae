package status

import (
	"slices"
	"strconv"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/words"
)

// maxHeaders is how many headers a finding names.
const maxHeaders = 10

// unreadHeaders returns the headers that came after the first load, and that the settings still neither declare nor ignore.
func (s source) unreadHeaders() []string {
	headers := []string{}
	if s.OnNewColumn != config.WarnOfNewColumn || s.isRemainder() {
		return headers
	}
	for _, header := range s.NewHeaders {
		if decode.IsUnread(s.Table, header) {
			headers = append(headers, header)
		}
	}
	slices.Sort(headers)
	return slices.Compact(headers)
}

// newColumns keeps the headers out of the finding's Text: they come from a file, and may be anything.
func (s source) newColumns() []Finding {
	headers := s.unreadHeaders()
	if len(headers) == 0 {
		return nil
	}
	found := s.finding(NewColumn, words.CountAs(len(headers), "new column is", "new columns are")+" not loaded",
		"Declare each under `columns`, name it in `ignore_columns`, or set `on_new_column: add`. Its values are lost when the files expire.")
	for i, header := range headers {
		headers[i] = strconv.Quote(header)
	}
	found.Detail = words.First(maxHeaders, headers, len(headers))
	return []Finding{found}
}
