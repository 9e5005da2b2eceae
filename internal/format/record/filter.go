package record

import (
	"bytes"
	"regexp"

	"github.com/orderly/orderly/internal/value"
)

// RowFilter knows the lines below the header that are no rows.
type RowFilter struct {
	Skip  *regexp.Regexp
	Notes *Notes

	header *Header // nil if the file has none
	last   []byte  // its last name. The first may come again behind a byte order mark.
}

// NewRowFilter takes nil for the lines above the header.
func NewRowFilter(options Options, h *Header) RowFilter {
	s := RowFilter{Skip: options.SkipMatching, Notes: options.Notes}
	if s.Notes == nil {
		s.Notes = &Notes{}
	}
	if h != nil && !h.Positional && len(h.Names) > 0 {
		s.header, s.last = h, bytes.TrimSpace([]byte(h.Names[len(h.Names)-1]))
	}
	return s
}

// Skips counts the line if it is to be left out.
func (s *RowFilter) Skips(line []byte) bool {
	if !s.MatchesSkip(line) {
		return false
	}
	s.Notes.Skipped++
	return true
}

// MatchesSkip reports whether `skip_matching` leaves the line out.
func (s *RowFilter) MatchesSkip(line []byte) bool {
	return s.Skip != nil && len(line) > 0 && s.Skip.Match(line)
}

// RepeatsHeader is true where files were joined, or a report starts a new page.
func (s *RowFilter) RepeatsHeader(cells []value.Cell) bool {
	if s.header == nil || len(cells) < len(s.header.Keys) {
		return false
	}
	if last := cells[len(s.header.Keys)-1].Bytes; len(last) < len(s.last) || len(last) > len(s.last)+len("\ufeff") || !bytes.Contains(last, s.last) {
		return false
	}
	for i, key := range s.header.Keys {
		if Key(cells[i].String()) != key {
			return false
		}
	}
	return len(WithoutTrailingBlanks(cells)) == len(s.header.Keys)
}
