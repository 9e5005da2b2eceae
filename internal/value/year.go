package value

// yearPlace is what a column has shown of dates like 26/03/01, whose year may be
// the first number or the last. Once a year is seen to be last, it is so for the file.
type yearPlace struct {
	isLast bool

	isAsked                 bool // the column has such a date
	first, last             int  // the first and last numbers of the first such date
	firstVaries, lastVaries bool // a later such date has another number there
}

// admit notes a date that is on the calendar if its year is last. It returns an *AmbiguityError while the year may be first too.
func (y *yearPlace) admit(s *dateScanner) error {
	switch {
	case y.isLast || !s.yearLast:
		return nil
	case !s.short.mayStartWithYear():
		y.isLast = true
		return nil
	case !y.isAsked:
		y.isAsked = true
		y.first, y.last = s.short[0], s.short[2]
	}
	y.firstVaries = y.firstVaries || s.short[0] != y.first
	y.lastVaries = y.lastVaries || s.short[2] != y.last
	return &AmbiguityError{setting: yearSetting}
}

func (y *yearPlace) isOpen() bool { return y.isAsked && !y.isLast }

// shortDate is the numbers of a date in the order written, if the first and last have two digits. Else it is zero.
type shortDate [3]int

func (d shortDate) mayStartWithYear() bool {
	_, exists := epochDay(2000+d[0], d[1], d[2])
	return exists
}

// Conclude is called once Observe has seen the whole column. If the first number of its dates
// varies and the last does not, the last is taken for the year, as days change more often than years.
func (e *Encoder) Conclude() {
	e.year.isLast = e.year.isLast || e.year.firstVaries && !e.year.lastVaries
}

// YearIsOpen reports whether the column has dates that may start with their year, and nothing has said that they do not.
func (e *Encoder) YearIsOpen() bool { return e.year.isOpen() }
