package record

import (
	"bytes"
	"regexp"

	"github.com/orderly/orderly/internal/decode/value"
)

// Notes is what reading has come across besides records.
type Notes struct {
	Skipped       int64 // lines that `skip_matching` left out
	EscapedLetter bool  // `escape` stood before a letter, as in \n
	Warnings      []string
	CutLine       int64  // the last of a CSV file, if only `short_rows` makes a row of it, and it seems to be cut short
	Ending        Ending // of a CSV file that is no member of an archive
}

// Ending is how a text ends.
type Ending struct {
	Bytes   int64 // its length in UTF-8
	LineEnd bool  // its last line is closed, or it has come to its footer
}

// sieve knows the lines below the header that are no rows.
type sieve struct {
	skip  *regexp.Regexp
	notes *Notes

	header *Header // nil if the file has none
	last   []byte  // its last name. The first may come again behind a byte order mark.
}

func newSieve(options Options, h *Header) sieve {
	s := sieve{skip: options.SkipMatching, notes: options.Notes}
	if s.notes == nil {
		s.notes = &Notes{}
	}
	if h != nil && !h.Positional && len(h.Names) > 0 {
		s.header, s.last = h, bytes.TrimSpace([]byte(h.Names[len(h.Names)-1]))
	}
	return s
}

// skips counts the line if it is to be left out.
func (s *sieve) skips(line []byte) bool {
	if !s.matchesSkip(line) {
		return false
	}
	s.notes.Skipped++
	return true
}

func (s *sieve) matchesSkip(line []byte) bool {
	return s.skip != nil && len(line) > 0 && s.skip.Match(line)
}

// repeatsHeader is true where files were joined, or a report starts a new page.
func (s *sieve) repeatsHeader(cells []value.Cell) bool {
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
	return len(withoutTrailingBlanks(cells)) == len(s.header.Keys)
}
