// Package calendar counts days and months the way orderly partitions by them.
package calendar

import (
	"fmt"
	"time"
	_ "time/tzdata" // so that `timezone` works on a machine without a zone database
)

const (
	secondsPerDay = 24 * 60 * 60
	epochUnix     = 946684800 // 2000-01-01
)

// Day is a calendar day, counted from 2000-01-01 like PostgreSQL's date.
type Day int32

// Undated is the one day on which all the rows of a table without `day` count as being. It is before any real one.
var Undated = Date(1899, time.January, 1)

// Date returns the day with the given year, month and day of the month.
func Date(year int, month time.Month, day int) Day {
	return Day((time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() - epochUnix) / secondsPerDay)
}

// Parse reads a day spelled YYYY-MM-DD.
func Parse(text string) (Day, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a day of the form YYYY-MM-DD", text)
	}
	return Date(t.Date()), nil
}

// Of returns the day in zone on which the instant t lies: the last one to start
// at or before it. Days thus never overlap, even where clocks go back across
// midnight.
func Of(t time.Time, zone *time.Location) Day {
	day := Date(t.In(zone).Date())
	if !t.Before((day + 1).Start(zone)) {
		return day + 1
	}
	return day
}

// Start returns the first instant of the day in zone.
func (d Day) Start(zone *time.Location) time.Time {
	return reached(d.Time(), zone)
}

// Time returns the day's midnight in UTC.
func (d Day) Time() time.Time {
	return time.Unix(epochUnix+int64(d)*secondsPerDay, 0).UTC()
}

// Month returns the first day of the day's month.
func (d Day) Month() Day {
	return d - Day(d.Time().Day()-1)
}

// NextMonth returns the first day of the following month.
func (d Day) NextMonth() Day {
	return (d.Month() + 31).Month()
}

// DaysOfMonth lists all the days of the day's month.
func (d Day) DaysOfMonth() (days []Day) {
	for day := d.Month(); day < d.NextMonth(); day++ {
		days = append(days, day)
	}
	return days
}

// MonthName spells the day's month for a message.
func (d Day) MonthName() string { return d.Time().Format("2006-01") }

func (d Day) String() string {
	return d.Time().Format(time.DateOnly)
}

// Text is String for messages and results. Undated is no day to a user, so it gives "".
func (d Day) Text() string {
	if d == Undated {
		return ""
	}
	return d.String()
}
