package value

import (
	"bytes"
	"strings"
)

// monthNames are in English, German, French, Spanish, Italian, Portuguese and Dutch.
var monthNames = indexByPrefix(
	"january januar jänner janvier enero gennaio janeiro januari",
	"february februar février febrero febbraio fevereiro februari",
	"march märz mrz mars marzo março maart mrt",
	"april avril abril aprile",
	"may mai mayo maggio maio mei",
	"june juni juin junio giugno junho",
	"july juli juillet julio luglio julho",
	"august août agosto augustus",
	"september septembre septiembre setiembre settembre setembro",
	"october oktober octobre octubre ottobre outubro",
	"november novembre noviembre novembro",
	"december dezember décembre diciembre dicembre dezembro",
)

var weekdayNames = indexByPrefix("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

// indexByPrefix maps each name, and each abbreviation of three letters or
// more, to its group's number from 1. One that two groups share maps to 0.
func indexByPrefix(groups ...string) map[string]int {
	index := map[string]int{}
	for i, group := range groups {
		for name := range strings.FieldsSeq(group) {
			for letters := []rune(name); len(letters) >= 3; letters = letters[:len(letters)-1] {
				if other, taken := index[string(letters)]; taken && other != i+1 {
					index[string(letters)] = 0
				} else {
					index[string(letters)] = i + 1
				}
			}
		}
	}
	return index
}

// name consumes one of the names and returns its number, or else 0.
func (s *dateScanner) name(names map[string]int) int {
	word := s.word()
	if len(word) < 3 {
		return 0
	}
	number := names[strings.ToLower(string(word))]
	if number > 0 {
		s.rest = s.rest[len(word):]
	}
	return number
}

func (s *dateScanner) monthName() bool {
	s.month = s.name(monthNames)
	return s.month > 0
}

// anySpelling consumes a whole date, with its time of day if it has one.
func (s *dateScanner) anySpelling() bool {
	if s.name(weekdayNames) > 0 {
		s.gap()
	}
	if n := s.digitsAhead(); n == 8 || n == 14 {
		return s.compact()
	}
	return s.calendarDate() && (len(s.rest) == 0 || s.clock())
}

// gap consumes what may stand between the parts of a date with a month name.
// It is always true, so that it can be a step in a chain of &&.
func (s *dateScanner) gap() bool {
	s.skip(".")
	s.skip("-", "/", ",", " de ", " del ")
	s.skipSpace()
	return true
}

func (s *dateScanner) calendarDate() bool {
	switch s.digitsAhead() {
	case 0:
		return s.monthName() && s.gap() && s.ordinalDay() && s.gap() && s.finalYear()
	case 4:
		return s.yearFirst()
	}
	start := s.rest
	if s.ordinalDay() && s.gap() && s.monthName() {
		return s.gap() && s.finalYear()
	}
	s.rest = start
	return s.numericYearLast()
}

// numericYearLast consumes a date like 03/04/2026. It takes the first number for the day, which guessOrder may correct.
func (s *dateScanner) numericYearLast() bool {
	s.yearLast = true
	firstDigits := s.digitsAhead()
	s.number(&s.day, 1, 2)
	separator := s.separator()
	if separator == 0 || !s.number(&s.month, 1, 2) || s.separator() != separator {
		return false
	}
	lastDigits := s.digitsAhead()
	ok := s.finalYear()
	if firstDigits == 2 && lastDigits == 2 {
		s.short = shortDate{s.day, s.month, s.year % 100}
	}
	return ok
}

func (s *dateScanner) separator() byte {
	start := s.rest
	if !s.skip("-", "/", ". ", ".") {
		return 0
	}
	return start[0]
}

func (s *dateScanner) ordinalDay() bool {
	ok := s.digitsAhead() <= 2 && s.number(&s.day, 1, 2)
	s.skip("st", "nd", "rd", "th", "er")
	return ok
}

func (s *dateScanner) finalYear() bool {
	if s.digitsAhead() == 2 {
		return s.shortYear()
	}
	return s.digitsAhead() == 4 && s.number(&s.year, 4, 4)
}

func (s *dateScanner) yearFirst() bool {
	s.number(&s.year, 4, 4)
	if s.skip("年", "년") {
		return s.gap() && s.number(&s.month, 1, 2) && s.skip("月", "월") && s.gap() && s.number(&s.day, 1, 2) && s.skip("日", "일")
	}
	separator := s.separator()
	if separator == 0 {
		return false
	}
	hasMonth := s.number(&s.month, 1, 2) || s.monthName()
	if !hasMonth || s.separator() != separator {
		return false
	}
	return s.digitsAhead() <= 2 && s.number(&s.day, 1, 2)
}

// compact consumes 20260131, 20260131120000 or 20260131T120000Z.
func (s *dateScanner) compact() bool {
	s.formatted("%Y%m%d")
	if len(s.rest) == 0 {
		return true
	}
	s.skip("T", " ")
	if s.digitsAhead() != 6 {
		return s.clock()
	}
	s.hasClock = s.formatted("%H%M%S")
	s.fraction()
	return len(s.rest) == 0 || s.zone() && len(s.rest) == 0
}

// hourWords follow a time of day, and add nothing to it.
var hourWords = map[string]bool{"h": true, "hs": true, "hr": true, "hrs": true, "horas": true, "Uhr": true, "uur": true}

// clock consumes a time of day and its zone, up to the end of the text.
func (s *dateScanner) clock() bool {
	s.skip("T", "t", ",", " at ", " a las ", " a la ", " às ", " à ", " um ", " alle ", " om ")
	s.skipSpace()
	s.amOrPM()
	if !s.number(&s.hour, 1, 2) || !s.minuteAndSecond() {
		return false
	}
	s.hasClock = true
	s.skipSpace()
	if hourWords[string(s.word())] {
		s.rest = bytes.TrimPrefix(s.rest[len(s.word()):], []byte("."))
	}
	s.amOrPM()
	s.skipSpace()
	hasZone := len(s.rest) > 0 && s.zone()
	if hasZone && s.hasOffset && s.skip(" ") { // "+0900 JST" gives the zone twice
		s.rest = s.rest[len(s.word()):]
	}
	return len(s.rest) == 0
}

// minuteAndSecond consumes what follows the hour, as in :30, :30:15.5 or 時30分15秒.
func (s *dateScanner) minuteAndSecond() bool {
	if s.skip("時") {
		if !s.number(&s.minute, 1, 2) || !s.skip("分") {
			return false
		}
		hasSecond := s.number(&s.second, 1, 2)
		return !hasSecond || s.skip("秒")
	}
	if !s.skip(":") || !s.number(&s.minute, 1, 2) {
		return false
	}
	if !s.skip(":") {
		return true
	}
	if !s.number(&s.second, 1, 2) {
		return false
	}
	s.fraction()
	return true
}
