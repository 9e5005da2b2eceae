package value

import (
	"strings"
	"time"
)

// formatted consumes a date laid out by a strftime format. A format without a
// year fails later, as a date that is not on the calendar.
func (s *dateScanner) formatted(format string) bool {
	if s.month == 0 {
		s.month, s.day = 1, 1
	}
	for format != "" {
		ok := true
		head := format[:1]
		format = format[1:]
		switch head {
		case "%":
			format = strings.TrimLeft(format, "-_:")
			ok = format != "" && s.directive(format[0])
			if ok {
				format = format[1:]
			}
		case " ":
			s.skipSpace()
		default:
			ok = s.skip(head)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (s *dateScanner) directive(letter byte) bool {
	switch letter {
	case 'Y':
		return s.number(&s.year, 4, 4)
	case 'y':
		return s.shortYear()
	case 'm':
		return s.number(&s.month, 1, 2)
	case 'b', 'B', 'h':
		return s.monthName()
	case 'd', 'e':
		s.skipSpace()
		return s.number(&s.day, 1, 2)
	case 'j':
		return s.dayOfYear()
	case 'a', 'A':
		return s.name(weekdayNames) > 0
	case 'H', 'I', 'k', 'l':
		s.skipSpace()
		return s.number(&s.hour, 1, 2)
	case 'M':
		return s.number(&s.minute, 1, 2)
	case 'S':
		return s.number(&s.second, 1, 2)
	case 'f':
		return s.micros()
	case 'p', 'P':
		return s.amOrPM()
	case 'z', 'Z':
		return s.zone()
	case 's':
		return s.sinceEpoch(time.Second)
	case 'Q':
		return s.sinceEpoch(time.Millisecond)
	case 'F':
		return s.formatted("%Y-%m-%d")
	case 'D':
		return s.formatted("%m/%d/%y")
	case 'T':
		return s.formatted("%H:%M:%S")
	case 'R':
		return s.formatted("%H:%M")
	}
	return letter == '%' && s.skip("%")
}

// dayOfYear needs the year to have come first.
func (s *dateScanner) dayOfYear() bool {
	ok := s.number(&s.day, 1, 3)
	t := time.Date(s.year, time.January, s.day, 0, 0, 0, 0, time.UTC)
	s.month, s.day = int(t.Month()), t.Day()
	return ok && s.year > 0 && t.Year() == s.year
}

func (s *dateScanner) sinceEpoch(unit time.Duration) bool {
	var count int
	ok := s.number(&count, 1, 15)
	t := time.UnixMilli(int64(count) * unit.Milliseconds()).UTC()
	s.year, s.month, s.day = t.Year(), int(t.Month()), t.Day()
	s.hour, s.minute, s.second = t.Clock()
	s.micro = t.Nanosecond() / 1000
	s.hasOffset = true
	if unit == time.Second {
		s.fraction()
	}
	return ok
}
