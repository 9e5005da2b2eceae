package record

import (
	"bytes"
	"regexp"

	"github.com/orderly/orderly/internal/value"
)

// RowFilter recognizes the lines that are no rows: those that `skip_matching` matches, and repeats of the header.
type RowFilter struct {
	Skip  *regexp.Regexp
	Notes *Notes

	header *Header // nil if the file has none
	last   []byte  // its last name, for a quick test. Its first name would not do, as it may come again behind a byte order mark.
}

// NewRowFilter returns a filter for the lines below a header or, if h is nil, for those above it.
func NewRowFilter(options Options, h *Header) RowFilter {
	s := RowFilter{Skip: options.SkipMatching, Notes: options.Notes}
	if s.Notes == nil {
		s.Notes = &Notes{}
	}
	if h != nil && !h.Positional && len(h.Names) > 0 {
		s.header = h
		s.last = bytes.TrimSpace([]byte(h.Names[len(h.Names)-1]))
	}
	return s
}

// Skips is MatchesSkip, and also counts the line as skipped if it matches.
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

// RepeatsHeader reports whether cells are the header again, as where files were joined or a report starts a new page.
func (s *RowFilter) RepeatsHeader(cells []value.Cell) bool {
	if s.header == nil || len(cells) < len(s.header.Keys) {
		return false
	}
	last := cells[len(s.header.Keys)-1].Bytes
	surplus := len(last) - len(s.last)
	if surplus < 0 || surplus > len("\ufeff") || !bytes.Contains(last, s.last) {
		return false
	}
	for i, key := range s.header.Keys {
		if Key(cells[i].String()) != key {
			return false
		}
	}
	return len(WithoutTrailingBlanks(cells)) == len(s.header.Keys)
}
