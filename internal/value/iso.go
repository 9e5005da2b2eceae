package value

// parseISO is the fast path for 2026-01-31 and 2026-01-31T12:00:00.5+09:00.
// Whatever it refuses is left to dateScanner, which also words the errors.
func parseISO(text []byte) (m moment, ok bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return m, false
	}
	days, ok := epochDay(twoDigits(text, 0)*100+twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8))
	m.micros = days * microsPerDay
	if !ok || len(text) == 10 {
		return m, ok
	}
	if len(text) < 19 || text[13] != ':' || text[16] != ':' {
		return m, false
	}
	if text[10] != 'T' && text[10] != ' ' {
		return m, false
	}
	hour, minute, second := twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)
	if hour > 23 || minute > 59 || second > 59 {
		return m, false
	}
	m.micros += int64(hour*3600+minute*60+second) * microsPerSecond
	if len(text) == 19 || len(text) == 20 && text[19] == 'Z' {
		return moment{m.micros, len(text) == 20}, true
	}
	s := dateScanner{rest: text[19:]}
	s.fraction()
	s.skip(" ")
	s.hasOffset = s.skip("Z") || s.numericOffset()
	return moment{m.micros + int64(s.micro-s.offset*microsPerSecond), s.hasOffset}, len(s.rest) == 0
}

// twoDigits returns a number too large for any part of a date if they are not digits.
func twoDigits(text []byte, at int) int {
	tens, units := text[at]-'0', text[at+1]-'0'
	if tens > 9 || units > 9 {
		return 1 << 16
	}
	return int(tens)*10 + int(units)
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// epochDay counts the days from 1970 to a date, if there is such a date.
func epochDay(year, month, day int) (int64, bool) {
	if year < 1 || year > 9999 {
		return 0, false
	}
	if month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	start, end := daysBeforeMonth[month-1], daysBeforeMonth[month]
	if month >= 2 && isLeapYear(year) {
		end++
		if month > 2 {
			start++
		}
	}
	const daysBefore1970 = 719162
	past := uint(year - 1)
	daysBeforeYear := int64(past*365 + past/4 - past/100 + past/400)
	return daysBeforeYear + int64(start+day-1) - daysBefore1970, start+day <= end
}

func isLeapYear(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }
