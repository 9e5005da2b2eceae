package value

import (
	"bytes"
	"fmt"
	"unicode"
)

// dateScanner consumes the pieces of a date and collects what they say.
type dateScanner struct {
	rest []byte

	year, month, day            int
	hour, minute, second, micro int
	offset                      int // seconds east of UTC
	zoneName                    []byte
	yearLast                    bool // month and day may be the wrong way round
	short                       shortDate
	hasClock, hasOffset         bool
	meridiem                    byte // 'a' or 'p'
}

// skip consumes the first of the prefixes that is next.
func (s *dateScanner) skip(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(s.rest) >= len(prefix) && string(s.rest[:len(prefix)]) == prefix {
			s.rest = s.rest[len(prefix):]
			return true
		}
	}
	return false
}

func (s *dateScanner) skipSpace() {
	s.rest = bytes.TrimLeftFunc(s.rest, unicode.IsSpace)
}

// digitsAhead counts the digits that are next.
func (s *dateScanner) digitsAhead() int {
	n := 0
	for n < len(s.rest) && isDigit(s.rest[n]) {
		n++
	}
	return n
}

// number consumes from least to most digits.
func (s *dateScanner) number(into *int, least, most int) bool {
	n := min(s.digitsAhead(), most)
	if n < least {
		return false
	}
	*into = 0
	for _, b := range s.rest[:n] {
		*into = *into*10 + int(b-'0')
	}
	s.rest = s.rest[n:]
	return true
}

// word returns the letters that are next, without consuming them.
func (s *dateScanner) word() []byte {
	return s.rest[:len(s.rest)-len(bytes.TrimLeftFunc(s.rest, unicode.IsLetter))]
}

// shortYear consumes two digits, which stand for 1969 to 2068 as in POSIX.
func (s *dateScanner) shortYear() bool {
	ok := s.number(&s.year, 2, 2)
	if s.year >= 69 {
		s.year += 1900
	} else {
		s.year += 2000
	}
	return ok
}

// fraction consumes the decimals of a second, if there are any.
func (s *dateScanner) fraction() {
	if len(s.rest) > 1 && isDigit(s.rest[1]) && s.skip(".", ",") {
		s.micros()
	}
}

// micros consumes digits and keeps six: PostgreSQL has room for no more.
func (s *dateScanner) micros() bool {
	n := min(s.digitsAhead(), 6)
	ok := s.number(&s.micro, 1, 6)
	s.micro *= int(powersOfTen[6-n])
	s.rest = s.rest[s.digitsAhead():]
	return ok
}

func (s *dateScanner) amOrPM() bool {
	switch {
	case s.skip("AM", "am", "a.m.", "a. m.", "a.\u00a0m.", "A.M.", "午前"):
		s.meridiem = 'a'
	case s.skip("PM", "pm", "p.m.", "p. m.", "p.\u00a0m.", "P.M.", "午後"):
		s.meridiem = 'p'
	default:
		return false
	}
	return true
}

// numericOffset consumes +9, +09, +0900 or +09:00, or else nothing.
func (s *dateScanner) numericOffset() bool {
	start := s.rest
	if !s.skip("+", "-") {
		return false
	}
	seconds, ok := s.offsetDigits()
	if !ok {
		s.rest = start
		return false
	}
	if start[0] == '-' {
		seconds = -seconds
	}
	s.offset = seconds
	s.hasOffset = true
	return true
}

// offsetDigits consumes what follows the sign of an offset. Three digits could be split in two ways, and are refused.
func (s *dateScanner) offsetDigits() (seconds int, ok bool) {
	var hours, minutes int
	if s.digitsAhead() == 3 || !s.number(&hours, 1, 2) {
		return 0, false
	}
	hasMinutes := s.skip(":") || s.digitsAhead() > 0
	if hasMinutes && !s.number(&minutes, 2, 2) {
		return 0, false
	}
	return hours*3600 + minutes*60, hours <= 15 && minutes <= 59
}

// zone consumes an offset or the abbreviation of a zone.
func (s *dateScanner) zone() bool {
	if s.skip("UTC", "GMT", "Z", "z") {
		s.hasOffset = true
	}
	if s.numericOffset() || s.hasOffset {
		return true
	}
	name := s.word()
	if len(name) < 3 || len(name) > 5 {
		return false
	}
	s.zoneName = name
	s.rest = s.rest[len(name):]
	return true
}

// guessOrder puts day and month of a date like 03/04/2026 in the only order
// that can be right, or else in the column's. It returns which orders the date fits.
func (s *dateScanner) guessOrder(column reading) reading {
	evidence := either
	switch {
	case !s.yearLast || s.day == s.month:
		return neutral
	case s.day > 12:
		evidence = dayFirst
	case s.month > 12:
		evidence = monthFirst
	}
	if evidence == monthFirst || evidence == either && column == monthFirst {
		s.day, s.month = s.month, s.day
	}
	return evidence
}

// moment checks the collected pieces and adds them up.
func (s *dateScanner) moment(z *zone) (moment, error) {
	days, ok := epochDay(s.year, s.month, s.day)
	hour := s.hour
	if s.meridiem != 0 {
		ok = ok && hour <= 12
		hour %= 12
		if s.meridiem == 'p' {
			hour += 12
		}
	}
	isOnClock := hour <= 23 && s.minute <= 59 && s.second <= 59
	if !ok || !isOnClock {
		return moment{}, errNoSuchDate
	}
	wall := days*secondsPerDay + int64(hour*3600+s.minute*60+s.second)
	offset := s.offset
	if s.zoneName != nil && !s.hasOffset {
		if offset, ok = z.offsetNamed(string(s.zoneName), wall); !ok {
			return moment{}, fmt.Errorf("has the zone %s, whose offset is not certain; set `timezone` to a zone that uses it", string(s.zoneName))
		}
	}
	micros := (wall-int64(offset))*microsPerSecond + int64(s.micro)
	return moment{micros: micros, isUTC: s.hasOffset || s.zoneName != nil}, nil
}
