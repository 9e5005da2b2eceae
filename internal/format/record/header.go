package record

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/orderly/orderly/internal/value"
)

// MaxTitleLines is how far down a file the header is looked for.
const MaxTitleLines = 1000

// Header names the fields of records.
type Header struct {
	Line       int64
	Delimiter  string   // empty unless the file is CSV
	Positional bool     // the names are the caller's, since the file has none
	Nested     bool     // the format has objects and arrays
	Names      []string // as written
	Labels     []string // Names made unique: repeats are Total[1] and Total[2], and a blank third is [3]
	Keys       []string // Names reduced by Key
}

// NewHeader returns the header of that line.
func NewHeader(line int64, names []string) *Header {
	h := &Header{Line: line, Names: names, Labels: make([]string, len(names)), Keys: make([]string, len(names))}
	count := make(map[string]int, len(names))
	seen := map[string]int{}
	for _, name := range names {
		count[name]++
	}
	for i, name := range names {
		h.Labels[i] = name
		h.Keys[i] = Key(name)
		if h.Keys[i] == "" {
			h.Labels[i] = fmt.Sprintf("[%d]", i+1)
		} else if count[name] > 1 {
			seen[name]++
			h.Labels[i] = fmt.Sprintf("%s[%d]", name, seen[name])
		}
	}
	return h
}

// PositionalHeader returns the names for a file that has none.
func PositionalHeader(names []string) *Header {
	h := NewHeader(0, names)
	h.Positional = true
	return h
}

// Key reduces a name to what must agree for two names to match: its letters
// and digits in lower case or, if it has none, its punctuation.
func Key(name string) string {
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
	if key == "" {
		return strings.TrimSpace(name)
	}
	return key
}

// HeaderSearch weighs the candidates for the header.
type HeaderSearch struct {
	Match func(*Header) (int, error)
	Found *Header // nil while no line fits
	Score int
	// The nearest miss explains a failure.
	miss      error
	missScore int
}

// Offer weighs the cells of a line as the header. Of two that fit equally well, the one with more names wins, or else the earlier.
func (s *HeaderSearch) Offer(line int64, delimiter string, cells []value.Cell) {
	cells = WithoutTrailingBlanks(cells)
	if len(cells) > MaxColumns {
		s.Missed(ErrorAt(line, TooWide), MaxColumns)
		return
	}
	names := make([]string, len(cells))
	for i := range cells {
		names[i] = cells[i].String()
	}
	h := NewHeader(line, names)
	h.Delimiter = delimiter
	score, err := s.Match(h)
	if err != nil {
		s.Missed(err, score)
		return
	}
	if s.Found == nil || s.isBeatenBy(h, score) {
		s.Found, s.Score = h, score
	}
}

func (s *HeaderSearch) isBeatenBy(h *Header, score int) bool {
	if score != s.Score {
		return score > s.Score
	}
	return len(h.Names) > len(s.Found.Names)
}

// Missed notes why a line is not the header.
func (s *HeaderSearch) Missed(err error, score int) {
	if s.miss == nil || score > s.missScore {
		s.miss, s.missScore = err, score
	}
}

// Failure explains why no header was found.
func (s *HeaderSearch) Failure() error {
	if s.miss == nil {
		return ErrorAt(0, "there is no header: every line is empty")
	}
	return s.miss
}
