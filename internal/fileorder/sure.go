package fileorder

import (
	"regexp"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/value"
)

// Uncertainty says why the greater of two exports may not be the newer. It is empty if their rank is sure.
type Uncertainty string

// The uncertainties.
const (
	Sure        Uncertainty = ""
	YearLast    Uncertainty = "the names differ in a date whose year comes last"
	MonthName   Uncertainty = "the names differ in the name of a month"
	Wrapped     Uncertainty = "the lesser name was written later and has later days, as when a counter starts again"
	Written     Uncertainty = "the lesser name was written later"
	OtherSource Uncertainty = "they are of different sources"
)

const (
	year  = `(?:19|20)\d\d`
	month = `(?:1[0-2]|0?[1-9])`
	day   = `(?:3[01]|[12]\d|0?[1-9])`
	gap   = `(?:[-._/ ]|/[A-Za-z_]+=)` // as in year=2026/month=3
)

// yearFirst and yearLast have the date as their first group.
var (
	yearFirst = regexp.MustCompile(`(?:^|\D)(` +
		year + gap + month + `(?:` + gap + day + `)?\b|` +
		year + gap + month + gap + day + `|` +
		year + `(?:1[0-2]|0[1-9])(?:3[01]|[12]\d|0[1-9]))`)
	yearLast = regexp.MustCompile(`(?:^|\D)(` +
		`(?:` + day + `[-._/ ])?` + day + `[-._/ ]` + year + `|` +
		`[0-3]\d[0-3]\d` + year + `)(?:\D|$)`)
	letters = regexp.MustCompile(`\pL+`)
)

// Uncertainty says why greater may not be the newer of two exports, or is Sure.
func (o Order) Uncertainty(lesser, greater Export) Uncertainty {
	low, dated := o.instant(lesser)
	high, _ := o.instant(greater)
	settledByOrder := !low.Equal(high) && (dated || !o.Admits(lesser.Name))
	if settledByOrder || lesser.Name == greater.Name || isHistory(lesser.Name) {
		return Sure
	}
	a, b := stem(lesser.Name), stem(greater.Name)
	switch {
	case firstDifferInYearFirstDate(a, b):
		return Sure
	case differ(yearLastDates(a), yearLastDates(b)):
		return YearLast
	case differ(monthNames(a), monthNames(b)):
		return MonthName
	case !isLater(lesser.Written, greater.Written):
		return Sure
	case lesser.LastDay > greater.LastDay:
		return Wrapped
	case padded(a) != padded(b) && sameButForNumbers(a, b):
		return Sure
	}
	return Written
}

func sameButForNumbers(a, b string) bool {
	return digits.ReplaceAllString(a, "0") == digits.ReplaceAllString(b, "0")
}

// isLater reports whether a is after b. It allows for a store that gives whole
// seconds for a single object, and finer times in a listing.
func isLater(a, b time.Time) bool {
	if b.Nanosecond() == 0 {
		a = a.Truncate(time.Second)
	}
	return a.Truncate(time.Microsecond).After(b)
}

// differ reports whether two lists are unequal, and neither is empty.
func differ[T comparable](a, b []T) bool { return len(a) > 0 && len(b) > 0 && !slices.Equal(a, b) }

// firstDifferInYearFirstDate reports whether the first difference between two names
// lies in a date such as 2026-03-01. Such names sort as their dates do.
func firstDifferInYearFirstDate(a, b string) bool {
	inA, inB := yearFirst.FindAllStringSubmatchIndex(a, -1), yearFirst.FindAllStringSubmatchIndex(b, -1)
	for i := range min(len(inA), len(inB)) {
		beforeA, dateA := cutAtDate(a, inA[i])
		beforeB, dateB := cutAtDate(b, inB[i])
		if padded(beforeA) != padded(beforeB) {
			return false
		}
		if padded(dateA) != padded(dateB) {
			// Two spellings of a date do not sort against each other.
			return sameButForNumbers(dateA, dateB)
		}
	}
	return false
}

// cutAtDate returns the date in a match of yearFirst or yearLast, and all of the name before it.
func cutAtDate(name string, match []int) (before, date string) {
	start, end := match[2], match[3]
	return name[:start], name[start:end]
}

// yearLastDates returns the dates in a name whose year comes last. It leaves out
// what only looks like one, such as the 3-2026 in part-3-2026-03-01.
func yearLastDates(name string) (dates []string) {
	for _, match := range yearLast.FindAllStringSubmatchIndex(name, -1) {
		before, date := cutAtDate(name, match)
		yearAt := len(before) + len(date) - len("2026")
		next := yearFirst.FindStringIndex(name[yearAt:])
		yearStartsDate := next != nil && next[0] == 0
		hasNoDay := len(digits.FindAllString(date, -1)) == 2
		if hasNoDay && yearStartsDate {
			continue
		}
		dates = append(dates, date)
	}
	return dates
}

func monthNames(name string) (months []int) {
	for _, word := range letters.FindAllString(name, -1) {
		if number := value.MonthNamed(word); number > 0 {
			months = append(months, number)
		}
	}
	return months
}
