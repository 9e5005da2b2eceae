package value

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// FindTime returns the first time in a file's name that reads as a strftime
// format says. It never starts or ends within a run of digits, nor starts within a month's name.
func FindTime(name, format string) (time.Time, bool) {
	var before rune
	for start, first := range name {
		inNumber := unicode.IsDigit(before) && unicode.IsDigit(first)
		inWord := unicode.IsLetter(before) && unicode.IsLetter(first) && strings.HasPrefix(format, "%")
		before = first
		s := dateScanner{rest: []byte(name[start:])}
		if inNumber || inWord || !s.formatted(format) {
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(name[:len(name)-len(s.rest)])
		if unicode.IsDigit(last) && s.digitsAhead() > 0 {
			continue
		}
		s.zoneName = nil
		if m, err := s.moment(nil); err == nil {
			return time.UnixMicro(m.micros).UTC(), true
		}
	}
	return time.Time{}, false
}

// MonthNamed returns the number of the month that a word names or abbreviates, or 0.
func MonthNamed(word string) int { return monthNames[strings.ToLower(word)] }
